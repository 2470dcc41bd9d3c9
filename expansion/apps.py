"""Registers the expansion jobs."""

from django.apps import AppConfig

from clinnlp.jobs.kinds import GPU_QUEUE, Kind, register

KINDS = [
    Kind(
        "expansion",
        "Expand abbreviations",
        "expansion.jobs.expanding.run_expansion",
        queue=GPU_QUEUE,
        form="expansion.forms.expanding.ExpansionForm",
        template="expansion/job.html",
        rubric="grading",
    ),
    Kind(
        "wsrs",
        "Make a training set",
        "expansion.jobs.sampling.run_wsrs",
        form="expansion.forms.training.WsrsForm",
        template="wsrs/job.html",
        clean_up="expansion.jobs.sampling.drop_shard_jobs",
    ),
    Kind("wsrs-shard", "Sample a shard", "expansion.jobs.sampling.run_shard"),
    Kind(
        "training",
        "Train a ranker",
        "expansion.jobs.training.run_training",
        queue=GPU_QUEUE,
        form="expansion.forms.training.TrainingForm",
        template="training/job.html",
    ),
]


class ExpansionConfig(AppConfig):
    name = "expansion"

    def ready(self) -> None:
        for kind in KINDS:
            register(kind)
