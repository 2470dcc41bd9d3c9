"""Each rater's record, for a researcher to judge. Excluded raters are in it too."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from annotation.checks.outcomes import Checks, Passes
from annotation.models import Assignment, Criterion, Member, Plan
from annotation.results.correlations import is_correlated
from annotation.results.scores import Scores
from annotation.stats.alpha import Agreement
from annotation.stats.effects import Layout
from annotation.stats.raters import Standing, duplicates, standings, straight_lining
from annotation.stats.ratings import coded

# A rater is flagged from this many items on: for taking less than this share of the usual time, for giving this
# share of items one score throughout, or for this many items in a row with the same scores.
MIN_ITEMS, HASTY, FLAT, RUN = 8, 1 / 3, 0.8, 8


@dataclass
class RaterQuality:
    member: Member
    items: int = 0
    seconds: float | None = None
    # On one criterion.
    standing: Standing | None = None
    repeats: Agreement | None = None
    flat: float | None = None
    # Only work that was done in the app has an order.
    run: int | None = None
    calibration: Passes = field(default_factory=Passes)
    attention: Passes = field(default_factory=Passes)
    flags: list[str] = field(default_factory=list)
    # What the locked plan has against them.
    planned_exclusion: str = ""


def rater_quality(scores: Scores, checks: Checks, criterion: Criterion | None) -> list[RaterQuality]:
    everyone = scores.everyone
    table, found = everyone.table, {pk: RaterQuality(member) for pk, member in scores.members.items()}
    for pk, count in zip(*np.unique(everyone.rated[0], return_counts=True), strict=True):
        found[pk].items = int(count)
    _add_habits(found, everyone)
    for pk, standing in standings(everyone.ratings(criterion)).items() if criterion else ():
        found[pk].standing = standing
    for pk in np.unique(checks.given[Assignment.Kind.REPEAT]["rater"]).tolist() if criterion else ():
        found[pk].repeats = checks.repeats(criterion, pk)  # type: ignore[arg-type]
    judging = Checks(everyone) if scores.excluded else checks  # an exclusion must not change the evidence for it
    for kind in (Assignment.Kind.CALIBRATION, Assignment.Kind.ATTENTION):
        for pk, passes in judging.passes(kind).items():
            setattr(found[pk], kind, passes)
    raters = [rater for rater in found.values() if rater.items or rater.calibration.of or rater.member.exclusion]
    for rater in raters:
        rater.planned_exclusion = " ".join(_against_plan(rater, scores.study.locked_plan))
        rater.flags += _flags(rater, raters)
    questions = coded(table["criterion"]) << 40 | np.where(table["span"], table["span"], table["item"])
    for first, second, share in duplicates(questions, table["rater"], table["value"]):
        for one, other in ((first, second), (second, first)):
            found[one].flags.append(f"{share:.0%} of their answers equal those of {found[other].member.name}.")
    return sorted(raters, key=lambda rater: (not rater.flags, rater.member.name.casefold()))


def circles(scores: Scores) -> list[list[str]]:
    """The raters' names, grouped by who is linked to whom through shared items. The largest group is first."""
    if not len(scores.table):
        return []
    raters, items = scores.rated
    groups = defaultdict(list)
    for pk, label in zip(np.unique(raters).tolist(), Layout(coded(items), coded(raters)).circles.tolist(), strict=True):
        groups[label].append(scores.names[pk])
    return sorted(groups.values(), key=len, reverse=True)


def _add_habits(found: dict[int, RaterQuality], scores: Scores) -> None:
    positions, seconds = dict[int, int](), defaultdict[int, list[float]](list)
    for rater, item, position, taken in scores.work.filter(source=None).values_list(
        "member", "item", "position", "active_seconds"
    ):
        positions[rater << 32 | item] = position or 0
        seconds[rater] += [] if taken is None else [taken]
    for pk, times in seconds.items():
        found[pk].seconds = median(times) if times else None
    rows = scores.table[np.isin(scores.table["criterion"], [c.pk for c in scores.criteria if is_correlated(c)])]
    if not len(rows):
        return
    keys, row = np.unique(rows["rater"] << 32 | rows["item"], return_inverse=True)
    column = coded(rows["criterion"])
    sheets = np.full((len(keys), column.max() + 1), np.nan)
    sheets[row, column] = rows["value"]
    raters, starts = np.unique(keys >> 32, return_index=True)
    for pk, own, sheet in zip(raters.tolist(), np.split(keys, starts[1:]), np.split(sheets, starts[1:]), strict=True):
        order = np.argsort([positions.get(key, 0) for key in own.tolist()]) if pk in seconds else slice(None)
        found[pk].flat, run = straight_lining(sheet[order])
        found[pk].run = run if pk in seconds else None


def _against_plan(rater: RaterQuality, plan: Plan | None) -> Iterator[str]:
    if plan and plan.min_seconds and rater.seconds is not None and rater.seconds < plan.min_seconds:
        yield f"Their median time is {rater.seconds:.1f} s, below the plan's {plan.min_seconds} s."
    failed = rater.attention.of - rater.attention.passed
    if plan and plan.max_failed_percent is not None and 100 * failed > plan.max_failed_percent * rater.attention.of:
        yield f"They failed {failed} of {rater.attention.of} attention items, more than the plan allows."


def _flags(rater: RaterQuality, raters: list[RaterQuality]) -> Iterator[str]:
    """Each is relative to the others: where all items are alike, so are a careful rater's scores."""

    def usual(name: str, default: float) -> float:
        others = (getattr(other, name) for other in raters[:200] if other is not rater)
        return median([value for value in others if value is not None] or [default])

    if rater.planned_exclusion:
        yield rater.planned_exclusion
    elif rater.attention.of >= 2 and 2 * rater.attention.passed < rater.attention.of:
        yield "They failed most of their attention items."
    if rater.items < MIN_ITEMS:
        return
    if rater.seconds is not None and rater.seconds < HASTY * usual("seconds", 0):
        yield "They take less than a third of the usual time."
    if (rater.flat or 0) >= max(FLAT, usual("flat", 0) + 0.3):
        yield f"Straight-lining: {rater.flat:.0%} of their items have one score on every criterion."
    if (rater.run or 0) >= max(RUN, 2.5 * usual("run", 0)):
        yield f"Straight-lining: {rater.run} items in a row have the very same scores."
