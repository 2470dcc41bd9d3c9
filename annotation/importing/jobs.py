"""Queueing the jobs that add to a study, what they share, and the one that imports uploaded files."""

import secrets
from collections.abc import Sequence
from typing import Any

from django.urls import reverse

from annotation.files import items, ratings
from annotation.importing.items import stage_items, stage_metrics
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
    active = Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE)  # a worker's copy doesn't know that it has finished
    if not job.spec.rubric or active.exists() or not job.results.exists():
        raise Refusal("This job has no finished results to send to a study.")


def queue_send(
    *, actor: User, study: Study, job: Job, then_open: bool = False, size: int | None = None, method: str = ""
) -> Job:
    """With `then_open`, a draft study is opened once the items are in, unless they await review.

    With a `size`, only a sample of that many snippets is sent.
    """
    check_sendable(job)
    parameters: dict[str, Any] = {"study": study.slug, "job": job.pk, "then_open": then_open}
    if size:
        if job.spec.rubric != "grading":
            raise Refusal("Only expanded snippets can be sampled.")
        if job.state != Job.State.DONE:
            raise Refusal("A sample must be drawn from the whole job. Retry the job first, so that it finishes.")
        parameters["sample"] = {"size": size, "method": method or "random", "seed": secrets.randbits(31)}
    elif method not in ("", "random"):
        raise Refusal("Give the number of snippets to draw.")
    return queue_job(actor=actor, kind="send", title=f"Send job {job.pk} to {study.title}", parameters=parameters)


def run_import(run: Run) -> None:
    parameters = run.job.parameters
    content, mapping = parameters["content"], parameters["mapping"]
    uploads = list(Upload.objects.filter(bundle=parameters["bundle"]).order_by("pk"))
    if not uploads:
        raise Refusal("The upload is gone: it has been imported, or is over a day old. Upload the file again.")
    staging = staging_for(run, content=content, name=parameters["name"], patient_text=not mapping.get("synthetic"))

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
        notes = (
            [f"Answers left out because masking dropped their span: {plan.dropped:,}."] if plan and plan.dropped else []
        )
        run.finish(summary_of(run.job, study) | ({"notes": notes} if notes else {}))
    for upload in uploads:
        upload.discard()


def discard_staged(job: Job) -> None:
    for source in list(job.sources.filter(published=False)):
        discard(source)


def staging_for(run: Run, *, done: int = 0, **source: Any) -> Staging:
    run.report(done=done, activity="Checking and adding rows")
    study = study_of(run.job)
    others = Job.objects.filter(state__in=Job.ACTIVE).exclude(pk=run.job.pk)
    for abandoned in list(study.sources.filter(published=False).exclude(job__in=others)):  # by a process that died
        discard(abandoned)
    return Staging(actor=run.job.owner, study=study, writing=run.writing, done=done, job=run.job, **source)


def summary_of(job: Job, study: Study) -> dict[str, Any]:
    """What the job has published, over all its attempts, and where to go next."""
    sources = list(job.sources.filter(published=True))
    content, size = sources[0].content, sum(source.size for source in sources)
    noun = {"items": "item", "metrics": "row", "ratings": "rating"}[content] + "s" * (size != 1)
    message = f"Added {size:,} {noun}{' of metrics' * (content == 'metrics')} to {study.title}."
    if any(source.awaits_review for source in sources):
        message += " Possible patient text is masked, and raters get it after your review."
        return {"message": message, "url": reverse("review", args=[study.slug]), "button": "Review the masks"}
    return {"message": message, "url": reverse("items" if content == "items" else "results", args=[study.slug])}
