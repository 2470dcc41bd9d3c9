"""How each rater stands to the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.stats.alpha import alpha_without_each
from annotation.stats.effects import Layout
from annotation.stats.estimates import Estimate, t_test
from annotation.stats.ratings import Ratings, coded

MIN_SHARED = 5
# Two raters are suspected of copying from this many shared answers, this share equal, and this chance of that.
COPY_ANSWERS, COPY_SHARE, COPY_CHANCE = 20, 0.9, 1e-4


@dataclass(frozen=True)
class Standing:
    # Points above the other raters, on the same units. Only for ordered scales.
    severity: Estimate | None
    # With the others' mean. Only for ordered scales.
    correlation: float | None
    # The share of the others' scores that equal this rater's.
    same: float
    alpha_without: float | None


def standings(ratings: Ratings) -> dict[Any, Standing]:
    """By id, for the raters who share a unit with someone."""
    ratings = ratings.paired
    if not ratings.items:
        return {}
    others = ratings.sizes[ratings.unit] - 1
    same = (ratings.counts[ratings.unit, ratings.value] - 1) / others
    means = (np.bincount(ratings.unit, ratings.scores)[ratings.unit] - ratings.scores) / others
    ordered = ratings.level != "nominal"
    columns = (
        severities(ratings) if ordered else [None] * len(ratings.rater_ids),
        alpha_without_each(ratings).tolist(),
    )
    return {
        rater: Standing(
            severity,
            _correlation(ratings.scores[own], means[own]) if ordered else None,
            float(same[own].mean()),
            None if np.isnan(without) else without,
        )
        for rater, own, severity, without in zip(
            ratings.rater_ids.tolist(), ratings.of_each_rater, *columns, strict=True
        )
    }


def severities(paired: Ratings) -> list[Estimate]:
    layout = Layout(paired.unit, paired.rater)
    peers = np.bincount(layout.circles)[layout.circles]
    effects = layout.rater_effects(paired.scores) * peers / (peers - 1)
    df = len(paired.scores) - len(paired.unit_ids) - len(peers) + int(layout.circles.max()) + 1
    squares, weights = (
        layout.residuals(paired.scores) ** 2,
        np.bincount(paired.rater, 1 - 1 / paired.sizes[paired.unit]),
    )
    # A noisy rater's own residuals count, if they are larger than everyone's.
    noise = np.maximum(squares.sum() / max(df, 1), np.bincount(paired.rater, squares) / weights)
    errors = np.sqrt(noise * layout.rater_variances) * peers / (peers - 1)
    return [
        t_test(value, error, df, n) if df > 0 and error > 1e-6 else Estimate(value, n)
        for value, error, n in zip(effects.tolist(), errors.tolist(), np.bincount(paired.rater).tolist(), strict=True)
    ]


def likeness(ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
    """[raters, raters]: the units that two share, and on those their correlation. For categories it is Scott's pi."""
    ones, values = np.ones(len(ratings.scores)), ratings.scores
    shared = _products(ratings.unit, ratings.rater, ones, ones).toarray()
    with np.errstate(divide="ignore", invalid="ignore"):
        if ratings.level == "nominal":
            equal = _products(ratings.unit * len(ratings.domain) + ratings.value, ratings.rater, ones, ones).toarray()
            chance = ((ratings.counts.sum(axis=0) / len(ones)) ** 2).sum()
            alike = (equal / shared - chance) / (1 - chance)
        else:
            pairs = ((values, ones), (values**2, ones), (values, values))
            means, squares, both = (_products(ratings.unit, ratings.rater, *pair).toarray() / shared for pair in pairs)
            spread = np.where(squares - means**2 > 1e-9, squares - means**2, np.nan)
            alike = (both - means * means.T) / np.sqrt(spread * spread.T)
    return shared, np.where((shared >= MIN_SHARED) & ~np.eye(len(shared), dtype=bool), alike, np.nan)


def closest_pairs(ratings: Ratings, most: int) -> list[tuple[int, int]]:
    """The places of the raters who share most units, in the order of the raters."""
    from scipy.sparse import triu

    if not ratings.paired.items:
        return []
    ones = np.ones(len(ratings.scores))
    shared = triu(_products(ratings.unit, ratings.rater, ones, ones), 1).tocoo()
    top = np.argsort(-shared.data, kind="stable")[:most]
    return sorted(zip(shared.row[top].tolist(), shared.col[top].tolist(), strict=True))


def duplicates(questions: np.ndarray, raters: np.ndarray, values: np.ndarray) -> list[tuple[Any, Any, float]]:
    """Pairs of raters who give the same answers far more often than other pairs do, with how often."""
    from scipy.sparse import triu
    from scipy.special import bdtrc

    (ids, rater), questions, values = np.unique(raters, return_inverse=True), coded(questions), coded(values)
    if len(ids) < 2:
        return []
    ones = np.ones(len(rater))
    shared = triu(_products(questions, rater, ones, ones), 1).tocoo()
    if not shared.nnz:
        return []
    equal = _products(coded(questions * (values.max() + 1) + values), rater, ones, ones)[shared.row, shared.col]
    # Without other pairs to go by, honest raters are taken to be halfway between chance and identity.
    halfway = (1 + ((np.bincount(values) / len(values)) ** 2).sum()) / 2
    usual = (equal.sum() - equal + COPY_ANSWERS * halfway) / (shared.data.sum() - shared.data + COPY_ANSWERS)
    chance = bdtrc(equal - 1, shared.data.astype(int), np.maximum(usual, halfway))
    odd = (
        (shared.data >= COPY_ANSWERS)
        & (equal >= COPY_SHARE * shared.data)
        & (chance * max(1, shared.nnz / 100) < COPY_CHANCE)
    )
    return list(
        zip(
            ids[shared.row[odd]].tolist(),
            ids[shared.col[odd]].tolist(),
            (equal / shared.data)[odd].tolist(),
            strict=True,
        )
    )


def straight_lining(sheets: np.ndarray) -> tuple[float | None, int]:
    """From a rater's [items, criteria] in the order given, with NaN for a missing score.

    The share of items with one score on three criteria or more, and the longest run of items with the same scores.
    """
    full = sheets[(~np.isnan(sheets)).sum(axis=1) >= 3]
    flat = float((np.nanmin(full, axis=1) == np.nanmax(full, axis=1)).mean()) if len(full) else None
    filled = np.nan_to_num(sheets, nan=-(2**40))
    changes = np.flatnonzero((filled[1:] != filled[:-1]).any(axis=1))
    return flat, int(np.diff([-1, *changes, len(sheets) - 1]).max())


def _products(unit: np.ndarray, rater: np.ndarray, first: np.ndarray, second: np.ndarray) -> Any:
    """For each two raters, the sum over their shared units of one's value in `first` times the other's in `second`."""
    from scipy.sparse import csr_array

    return (csr_array((first, (unit, rater))).T @ csr_array((second, (unit, rater)))).tocsr()


def _correlation(x: np.ndarray, y: np.ndarray) -> float | None:
    return float(np.corrcoef(x, y)[0, 1]) if len(x) >= MIN_SHARED and np.ptp(x) and np.ptp(y) else None
