"""A study's results: from answers in the database to the dashboard."""
