"""What the checks showed: about each rater, and about each criterion."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.checks.verdicts import Values, verdicts_in
from annotation.models import Assignment, Criterion, Item, Member, Verdict
from annotation.results.scores import Scores, load_scores, ratings_of
from annotation.stats.alpha import Agreement, agreement
from annotation.stats.estimates import Estimate, mean
from annotation.stats.ratings import coded

Kind = Assignment.Kind
# A criterion notices a kind of damage if it loses at least this many points.
NOTICED = 0.5


@dataclass(frozen=True)
class Passes:
    passed: int = 0
    of: int = 0

    def __str__(self) -> str:
        return f"{self.passed} of {self.of}" if self.of else "–"


class Checks:
    def __init__(self, scores: Scores) -> None:
        self.scores, study = scores, scores.study
        work = study.assignments.filter(state=Assignment.State.SUBMITTED)
        work = work.none() if scores.simulated else work.filter(member__origin=Member.Origin.LIVE)
        self.given = {kind: load_scores(work.filter(kind=kind)) for kind in Assignment.CHECKS}
        self.criteria = {criterion.pk: criterion for criterion in scores.criteria if not criterion.follows}
        copies = study.items.filter(role=Item.Role.ATTENTION, intact__isnull=False)
        self.copies = {pk: (damage, intact) for pk, damage, intact in copies.values_list("pk", "damage", "intact")}

    def repeats(self, criterion: Criterion, rater: int | None = None) -> Agreement:
        """Alpha between first ratings and their repeats, for one rater or for all who aren't excluded."""
        again = self.given[Kind.REPEAT]
        wanted = again["rater"] == rater if rater else ~np.isin(again["rater"], list(self.scores.excluded))
        again = again[wanted & (again["criterion"] == criterion.pk)]
        first = self._repeated[self._repeated["criterion"] == criterion.pk]
        both = np.concatenate([first, again])
        unit = "span" if criterion.per_span else "item"
        both[unit] = coded(both[[unit, "rater"]])
        both["rater"] = np.arange(len(both)) >= len(first)
        return agreement(ratings_of(criterion, both))

    @cached_property
    def drops(self) -> dict[tuple[str, int], Estimate]:
        """By damage and criterion: how many points a degraded copy loses on its original, a row per dialogue."""
        given, lost = self.given[Kind.ATTENTION], defaultdict(list)
        for (item, criterion), score in _means(given[~np.isin(given["rater"], list(self.scores.excluded))]).items():
            damage, intact = self.copies.get(item, ("", 0))
            if (before := self._intact.get((intact, criterion))) is not None:
                lost[damage, criterion].append(before - score)
        spans = {pk: np.ptp(c.values) for pk, c in self.criteria.items() if c.kind == Criterion.Kind.ORDINAL}
        return {key: mean(np.array(own), -spans[key[1]], spans[key[1]]) for key, own in lost.items() if key[1] in spans}

    def passes(self, kind: Assignment.Kind) -> dict[int, Passes]:
        """By rater. An item that can't be judged yet is left out."""
        sheets: dict[tuple[int, int], Values] = defaultdict(dict)
        for criterion, item, span, rater, value in self.given[kind].tolist():
            sheets[rater, item][criterion, span] = value
        outcomes = defaultdict(list)
        for (rater, item), sheet in sheets.items():
            if found := list(self._noticed(item, sheet) if item in self.copies else self._near(item, sheet)):
                outcomes[rater].append(all(found))
        return {rater: Passes(sum(own), len(own)) for rater, own in outcomes.items()}

    def _near(self, item: int, sheet: Values) -> Iterator[bool]:
        """On the reference, or on a scale of four or more next to it."""
        for (pk, span), value in self._references.get(item, {}).items():
            if (pk, span) in sheet and (criterion := self.criteria.get(pk)):
                steps = abs(criterion.values.index(value) - criterion.values.index(sheet[pk, span]))
                yield steps <= (criterion.kind == Criterion.Kind.ORDINAL and len(criterion.values) > 3)

    def _noticed(self, item: int, sheet: Values) -> Iterator[bool]:
        """Lower than the original, on the criterion that suffers most from this damage."""
        damage, intact = self.copies[item]
        drop, pk = max(((e.value or 0, pk) for (kind, pk), e in self.drops.items() if kind == damage), default=(0, 0))
        before = self._intact.get((intact, pk))
        if drop >= NOTICED and before is not None and (pk, 0) in sheet and before >= self.criteria[pk].values[1]:
            yield sheet[pk, 0] < before

    @cached_property
    def _repeated(self) -> np.ndarray:
        table = self.scores.everyone.table
        return table[np.isin(table["item"], self.given[Kind.REPEAT]["item"])]

    @cached_property
    def _intact(self) -> dict[tuple[int, int], float]:
        table = self.scores.table
        return _means(table[np.isin(table["item"], [intact for _, intact in self.copies.values()])])

    @cached_property
    def _references(self) -> dict[int, Values]:
        return verdicts_in(self.scores.study, Verdict.Kind.REFERENCE)


def _means(rows: np.ndarray) -> dict[tuple[int, int], float]:
    values = defaultdict(list)
    for criterion, item, _, _, value in rows.tolist():
        values[item, criterion].append(value)
    return {key: sum(own) / len(own) for key, own in values.items()}
