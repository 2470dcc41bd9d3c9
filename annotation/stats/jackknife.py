"""The interval of a chance-corrected agreement, from its values with one item left out (Hughes, arXiv:2210.13265)."""

from collections.abc import Callable

import numpy as np

from annotation.stats.estimates import Estimate, t_quantile
from annotation.stats.ratings import Ratings

# A score with more than this share leaves few items that can show agreement beyond chance.
DOMINANT = 0.8
Arrays = Callable[[np.ndarray], np.ndarray]


def jackknifed(ratings: Ratings, describe: Arrays, statistic: Arrays, guesses: np.ndarray) -> Estimate:
    """A statistic of the sum of what `describe` makes of each unit's counts.

    `guesses` is how often raters who agree only by chance give each score.
    """
    total = np.sum([np.tensordot(weights, parts, 1) for parts, weights in ratings.by_item(describe)], axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(total))
        rest = [(statistic(total - parts), weights) for parts, weights in ratings.by_item(describe)]
    left_out, weights = (np.concatenate(column) for column in zip(*rest, strict=True))
    paired = ratings.paired
    per_unit = len(paired.scores) / len(paired.counts)
    return interval(value, left_out, weights, paired.items, per_unit, guesses / guesses.sum())


def interval(
    value: float, left_out: np.ndarray, weights: np.ndarray, n: int, per_unit: float, guesses: np.ndarray
) -> Estimate:
    floor, ratings = -1 / (per_unit - 1), n * per_unit
    if n < 3 or not np.isfinite(left_out).all():  # one item carries all the information
        return Estimate(value, n, min(floor, value), 1.0)
    # Few disagreements give the jackknife too little variance, and none give it none. But raters who guess are
    # caught disagreeing only this often, so n items can't rule out guessing on more than a certain share of them.
    caught = 1 - (guesses**per_unit).sum()
    at_best = max(floor, float(1 - (1 - 0.025 ** (1 / n)) / caught))
    if value > 1 - 1e-12:
        return Estimate(value, n, at_best, 1.0)

    def transform(values: np.ndarray) -> np.ndarray:
        # The transform is infinite at both ends, so stay a fraction of one rating away from them.
        inside = np.clip(values, floor + 0.5 / ratings, 1 - min(0.5 / ratings, (1 - value) / 4))
        return np.log((1 + (per_unit - 1) * inside) / (1 - inside))

    thetas = transform(left_out)
    squares = (thetas - np.average(thetas, weights=weights)) ** 2
    spread, fourth = np.average([squares, squares**2], axis=1, weights=weights).tolist()
    # Where a few items carry the information, as with a rare score, the variance is itself less sure (Satterthwaite).
    df = min(n - 1, max(2, 2 * weights.sum() * spread**2 / max(fourth - spread**2, 1e-300))) if spread else n - 1
    # By luck a few items can look very much alike, so the variance is at least a third of what normal scores have.
    variance = max((weights.sum() - 1) * spread, normal_variance(n, per_unit) / 3)
    margin = t_quantile(df) * variance**0.5
    low, high = around(float(transform(np.array(value))), margin, per_unit)
    # Where one score dominates, the few items with another can't rule out that raters agree on a share of those.
    at_worst = 1 - 0.025 ** (1 / max(1, n * (1 - guesses.max()) * per_unit**0.5)) if guesses.max() > DOMINANT else floor
    return Estimate(value, n, min(low, at_best, value), max(high, at_worst, value))


def normal_variance(n: int, per_unit: float) -> float:
    """Fisher's, of the transformed agreement on n items."""
    return 2 * per_unit / ((per_unit - 1) * (n - 2))


def around(theta: float, margin: float, per_unit: float) -> tuple[float, float]:
    """From the transformed scale back to that of agreement."""
    ends = np.exp(np.clip([theta - margin, theta + margin], -50, 50))
    low, high = ((ends - 1) / (ends + per_unit - 1)).tolist()
    return low, high
