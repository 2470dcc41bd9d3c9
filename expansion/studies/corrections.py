"""Graders' corrections: what they proposed, and accepting it into a dictionary and its next training set."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.models import Answer, Criterion, Item, Member, Span, Study
from annotation.overlap import Overlap
from annotation.stats.grades import Grade
from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal
from clinnlp.jobs.models import Job, Unit
from clinnlp.language import ENGLISH, language_name
from clinnlp.reading.text import quote
from expansion import actions
from expansion.dictionary.files import checked_sense
from expansion.dictionary.senses import Dictionary, Sense, plain, same_sense
from expansion.dictionary.stored import dictionary_of
from expansion.models import Correction, OwnDictionary

RIGHT_EXPANSION = "right_expansion"
# Beside other senses: the built-in ones share 100, and one correction doesn't make a sense the commonest.
PRIOR = 10


@dataclass(frozen=True)
class Proposal:
    span: Span
    # Empty for an ordinary word.
    expansion: str
    graders: list[Member]
    # That of its first answer.
    id: int

    @property
    def abbreviation(self) -> str:
        return self.span.item.text[self.span.start : self.span.end]


def accepted_in(study: Study) -> QuerySet[Correction]:
    return Correction.objects.filter(item__study=study, dictionary__isnull=False)


def proposals(study: Study) -> list[Proposal]:
    """Real graders' long forms for what was wrong or missed, and their ordinary words, where none is accepted yet."""
    said = (Q(criterion__key=RIGHT_EXPANSION) & ~Q(text="")) | Q(
        criterion__key=Criterion.GRADE, value=Grade.NOT_AN_ABBREVIATION
    )
    work = (
        study.assignments.pool(simulated=False).counted().filter(item__in=study.items.ratable(), member__exclusion="")
    )
    answers = Answer.objects.filter(said, assignment__in=work, span__isnull=False).order_by("pk")
    accepted = set(accepted_in(study).values_list("item", "start", "end"))
    alike = defaultdict(list)
    for answer in answers.select_related("span__item", "assignment__member"):
        assert answer.span
        place = (answer.span.item_id, answer.span.start, answer.span.end)
        if place not in accepted and bool(answer.text) == bool(plain(answer.text)):  # "?" proposes nothing
            alike[*place, plain(answer.text)].append((answer.span, answer))
    return [
        Proposal(same[0][0], same[0][1].text, [answer.assignment.member for _, answer in same], same[0][1].pk)
        for _, same in sorted(alike.items())
    ]


def accept(*, actor: User, study: Study, chosen: Sequence[Proposal], dictionary: OwnDictionary | None) -> OwnDictionary:
    """All or none. Without a dictionary, a new one is made."""
    if not chosen:
        raise Refusal("Tick the corrections to accept.")
    if len({(p.span.item_id, p.span.start, p.span.end) for p in chosen}) < len(chosen):
        raise Refusal("Two of these are for the same abbreviation in the same place. Tick one of them.")
    _check_not_tested(chosen)
    with transaction.atomic():
        study.locked()
        dictionary = dictionary or _new_dictionary(actor, chosen[0].span.item.language or ENGLISH)
        if other := {p.span.item.language for p in chosen} - {"", dictionary.language}:
            raise Refusal(f"The text is {language_name(other.pop())}, and that dictionary {dictionary.language_name}.")
        new = list(_new_senses(chosen, dictionary_of(dictionary.snapshot())))
        actions.change_senses(actor=actor, dictionary=dictionary, add=new)
        rows = [
            Correction(
                item=p.span.item, start=p.span.start, end=p.span.end, expansion=p.expansion, dictionary=dictionary
            )
            for p in chosen
        ]
        Correction.objects.bulk_create(
            rows,
            update_conflicts=True,
            update_fields=["expansion", "dictionary"],
            unique_fields=["item", "start", "end"],
        )
        record(actor, "corrections.accept", study.slug, dictionary=dictionary.pk, count=len(chosen))
    return dictionary


@transaction.atomic
def withdraw(*, actor: User, correction: Correction) -> None:
    """From later training sets. A sense that it added is removed on its dictionary's page."""
    if not (correction.dictionary and correction.dictionary.may_change(actor)):
        raise PermissionDenied
    record(actor, "corrections.withdraw", correction.item.study.slug, correction=correction.pk)
    Correction.objects.filter(pk=correction.pk).update(dictionary=None)


def _check_not_tested(chosen: Sequence[Proposal]) -> None:
    """A model that learnt from a test set's own sentences would score too well on it."""
    ours = Overlap({place: proposal.span.item.text for place, proposal in enumerate(chosen)})
    test_sets = Job.objects.filter(kind="testset")
    texts = [
        Unit.objects.filter(job__in=test_sets).values_list("output__text", flat=True),
        Item.objects.filter(study__exercise__isnull=False).values_list("text", flat=True),
    ]
    for text in (text for some in texts for text in some.iterator(2000)):
        if shared := ours.shared_with(str(text)):
            raise Refusal(
                f"The snippet of {quote(chosen[min(shared)].abbreviation)} is in a test set or an exercise, so no "
                "model may learn from it. Nothing was accepted."
            )


def _new_senses(chosen: Sequence[Proposal], known: Dictionary) -> Iterator[Sense]:
    for proposal in chosen:
        others = known.senses(proposal.abbreviation)
        try:
            sense = checked_sense(proposal.abbreviation, proposal.expansion, PRIOR if others else None)
        except Refusal as refusal:
            raise Refusal(f"{quote(proposal.abbreviation)}: {refusal}") from None
        if not same_sense(sense, others) and (sense.expansion or others):
            yield sense


def _new_dictionary(actor: User, language: str) -> OwnDictionary:
    taken = set(OwnDictionary.objects.values_list("name", flat=True))
    name = next(name for n in count(1) if (name := "Site dictionary" + f" {n}" * (n > 1)) not in taken)
    return actions.create_dictionary(actor=actor, name=name, senses=Dictionary(name, language, []), alone=False)
