"""A rater's writes: start, draft, submit, correct."""

from django.db.models import Case, Value, When
from django.http import QueryDict
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.models import Answer, Assignment, Member, Span, Study
from annotation.rating import exercise, queue
from annotation.rating.blinding import sheet_for
from annotation.rating.responses import Response, completed, read_form, stored_response
from clinnlp.errors import Refusal

MAX_SECONDS = 24 * 3600


def start(*, member: Member) -> queue.Offer | None:
    """The rater's current item. None if they can't rate now."""
    with queue.turn(member) as member:
        return _offer(member)


def save_draft(*, member: Member, assignment_id: int, form: QueryDict) -> None:
    """Keep unfinished work and renew the lease. A draft that arrives after the submission does nothing."""
    assignment = own_assignment(member, assignment_id)
    if exercise.is_overdue(assignment):
        return
    response = read_form(form, sheet_for(assignment))
    renewed = Case(When(state=Assignment.State.RESERVED, then=Value(queue.lease_end(member.study))), default=None)
    Assignment.objects.filter(pk=assignment_id, revision=0).update(
        draft=None if response == Response() else response.to_json(), active_seconds=_seconds(form), lease_until=renewed
    )


def submit(*, member: Member, assignment_id: int, form: QueryDict, then_next: bool = True) -> queue.Offer | None:
    """Store a rating, a skip or a correction, and hand out the next item in the same transaction."""
    with queue.turn(member) as member:
        assignment = own_assignment(member, assignment_id)
        sheet = sheet_for(assignment)
        response = read_form(form, sheet)
        response = completed(exercise.as_counted(assignment, sheet, response) if sheet.is_exercise else response, sheet)
        before = stored_response(assignment) if assignment.is_finished else None
        is_practice = assignment.kind == Assignment.Kind.CALIBRATION

        if response != before:  # else it is a retry or a double click
            if before and is_practice:
                raise Refusal(_("You have seen the reference scores, so a practice answer can't be changed."))
            if before and sheet.is_exercise:
                raise Refusal(
                    _("You already submitted this snippet, and that answer stands. Reload the page to go on.")
                )
            if not (member.study.is_open and member.is_active):
                raise Refusal(_("This study has closed, so this answer was not saved."))
            if form.get("revision") != str(assignment.revision):
                raise Refusal(
                    _(
                        "You already submitted this item, perhaps in another tab, and those answers stand. "
                        "You can change them under “My answers”, or reload this page to go on."
                    )
                )
            if before is None:
                assignment.active_seconds = _seconds(form)
            else:
                _set_aside(assignment, before, response)
            _store(member, assignment, response)
        if is_practice:
            return queue.Offer(None, feedback=True)
        return _offer(member) if then_next else None


def submit_overdue(study: Study) -> None:
    """For those who left when their time was up. Call under the study's lock."""
    late = study.assignments.filter(deadline__lt=timezone.now(), revision=0, draft__isnull=False)
    for assignment in late.select_related("item", "member__study"):
        draft = stored_response(assignment)
        _store(assignment.member, assignment, exercise.as_counted(assignment, sheet_for(assignment), draft))


def own_assignment(member: Member, assignment_id: int) -> Assignment:
    rows = Assignment.objects.select_related("item")
    return get_object_or_404(rows, pk=assignment_id, member=member, item__source__erased=False)


def _offer(member: Member) -> queue.Offer | None:
    return queue.offer(member) if member.study.is_open and member.is_active and member.has_consented else None


def _seconds(form: QueryDict) -> float | None:
    """Active time, as the page measured it."""
    try:
        seconds = float(form.get("seconds", ""))
    except ValueError:
        return None
    return seconds if 0 <= seconds <= MAX_SECONDS else None


def _set_aside(assignment: Assignment, before: Response, correction: Response) -> None:
    if correction.skip_reason and not before.skip_reason:
        raise Refusal(_("You have already rated this item, so it can't be skipped."))
    assert assignment.submitted_at
    assignment.revisions.create(submitted_at=assignment.submitted_at, response=before.to_json())
    assignment.answers.all().delete()
    assignment.marks.all().delete()


def _settle_place(study: Study, assignment: Assignment, *, skipped: bool) -> None:
    if skipped:
        if assignment.state == Assignment.State.RESERVED:
            queue.give_place_back(study, assignment.item_id)
    elif assignment.state in (Assignment.State.EXPIRED, Assignment.State.SKIPPED):  # these hold no place
        has_place = queue.take_place(study, assignment.item_id)
        assignment.kind = Assignment.Kind.LIVE if has_place else Assignment.Kind.SURPLUS


def _store(member: Member, assignment: Assignment, response: Response) -> None:
    if not assignment.is_check:
        _settle_place(member.study, assignment, skipped=bool(response.skip_reason))
    span_ids = {}
    if response.marks or any(span for span, _criterion in response.answers):
        marks = [Span(item_id=assignment.item_id, start=s, end=e, marked_in=assignment) for s, e in response.marks]
        spans = [*Span.objects.filter(item=assignment.item_id, marked_in=None), *Span.objects.bulk_create(marks)]
        span_ids = {(span.start, span.end): span.pk for span in spans}
    Answer.insert(
        (assignment.pk, criterion_id, span_ids[span] if span else None, value)
        for (span, criterion_id), value in response.answers.items()
    )
    Assignment.objects.filter(pk=assignment.pk).update(
        state=Assignment.State.SKIPPED if response.skip_reason else Assignment.State.SUBMITTED,
        kind=assignment.kind,
        revision=assignment.revision + 1,
        active_seconds=assignment.active_seconds,
        submitted_at=timezone.now(),
        lease_until=None,
        draft=None,
        comment=response.comment,
        flagged_turns=response.flagged_turns,
        skip_reason=response.skip_reason,
    )
