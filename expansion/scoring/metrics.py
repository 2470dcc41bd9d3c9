"""The paper's four figures, pooled over occurrences, with intervals from resampling snippets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from expansion.scoring.marking import Gold, Mark

SAMPLES = 400
SEED = 1
NAMES = {
    "dr": "Detection recall",
    "dp": "Detection precision",
    "ea": "Expansion accuracy",
    "ta": "Total accuracy",
    "certain_share": "Spans not marked uncertain",
    "certain_accuracy": "Of those, right",
}
SIGNATURE = f"wordings:case,punctuation,plural,the,of|bootstrap:{SAMPLES}|seed:{SEED}"


def summarise(marked: Iterable[tuple[Gold, Sequence[Mark]]]) -> dict[str, Any]:
    rows = []
    totals = Counter(snippets=0, right=0, wrong=0, missed=0, false=0)
    for gold, marks in marked:
        count = Counter(mark.outcome for mark in marks)
        sure = Counter(mark.outcome for mark in marks if mark.outcome != "missed" and not mark.uncertain)
        found = count["right"] + count["wrong"]
        rows.append(
            [
                (found, found + count["missed"]),
                (found * gold.exhaustive, found * gold.exhaustive + count["false"]),
                (count["right"], found),
                (count["right"], found + count["missed"]),
                (sure.total(), found + count["false"]),
                (sure["right"], sure.total()),
            ]
        )
        totals.update(count, snippets=1)
    counts = np.array(rows, float).reshape(len(rows), -1)  # [snippets, figures * 2]
    chance = np.random.default_rng(SEED)
    samples = np.array(
        [np.bincount(chance.integers(len(rows), size=len(rows)), minlength=len(rows)) @ counts for _ in range(SAMPLES)]
    )
    figures = {
        name: _estimate(counts[:, 2 * index : 2 * index + 2].sum(0), samples[:, 2 * index : 2 * index + 2])
        for index, name in enumerate(NAMES)
    }
    return figures | {"counts": dict(totals), "signature": SIGNATURE}


def _estimate(total: np.ndarray, samples: np.ndarray) -> dict[str, float | None]:
    if not total[1]:
        return {"value": None, "low": None, "high": None}
    defined = samples[samples[:, 1] > 0]
    low, high = np.percentile(defined[:, 0] / defined[:, 1], [2.5, 97.5]).tolist()
    return {"value": float(total[0] / total[1]), "low": low, "high": high}
