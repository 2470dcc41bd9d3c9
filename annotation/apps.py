"""Registers the jobs that work on studies."""

from django.apps import AppConfig

from clinnlp.jobs.kinds import Kind, register


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        importing, export = "annotation.importing.jobs", "annotation.export.jobs"
        discard = f"{importing}.discard_staged"
        register(Kind("import", "Import", f"{importing}.run_import", clean_up=discard, template="importing/job.html"))
        register(Kind("send", "Send to study", "annotation.importing.sending.run_send", clean_up=discard))
        register(Kind("review", "Apply masks", "annotation.reviewing.finishing.run_review"))
        register(
            Kind(
                "export",
                "Export",
                f"{export}.run_export",
                clean_up=f"{export}.delete_file",
                template="studies/export_job.html",
                admins_only=True,
            )
        )
