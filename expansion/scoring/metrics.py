"""The paper's four figures, pooled over occurrences, with intervals from resampling snippets."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from expansion.scoring.marking import Mark
from expansion.scoring.scorer import GROUPS, Marked

SAMPLES = 400
SEED = 1
FIGURES = {"dr": "Detection recall", "dp": "Detection precision", "ea": "Expansion accuracy", "ta": "Total accuracy"}
NAMES = FIGURES | {
    "certain_share": "Spans not marked uncertain",
    "certain_accuracy": "Of those, right",
    "ordinary_left": "Ordinary words left alone",
}
SIGNATURE = f"wordings:case,punctuation,plural,the,of|bootstrap:{SAMPLES}|seed:{SEED}"
OUTCOMES = ("right", "wrong", "missed", "false")

Estimate = dict[str, float | None]
Fraction = tuple[int, int]


def summarise(marked: Sequence[Marked]) -> dict[str, Any]:
    rows = [[*_fractions(one.marks, one.exhaustive), *_further(one)] for one in marked]
    counts = Counter(mark.outcome for one in marked for mark in one.marks)
    return dict(zip(NAMES, _estimates(_resampled(rows)), strict=True)) | {
        "counts": {
            "snippets": len(marked),
            **{outcome: counts[outcome] for outcome in OUTCOMES},  # type: ignore[index]
            "invented": sum(one.invented for one in marked),
        },
        "signature": SIGNATURE,
    }


def report(marked: Sequence[Marked]) -> dict[str, Any]:
    """The summary; the figures if uncertain guesses count as not made; and those of each group that occurs."""
    abstaining = _resampled([_fractions(one.abstaining().marks, one.exhaustive) for one in marked])
    return summarise(marked) | {
        "abstaining": dict(zip(FIGURES, _estimates(abstaining), strict=True)),
        "splits": dict(_splits(marked)),
    }


def compare(first: Sequence[Marked], second: Sequence[Marked]) -> dict[str, Any]:
    """The first less the second. Both meet the same resampled snippets, so how hard those are cancels out."""
    ours, theirs = (_resampled([_fractions(one.marks, one.exhaustive) for one in side]) for side in (first, second))
    differences = ours - theirs
    figures: dict[str, Any] = dict(zip(FIGURES, _estimates(differences), strict=True))
    for figure, samples in zip(figures.values(), differences[1:].T, strict=True):
        beyond = min((samples <= 0).sum(), (samples >= 0).sum())
        figure["p"] = (
            None if figure["value"] is None else min(1.0, 2 * (int(beyond) + 1) / (np.isfinite(samples).sum() + 1))
        )
    sides = Counter(mark.outcome == "right" for _, mark, _ in disagreements(first, second))
    return figures | {"only_first_right": sides[True], "only_second_right": sides[False]}


def disagreements(first: Sequence[Marked], second: Sequence[Marked]) -> Iterator[tuple[Marked, Mark, Mark]]:
    """The labelled abbreviations that exactly one of the two has right."""
    for ours, theirs in zip(first, second, strict=True):
        labelled = ([mark for mark in side.marks if mark.outcome != "false"] for side in (ours, theirs))
        for one, other in zip(*labelled, strict=True):
            if (one.outcome == "right") != (other.outcome == "right"):
                yield ours, one, other


def summarise_people(people: Sequence[Sequence[Marked]]) -> dict[str, Estimate]:
    """Both the people and the snippets are resampled (Owen's pigeonhole bootstrap, 2007), since both are a sample."""
    places = {key: place for place, key in enumerate(sorted({one.id for person in people for one in person}))}
    counts = np.zeros((len(people), len(places), len(FIGURES), 2))
    for row, person in zip(counts, people, strict=True):
        for one in person:
            row[places[one.id]] = _fractions(one.marks, one.exhaustive)
    draws = zip(_weights(len(people), SEED + 1), _weights(len(places), SEED), strict=True)
    totals = np.array([np.einsum("p,s,psfk->fk", persons, snippets, counts) for persons, snippets in draws])
    return dict(zip(FIGURES, _estimates(_ratios(totals)), strict=True))


def _splits(marked: Sequence[Marked]) -> Iterator[tuple[str, dict[str, Any]]]:
    for group in GROUPS:
        parts = [marks for one in marked if (marks := [mark for mark in one.marks if group in mark.groups])]
        if parts:
            dr, _, ea, ta = _estimates(_resampled([_fractions(marks, exhaustive=False) for marks in parts]))
            yield group, {"occurrences": sum(map(len, parts)), "dr": dr, "ea": ea, "ta": ta}


def _fractions(marks: Sequence[Mark], exhaustive: bool) -> list[Fraction]:
    right, wrong, missed, false = map([mark.outcome for mark in marks].count, OUTCOMES)  # type: ignore[arg-type]
    found = right + wrong
    precision = (found, found + false) if exhaustive else (0, 0)
    return [(found, found + missed), precision, (right, found), (right, found + missed)]


def _further(one: Marked) -> list[Sequence[int]]:
    made = [mark for mark in one.marks if mark.outcome != "missed"]
    sure = [mark.outcome for mark in made if not mark.uncertain]
    return [(len(sure), len(made)), (sure.count("right"), len(sure)), one.ordinary]


def _weights(size: int, seed: int) -> Iterator[np.ndarray]:
    """How often each unit counts: once in the data themselves, and then as drawn for each sample."""
    chance = np.random.default_rng(seed)
    yield np.ones(size)
    yield from (np.bincount(chance.integers(size, size=size), minlength=size) for _ in range(SAMPLES))


def _resampled(rows: Sequence[Iterable[Sequence[int]]]) -> np.ndarray:
    """From [snippets, figures, 2] to [1 + samples, figures]."""
    counts = np.array(rows, float).reshape(len(rows), -1)
    return _ratios(np.array([weights @ counts for weights in _weights(len(rows), SEED)]).reshape(SAMPLES + 1, -1, 2))


def _ratios(totals: np.ndarray) -> np.ndarray:
    return totals[..., 0] / np.where(totals[..., 1] > 0, totals[..., 1], np.nan)


def _estimates(values: np.ndarray) -> Iterator[Estimate]:
    for value, samples in zip(values[0].tolist(), values[1:].T, strict=True):
        if np.isnan(value):
            yield {"value": None, "low": None, "high": None}
        else:
            low, high = np.nanpercentile(samples, [2.5, 97.5]).tolist()
            yield {"value": value, "low": low, "high": high}
