"""A researcher's writes: verdicts, the roles of items, degraded copies, and exclusions."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from django.db import transaction

from annotation.checks.damage import degraded
from annotation.models import Assignment, Item, Member, Study, Verdict
from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal

MAX_CHECK_ITEMS = 500
Scores = Sequence[tuple[Any, ...]]


@transaction.atomic
def set_reference(*, actor: User, item: Item, role: str, scores: Scores, note: str) -> None:
    """Make the item a calibration or attention item, or change its reference scores."""
    study = item.study.locked()
    if item.intact_id or not study.items.showable().contains(item) or study.has_fixed_rubric:
        raise Refusal("This item can't have reference scores.")
    if role != item.role:
        _check_unseen(item)
        if item.degraded.exists():
            raise Refusal("A degraded copy is compared with this item's ratings. Choose another item.")
        _make_room(study, 1)
        Item.objects.filter(pk=item.pk).update(role=role)
    _save(actor, item, Verdict.Kind.REFERENCE, scores, note)


@transaction.atomic
def drop_check(*, actor: User, item: Item) -> None:
    """A degraded copy is deleted, and another item goes back among the ordinary ones."""
    study = item.study.locked()
    _check_unseen(item)
    record(actor, "check.remove", study.slug, item=item.pk)
    if item.intact_id:
        item.assignments.all().delete()
        item.delete()
    else:
        Item.objects.filter(pk=item.pk).update(role="")
        item.verdicts.filter(kind=Verdict.Kind.REFERENCE).delete()


@transaction.atomic
def add_degraded(*, actor: User, study: Study, damages: Sequence[str], each: int) -> int:
    """Copies of the first dialogues in the queue, since only a rated one can be compared. Returns how many."""
    _make_room(study := study.locked(), each * len(damages))
    unused = study.items.ratable().filter(text="", degraded=None).order_by("shuffle")
    copies, wanted = list[Item](), cycle(damages)
    damage = next(wanted)
    for item in unused[: 2 * each * len(damages) + 50]:
        if len(copies) < each * len(damages) and (turns := degraded(item.turns, damage, item.language)):
            key = f"{item.key[:160]} ({damage} {item.pk})"
            same = {name: getattr(item, name) for name in ("study_id", "source_id", "language", "context", "words")}
            copies.append(Item(**same, key=key, turns=turns, role=Item.Role.ATTENTION, damage=damage, intact=item))
            damage = next(wanted)
    if not copies:
        raise Refusal(
            "No dialogue is left that can be degraded in that way. It needs four turns, and for a dose either one of "
            "its own or the language nl or en."
        )
    record(actor, "check.degrade", study.slug, count=len(Item.objects.bulk_create(copies)))
    return len(copies)


@transaction.atomic
def set_consensus(*, actor: User, item: Item, scores: Scores, note: str) -> None:
    """Without scores, it is withdrawn."""
    if item.role or item.source.erased:
        raise Refusal("Only an item that counts towards the results, and still has its text, can be adjudicated.")
    if scores:
        _save(actor, item, Verdict.Kind.CONSENSUS, scores, note)
    elif item.verdicts.filter(kind=Verdict.Kind.CONSENSUS).delete()[0]:
        record(actor, "consensus.withdraw", item.study.slug, item=item.pk)


@transaction.atomic
def exclude(*, actor: User, member: Member, reason: str) -> None:
    """Their answers stay, and results are shown both with and without them."""
    if member.study.has_fixed_rubric:
        raise Refusal("Nobody can be excluded from an exercise or its rulings.")
    if not reason.strip():
        raise Refusal("Give the reason for excluding this rater. It goes into the report.")
    Member.objects.filter(pk=member.pk).update(exclusion=reason.strip())
    record(actor, "member.exclude", member.study.slug, member=member.pk, reason=reason.strip())


@transaction.atomic
def include(*, actor: User, member: Member) -> None:
    Member.objects.filter(pk=member.pk).update(exclusion="")
    record(actor, "member.include", member.study.slug, member=member.pk)


def _save(actor: User, item: Item, kind: Verdict.Kind, scores: Scores, note: str) -> None:
    if not scores:
        raise Refusal("Give at least one score.")
    item.verdicts.update_or_create(kind=kind, defaults={"scores": scores, "note": note})
    record(actor, f"{kind}.save", item.study.slug, item=item.pk, scores=scores)


def _check_unseen(item: Item) -> None:
    if Assignment.objects.filter(item=item, source=None).exists():
        raise Refusal("A rater has already been given this item, so its role can't change.")


def _make_room(study: Study, count: int) -> None:
    if study.items.filter(role__in=Item.Role.values).count() + count > MAX_CHECK_ITEMS:
        raise Refusal(f"A study has at most {MAX_CHECK_ITEMS} calibration and attention items.")
    Study.objects.filter(pk=study.pk).update(has_check_items=True)
