"""What a study of a given size can be expected to show."""

from dataclasses import dataclass

import numpy as np

from annotation.stats.comparison import MIN_CASES, two_way
from annotation.stats.effects import anova
from annotation.stats.estimates import group_means, t_quantile
from annotation.stats.jackknife import around, normal_variance
from annotation.stats.ratings import Ratings, coded

DRAWS = 4000
WANTED_POWER = 0.8
# Where scores pile up at one end, a lenient or harsh rater runs into it and sees less of a difference. The variance of
# what raters see, relative to the difference, is about this times severity's share and the squared skewness.
SQUEEZE = 1 / 4


@dataclass(frozen=True)
class Assumptions:
    raters: int
    raters_per_item: int
    systems: int
    # Whether every system has an item for every case.
    paired: bool
    # The difference between two systems that should be found, and a single score's standard deviation, in points.
    difference: float
    spread: float
    # Within a system. It is also the share of the scores' variance that is due to the items.
    alpha: float
    # The share of the scores' variance that is due to some raters being harsher than others.
    severity_share: float = 0.0
    # The share of the items' variance that is due to their case, whatever the system.
    case_share: float = 0.0
    skewness: float = 0.0


def expected_interval(assumed: Assumptions, items: int) -> tuple[float, float] | None:
    """Around the expected alpha, with Fisher's variance of the transformed intraclass correlation."""
    k = assumed.raters_per_item
    if k < 2 or items < 3:
        return None
    theta = np.log((1 + (k - 1) * assumed.alpha) / (1 - assumed.alpha))
    return around(float(theta), t_quantile(items - 1) * normal_variance(items, k) ** 0.5, k)


def power(assumed: Assumptions, items: int) -> float:
    """The chance that `comparison.difference` finds the difference at the 5% level, for one pair of systems.

    The variances that the test would estimate are drawn from their distributions, and combined as it combines them.
    """
    from scipy.special import ndtr

    each, k, raters = items // assumed.systems, assumed.raters_per_item, assumed.raters
    if each < MIN_CASES:
        return 0.0
    # Estimating the raters' severity costs as many scores as there are raters, unless all of them score everything.
    if (kept := 1 - (raters - 1) * (1 - k / raters) / (k * each * (1 if assumed.paired else 2))) < 0.1:
        return 0.0
    # These are parts of the variance of the difference.
    unit = 2 * assumed.spread**2 / each / kept
    of_items = unit * assumed.alpha * (1 - assumed.case_share * assumed.paired)
    of_noise = unit * max(0.01, 1 - assumed.alpha - assumed.severity_share) / k
    of_raters = SQUEEZE * assumed.severity_share * (assumed.skewness * assumed.difference) ** 2 / raters
    case_df, rater_df = each - 1 if assumed.paired else 2 * each - 1, max(1, raters - 1)
    chance = np.random.default_rng(0)
    allowance = 1 + (raters - 1) * k / raters / max(1, 2 * each * k - raters - (each if assumed.paired else 1))
    by_case = allowance * (of_items + of_noise) * chance.chisquare(case_df, DRAWS) / case_df
    by_rater = of_raters + of_noise + of_items / k * (raters - k) / rater_df
    drawn = by_rater * chance.chisquare(rater_df, DRAWS) / rater_df
    variance, factor = two_way(by_case, case_df, drawn, raters - 1, of_noise + of_items / k)
    needed, error = factor * variance**0.5, (of_items + of_noise + of_raters) ** 0.5
    return float(np.mean([ndtr((side * assumed.difference - needed) / error) for side in (1, -1)]) * 2)


def items_needed(assumed: Assumptions, most: int) -> int | None:
    """The fewest items that give the wanted power. None if this many are not enough."""
    low, high = 0, most // assumed.systems
    if power(assumed, high * assumed.systems) < WANTED_POWER:
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if power(assumed, middle * assumed.systems) >= WANTED_POWER else (middle, high)
    return high * assumed.systems


def from_pilot(ratings: Ratings, systems: np.ndarray, cases: np.ndarray) -> dict[str, float] | None:
    """The assumptions that a pilot bears on, from each score's system and case. None if it is too small."""
    systems = coded(systems)
    centred = ratings.scores - group_means(systems, ratings.scores)[1][systems]

    def components(units: np.ndarray, raters: np.ndarray, values: np.ndarray) -> np.ndarray | None:
        table = anova(coded(units), coded(raters), values)
        return np.maximum(table.components, 0) if table else None

    if (parts := components(ratings.unit, ratings.rater, centred)) is None or parts.sum() < 1e-6:
        return None
    first = np.unique(ratings.unit, return_index=True)[1]
    once = first[np.unique(cases[first] * (systems.max() + 1) + systems[first], return_index=True)[1]]
    by_case = components(cases[once], systems[once], group_means(ratings.unit, centred)[1][ratings.unit[once]])
    return {
        "spread": float(parts.sum() ** 0.5),
        "skewness": float(min(5, abs((centred**3).mean()) / centred.std() ** 3)),
        "alpha": float(min(0.95, parts[0] / parts.sum())),
        "severity_share": float(min(0.9, parts[1] / parts.sum())),
        "case_share": float(min(1, by_case[0] / parts[0])) if by_case is not None and parts[0] else 0.0,
    }
