"""Fitting the weights of the evidence on labelled text that training never saw, so that 0.9 means nine in ten."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
import torch

from expansion.dictionary.candidates import Candidate
from expansion.ranker.engine import EVIDENCE, Ranker
from expansion.ranker.lessons import Lesson

# The share of abbreviations whose right sense is taken to be missing from the dictionary.
UNLISTED_SHARE = 0.02
# How many questions the weights from training count for. It decides when there is little to calibrate on.
INERTIA = 10


def calibrate(ranker: Ranker, lessons: Sequence[Lesson], trained: dict[str, float]) -> dict[str, float]:
    if not lessons:
        return trained
    texts, found, answers = [], [], []
    for lesson in lessons:
        bounds = pairwise(accumulate((len(piece.text) for piece in lesson), initial=0))
        texts.append("".join(piece.text for piece in lesson))
        found.append([Candidate(*span, p.choice.senses) for span, p in zip(bounds, lesson, strict=True) if p.choice])
        answers += [piece.answer for piece in lesson if piece.choice]
    rows, limits = ranker.evidence(texts, found)
    sizes = torch.tensor(np.diff(limits))
    # [questions, options, EVIDENCE]
    evidence = torch.nn.utils.rnn.pad_sequence(torch.tensor(rows).split(sizes.tolist()), batch_first=True)
    right, places = torch.tensor(answers), torch.arange(evidence.shape[1])
    padding = places >= sizes[:, None]
    start = torch.tensor([trained[name] for name in EVIDENCE], dtype=torch.float64)
    weights = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = (evidence @ weights).masked_fill(padding, -torch.inf)
        listed = torch.nn.functional.cross_entropy(logits, right, reduction="sum")
        without_right = logits.masked_fill(places == right[:, None], -torch.inf)
        unlisted = torch.nn.functional.cross_entropy(without_right, sizes - 1, reduction="sum")
        total = (
            listed + UNLISTED_SHARE * unlisted + INERTIA * (((weights - start) / start.abs().clamp_min(1)) ** 2).sum()
        )
        total.backward()
        return total

    optimiser.step(loss)
    return {name: round(weight, 4) for name, weight in zip(EVIDENCE, weights.tolist(), strict=True)}
