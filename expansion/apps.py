"""Registers the expansion job."""

from django.apps import AppConfig

from clinnlp.jobs.kinds import Kind, register


class ExpansionConfig(AppConfig):
    name = "expansion"

    def ready(self) -> None:
        # A dictionary look-up needs no device, so it stays on the default queue.
        run, form = "expansion.jobs.run_expansion", "expansion.forms.ExpansionForm"
        register(
            Kind("expansion", "Expand abbreviations", run, form=form, template="expansion/job.html", rubric="grading")
        )
