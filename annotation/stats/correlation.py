"""Spearman correlations between an automatic metric and raters' mean scores, a row per item."""

import numpy as np

from annotation.stats.estimates import Estimate, t_quantile

MIN_ITEMS = 4
# A resample costs a pass over the items, so large studies, whose intervals are narrow anyway, get fewer.
RESAMPLES, FEWEST_RESAMPLES, RESAMPLED_ROWS = 1000, 100, 3_000_000


def spearman(
    metric: np.ndarray, score: np.ndarray, *, systems: np.ndarray | None = None, cases: np.ndarray | None = None
) -> Estimate:
    """Spearman's rho over the items that have both values; NaN is a missing one.

    With `systems`, it is the mean of each system's own rho, weighted by its items less one: pooling turns a
    difference between systems into apparent validity. With `cases`, it has an interval that resamples them.
    """
    from scipy.stats import spearmanr  # takes most of a second to import

    known = ~(np.isnan(metric) | np.isnan(score))
    x, y = metric[known], score[known]
    if len(x) < MIN_ITEMS:
        return Estimate(None, len(x), reason=f"Fewer than {MIN_ITEMS} items have both a score and this metric.")
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return Estimate(
            None, len(x), reason=f"The {'metric' if np.ptp(x) == 0 else 'score'} is the same for all items."
        )

    if systems is None:
        groups, rho = [np.arange(len(x))], float(spearmanr(x, y).statistic)
    else:
        order = np.argsort(systems[known], kind="stable")
        groups = np.split(order, np.unique(systems[known][order], return_index=True)[1][1:])
        groups = [rows for rows in groups if len(rows) >= MIN_ITEMS and np.ptp(x[rows]) and np.ptp(y[rows])]
        if not groups:
            return Estimate(None, len(x), reason=f"No system has {MIN_ITEMS} items that differ in both values.")
        rho = float(_mean_rho(x, y, groups, np.ones((1, len(x))))[0])
    n = sum(map(len, groups))
    if cases is None:
        return Estimate(rho, n)
    return Estimate(rho, n, *_interval(rho, x, y, groups, np.unique(cases[known], return_inverse=True)[1]))


def noise_ceiling(alpha: float, ratings_per_item: float) -> float:
    """The correlation that a perfect metric would have with the mean of this many noisy scores (Spearman-Brown)."""
    alpha = max(alpha, 0)
    return float(np.sqrt(ratings_per_item * alpha / (1 + (ratings_per_item - 1) * alpha)))


def chance_level(n: int) -> float:
    """One correlation in twenty is this far from zero, between unrelated values on n items."""
    t = t_quantile(n - 2)
    return float(t / np.sqrt(n - 2 + t**2))


def _interval(
    rho: float, x: np.ndarray, y: np.ndarray, groups: list[np.ndarray], cases: np.ndarray
) -> tuple[float, float]:
    """A t interval on Fisher's z, with the larger of the bootstrap's standard error and the textbook one."""
    n, n_cases = sum(map(len, groups)), int(cases.max()) + 1
    if n_cases < MIN_ITEMS:
        return -1.0, 1.0
    resamples = min(RESAMPLES, max(FEWEST_RESAMPLES, RESAMPLED_ROWS // len(x)))
    random = np.random.default_rng(0)
    rhos = []
    for size in map(len, np.array_split(np.arange(resamples), 1 + resamples * len(x) // 1_000_000)):
        drawn = np.stack([np.bincount(random.integers(n_cases, size=n_cases), minlength=n_cases) for _ in range(size)])
        rhos.append(_mean_rho(x, y, groups, drawn[:, cases].astype(float)))

    def z(value: np.ndarray | float) -> np.ndarray:
        return np.arctanh(np.clip(value, -1 + 1 / n**2, 1 - 1 / n**2))

    # Quantiles rather than a standard deviation: small resamples often give exactly 1.
    below, above = np.nanquantile(z(np.concatenate(rhos)), [0.1587, 0.8413])
    margin = max(t_quantile(n_cases - 1) * (above - below) / 2, 1.96 * np.sqrt(1.06 / (n - 3 * len(groups))))
    return min(rho, float(np.tanh(z(rho) - margin))), max(rho, float(np.tanh(z(rho) + margin)))


def _mean_rho(x: np.ndarray, y: np.ndarray, groups: list[np.ndarray], copies: np.ndarray) -> np.ndarray:
    """Rho averaged over the groups, for each row of `copies`, which says how often each item counts."""
    total, weight = np.zeros(len(copies)), np.zeros(len(copies))
    with np.errstate(divide="ignore", invalid="ignore"):
        for rows in groups:
            counted = copies[:, rows]
            a, b = _centred_ranks(x[rows], counted), _centred_ranks(y[rows], counted)
            rho = (counted * a * b).sum(1) / np.sqrt((counted * a * a).sum(1) * (counted * b * b).sum(1))
            share = np.where(np.isnan(rho), 0, counted.sum(1) - 1)
            total += np.nan_to_num(rho) * share
            weight += share
        return total / weight


def _centred_ranks(values: np.ndarray, copies: np.ndarray) -> np.ndarray:
    order = np.argsort(values)
    distinct, starts = np.unique(values[order], return_index=True)
    tied = np.add.reduceat(copies[:, order], starts, axis=1)
    ranks = tied.cumsum(axis=1) - tied / 2 - tied.sum(axis=1, keepdims=True) / 2
    return ranks[:, np.searchsorted(distinct, values)]
