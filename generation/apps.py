"""Registers the jobs that work on dialogues."""

from typing import Any

from django.apps import AppConfig

from clinnlp.jobs.kinds import GPU_QUEUE, Kind, register

WRITING: dict[str, Any] = {
    "run": "generation.jobs.writing.run_generation",
    "queue": GPU_QUEUE,
    "template": "generation/job.html",
    "rubric": "dialogue",
}
KINDS = [
    Kind("generation", "Generate dialogues", form="generation.forms.generating.GenerationForm", **WRITING),
    Kind("comparison", "Compare dialogues", form="generation.forms.generating.ComparisonForm", **WRITING),
    Kind("masking", "Mask references", "generation.jobs.masking.run_masking"),
    Kind(
        "measuring",
        "Measure dialogues",
        "generation.jobs.measuring.run_measuring",
        clean_up="annotation.importing.jobs.discard_staged",
    ),
]


class GenerationConfig(AppConfig):
    name = "generation"

    def ready(self) -> None:
        for kind in KINDS:
            register(kind)
