"""The grid search for elicitive inference's threshold."""

from collections.abc import Callable, Sequence
from typing import Any

from clinnlp.errors import Refusal
from expansion.expander import Expander
from expansion.inference import ELICITIVE, ITERATIVE, STANDARD
from expansion.scoring.marking import Gold
from expansion.scoring.metrics import FIGURES, summarise
from expansion.scoring.scorer import Marked, Scorer

THRESHOLDS = (-0.5, -0.75, -1.0, -1.25, -1.5, -2.0, -2.5, -3.0, -4.0, -5.0, -6.0, -8.0)
WAYS = [(STANDARD, 0.0), (ITERATIVE, 0.0), *((ELICITIVE, threshold) for threshold in THRESHOLDS)]
NOT_TUNABLE = (
    "A threshold trades recall for precision, and precision needs snippets in which every abbreviation is labelled. "
    "This test set has none. Use one that does, such as the synthetic sample."
)


def tune(expander: Expander, golds: Sequence[Gold], report: Callable[[int], Any] = int) -> dict[str, Any]:
    """The figures of each way, and the threshold with the best F: the harmonic mean of TA and of DP times EA.

    TA alone would always choose the lowest threshold, since a false expansion never lowers it. Of equally good
    thresholds the highest is taken, which changes least.
    """
    check_tunable(golds)
    scorer = Scorer(golds, expander.dictionary)
    marked: list[list[Marked]] = [[] for _ in WAYS]
    results = expander.expand_in_ways(({"text": gold.text} for gold in golds), WAYS)
    for done, (gold, outcomes) in enumerate(zip(golds, results, strict=True), 1):
        for way, (own, result) in enumerate(zip(marked, outcomes, strict=True)):
            same = way and result["spans"] == outcomes[way - 1]["spans"]
            own.append(marked[way - 1][-1] if same else scorer.spans(gold, result["spans"]))
        report(done)
    rows = [_row(*way, summarise(own)) for way, own in zip(WAYS, marked, strict=True)]
    best = max((row for row in rows if row["inference"] == ELICITIVE), key=lambda row: row["f"])
    return {"ways": rows, "threshold": best["threshold"]}


def check_tunable(golds: Sequence[Gold]) -> None:
    if not any(gold.exhaustive and gold.spans for gold in golds):
        raise Refusal(NOT_TUNABLE)


def _row(inference: str, threshold: float, scores: dict[str, Any]) -> dict[str, Any]:
    counts = scores["counts"]
    labelled_and_changed = 2 * (counts["right"] + counts["wrong"]) + counts["missed"] + counts["false"]
    return {
        "inference": inference,
        "threshold": threshold if inference == ELICITIVE else None,
        **{name: scores[name] for name in FIGURES},
        "f": 2 * counts["right"] / max(1, labelled_and_changed),
    }
