"""The job that expands snippets."""

from pathlib import Path

from annotation.files.items import MAX_SPANS
from clinnlp.errors import Refusal
from clinnlp.jobs.models import Job
from clinnlp.jobs.runner import Run
from expansion.dictionary.stored import dictionary_in
from expansion.expander import Expander, Result

BATCH = 200
SYSTEMS = {"ranker": "ranker", "dictionary": "commonest sense"}


def folder_of(job_id: int, what: str) -> Path:
    job = Job.objects.filter(pk=job_id, state=Job.State.DONE).first()
    if not job or not job.folder:
        raise Refusal(f"The {what} of job {job_id} has been deleted. Queue a new job.")
    return job.folder


def as_items(expander: Expander, snippets: list[dict[str, str]], system: str = "") -> list[Result]:
    common = {
        "system": system or SYSTEMS[expander.engine.name],
        "language": expander.dictionary.language,
        "provenance": expander.provenance,
    }
    items = [result | common | {"case": result["id"]} for result in expander.expand_all(snippets)]
    for item in items:
        if len(item["spans"]) > MAX_SPANS:
            item["skipped"] = f"More than {MAX_SPANS} abbreviations are too many to grade at once. Split the text."
    return items


def run_expansion(run: Run) -> None:
    # Jobs from release 0.1 name no engine.
    engine, trained = run.job.parameters.get("engine", "dictionary"), run.job.parameters.get("model")
    run.report(activity="Expanding abbreviations")
    expander = Expander(dictionary_in(run.job.folder), engine, folder_of(trained, "ranker") if trained else None)
    system = f"ranker of job {trained}" if trained else ""
    for batch in run.pending(BATCH):
        for unit, item in zip(batch, as_items(expander, [unit.input for unit in batch], system), strict=True):
            unit.output = item
        run.save(batch)
    skipped = run.job.results.filter(output__has_key="skipped").count()
    notes = [f"Skipped, with the reason below: {skipped:,}."] if skipped else []
    run.finish({"message": f"Snippets expanded: {run.job.total - skipped:,}.", "notes": notes})
