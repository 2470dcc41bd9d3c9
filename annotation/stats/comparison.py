"""The difference between two systems' scores, allowing for the cases and the raters that they share."""

from dataclasses import dataclass, replace

import numpy as np

from annotation.stats.effects import Layout
from annotation.stats.estimates import Estimate, t_quantile, t_test
from annotation.stats.ratings import coded

MIN_CASES = 3


@dataclass(frozen=True)
class Difference:
    # The first less the second, in points. Its n counts cases.
    points: Estimate
    # The same in standard deviations of a single score within a system.
    effect_size: Estimate
    # Whether it compares the systems case by case.
    paired: bool


def difference(scores: np.ndarray, is_first: np.ndarray, cases: np.ndarray, raters: np.ndarray) -> Difference:
    """From parallel arrays with an entry per score of either system.

    It is the system's coefficient in a regression with an effect for each rater and, where most scores are of cases
    that both systems have, for each case. Its variance is clustered both by case and by rater.
    """
    from scipy.special import stdtridf

    cases = coded(cases)
    share = np.bincount(cases, is_first) / np.bincount(cases)
    in_both = (share > 0) & (share < 1)
    if paired := bool(in_both.sum() >= MIN_CASES and in_both[cases].mean() >= 0.5):
        scores, is_first, cases, raters = (column[in_both[cases]] for column in (scores, is_first, cases, raters))
    cases, raters = coded(cases), coded(raters)
    n = int(cases.max(initial=-1)) + 1

    def undefined(reason: str, value: float | None = None) -> Difference:
        return Difference(Estimate(value, n, reason=reason), Estimate(None, n, reason=reason), paired)

    if min(len(np.unique(cases[side])) for side in (is_first, ~is_first)) < MIN_CASES:
        return undefined(f"Each system needs scores on {MIN_CASES} cases.")
    layout = Layout(cases if paired else np.zeros_like(cases), raters)
    x, y = layout.residuals(is_first.astype(float)), layout.residuals(scores.astype(float))
    spare = len(scores) - 1 - int(raters.max()) - (n if paired else 1)
    if (weight := float(x @ x)) < 1e-6 or spare < 1:
        return undefined("Too few raters scored both systems to tell the systems from their raters.")
    value = float(x @ y) / weight
    pulls, leverage = x * (y - value * x) / weight, x * x / weight

    def clustered(clusters: np.ndarray) -> tuple[float, float]:
        """The variance, and its degrees of freedom: fewer where some clusters weigh much more than others."""
        shares = np.bincount(clusters, leverage)
        variance = float((np.bincount(clusters, pulls) ** 2 / np.maximum(1 - shares, 1e-9)).sum())
        return variance, float(1 / (shares @ shares) - 1)

    (by_case, case_df), (by_rater, rater_df) = clustered(cases), clustered(raters)
    cells = coded(cases * (raters.max() + 1) + raters)
    by_both = clustered(cells)[0]
    # A case's effect absorbs part of the taste of a rater who scored only one of its systems.
    absorbed = float(x @ (np.bincount(cells, x)[cells] / np.bincount(cases)[cases])) / weight if paired else 0
    left = max(0.2, 1 - absorbed * (1 + 1 / max(rater_df, 1)))
    by_rater, by_both = by_rater / left**2, by_both / left  # errs on the safe side, since so little is left to go by
    if not paired:  # a small system whose scores happen to be all alike would else add no variance
        totals, sizes = np.bincount(cases, y - value * x), np.bincount(cases)
        pooled = float((totals**2 / sizes).sum()) / len(scores)
        by_case = max(by_case, pooled * float((np.bincount(cases, x) ** 2).sum()) / weight**2)
    by_case *= (spare + raters.max()) / spare  # the raters' effects have used up some of the noise
    variance, factor = two_way(np.array(by_case), case_df, np.array(by_rater), rater_df, by_both)
    if variance < 1e-15:
        return undefined("The difference is the same for every case, so nothing shows how it varies.", value)
    points = t_test(value, float(variance) ** 0.5, float(stdtridf(0.975, factor)), n)
    spread = (sum(side.sum() * scores[side].var() for side in (is_first, ~is_first)) / (len(scores) - 2)) ** 0.5
    value, low, high = (float(figure / spread) for figure in points.figures)
    return Difference(points, replace(points, value=value, low=low, high=high), paired)


def two_way(
    by_case: np.ndarray, case_df: float, by_rater: np.ndarray, rater_df: float, by_both: float
) -> tuple[np.ndarray, np.ndarray]:
    """Cameron, Gelbach and Miller's (2011) variance, in which raters never count for less than nothing.

    With it comes the factor for a 95% interval, weighted as by Cochran and Cox: Satterthwaite's is too small with few
    raters. One rater alone says nothing of others, so then only cases count.
    """
    added, by_case = np.maximum(0, by_rater - by_both) * (rater_df > 0.01), np.maximum(by_case, 1e-18)
    of_cases, of_raters = (t_quantile(max(df, 1)) for df in (case_df, rater_df))
    return by_case + added, (by_case * of_cases + added * of_raters) / (by_case + added)
