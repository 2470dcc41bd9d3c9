"""The job that takes another job's results into a study, as a source per basis."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from annotation.files.items import NewItem, from_output
from annotation.importing.items import item_ids, stage_items
from annotation.importing.jobs import staging_for, summary_of
from annotation.models import Source, Study
from annotation.stats.sampling import METHODS, draw, stratum_of
from annotation.studies.actions import open_study, study_of
from clinnlp.errors import Refusal
from clinnlp.jobs.models import Job
from clinnlp.jobs.runner import Run


def run_send(run: Run) -> None:
    """Each source is published as it is done, and a later attempt passes over the items that are in."""
    producer = Job.objects.filter(pk=run.job.parameters["job"]).first()
    if producer is None:
        raise Refusal("The job whose results were to be sent has been deleted.")
    strata, sample = _sample(producer, study_of(run.job), run.job.parameters.get("sample"))
    groups = _by_basis(producer, study_of(run.job), strata)
    if not groups:
        raise Refusal("There is nothing to add: every result of that job is already in this study, or was skipped.")
    run.report(total=sum(map(len, groups.values())))
    done, any_basis = 0, producer.results.filter(output__has_key="basis").exists()
    for number, (basis, items) in enumerate(groups.items(), 1):
        staging = staging_for(
            run,
            done=done,
            content=Source.Content.ITEMS,
            name=producer.title,
            made_by=producer,
            basis=basis,
            sample=sample,
            # Masks in one system's dialogues alone would tell raters which those are.
            patient_text=any_basis or not producer.parameters.get("synthetic"),
        )
        stage_items(staging, items)
        done += len(items)
        with staging.publishing() as study:
            if number == len(groups):
                summary = summary_of(run.job, study)
                if run.job.parameters.get("then_open"):
                    summary["message"] += " " + _open(run.job, study)
                run.finish(summary)


def _by_basis(producer: Job, study: Study, strata: dict[str, str] | None) -> dict[str, list[NewItem]]:
    present = item_ids(study)  # also, a job that was cancelled and resumed may have been sent in part
    groups = defaultdict(list)
    for output in producer.outputs:
        key = _key(producer, output)
        if not output.get("skipped") and key not in present and (strata is None or key in strata):
            item = from_output(output | {"id": key}, f"Item {key}")
            groups[output.get("basis") or ""].append(replace(item, stratum=strata[key]) if strata else item)
    return groups


def _sample(producer: Job, study: Study, asked: dict[str, Any] | None) -> tuple[dict[str, str] | None, Any]:
    """The stratum of each result that is drawn, and the source's record of the sample. None and None for no sample."""
    earlier = study.sources.filter(published=True, sample__job=producer.pk)
    method = next((source.sample["method"] for source in earlier if source.sample), "")
    if not asked and not method:
        return None, None
    asked = asked or {"size": producer.total, "method": method, "seed": 0}
    if method not in ("", asked["method"]):
        raise Refusal(
            f"This study has a sample of that job, drawn {METHODS[method].lower()}. Add to it in the same way."
        )
    taken = set(study.items.filter(source__in=earlier).values_list("key", flat=True))
    sent_whole = item_ids(study).keys() - taken
    strata = {
        key: stratum_of(output["spans"], asked["method"])
        for output in producer.outputs
        if not output.get("skipped") and (key := _key(producer, output)) not in sent_whole
    }
    sizes = Counter(strata.values())
    if not taken and asked["size"] < len(sizes):
        raise Refusal(f"This job's results fall into {len(sizes)} strata, so draw at least that many snippets.")
    record = {"job": producer.pk, "method": asked["method"], "seed": asked["seed"], "sizes": sizes}
    return {key: strata[key] for key in draw(strata, asked["size"], asked["seed"], taken)}, record


def _key(producer: Job, output: dict[str, Any]) -> str:
    """Ids get the job's number, so that two runs on the same input can share a study."""
    return f"job{producer.pk}-{output['id']}"[:200]


def _open(job: Job, study: Study) -> str:
    """Open the study if nothing speaks against it, and say what happened."""
    if study.is_open:
        return "The study is open."
    if study.state == Study.State.CLOSED:
        return "The study was closed, and stays so."
    if job.sources.awaiting_review().exists():
        return "The study was not opened, because they await that review."
    try:
        open_study(actor=job.owner, study=study)
    except Refusal as refusal:
        return f"The study was not opened. {refusal}"
    return "The study is open."
