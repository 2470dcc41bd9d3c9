"""Scores as lines of text."""

from collections.abc import Iterator
from typing import Any

from expansion.scoring.metrics import FIGURES, NAMES
from expansion.scoring.scorer import GROUPS


def figure(estimate: dict[str, Any], sign: str = "") -> str:
    if estimate["value"] is None:
        return "undefined"
    if estimate["low"] == estimate["high"]:
        return "{value:{0}6.1%}  (no interval: every bootstrap sample gives this)".format(sign, **estimate)
    return "{value:{0}6.1%}  (95% interval {low:{0}.1%} to {high:{0}.1%})".format(sign, **estimate)


def summary_lines(scores: dict[str, Any]) -> Iterator[str]:
    yield from (f"{label:<28}{figure(scores[name])}" for name, label in NAMES.items())
    yield f"Counts: {', '.join(f'{name} {count:,}' for name, count in scores['counts'].items())}."


def split_lines(scores: dict[str, Any]) -> Iterator[str]:
    yield f"\n{'':<44}{'Labels':>7}{'DR':>8}{'EA':>8}  Total accuracy"
    for group, split in scores["splits"].items():
        yield f"{GROUPS[group]:<44}{split['occurrences']:>7,}{values(split, 'dr', 'ea')}  {figure(split['ta'])}"


def difference_lines(difference: dict[str, Any]) -> Iterator[str]:
    yield "\nThese predictions less the others, paired by snippet"
    for name, label in FIGURES.items():
        chance = "" if difference[name]["p"] is None else f", p = {difference[name]['p']:.3f}"
        yield f"{label:<28}{figure(difference[name], '+')}{chance}"
    yield "Right only in these: {only_first_right:,}. Right only in the others: {only_second_right:,}.".format(
        **difference
    )


def values(scores: dict[str, Any], *names: str) -> str:
    return "".join(f"{'–':>8}" if scores[name]["value"] is None else f"{scores[name]['value']:>8.1%}" for name in names)
