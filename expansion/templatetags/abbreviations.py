"""Template helpers for the pages about abbreviations."""

import re
from difflib import SequenceMatcher
from typing import Any

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from annotation.results import charts
from expansion.inference import ELICITIVE
from expansion.progress import duration
from expansion.scoring.metrics import FIGURES
from expansion.scoring.scorer import GROUPS

register = template.Library()
register.filter(duration)

CONTEXT_CHARACTERS = 90
# Comparing takes time with the square of this.
MAX_COMPARED_WORDS = 600


@register.filter
def loss_plot(curve: charts.Points) -> charts.Plot:
    return charts.plot(curve, also=[(0, 0)])


@register.filter
def sampled(curve: charts.Points) -> charts.Points:
    """At most ten points, the last among them."""
    return curve[:: -1 - (len(curve) - 1) // 10][::-1]


@register.filter
def tuning_plot(summary: dict[str, Any]) -> dict[str, Any] | None:
    """Precision against recall. Ways that coincide share a point."""
    ways = [way for way in summary["ways"] if way["dp"]["value"] is not None]
    if not ways:
        return None
    plot = charts.plot([(100 * way["dr"]["value"], 100 * way["dp"]["value"]) for way in ways])
    placed = [way | {"x": x, "y": y} for way, (x, y) in zip(ways, plot.points, strict=True)]
    return {
        "plot": plot,
        "line": [way for way in placed if way["inference"] == ELICITIVE],
        "others": [way for way in placed if way["inference"] != ELICITIVE],
    }


@register.filter
def figures(scores: dict[str, Any]) -> list[Any]:
    return [scores[name] for name in FIGURES]


@register.filter
def splits(scores: dict[str, Any]) -> list[tuple[str, str, Any]]:
    """In their own order, which a database's JSON doesn't keep."""
    return [(name, label, scores["splits"][name]) for name, label in GROUPS.items() if name in scores["splits"]]


@register.filter
def points(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:+.1f}".replace("-", "−")


@register.filter
def position(share: float) -> float:
    """Where a share lies on a bar, in percent."""
    return round(2 + 96 * share, 1)


@register.simple_tag
def in_context(text: str, start: int, end: int) -> SafeString:
    first, last = max(0, start - CONTEXT_CHARACTERS), end + CONTEXT_CHARACTERS
    before, after = "…" * (first > 0) + text[first:start], text[end:last] + "…" * (last < len(text))
    return format_html("{}<mark>{}</mark>{}", before, text[start:end], after)


@register.filter
def labelled(gold: dict[str, Any]) -> dict[str, Any]:
    """A gold snippet in the shape of a job's result."""
    spans = [span | {"expansion": " | ".join(span["expansions"])} for span in gold["spans"] if span.get("expansions")]
    return gold | {"spans": spans}


@register.filter
def changes_from(text: str, earlier: str) -> SafeString:
    """The text, with the words marked that the earlier one doesn't have there."""
    new, old = (re.findall(r"\w+\s*|\W\s*", side) for side in (text, earlier))
    if max(len(new), len(old)) > MAX_COMPARED_WORDS:
        return escape(text)
    before, after = ([word.strip().casefold() for word in side] for side in (old, new))
    parts = []
    for change, _, _, start, end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        words = (part := escape("".join(new[start:end]))).rstrip()
        parts.append(f"<mark>{words}</mark>{part[len(words) :]}" if words and change != "equal" else part)
    return mark_safe("".join(parts))
