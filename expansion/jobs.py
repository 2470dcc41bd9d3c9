"""The expansion job, as a worker runs it."""

from annotation.files.items import MAX_SPANS
from clinnlp.jobs.runner import Run
from expansion import commonest
from expansion.dictionary import starter
from expansion.snippets import expand_snippet

BATCH = 200


def as_item(snippet: dict[str, str]) -> dict[str, object]:
    provenance = {"engine": commonest.NAME, "dictionary": starter().version}
    result = expand_snippet(snippet)
    if len(result["spans"]) > MAX_SPANS:
        result["skipped"] = f"More than {MAX_SPANS} abbreviations are too many to grade at once. Split the text."
    return result | {"system": "commonest sense", "case": snippet["id"], "provenance": provenance}


def run_expansion(run: Run) -> None:
    run.report(activity="Expanding abbreviations")
    for batch in run.pending(BATCH):
        for unit in batch:
            unit.output = as_item(unit.input)
        run.save(batch)
    skipped = run.job.results.filter(output__has_key="skipped").count()
    notes = [f"Skipped, with the reason below: {skipped:,}."] if skipped else []
    run.finish({"message": f"Snippets expanded: {run.job.total - skipped:,}.", "notes": notes})
