"""The job that expands snippets."""

from annotation.files.items import MAX_SPANS
from clinnlp.jobs.runner import Run
from expansion.engines import ENGINES
from expansion.expander import Expander, Result
from expansion.jobs.inputs import expander_of, system_name

BATCH = 200


def as_items(expander: Expander, snippets: list[dict[str, str]], system: str = "") -> list[Result]:
    common = {
        "system": system or ENGINES[expander.engine.name],
        "language": expander.dictionary.language,
        "provenance": expander.provenance,
    }
    results = expander.expand_all(snippets, rounds=expander.has_rounds)
    items = [result | common | {"case": result["id"]} for result in results]
    for item in items:
        if len(item["spans"]) > MAX_SPANS:
            item["skipped"] = f"More than {MAX_SPANS} abbreviations are too many to grade at once. Split the text."
    return items


def run_expansion(run: Run) -> None:
    run.report(activity="Expanding abbreviations")
    expander, system = expander_of(run.job), system_name(run.job.parameters)
    for batch in run.pending(BATCH):
        for unit, item in zip(batch, as_items(expander, [unit.input for unit in batch], system), strict=True):
            unit.output = item
        run.save(batch)
    skipped = run.job.results.filter(output__has_key="skipped").count()
    notes = [f"Skipped, with the reason below: {skipped:,}."] if skipped else []
    summary = {"message": f"Snippets expanded: {run.job.total - skipped:,}.", "notes": notes}
    run.finish(summary | run.job.parameters.get("link", {}))
