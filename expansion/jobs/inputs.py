"""What the expansion jobs take from their parameters and from the jobs before them."""

from pathlib import Path
from typing import Any

from clinnlp.errors import Refusal
from clinnlp.jobs.models import Job
from expansion.dictionary.stored import dictionary_in
from expansion.engines import ENGINES
from expansion.expander import Expander

# Where a job keeps uploaded files until it has read them.
UPLOADS = "corpus"


def earlier_job(job_id: int, what: str) -> Job:
    job = Job.objects.filter(pk=job_id, state=Job.State.DONE).first()
    if not job:
        raise Refusal(f"The {what} of job {job_id} has been deleted. Queue a new job.")
    return job


def folder_of(job: Job) -> Path:
    assert job.folder
    return job.folder


def uploads_of(job: Job) -> list[Path]:
    return [folder_of(job) / UPLOADS / str(number) / name for number, name in enumerate(job.parameters["sources"])]


def expander_of(job: Job) -> Expander:
    # Jobs from release 0.1 name no engine, and those from before 0.4 no inference.
    given = {"engine": "dictionary", "model": None, "inference": "", "threshold": None} | job.parameters
    model = folder_of(earlier_job(given["model"], "model")) if given["model"] else None
    how = {name: given[name] for name in ("inference", "threshold")}
    return Expander(dictionary_in(job.folder), given["engine"], model, **how)


def system_name(parameters: dict[str, Any]) -> str:
    """Such as "T5 of job 12, iterative"."""
    name = ENGINES[parameters.get("engine", "dictionary")]
    name += f" of job {parameters['model']}" if parameters.get("model") else ""
    name += f", {parameters['inference']}" if parameters.get("inference") else ""
    return name + (f" at {parameters['threshold']:g}" if parameters.get("threshold") is not None else "")
