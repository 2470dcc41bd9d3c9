"""Undoing an import, and erasing text that may come from real patients."""

from django.db import connection, transaction

from annotation.export.jobs import exports_of
from annotation.importing.staging import discard, id_batches
from annotation.models import Answer, Assignment, Item, Revision, Source, Span
from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal
from clinnlp.jobs.actions import cancel_job, delete_job


def remove_source(*, actor: User, source: Source) -> None:
    with transaction.atomic():
        study = source.study.locked()
        if Assignment.objects.filter(item__source=source).exists():
            raise Refusal("Raters have worked on these items, so they can't be removed. Their text can be erased.")
        if study.sources.filter(published=False).exists():
            raise Refusal("An import into this study is under way. Try again when it has finished.")
        Source.objects.filter(pk=source.pk).update(published=False)
        record(actor, "source.remove", study.slug, source=source.pk)
    discard(source)


def erase_source(*, actor: User, source: Source) -> None:
    """Erase the items' text and whatever may quote it. Scores, offsets and metrics stay."""
    if source.content != Source.Content.ITEMS:
        raise Refusal("Only items have text to erase.")
    with transaction.atomic():
        study = source.study.locked()
        Source.objects.filter(pk=source.pk).update(erased=True)
        record(actor, "source.erase", study.slug, source=source.pk)
    for batch in id_batches(source.items.all()):
        with transaction.atomic():
            work = Assignment.objects.filter(item__in=batch)
            work.filter(revision=0, source=None).delete()
            work.update(comment="")
            Revision.objects.filter(assignment__in=work).delete()
            Answer.objects.filter(assignment__in=work).exclude(text="").delete()
            Span.objects.filter(item__in=batch).update(expansion="")
            Item.objects.filter(pk__in=batch).update(text="", turns=[], context="", provenance={})

    copies = [*exports_of(study), *filter(None, [source.made_by])]
    for job in copies:
        if job.is_active:
            cancel_job(actor=actor, job=job)
            job.refresh_from_db()
        delete_job(actor=actor, job=job)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages
