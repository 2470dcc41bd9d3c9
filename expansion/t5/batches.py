"""The batches of fine-tuning. Each follows from the seed and its step, so a resumed run sees what a whole one would."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from expansion.t5.tokens import PREFIX, Tokens
from expansion.wsrs import Snippet

# This many batches' snippets are sorted by length together, so that little is wasted on padding.
POOL = 50
IGNORED = -100

# The input's tokens and the target's.
Example = tuple[list[int], list[int]]


class Batches:
    def __init__(self, snippets: Iterable[Snippet], tokens: Tokens, size: int, seed: int) -> None:
        self.pairs = [(snippet["text"], snippet["original"]) for snippet in snippets]
        self._lengths = np.array([len(original) for _, original in self.pairs])
        self._tokens, self._size, self._seed = tokens, min(size, len(self.pairs)), seed
        self._epoch: tuple[int, np.ndarray] = (-1, np.empty(0))

    def at(self, step: int) -> list[Example]:
        epoch, place = divmod(step, len(self.pairs) // self._size)
        if epoch != self._epoch[0]:
            self._epoch = (epoch, self._shuffled(epoch))
        return self._encoded(self._epoch[1][place])

    def typical(self) -> list[Example]:
        """Snippets of about the mean length, to time a step on."""
        return self._encoded(np.abs(self._lengths - self._lengths.mean()).argsort()[: self._size])

    def _shuffled(self, epoch: int) -> np.ndarray:
        """[batches, size]"""
        chance = np.random.default_rng([self._seed, epoch])
        order = chance.permutation(len(self.pairs))[: len(self.pairs) // self._size * self._size]
        pools = np.arange(len(order)) // (POOL * self._size)
        return chance.permutation(order[np.lexsort((self._lengths[order], pools))].reshape(-1, self._size))

    def _encoded(self, indexes: np.ndarray) -> list[Example]:
        inputs, targets = ([self._tokens.legible(self.pairs[index][side]) for index in indexes] for side in (0, 1))
        return list(zip(self._tokens.encode(inputs, PREFIX), self._tokens.encode(targets), strict=True))


def parts(examples: Sequence[Example], budget: int) -> Iterator[dict[str, torch.Tensor]]:
    """A batch as the model's arguments, in parts of at most about this many tokens, whose gradients add up."""
    count = max(1, budget // max(len(side) for example in examples for side in example))
    for start in range(0, len(examples), count):
        inputs, labels = (_padded(side) for side in zip(*examples[start : start + count], strict=True))
        yield {"input_ids": inputs.clamp_min(0), "attention_mask": inputs != IGNORED, "labels": labels}


def _padded(rows: Sequence[list[int]]) -> torch.Tensor:
    """In bfloat16 a CPU compiles and keeps a kernel for each shape, so lengths are rounded up."""
    tensor = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=IGNORED)
    return torch.nn.functional.pad(tensor, (0, -tensor.shape[1] % 4), value=IGNORED)
