"""The jobs that add to a study: importing uploaded files, and taking over another job's results."""

from collections.abc import Sequence
from typing import Any

from django.urls import reverse

from annotation.files import items, ratings
from annotation.importing.items import item_ids, stage_items, stage_metrics
from annotation.importing.ratings import extend_rubric, plan_ratings, stage_ratings
from annotation.importing.staging import Staging, discard
from annotation.models import Source, Study
from annotation.studies.actions import study_of
from clinnlp.accounts.models import User
from clinnlp.errors import Refusal
from clinnlp.jobs.actions import queue_job
from clinnlp.jobs.models import Job, Upload
from clinnlp.jobs.runner import Run
from clinnlp.reading.tables import open_table


def queue_import(*, actor: User, study: Study, content: str, uploads: Sequence[Upload], mapping: dict[str, Any]) -> Job:
    name = uploads[0].name if len(uploads) == 1 else f"{len(uploads)} transcripts"
    parameters = {"study": study.slug, "content": content, "name": name, "bundle": str(uploads[0].bundle)}
    title = f"Import {name} into {study.title}"
    return queue_job(actor=actor, kind="import", title=title, parameters=parameters | {"mapping": mapping})


def check_sendable(job: Job) -> None:
    if not job.spec.rubric or job.is_active or not job.results.exists():
        raise Refusal("This job has no finished results to send to a study.")


def queue_send(*, actor: User, study: Study, job: Job) -> Job:
    check_sendable(job)
    parameters = {"study": study.slug, "job": job.pk}
    return queue_job(actor=actor, kind="send", title=f"Send job {job.pk} to {study.title}", parameters=parameters)


def run_import(run: Run) -> None:
    parameters = run.job.parameters
    content, mapping = parameters["content"], parameters["mapping"]
    uploads = list(Upload.objects.filter(bundle=parameters["bundle"]).order_by("pk"))
    if not uploads:
        raise Refusal("The upload is gone: it has been imported, or is over a day old. Upload the file again.")
    staging = _staging(run, content=content, name=parameters["name"], patient_text=not mapping.get("synthetic"))

    plan = None
    if content == Source.Content.RATINGS:
        file = uploads[0].read()
        found = ratings.read_ratings(open_table(file, ratings.ALIASES), mapping)
        plan = plan_ratings(
            staging.study, file, found, add_criteria=mapping["add_criteria"], simulated=mapping["simulated"]
        )
        run.report(total=len(plan.work))
        staging.source.may_publish = mapping["may_publish"]
        stage_ratings(staging, plan)
    elif content == Source.Content.METRICS:
        stage_metrics(staging, open_table(uploads[0].read(), items.ALIASES), mapping)
    elif "text" in mapping:
        stage_items(staging, items.read_items(open_table(uploads[0].read(), items.ALIASES), mapping))
    else:
        stage_items(staging, items.read_transcripts(map(Upload.read, uploads), mapping["speakers"], mapping["system"]))

    with staging.publishing() as study:
        if plan:
            extend_rubric(staging, study, plan)
        run.finish(_summary(staging))
    for upload in uploads:
        upload.discard()


def run_send(run: Run) -> None:
    producer = Job.objects.filter(pk=run.job.parameters["job"]).first()
    if producer is None:
        raise Refusal("The job whose results were to be sent has been deleted.")
    patient_text = not producer.parameters.get("synthetic")
    staging = _staging(run, content=Source.Content.ITEMS, name=producer.title, patient_text=patient_text)
    staging.source.made_by = producer
    # Ids get the job's number, so that two runs on the same input can share a study.
    named = [output | {"id": f"job{producer.pk}-{output['id']}"[:200]} for output in producer.outputs]
    present = item_ids(staging.study)  # a job that was cancelled and resumed may have been sent in part
    outputs = [output for output in named if not output.get("skipped") and output["id"] not in present]
    if not outputs:
        raise Refusal("There is nothing to add: every result of that job is already in this study, or was skipped.")
    run.report(total=len(outputs))
    stage_items(staging, (items.from_output(output, f"Item {output['id']}") for output in outputs))
    with staging.publishing():
        run.finish(_summary(staging))


def discard_staged(job: Job) -> None:
    for source in list(job.sources.filter(published=False)):
        discard(source)


def _staging(run: Run, **source: Any) -> Staging:
    run.report(done=0, activity="Checking and adding rows")
    study = study_of(run.job)
    others = Job.objects.filter(state__in=Job.ACTIVE).exclude(pk=run.job.pk)
    for abandoned in list(study.sources.filter(published=False).exclude(job__in=others)):  # by a process that died
        discard(abandoned)
    return Staging(actor=run.job.owner, study=study, writing=run.writing, job=run.job, **source)


def _summary(staging: Staging) -> dict[str, Any]:
    source = staging.source
    noun = {"items": "item", "metrics": "row", "ratings": "rating"}[source.content] + "s" * (source.size != 1)
    noun += " of metrics" * (source.content == "metrics")
    return {
        "message": f"Added {source.size:,} {noun} to {staging.study.title}.",
        "url": reverse("items" if source.content == "items" else "results", args=[staging.study.slug]),
    }
