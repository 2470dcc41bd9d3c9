"""When a study's text goes, so do the copies that were made of it here."""

from typing import Any

from django.dispatch import receiver

from annotation.importing.removal import erase_source, text_going
from annotation.models import Source
from clinnlp.accounts.models import User
from clinnlp.jobs.actions import discard_jobs
from clinnlp.jobs.models import Job
from expansion.models import Correction, Exercise
from expansion.studies.contest import Contest


@receiver(text_going)
def _delete_copies(actor: User, source: Source, **_: Any) -> None:
    Correction.objects.filter(item__source=source).delete()
    sets = Job.objects.filter(kind="wsrs", parameters__has_key="corrected_sources")
    discard_jobs(actor=actor, jobs=[job for job in sets if source.pk in job.parameters["corrected_sources"]])
    if exercise := Exercise.objects.filter(study=source.study_id).first():
        exercise.final_rows = [vars(row) for row in Contest(exercise).rows()]
        exercise.save(update_fields=["final_rows"])
        discard_jobs(actor=actor, jobs=exercise.engines.all())
        for wordings in exercise.rulings.sources.filter(content=Source.Content.ITEMS) if exercise.rulings else ():
            erase_source(actor=actor, source=wordings)
