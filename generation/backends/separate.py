"""The library's own cache, a sequence at a time, for architectures whose attention `SharedCache` can't stand in for."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from generation.backends.cache import ATTENTION, SharedCache

# The part of the scores' spread by which two ways of computing them may differ through rounding alone.
TOLERANCE = {torch.float32: 0.001, torch.float16: 0.02, torch.bfloat16: 0.05}


@dataclass(eq=False)
class OwnLane:
    tokens: list[int] = field(default_factory=list)
    past: Any = None


class SeparateCaches:
    bytes = 0

    def __init__(self, model: Any) -> None:
        self.model = model

    def release(self, dialogue: Hashable) -> None:
        """A lane's cache goes with its request."""

    def open(self, dialogue: Hashable, number: int, prompt: list[int]) -> OwnLane:
        return OwnLane()

    def advance(self, feeds: Sequence[tuple[OwnLane, Sequence[int]]]) -> torch.Tensor:
        scores = []
        for lane, tokens in feeds:
            lane.tokens += tokens
            # A recurrent layer takes one token at a time from its cache, and some models return none.
            past = lane.past if len(tokens) == 1 else None
            unread = torch.tensor([lane.tokens if past is None else tokens], device=self.model.device)
            output = self.model(input_ids=unread, past_key_values=past, use_cache=True)
            lane.past = getattr(output, "past_key_values", None)
            scores.append(output.logits[0, -1])
        return torch.stack(scores)


@torch.inference_mode()
def best_cache(model: Any, tokens: list[int]) -> type[SharedCache] | type[SeparateCaches]:
    """The shared cache if, on two lanes that fork from these tokens, it gives the scores that the model itself does."""
    half = len(tokens) // 2
    forks = [tokens, tokens[:half] + tokens[: half - 1 : -1]]
    expected = SeparateCaches(model).advance([(OwnLane(), fork) for fork in forks]).float()
    own = model.config._attn_implementation
    try:
        model.set_attn_implementation(ATTENTION)
        cache = SharedCache(model)
        cache.advance([(cache.open(None, 0, tokens), tokens[:half])])
        lanes = [cache.open(None, number, fork) for number, fork in enumerate(forks)]
        found = cache.advance([(lane, fork[len(lane.tokens) :]) for lane, fork in zip(lanes, forks, strict=True)])
        if (found - expected).abs().max() <= TOLERANCE[model.dtype] * (expected.max() - expected.min()):
            return SharedCache
    except Exception:  # an architecture that doesn't fit fails in its own way
        pass
    model.set_attn_implementation(own)
    return SeparateCaches
