"""The items on which raters disagree most, for adjudication."""

from dataclasses import dataclass

import numpy as np

from annotation.results.scores import Scores
from annotation.results.summaries import consensus_by_item
from annotation.stats.grades import Grade

SHOWN = 100


@dataclass(frozen=True)
class Disagreement:
    item: int
    # The criterion on which it is largest, and the scores there.
    heading: str
    scores: list[str]
    settled: bool


def disagreements(scores: Scores) -> list[Disagreement]:
    """By the largest disagreement on any question, and then by the sum. On a scale it is the mean squared distance."""
    items, settled = scores.items, consensus_by_item(scores)
    largest, total, about = np.zeros(len(items.ids)), np.zeros(len(items.ids)), {}
    candidates = []
    for criterion, heading in scores.criteria.items():
        ratings, rows = scores.ratings(criterion), scores.of(criterion)
        if criterion.follows or not len(rows):
            continue
        distance = 1 - ratings.closeness
        if criterion.is_grade:  # correct and clinically equivalent are one verdict
            distance[np.ix_(*[ratings.domain <= Grade.EQUIVALENT] * 2)] = 0
        size = (ratings.counts @ distance * ratings.counts).sum(axis=1) / np.maximum(
            1, ratings.sizes * (ratings.sizes - 1)
        )
        at = np.zeros(len(size), int)
        at[ratings.unit] = items.rows(rows["item"])
        np.maximum.at(largest, at, size)
        np.add.at(total, at, size)
        candidates.append((criterion, heading, ratings, at, size))
    for item, groups in scores.marks.items():
        if any(2 * len({rater for _, rater in group}) == scores.markers[item] for group in groups):
            largest[row := int(items.rows(np.array(item)))] = 1
            about[row] = ("Missed abbreviation", ["Half of the graders marked it"])

    top = [row for row in np.lexsort((-total, -largest))[: SHOWN + len(settled)].tolist() if largest[row] > 1e-9]
    for criterion, heading, ratings, at, size in candidates:
        for unit in np.flatnonzero(np.isin(at, top) & (size == largest[at])):
            given = zip(ratings.domain, ratings.counts[unit].tolist(), strict=True)
            about[at[unit]] = heading, [criterion.level_name(int(v)) + f" (×{n})" * (n > 1) for v, n in given if n]
    found = [Disagreement(pk, *about[row], pk in settled) for row, pk in zip(top, items.ids[top].tolist(), strict=True)]
    return sorted(found, key=lambda one: one.settled)
