"""The WSRS job. It queues a job for each shard, so that idle workers join in, and takes on what they leave."""

import shutil
from pathlib import Path

from django.db.models import QuerySet

from clinnlp.errors import Refusal
from clinnlp.jobs.actions import queue_job
from clinnlp.jobs.models import Job
from clinnlp.jobs.runner import Run, run_job
from expansion import training_set
from expansion.dictionary.stored import dictionary_in
from expansion.jobs.inputs import UPLOADS, folder_of, uploads_of
from expansion.settings import WsrsSettings
from expansion.studies.lessons import corrected_snippets

WAIT_SECONDS = 0.3


def run_wsrs(run: Run) -> None:
    job, folder, settings = run.job, *_inputs(run.job)
    with run.writing(activity="Sampling the corpus", total=settings.shards):
        drop_shard_jobs(job)
        for shard in training_set.missing_shards(folder, settings):
            title = f"Shard {shard + 1} of {settings.shards} for job {job.pk}"
            queue_job(actor=job.owner, kind="wsrs-shard", title=title, parameters={"job": job.pk, "shard": shard})
    while missing := training_set.missing_shards(folder, settings):
        run.report(done=settings.shards - len(missing))
        shards = list(_shard_jobs(job))
        if stopped := next((shard for shard in shards if shard.can_retry), None):
            raise Refusal(stopped.error or "A shard was cancelled. Retry to sample it again.")
        if waiting := [shard for shard in shards if shard.state == Job.State.QUEUED]:
            run_job(waiting[0].pk)  # other workers start at the other end
        elif any(shard.is_active for shard in shards):
            run.superseded.wait(WAIT_SECONDS)
        elif training_set.missing_shards(folder, settings):
            raise Refusal("A shard's file is missing. All workers must share the files folder of CLINNLP_HOME.")
    run.report(done=settings.shards, activity="Merging the shards")
    dictionary = dictionary_in(folder)
    corrected = corrected_snippets(job.parameters.get("corrections", []), dictionary)
    summary = training_set.merge_shards(folder, dictionary, settings, job.parameters["sources"], corrected)
    with run.writing():
        drop_shard_jobs(job)
        run.finish(summary | {"message": training_set.describe(summary)})
    training_set.remove_shards(folder, settings)
    shutil.rmtree(folder / UPLOADS, ignore_errors=True)


def run_shard(run: Run) -> None:
    parent = Job.objects.get(pk=run.job.parameters["job"])
    folder, settings = _inputs(parent)
    corpus = uploads_of(parent)
    training_set.write_shard(
        folder, corpus, dictionary_in(folder), settings, run.job.parameters["shard"], run.superseded.is_set
    )
    run.finish({"message": "Sampled."})


def drop_shard_jobs(job: Job) -> None:
    _shard_jobs(job).delete()


def _shard_jobs(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(kind="wsrs-shard", parameters__job=job.pk).order_by("-pk")


def _inputs(job: Job) -> tuple[Path, WsrsSettings]:
    return folder_of(job), WsrsSettings(**job.parameters["settings"])
