"""Krippendorff's alpha with a jackknife interval, and the figures that belong beside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import krippendorff
import numpy as np
from numpy.typing import ArrayLike

from annotation.stats.estimates import t_quantile
from clinnlp.errors import Refusal

Level = Literal["nominal", "ordinal", "interval", "ratio"]

MAX_DISTINCT_SCORES = 256
# The most floats in one working array (32 MB).
CELLS = 4_000_000


@dataclass(frozen=True)
class Agreement:
    level: Level
    # Only items with two scores or more say anything about agreement. These count them and what they hold.
    items: int
    raters: int
    ratings: int
    alpha: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    # The share of pairs of scores for one unit that are equal.
    raw_agreement: float | None = None
    # AC1 for nominal scores, else AC2 with quadratic weights.
    gwet_ac: float | None = None


def agreement(
    units: ArrayLike,
    raters: ArrayLike,
    scores: ArrayLike,
    level: Level,
    *,
    items: ArrayLike | None = None,
    scale: ArrayLike | None = None,
) -> Agreement:
    """Agreement on one criterion, from parallel arrays with an entry per score. Missing scores are left out.

    `items` says which item each unit belongs to, where units are spans. `scale` lists all possible scores;
    only Gwet's coefficient depends on those that nobody gave.
    """
    domain = np.unique(np.asarray(scores if scale is None else scale, float))
    if len(domain) > MAX_DISTINCT_SCORES:
        raise Refusal(f"there are {len(domain):,} distinct scores; the limit is {MAX_DISTINCT_SCORES}. Round them.")
    distinct, first, unit = np.unique(np.asarray(units), return_index=True, return_inverse=True)
    cell = unit * len(domain) + np.searchsorted(domain, np.asarray(scores, float))
    all_counts = np.bincount(cell, minlength=len(distinct) * len(domain)).reshape(len(distinct), len(domain))
    paired = all_counts.sum(axis=1) >= 2
    counts = all_counts[paired]
    owners = None if items is None else np.unique(np.asarray(items)[first][paired], return_inverse=True)[1]
    n_items = len(counts) if owners is None else len(np.unique(owners))
    size = (level, n_items, len(np.unique(np.asarray(raters)[paired[unit]])), int(counts.sum()))

    if not len(counts):
        return Agreement(*size, reason="No item has scores from two raters.")
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return Agreement(*size, reason="Every score is the same, so chance agreement is 100%.", raw_agreement=1.0)
    if level == "ratio" and domain[0] < 0:
        return Agreement(*size, reason="A ratio scale has no negative scores.")

    total = sum(np.tensordot(weights, parts, 1) for parts, weights in _item_coincidences(counts, owners))
    assert isinstance(total, np.ndarray)
    if counts.size * len(domain) <= 4 * CELLS:
        alpha = float(krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level))
    else:  # the package builds several arrays of units x scores x scores
        alpha = float(_alpha(total, domain, level))
    rest = [(_alpha(total - parts, domain, level), weights) for parts, weights in _item_coincidences(counts, owners)]
    left_out, weights = (np.concatenate(column) for column in zip(*rest, strict=True))
    low, high = _jackknife(alpha, left_out, weights, counts.sum(axis=0), per_unit=counts.sum() / len(counts))
    raw = _pair_agreement(counts, np.eye(len(domain)))
    return Agreement(*size, alpha, low, high, raw_agreement=raw, gwet_ac=_gwet(all_counts, domain, level))


def _item_coincidences(counts: np.ndarray, owners: np.ndarray | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each item's coincidence matrix, and how many items share it, a bounded number at a time."""
    if owners is not None:
        parts = np.zeros((owners.max() + 1, counts.shape[1], counts.shape[1]))
        np.add.at(parts, owners, _coincidences(counts))
        yield parts, np.ones(len(parts))
        return
    # Alpha depends on an item only through its score counts, and few distinct rows of counts exist.
    rows = np.ascontiguousarray(counts).view(f"V{counts.itemsize * counts.shape[1]}").ravel()
    _, first, weights = np.unique(rows, return_index=True, return_counts=True)
    step = max(1, CELLS // counts.shape[1] ** 2)
    for start in range(0, len(first), step):
        yield _coincidences(counts[first[start : start + step]]), weights[start : start + step]


def _coincidences(counts: np.ndarray) -> np.ndarray:
    pairs = counts[:, :, None] * (counts[:, None, :] - np.eye(counts.shape[1]))
    return pairs / (counts.sum(axis=1) - 1)[:, None, None]


def _alpha(coincidences: np.ndarray, domain: np.ndarray, level: Level) -> np.ndarray:
    """Alpha for each matrix in a stack; NaN where it is undefined."""
    totals = coincidences.sum(axis=-1).round()
    points = totals.cumsum(axis=-1) - totals / 2 if level == "ordinal" else domain
    a, b = points[..., :, None], points[..., None, :]
    with np.errstate(divide="ignore", invalid="ignore"):
        if level == "nominal":
            distance = a != b
        else:
            distance = (np.nan_to_num((a - b) / (a + b)) if level == "ratio" else a - b) ** 2
        expected = (totals[..., :, None] * totals[..., None, :] * distance).sum(axis=(-2, -1))
        observed = (coincidences * distance).sum(axis=(-2, -1))
        return np.where(expected > 0, 1 - (totals.sum(axis=-1) - 1) * observed / expected, np.nan)


def _jackknife(
    alpha: float, left_out: np.ndarray, weights: np.ndarray, totals: np.ndarray, per_unit: float
) -> tuple[float, float]:
    """A 95% interval from the alphas with one item left out, after Hughes (arXiv:2210.13265)."""
    n, ratings, floor = int(weights.sum()), totals.sum(), -1 / (per_unit - 1)
    if n < 3 or np.isnan(left_out).any():  # one item carries all the information
        return min(floor, alpha), 1.0
    # Few disagreements give the jackknife too little variance, and none give it none. But raters who guess are
    # caught disagreeing only this often, so n items can't rule out guessing on more than a certain share of them.
    caught = 1 - ((totals / ratings) ** per_unit).sum()
    at_best = max(floor, float(1 - (1 - 0.025 ** (1 / n)) / caught))
    if alpha > 1 - 1e-12:
        return at_best, 1.0

    def transform(value: np.ndarray) -> np.ndarray:
        # The transform is infinite at both ends, so stay a fraction of one rating away from them.
        inside = np.clip(value, floor + 0.5 / ratings, 1 - min(0.5 / ratings, (1 - alpha) / 4))
        return np.log((1 + (per_unit - 1) * inside) / (1 - inside))

    thetas = transform(left_out)
    variance = (n - 1) * np.average((thetas - np.average(thetas, weights=weights)) ** 2, weights=weights)
    ends = np.exp(np.clip(transform(np.array(alpha)) + np.array([-1, 1]) * t_quantile(n - 1) * variance**0.5, -50, 50))
    low, high = (ends - 1) / (ends + per_unit - 1)
    return min(float(low), at_best, alpha), max(float(high), alpha)


def _pair_agreement(counts: np.ndarray, weights: np.ndarray) -> float:
    raters = counts.sum(axis=1)
    return float(((counts * (counts @ weights - 1)).sum(axis=1) / (raters * (raters - 1))).mean())


def _gwet(counts: np.ndarray, domain: np.ndarray, level: Level) -> float:
    """Gwet's AC, whose chance term also counts the units that only one rater scored."""
    q = len(domain)
    weights = np.eye(q) if level == "nominal" else 1 - (np.subtract.outer(domain, domain) / np.ptp(domain)) ** 2
    shares = (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0)
    chance = weights.sum() / (q * (q - 1)) * (shares * (1 - shares)).sum()
    return float((_pair_agreement(counts[counts.sum(axis=1) >= 2], weights) - chance) / (1 - chance))
