"""Clearing dialogues that were written from a real consultation's content, so that exports may hold them."""

from django.db import transaction

from annotation.models import Source
from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal


@transaction.atomic
def clear_basis(*, actor: User, source: Source) -> None:
    """The actor has read the dialogues beside their basis. They remain patient text, which an admin clears too."""
    if not source.basis:
        raise Refusal("These items were not written from a real consultation, so there is nothing to clear.")
    if Source.objects.filter(pk=source.pk, basis_cleared=False).update(basis_cleared=True):
        record(actor, "source.clear_basis", source.study.slug, source=source.pk)
    source.basis_cleared = True
