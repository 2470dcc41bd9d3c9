"""The one Celery task."""

from django.db import close_old_connections

from clinnlp.celery import app
from clinnlp.jobs import runner


@app.task(name="clinnlp.run_job")
def run_job(job_id: int) -> None:
    close_old_connections()
    runner.run_job(job_id)
