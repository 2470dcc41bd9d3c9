"""Registers the generation job."""

from django.apps import AppConfig

from clinnlp.jobs.kinds import GPU_QUEUE, Kind, register


class GenerationConfig(AppConfig):
    name = "generation"

    def ready(self) -> None:
        register(
            Kind(
                "generation",
                "Generate dialogues",
                "generation.jobs.run_generation",
                queue=GPU_QUEUE,
                form="generation.forms.GenerationForm",
                template="generation/job.html",
                rubric="dialogue",
            )
        )
