"""The figures that belong beside alpha: raw agreement, Gwet's AC, and Fleiss' and Cohen's kappa.

On an ordered scale all but the first have quadratic weights.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from annotation.stats.estimates import Estimate, proportion
from annotation.stats.jackknife import interval, jackknifed
from annotation.stats.ratings import Ratings, coded

NO_PAIRS = Estimate(None, 0, reason="No item has scores from two raters.")


def raw_agreement(ratings: Ratings) -> Estimate:
    """The share of pairs of scores for one unit that are equal."""
    paired, same = ratings.paired, np.eye(len(ratings.domain))
    if not paired.items:
        return NO_PAIRS
    parts = paired.by_item(lambda counts: _agreeing(counts, same)[:, :2])
    agreeing, units = np.concatenate([sums.repeat(weights.astype(int), axis=0) for sums, weights in parts]).T
    pairs = float((paired.sizes * (paired.sizes - 1)).mean() / 2)  # at most, a unit is worth all of its pairs
    return replace(proportion(agreeing * pairs, units * pairs), n=paired.items)


def gwet_ac(ratings: Ratings) -> Estimate:
    """AC1 or AC2 (Gwet, Handbook of Inter-Rater Reliability). Units with one score count in the chance term."""
    q, weights = len(ratings.domain), ratings.closeness
    scale = weights.sum() / max(1, q * (q - 1))
    return _corrected(ratings, lambda shares: scale * (shares * (1 - shares)).sum(axis=-1), np.ones(q))


def fleiss_kappa(ratings: Ratings) -> Estimate:
    """As Gwet extends it to weights and missing scores."""
    weights = ratings.closeness
    return _corrected(ratings, lambda shares: (shares @ weights * shares).sum(axis=-1), ratings.counts.sum(axis=0))


def cohen_kappa(ratings: Ratings, first: int, second: int) -> Estimate:
    """For the raters at these places of `rater_ids`, on the units that both scored."""
    ours, theirs = ratings.of_each_rater[first], ratings.of_each_rater[second]
    _, at_ours, at_theirs = np.intersect1d(ratings.unit[ours], ratings.unit[theirs], True, return_indices=True)
    ours, theirs, q = ours[at_ours], theirs[at_theirs], len(ratings.domain)
    if not len(ours):
        return NO_PAIRS
    cells = ratings.value[ours] * q + ratings.value[theirs]
    # Without spans, units with the same two scores are alike to the jackknife.
    group = coded(ratings.item[ours] if ratings.has_spans else cells)
    tables = np.bincount(group * q * q + cells, minlength=(group.max() + 1) * q * q).reshape(-1, q, q)
    total, weights = tables.sum(axis=0), np.ones(len(tables)) if ratings.has_spans else np.bincount(group)
    given = total.sum(axis=0) + total.sum(axis=1)
    if np.count_nonzero(given) < 2:
        return Estimate(None, int(weights.sum()), reason="Every score is the same.")

    def kappa(table: np.ndarray) -> np.ndarray:
        shares = table / table.sum(axis=(-2, -1), keepdims=True)
        chance = (shares.sum(axis=-1) @ ratings.closeness * shares.sum(axis=-2)).sum(axis=-1)
        return ((shares * ratings.closeness).sum(axis=(-2, -1)) - chance) / (1 - chance)

    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = kappa(total - tables / weights[:, None, None])
    return interval(float(kappa(total)), left_out, weights, int(weights.sum()), 2, given / given.sum())


def _agreeing(counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each unit: its agreement, whether it has two scores, and each score's share."""
    raters = counts.sum(axis=1)
    agreement = (counts * (counts @ weights - 1)).sum(axis=1) / np.maximum(raters * (raters - 1), 1)
    return np.column_stack([agreement, raters > 1, counts / raters[:, None]])


def _corrected(ratings: Ratings, chance_of: Callable[[np.ndarray], np.ndarray], guesses: np.ndarray) -> Estimate:
    if not ratings.paired.items:
        return NO_PAIRS
    if np.count_nonzero(guesses) < 2:
        return Estimate(None, ratings.paired.items, reason="Every score is the same.")

    def coefficient(sums: np.ndarray) -> np.ndarray:
        chance = chance_of(sums[..., 2:] / sums[..., 2:].sum(axis=-1, keepdims=True))
        return (sums[..., 0] / sums[..., 1] - chance) / (1 - chance)

    return jackknifed(ratings, lambda counts: _agreeing(counts, ratings.closeness), coefficient, guesses)
