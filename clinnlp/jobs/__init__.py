"""Background jobs. The Job row is the truth; Celery only delivers its id."""
