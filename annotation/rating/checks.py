"""When a rater gets a calibration item, an attention item or a hidden repeat instead of the next item."""

import random

from django.db.models import Q

from annotation.models import Assignment, Item, Member
from annotation.rating.balance import Tally

Kind = Assignment.Kind
# At least this many items come between a rating and its repeat.
GAP = 5


def due_check(member: Member, tally: Tally, *, at_end: bool) -> tuple[int, Assignment.Kind] | None:
    """The item's id, and the kind of check. The moment is random, so that raters can't count on it."""
    study, rated = member.study, member.served - tally.checks.total()

    def is_due(kind: Assignment.Kind, percent: int) -> bool:
        return rated * percent / 100 - tally.checks[kind] > (0.5 if at_end else random.random())

    if study.has_check_items:
        own = member.assignments.values("item")
        new = Item.objects.filter(study=study).showable().exclude(pk__in=own).values_list("pk", flat=True)
        if not at_end and (pk := new.filter(role=Item.Role.CALIBRATION).order_by("shuffle").first()):
            return pk, Kind.CALIBRATION
        if is_due(Kind.ATTENTION, study.attention_percent):
            # A degraded copy must not colour the rating of the dialogue that it was made from.
            held = Assignment.objects.filter(study=study, lease_until__isnull=False).values("item")
            full = Q(intact__taken__gte=study.raters_per_item) & ~Q(intact__in=held)
            harmless = Q(intact=None) | Q(intact__in=own) | full
            if options := list(new.filter(harmless, role=Item.Role.ATTENTION)):
                return random.choice(options), Kind.ATTENTION
    if is_due(Kind.REPEAT, study.repeat_percent):
        repeated = member.assignments.filter(kind=Kind.REPEAT).values("item")
        earlier = member.assignments.counted().filter(position__lte=member.served - GAP, item__source__erased=False)
        if options := list(earlier.exclude(item__in=repeated).values_list("item", flat=True)):
            return random.choice(options), Kind.REPEAT
    return None
