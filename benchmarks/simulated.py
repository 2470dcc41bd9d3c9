"""Simulated ratings with known truths: scores on five points, cut from normal effects."""

from dataclasses import dataclass, replace

import numpy as np

from annotation.stats.ratings import Ratings

# Where the scale is cut, in standard deviations. Skewed: 2, 4, 10, 29 and 55% of the scores.
EVEN, SKEWED = (-1.3, -0.45, 0.45, 1.3), (-2.05, -1.55, -1.0, -0.13)

CAUSES = ("few_items", "bunched", "one_severe", "severity", "two_readings", "one_apart", "noise")


@dataclass(frozen=True)
class Design:
    """The shares are of the latent variance. What they leave is noise."""

    items: int = 30
    raters: int = 5
    per_item: int = 5
    systems: int = 1
    paired: bool = True
    item_share: float = 0.5
    # Of the items' share.
    case_share: float = 0.0
    severity_share: float = 0.0
    # Raters differ in how they like each system.
    taste_share: float = 0.0
    # How much better the first system is.
    gap: float = 0.0
    missing: float = 0.0
    cuts: tuple[float, ...] = EVEN

    def but(self, **changes) -> "Design":
        return replace(self, **changes)


class Study:
    def __init__(self, design: Design, chance: np.random.Generator) -> None:
        d, number = design, np.arange(design.items)
        self.design, self.systems, self.cases = d, number % d.systems, number // d.systems if d.paired else number
        of_cases, own = chance.normal(size=(2, d.items))
        self.quality = d.case_share**0.5 * of_cases[self.cases] + (1 - d.case_share) ** 0.5 * own
        item = number.repeat(d.per_item)
        rater = chance.random((d.items, d.raters)).argsort(axis=1)[:, : d.per_item].ravel()
        kept = chance.random(len(item)) >= d.missing
        self.item, self.rater = item, rater = item[kept], rater[kept]
        shares = [d.item_share, d.severity_share, d.taste_share]
        effects = [
            self.quality[item],
            chance.normal(size=d.raters)[rater],
            chance.normal(size=(d.raters, d.systems))[rater, self.systems[item]],
            chance.normal(size=len(item)),
        ]
        self.latent = np.sqrt([*shares, 1 - sum(shares)]) @ effects + d.gap * (self.systems[item] == 0)

    @property
    def scores(self) -> np.ndarray:
        return np.digitize(self.latent, self.design.cuts) + 1

    @property
    def ratings(self) -> Ratings:
        return Ratings(self.item, self.rater, self.scores, "ordinal", scale=range(1, 6))

    @property
    def means(self) -> np.ndarray:
        counts = np.bincount(self.item, minlength=self.design.items)
        return np.bincount(self.item, self.scores, self.design.items) / np.where(counts, counts, np.nan)


def planted(cause, chance, items, per_item):
    """Six raters who would agree well, but for this."""
    design = Design(items=items, raters=6, per_item=per_item, item_share=0.75, severity_share=0.01)
    changes = {
        "few_items": {"items": 8},
        "bunched": {"item_share": 0.5, "cuts": (-3, -2.4, -1.8, -0.75)},
        "severity": {"item_share": 0.4, "severity_share": 0.0},
        "noise": {"item_share": 0.35},
    }
    study = Study(design.but(**changes.get(cause, {})), chance)
    if cause == "one_severe":
        study.latent -= 1.6 * (study.rater == 0)
    elif cause == "severity":
        study.latent += np.linspace(-1, 1, 6)[study.rater]
    elif cause == "two_readings":
        study.latent += 0.75**0.5 * (chance.normal(size=items) - study.quality)[study.item] * (study.rater % 2)
    elif cause == "one_apart":
        study.latent = np.where(study.rater == 0, chance.normal(size=len(study.rater)), study.latent)
    return study.ratings
