"""The rules of an exercise: who may get which snippet, and the time limit."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from annotation.models import Assignment, Item, Member
from annotation.overlap import Overlap
from annotation.rating.blinding import Sheet
from annotation.rating.responses import Response, stored_response

# The others get only synthetic text.
MAY_READ_PATIENT_TEXT = (Member.Group.STUDENTS, Member.Group.PHYSICIANS)
SECONDS = {Member.Group.LAY_SEARCH.value: 120}
# For the page to load, and for what was typed in time to arrive.
GRACE = timedelta(seconds=10)


def withheld_from(member: Member) -> set[int]:
    """The items that this person must not get.

    In an exercise: patient text if they are lay, and what they met in another study or can read as a researcher. In
    its rulings: the snippets that they answered. An invited rater has a new account in each study, so the same name
    is taken for the same person.
    """
    study, withheld = member.study, set[int]()
    if not study.has_fixed_rubric:
        return withheld
    items = study.items.ratable()
    also = Member.objects.filter(Q(user=member.user_id) | Q(name__iexact=member.name)).exclude(pk=member.pk)
    work = Assignment.objects.filter(member__in=also)
    if study.is_rulings:
        known = Q(pk__in=work.exclude(member__group="").values("item"))
    else:
        known = Q(pk__in=work.exclude(study=study).values("item"))
        known |= Q(study__in=also.filter(role=Member.Role.RESEARCHER).values("study"))
        if member.group not in MAY_READ_PATIENT_TEXT:
            withheld.update(items.filter(source__patient_text=True).values_list("pk", flat=True))
    if texts := list(Item.objects.filter(known).exclude(text="").values_list("text", flat=True)):
        withheld.update(*map(Overlap(dict(items.values_list("pk", "text"))).shared_with, texts))
    return withheld


def deadline_for(member: Member) -> datetime | None:
    return timezone.now() + timedelta(seconds=SECONDS[member.group]) if member.group in SECONDS else None


def seconds_left(assignment: Assignment) -> float | None:
    return max(0.0, (assignment.deadline - timezone.now()).total_seconds()) if assignment.deadline else None


def is_overdue(assignment: Assignment) -> bool:
    return bool(assignment.deadline and timezone.now() > assignment.deadline + GRACE)


def as_counted(assignment: Assignment, sheet: Sheet, response: Response) -> Response:
    """Too late, the text is the last that came in time. An empty one leaves the snippet as it is."""
    answers = stored_response(assignment).answers if is_overdue(assignment) else response.answers
    return replace(response, answers=answers or prefilled(sheet).answers, skip_reason="")


def prefilled(sheet: Sheet) -> Response:
    return Response({(None, sheet.criteria[0].pk): sheet.text})
