"""The parts of the rating page that repeat per word, turn and question, built fast enough to do on every submit."""

import re
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language, gettext

from annotation.models import Criterion
from annotation.rating.blinding import Range, Sheet
from annotation.rating.responses import CANNOT_JUDGE, MAX_TEXT, Response, field_prefix

# What a rater can mark with one tap: a word with the punctuation inside it (s/p, b.i.d), or any other symbols.
TOKEN = re.compile(r"\w+(?:[/.&'’+#-]\w+)*|[^\w\s]+")
# Stands for the span in a cached question's field name. Escaped text can't contain it.
PREFIX = "<>"
SPEAKER_STYLES = 4


@dataclass(frozen=True)
class Card:
    """The questions about one span. A missed abbreviation has no expansion."""

    span: Range | None
    abbreviation: str
    expansion: str | None
    questions: SafeString


def transcript(sheet: Sheet, flagged: tuple[int, ...] | None) -> SafeString:
    """The turns as list items. With `flagged`, each has a check box."""
    speakers: dict[str, int] = {}
    flag_label = escape(gettext("Flag turn"))
    parts = []
    for index, turn in enumerate(sheet.turns):
        style = speakers.setdefault(turn["speaker"], len(speakers)) % SPEAKER_STYLES
        parts.append(f'<li class="speaker-{style}"><b>{escape(turn["speaker"])}</b><p>{escape(turn["text"])}</p>')
        if flagged is not None:
            checked = " checked" if index in flagged else ""
            parts.append(
                f'<input type="checkbox" name="flag" value="{index}" tabindex="-1"'
                f' aria-label="{flag_label} {index + 1}" title="{flag_label}"{checked}>'
            )
        parts.append("</li>")
    return mark_safe("".join(parts))


def passage(sheet: Sheet) -> SafeString:
    """The text with each expansion beside its abbreviation.

    Where raters can mark, each word carries its own offset. The browser can't work offsets out for itself:
    it counts an emoji as two characters and reads CRLF as one.
    """

    def plain(start: int, end: int) -> str:
        if not sheet.is_markable:
            return escape(sheet.text[start:end])
        return TOKEN.sub(
            lambda word: f'<span data-at="{start + word.start()}">{escape(word[0])}</span>', sheet.text[start:end]
        )

    parts, done = [], 0
    for (start, end), expansion in sheet.expansions.items():
        abbreviation = f"<mark>{escape(sheet.text[start:end])}</mark><ins>{escape(expansion)}</ins>"
        parts += [plain(done, start), f'<span class="expanded" data-span="{start}-{end}">{abbreviation}</span>']
        done = end
    return mark_safe("".join([*parts, plain(done, len(sheet.text))]))


def material(sheet: Sheet, flagged: tuple[int, ...] | None = None) -> dict[str, Any]:
    """What rating/material.html needs to show a sheet."""
    return {"sheet": sheet, "transcript": transcript(sheet, flagged), "passage": passage(sheet)}


def task_context(sheet: Sheet, response: Response) -> dict[str, Any]:
    """What rating/task.html needs to show a sheet, filled in with a response."""

    def questions(criteria: list[Criterion], span: Range | None) -> SafeString:
        html = "".join(_question(c, response.answers.get((span, c.pk), "")) for c in criteria)
        return mark_safe(html.replace(PREFIX, field_prefix(span)))

    def card(span: Range, expansion: str | None, criteria: list[Criterion]) -> Card:
        return Card(span, sheet.text[slice(*span)], expansion, questions(criteria, span))

    context: dict[str, Any] = material(sheet, response.flagged_turns) | {
        "comment": response.comment,
        "questions": questions(sheet.item_criteria, None),
    }
    if sheet.is_markable:
        context["cards"] = [card(span, expansion, sheet.span_criteria) for span, expansion in sheet.expansions.items()]
        context["cards"] += [card(span, None, sheet.follow_ups) for span in response.marks]
        context["new_card"] = Card(None, "", None, questions(sheet.follow_ups, None))
    return context


def _question(criterion: Criterion, value: int | str | None) -> str:
    if value == "":
        return _blank_question(criterion, id(criterion), get_language())
    return _render_question(criterion, CANNOT_JUDGE if value is None else value)


@lru_cache(maxsize=1024)
def _blank_question(criterion: Criterion, identity: int, language: str) -> str:
    """Keyed on the very object that `criteria_of` holds, since a rolled-back id can be given out again."""
    return _render_question(criterion, "")


def _render_question(criterion: Criterion, value: int | str) -> str:
    context = {"criterion": criterion, "value": value, "name": mark_safe(f"{PREFIX}c{criterion.pk}"), "limit": MAX_TEXT}
    return render_to_string("rating/question.html", context)
