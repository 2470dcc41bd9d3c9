"""Means and proportions with 95% intervals, and p-values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# A p-value below this is read as a finding.
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Estimate:
    value: float | None
    n: int
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    # Two-sided, against 0, where there is a test.
    p: float | None = None

    @property
    def figures(self) -> tuple[float, float, float]:
        """The value and its interval, for a caller who knows that they are defined."""
        assert self.value is not None and self.low is not None and self.high is not None  # noqa: PT018
        return self.value, self.low, self.high


def t_quantile(degrees_of_freedom: float) -> float:
    """The factor for a two-sided 95% interval."""
    from scipy.special import stdtrit  # scipy is loaded by the first statistic, not by starting the app

    return float(stdtrit(degrees_of_freedom, 0.975))


def t_test(value: float, error: float, degrees_of_freedom: float, n: int) -> Estimate:
    from scipy.special import stdtr

    margin = t_quantile(degrees_of_freedom) * error
    p = 2 * float(stdtr(degrees_of_freedom, -abs(value) / error))
    return Estimate(value, n, value - margin, value + margin, p=p)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Corrected so that the chance of any false finding among them all is at most the level."""
    corrected, highest = list(p_values), 0.0
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    for rank, (p, place) in enumerate(tested):
        corrected[place] = highest = max(highest, min(1.0, p * (len(tested) - rank)))
    return corrected


def group_means(groups: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct groups, and the mean of each."""
    distinct, index = np.unique(groups, return_inverse=True)
    return distinct, np.bincount(index, values) / np.bincount(index)


def mean(values: np.ndarray, lowest: float, highest: float) -> Estimate:
    """The mean of independent values, with a t interval that stays on the scale."""
    n, centre = len(values), float(values.mean())
    if n < 2 or np.ptp(values) == 0:
        return Estimate(centre, n)
    margin = t_quantile(n - 1) * float(values.std(ddof=1)) / n**0.5
    return Estimate(centre, n, max(lowest, centre - margin), min(highest, centre + margin))


def proportion(successes: ArrayLike, trials: ArrayLike, weights: ArrayLike = 1) -> Estimate:
    """A pooled proportion from counts per cluster, with a Wilson interval on the effective sample size.

    Spans of one snippet tend to go wrong together, so they are worth fewer than as many independent ones. Unequal
    weights lower their worth too, and it is never taken to be above Kish's effective size.
    """
    columns = np.array(np.broadcast_arrays(successes, trials, weights), float)
    hits, tries, weight = columns[:, columns[1] > 0]
    total, clusters = int(tries.sum()), len(tries)
    if not total:
        return Estimate(None, 0, reason="Nothing has been graded that counts towards this.")
    weighted = float(weight @ tries)
    p = float(weight @ hits) / weighted
    if clusters > 1 and 0 < p < 1:
        shares = weight * tries / weighted
        variance = float(((weight * (hits - p * tries)) ** 2 / (1 - shares)).sum()) / weighted**2
        # With few clusters, or a few large ones, the variance is itself unsure (Korn and Graubard, 1998).
        variance *= (t_quantile(max(1, 1 / (shares @ shares) - 1)) / t_quantile(max(1, total - 1))) ** 2
        kish = weighted**2 / float(weight**2 @ tries)
        n = min(kish, p * (1 - p) / variance) if variance else kish
    else:  # nothing shows how alike the spans of a snippet are, so assume the worst
        n = float(weight.sum() ** 2 / (weight**2).sum())
    z = 1.959964
    centre, margin = p + z**2 / (2 * n), z * (p * (1 - p) / n + z**2 / (4 * n**2)) ** 0.5
    low, high = ((centre + sign * margin) / (1 + z**2 / n) for sign in (-1, 1))
    return Estimate(p, total, min(p, max(0.0, low)), max(p, min(1.0, high)))
