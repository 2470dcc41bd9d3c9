"""The rating page, and a rater's list of their own answers."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from annotation.models import Assignment, Member
from annotation.permissions import as_rater
from annotation.rating import actions, exercise
from annotation.rating.blinding import sheet_for
from annotation.rating.feedback import feedback_on
from annotation.rating.markup import task_context
from annotation.rating.queue import Offer
from annotation.rating.responses import MAX_TEXT, stored_response
from clinnlp.accounts.access import Request, signed_in
from clinnlp.errors import Refusal


@signed_in
def rate(request: Request, slug: str) -> HttpResponse:
    member = as_rater(request, slug)
    if not member.has_consented and member.study.state != member.study.State.CLOSED:
        return redirect("consent", slug)
    offer = actions.start(member=member)
    if offer and offer.assignment:
        return _page(request, member, offer)
    return render(request, "rating/idle.html", {"study": member.study, "offer": offer})


@signed_in
def assignment(request: Request, slug: str, pk: int) -> HttpResponse:
    """POST stores the answers and replies with the next item. GET shows finished work, or feedback on practice."""
    member = as_rater(request, slug)
    if request.method != "POST":
        own = actions.own_assignment(member, pk)
        if not (own.is_finished and member.study.is_open) or member.study.is_exercise:
            return redirect("rate", slug)
        if member.assignments.filter(item=own.item_id, revision=0).exists():  # its repeat must be answered unaided
            return redirect("rate", slug)
        if own.kind == Assignment.Kind.CALIBRATION:
            return render(request, "rating/feedback.html", {"study": member.study, **feedback_on(own)})
        return _page(request, member, Offer(own))

    is_correction = request.POST.get("revision", "0") != "0"
    stops = is_correction or "pause" in request.POST
    try:
        offer = actions.submit(member=member, assignment_id=pk, form=request.POST, then_next=not stops)
    except Refusal as refusal:
        return _refused(refusal)
    if is_correction:
        messages.success(request, _("Your change is saved."))
    # The page's guide spells out one rubric, so another version takes a new page.
    following = offer and offer.assignment
    if (
        "HX-Request" in request.headers
        and offer
        and following
        and str(following.rubric_id) == request.POST.get("rubric")
    ):
        return HttpResponse(render_to_string("rating/task.html", _task(member, offer)))
    onward = request.path if offer and offer.feedback else reverse("answers" if stops else "rate", args=[slug])
    return HttpResponseClientRedirect(onward) if "HX-Request" in request.headers else redirect(onward)


@signed_in
@require_POST
def draft(request: Request, slug: str, pk: int) -> HttpResponse:
    try:
        actions.save_draft(member=as_rater(request, slug), assignment_id=pk, form=request.POST)
    except Refusal as refusal:
        return _refused(refusal)
    return HttpResponse(status=204)


@signed_in
def answers(request: Request, slug: str) -> HttpResponse:
    member = as_rater(request, slug)
    finished = member.assignments.finished().select_related("item").order_by("-position")
    page = Paginator(finished, 50).get_page(request.GET.get("page"))
    rows = [
        {
            "pk": own.pk,
            "position": own.position,
            "skipped": own.state == Assignment.State.SKIPPED,
            "is_practice": own.kind == Assignment.Kind.CALIBRATION,
            "opening": Truncator(own.item.opening).chars(110),
        }
        for own in page
    ]
    context = {"study": member.study, "page": page, "rows": rows, "rated": finished.filter(skip_reason="").count()}
    return render(request, "rating/answers.html", context)


def _page(request: Request, member: Member, offer: Offer) -> HttpResponse:
    return render(request, "rating/page.html", _task(member, offer) | {"skip_reasons": Assignment.SkipReason.choices})


def _task(member: Member, offer: Offer) -> dict[str, Any]:
    own = offer.assignment
    assert own
    sheet, response = sheet_for(own), stored_response(own)
    if sheet.is_exercise and not response.answers:
        response = replace(response, answers=exercise.prefilled(sheet).answers)
    return task_context(sheet, response) | {
        "group": member.group,
        "seconds_left": exercise.seconds_left(own),
        "study": member.study,
        "action": reverse("assignment", args=[member.study.slug, own.pk]),
        "position": own.position,
        "is_practice": own.kind == Assignment.Kind.CALIBRATION,
        "revision": own.revision,
        "rubric": own.rubric_id,
        "seconds": round(own.active_seconds or 0),
        "remaining": offer.remaining,
        "limit": MAX_TEXT,
    }


def _refused(refusal: Refusal) -> HttpResponse:
    """The page shows this above the form, and keeps the form as it is."""
    return HttpResponse(str(refusal), status=422, content_type="text/plain; charset=utf-8")
