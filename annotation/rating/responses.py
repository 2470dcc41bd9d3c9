"""Everything that a rater says about one item, as one value: read from the form, or from the database."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _

from annotation.models import Assignment, Criterion
from annotation.rating.blinding import Range, Sheet
from clinnlp.errors import Refusal

CANNOT_JUDGE = "x"
MAX_TEXT = 5000
MAX_MARKS = 200

# A span or None, and a criterion's id.
Question = tuple[Range | None, int]
# A level's value, free text, or None for "cannot judge".
Value = int | str | None


@dataclass(frozen=True)
class Response:
    answers: dict[Question, Value] = field(default_factory=dict)
    marks: tuple[Range, ...] = ()
    flagged_turns: tuple[int, ...] = ()
    comment: str = ""
    skip_reason: str = ""

    def to_json(self) -> dict[str, Any]:
        """The stored form of drafts and revisions."""
        answers = [{"span": span, "criterion": pk, "value": value} for (span, pk), value in self.answers.items()]
        return vars(self) | {"answers": answers}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Response":
        answers = {(a["span"] and tuple(a["span"]), a["criterion"]): a["value"] for a in data["answers"]}
        marks = tuple((start, end) for start, end in data["marks"])
        return cls(answers, marks, tuple(data["flagged_turns"]), data["comment"], data["skip_reason"])


def field_prefix(span: Range | None) -> str:
    return f"s{span[0]}-{span[1]}-" if span else ""


def read_form(form: QueryDict, sheet: Sheet) -> Response:
    """What the form holds, complete or not. Fields that the sheet doesn't ask for are ignored."""
    marks = _read_marks(form.getlist("mark"), sheet) if sheet.is_markable else ()
    questions: list[tuple[Range | None, Criterion]] = [(None, criterion) for criterion in sheet.item_criteria]
    questions += [(span, criterion) for span in (*sheet.expansions, *marks) for criterion in sheet.span_criteria]
    answers: dict[Question, Value] = {}
    for span, criterion in questions:
        if given := _text(form.get(f"{field_prefix(span)}c{criterion.pk}", "")):
            answers[span, criterion.pk] = _value(given, criterion)
    flags = set(form.getlist("flag"))
    flagged = tuple(index for index in range(len(sheet.turns)) if str(index) in flags) if flags else ()
    reason = form.get("skip", "")
    if reason and reason not in Assignment.SkipReason:
        raise Refusal(_("Choose a reason for skipping."))
    return Response(answers, marks, flagged, _text(form.get("comment", "")), reason)


def completed(response: Response, sheet: Sheet) -> Response:
    """The response as it is stored: without answers to questions that don't apply, and with none missing."""
    if response.skip_reason:
        return replace(response, answers={}, marks=())
    asked: list[tuple[Range | None, Criterion]] = [(None, criterion) for criterion in sheet.item_criteria]
    if per_span := sheet.span_criteria:
        for span in sheet.expansions:
            lead = response.answers.get((span, per_span[0].pk))
            asked += [(span, criterion) for criterion in per_span if not criterion.follows or lead in criterion.follows]
        asked += [(span, criterion) for span in response.marks for criterion in sheet.follow_ups]
    answers: dict[Question, Value] = {}
    for about, criterion in asked:
        if (about, criterion.pk) in response.answers:
            answers[about, criterion.pk] = response.answers[about, criterion.pk]
        elif criterion.required:
            raise Refusal(_("“%(criterion)s” has no answer yet.") % {"criterion": criterion.label})
    return replace(response, answers=answers)


def stored_response(assignment: Assignment) -> Response:
    """What was submitted, or else the draft."""
    if not assignment.is_finished:
        return Response.from_json(assignment.draft) if assignment.draft else Response()
    rows = assignment.answers.values_list("span__start", "span__end", "criterion", "value", "text")
    answers: dict[Question, Value] = {
        (None if end is None else (start, end), pk): text or value for start, end, pk, value, text in rows
    }
    marks = tuple(assignment.marks.order_by("start").values_list("start", "end"))
    return Response(answers, marks, tuple(assignment.flagged_turns), assignment.comment, assignment.skip_reason)


def _text(given: str) -> str:
    text = given.replace("\r\n", "\n").replace("\0", "").strip()
    if len(text) > MAX_TEXT:
        raise Refusal(_("A comment or answer can have at most %(limit)s characters.") % {"limit": MAX_TEXT})
    return text


def _value(given: str, criterion: Criterion) -> Value:
    if criterion.kind == Criterion.Kind.TEXT:
        return given
    if given == CANNOT_JUDGE:
        return None
    if given not in map(str, criterion.values):
        raise Refusal(_("“%(criterion)s” has no such score.") % {"criterion": criterion.label})
    return int(given)


def _read_marks(given: list[str], sheet: Sheet) -> tuple[Range, ...]:
    if len(given) > MAX_MARKS:
        raise Refusal(_("You can mark at most %(limit)s abbreviations in one text.") % {"limit": MAX_MARKS})
    found = [re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", mark) for mark in given]
    marks = sorted({(int(match[1]), int(match[2])) for match in found if match})
    inside = all(found) and all(start < end <= len(sheet.text) for start, end in marks)
    if not inside or any(a[1] > b[0] for a, b in pairwise(sorted([*sheet.expansions, *marks]))):
        raise Refusal(_("A mark lies outside the text, or overlaps another."))
    return tuple(marks)
