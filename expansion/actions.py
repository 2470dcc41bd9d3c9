"""Creating, changing and deleting researchers' dictionaries."""

from collections.abc import Iterable

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction

from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal
from clinnlp.reading.text import quote
from expansion.dictionary.files import check_size
from expansion.dictionary.senses import Dictionary, Sense
from expansion.dictionary.stored import stored_senses
from expansion.models import OwnDictionary


def create_dictionary(*, actor: User, name: str, senses: Dictionary, alone: bool) -> OwnDictionary:
    stored = stored_senses(senses)
    try:
        with transaction.atomic():
            dictionary = OwnDictionary.objects.create(
                name=name, language=senses.language, alone=alone, senses=stored, size=len(stored), owner=actor
            )
            record(actor, "dictionary.create", dictionary.pk)
    except IntegrityError:
        raise Refusal(f"There is a dictionary named {quote(name)} already.") from None
    return dictionary


@transaction.atomic
def change_senses(
    *, actor: User, dictionary: OwnDictionary, add: Iterable[Sense] = (), remove: tuple[str, str] | None = None
) -> None:
    """An added sense replaces one with the same abbreviation and long form."""
    dictionary = _locked(actor, dictionary)
    kept = [sense for sense in dictionary.read() if (sense.abbreviation, sense.expansion) != remove]
    dictionary.senses = stored_senses(check_size(Dictionary(dictionary.name, dictionary.language, [*kept, *add])))
    dictionary.size = len(dictionary.senses)
    dictionary.save()
    record(actor, "dictionary.change", dictionary.pk)


@transaction.atomic
def delete_dictionary(*, actor: User, dictionary: OwnDictionary) -> None:
    record(actor, "dictionary.delete", dictionary.pk)
    _locked(actor, dictionary).delete()


def _locked(actor: User, dictionary: OwnDictionary) -> OwnDictionary:
    if not dictionary.may_change(actor):
        raise PermissionDenied
    return OwnDictionary.objects.select_for_update().get(pk=dictionary.pk)
