"""Automatic metrics against raters: the heat map, and one of its cells in detail."""

from dataclasses import dataclass

import numpy as np

from annotation.models import Criterion
from annotation.results.scores import Scores
from annotation.results.summaries import Summary
from annotation.stats.correlation import MIN_ITEMS, chance_level, noise_ceiling, spearman
from annotation.stats.estimates import Estimate, group_means


@dataclass(frozen=True)
class Cell:
    criterion: Criterion
    pooled: Estimate
    # Only where the study has several systems.
    within: Estimate | None
    scored: int

    @property
    def lead(self) -> Estimate:
        return self.within if self.within and self.within.value is not None else self.pooled

    @property
    def has_gaps(self) -> bool:
        """Whether it rests on fewer items than have a score: the metric is missing, or constant within a system."""
        return self.lead.n < self.scored

    @property
    def chance(self) -> float | None:
        return None if self.lead.value is None else chance_level(self.lead.n)


@dataclass(frozen=True)
class Column:
    summary: Summary
    means: np.ndarray
    items: int
    chance: float | None
    ceiling: float | None


@dataclass(frozen=True)
class Grid:
    columns: list[Column]
    rows: dict[str, list[Cell]]
    by_system: bool


def is_correlated(criterion: Criterion) -> bool:
    return criterion.kind == Criterion.Kind.ORDINAL and not criterion.per_span


def mean_scores(scores: Scores, criterion: Criterion) -> np.ndarray:
    """A mean per item, NaN where nobody has scored it."""
    rows = scores.of(criterion)
    ids, means = group_means(rows["item"], rows["value"])
    column = np.full(len(scores.items.ids), np.nan)
    column[scores.items.rows(ids)] = means
    return column


def cell(scores: Scores, criterion: Criterion, metric: np.ndarray, means: np.ndarray, *, intervals: bool) -> Cell:
    items = scores.items
    cases = items.cases if intervals else None
    within = spearman(metric, means, systems=items.systems, cases=cases) if len(items.system_names) > 1 else None
    return Cell(criterion, spearman(metric, means, cases=cases), within, int((~np.isnan(means)).sum()))


def grid(scores: Scores, summaries: list[Summary]) -> Grid | None:
    columns = [_column(scores, s) for s in summaries if is_correlated(s.criterion) and s.distributions]
    if not columns:
        return None
    rows = {
        name: [cell(scores, column.summary.criterion, metric, column.means, intervals=False) for column in columns]
        for name, metric in scores.metrics.items()
    }
    return Grid(columns, rows, any(c.lead is c.within for cells in rows.values() for c in cells))


def _column(scores: Scores, summary: Summary) -> Column:
    means = mean_scores(scores, summary.criterion)
    items = int((~np.isnan(means)).sum())
    alpha, per_item = summary.agreement.alpha, sum(summary.distributions[0].counts) / items
    sizes = np.bincount(scores.items.systems[~np.isnan(means)])
    sizes = sizes[sizes >= MIN_ITEMS]
    # Within systems, each further system costs a degree of freedom.
    free = int(sizes.sum()) - len(sizes) + 1 if len(sizes) else items
    chance = chance_level(free) if free >= MIN_ITEMS else None
    return Column(summary, means, items, chance, None if alpha is None else noise_ceiling(alpha, per_item))
