"""The ranker at work: a probability for each sense of each candidate."""

import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from math import log
from pathlib import Path

import numpy as np
import torch

from clinnlp.device import best_device, fastest_cpu_precision
from expansion.choosing import Chooser
from expansion.dictionary.candidates import Candidate
from expansion.dictionary.files import BUILTIN, DATA
from expansion.dictionary.senses import shares, spelling_fits
from expansion.ranker.network import Network, pack
from expansion.ranker.storage import Model, load_model
from expansion.ranker.tokens import Encoded, has_both_cases, meaning

SHIPPED = DATA / "ranker"
# The evidence for a sense, whose weighted sum is its logit. "unlisted" is 1 for a last, extra option: that the right
# sense isn't in the dictionary.
EVIDENCE = ("similarity", "prior", "spelling", "unlisted")
# Tokens in one pass. On a CPU, more would no longer fit in its cache.
BATCH_TOKENS = {"cpu": 1536, "mps": 16_384, "cuda": 65_536}
# Candidate-sense pairs that are compared at once, which bounds the memory that a long text takes.
PAIRS = 8192
# Added to the logit of a sense that the model wasn't trained on. Contexts lie closer to trained senses, fitting or not.
UNSEEN = 4.5
MAX_CACHED_SENSES = 50_000


class Ranker(Chooser):
    name = "ranker"
    certain = 0.8

    def __init__(self, model: Model, device: str = "", precision: str = "") -> None:
        """Takes the model's network over, converting it to the device and precision."""
        self.device = device or best_device()[0]
        fastest = fastest_cpu_precision() if self.device == "cpu" else "float16"
        self.precision = precision or fastest
        self.network = _converted(model.network.to(self.device).eval(), self.precision)
        self.tokens, self.description = model.tokens, model.description
        self.language: str = model.description["language"]
        self._senses: dict[str, torch.Tensor] = {}

    @property
    def provenance(self) -> dict[str, str]:
        return {"revision": self.description["revision"], "device": self.device, "dtype": self.precision}

    def weigh(self, texts: Sequence[str], found: Sequence[Sequence[Candidate]]) -> list[list[float]]:
        if not any(found):
            return []
        evidence, bounds = self.evidence(texts, found)
        logits = evidence @ np.array([self.description["weights"][name] for name in EVIDENCE])
        # What a user has put in the dictionary is not second-guessed: the model has never seen it.
        own = [any(sense.own for sense in candidate.senses) for candidates in found for candidate in candidates]
        logits[bounds[1:][own] - 1] = -np.inf
        if any(own) and self.description["dictionary"].startswith(f"{BUILTIN}-"):
            senses = (sense for candidates in found for candidate in candidates for sense in candidate.senses)
            logits[evidence[:, 3] == 0] += [UNSEEN * (sense.own and bool(sense.expansion)) for sense in senses]
        odds = np.exp(logits)
        chances = (odds / np.repeat(np.add.reduceat(odds, bounds[:-1]), np.diff(bounds))).tolist()
        return [chances[start : end - 1] for start, end in pairwise(bounds.tolist())]

    def evidence(self, texts: Sequence[str], found: Sequence[Sequence[Candidate]]) -> tuple[np.ndarray, np.ndarray]:
        """[options, EVIDENCE], and the bounds of each candidate's rows: its senses, then "unlisted"."""
        windows: list[Encoded] = []
        rows: list[tuple[float, float, float, float]] = []
        meanings: list[str] = []
        bounds = [0]
        for text, candidates in zip(texts, found, strict=True):
            windows += self.tokens.windows(text, [candidate.start for candidate in candidates]) if candidates else []
            cased = has_both_cases(text)
            for start, end, senses in candidates:
                for sense, share in zip(senses, shares(sense.prior for sense in senses), strict=True):
                    rows.append((0, log(share), cased and spelling_fits(text[start:end], sense), 0))
                    meanings.append(meaning(sense))
                rows.append((0, 0, cased and any(row[2] for row in rows[bounds[-1] :]), 1))
                bounds.append(len(rows))
        evidence, contexts = np.array(rows), self._encode(windows)
        owners = torch.repeat_interleave(torch.tensor(np.diff(bounds) - 1))
        similarities = [
            torch.linalg.vecdot(contexts[owners[at : at + PAIRS]], self._sense_vectors(meanings[at : at + PAIRS]))
            for at in range(0, len(meanings), PAIRS)
        ]
        evidence[evidence[:, 3] == 0, 0] = torch.cat(similarities).numpy()
        return evidence, np.array(bounds)

    def _sense_vectors(self, meanings: list[str]) -> torch.Tensor:
        if len(self._senses) > MAX_CACHED_SENSES:
            self._senses.clear()
        if new := sorted(set(meanings) - self._senses.keys()):
            self._senses.update(zip(new, self._encode([self.tokens.sense(text) for text in new]), strict=True))
        return torch.stack([self._senses[text] for text in meanings])

    @torch.inference_mode()
    def _encode(self, sequences: list[Encoded]) -> torch.Tensor:
        """[marks, width], in the order given. Sequences of like length go together, to waste little on padding."""
        order = sorted(range(len(sequences)), key=lambda index: -len(sequences[index].tokens))
        batches = _batches([sequences[index] for index in order], BATCH_TOKENS[self.device])
        vectors = torch.cat([self.network(pack(batch).to(self.device)) for batch in batches]).cpu()
        firsts = [0, *accumulate(len(sequence.marks) for sequence in sequences)]
        places = [place for index in order for place in range(firsts[index], firsts[index + 1])]
        return vectors[torch.tensor(places).argsort()]


@lru_cache(1)
def load(folder: Path | None = None, device: str = "") -> Ranker:
    """The model stays loaded between jobs."""
    return Ranker(load_model(folder or SHIPPED), device)


def _batches(longest_first: list[Encoded], budget: int) -> Iterator[list[Encoded]]:
    start = 0
    while start < len(longest_first):
        end = start + budget // len(longest_first[start].tokens)
        yield longest_first[start:end]
        start = end


def _converted(network: Network, precision: str) -> Network:
    if precision != "int8":
        return network.to(getattr(torch, precision))
    with warnings.catch_warnings(action="ignore"):  # deprecated in favour of torchao, which needs a compiler
        quantization = torch.ao.quantization
        settings = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
        return quantization.quantize_dynamic(network, settings, inplace=True)
