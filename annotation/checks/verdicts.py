"""Matching a researcher's stored scores to the criteria and spans that raters' answers refer to."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from annotation.models import Criterion, Span, Study, Verdict

# In place of a criterion's id: whether a marked stretch is a missed abbreviation.
MISSED = 0
# By a criterion's id, and a span's id or 0.
Values = dict[tuple[int, int], int]


def verdicts_in(study: Study, kind: Verdict.Kind, **only: Any) -> dict[int, Values]:
    """By item. A score holds for every wording of its criterion that has that level."""
    found = Verdict.objects.filter(item__study=study, kind=kind, **only)
    if not (verdicts := list(found)):
        return {}
    criteria, spans = list(study.criteria.all()), defaultdict(list)
    for span in Span.objects.filter(item__in=found.values("item")):
        spans[span.item_id].append(span)
    return {verdict.item_id: dict(_matched(verdict, criteria, spans[verdict.item_id])) for verdict in verdicts}


def _matched(verdict: Verdict, criteria: list[Criterion], spans: list[Span]) -> Iterator[tuple[tuple[int, int], int]]:
    for key, start, end, value in verdict.scores:
        if not key:
            yield from (((MISSED, s.pk), value) for s in spans if s.marked_in_id and s.start < end and start < s.end)
        own = [0] if end is None else [s.pk for s in spans if (s.start, s.end, s.marked_in_id) == (start, end, None)]
        yield from (((c.pk, span), value) for c in criteria if c.key == key and value in c.values for span in own)
