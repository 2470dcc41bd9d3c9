"""Attention caches that sequences share, so that a prompt is read once and many replies advance in one pass.

A dialogue has a pool of slots, each with one token's keys and values. A lane is a path through those slots, and
lanes that start alike start on the same slots. New tokens of all lanes go through the model as one packed sequence,
and `attend` shows each only its own path.
"""

from collections.abc import Hashable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

ATTENTION = "clinnlp_lanes"
GROWTH = 256


@dataclass(eq=False)
class Lane:
    pool: "Pool"
    tokens: list[int] = field(default_factory=list)
    slots: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))


class Pool:
    def __init__(self) -> None:
        self.lanes: dict[int, Lane] = {}
        self.positions = np.zeros(0, np.int64)  # [slots]
        self.layers: list[list[torch.Tensor]] = []  # keys and values, each [heads, slots, width]

    def extend(self, lane: Lane, tokens: Sequence[int]) -> np.ndarray:
        """Give the lane the lowest slots that no lane uses."""
        used = np.zeros(len(self.positions) + len(tokens), bool)
        for other in self.lanes.values():
            used[other.slots] = True
        slots = np.flatnonzero(~used)[: len(tokens)]
        if (short := slots[-1] + 1 - len(self.positions)) > 0:
            self.positions = np.pad(self.positions, (0, short + GROWTH))
        self.positions[slots] = len(lane.tokens) + np.arange(len(tokens))
        lane.tokens, lane.slots = [*lane.tokens, *tokens], np.concatenate([lane.slots, slots])
        return slots

    def write(self, layer: int, slots: torch.Tensor, states: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        if layer == len(self.layers):
            self.layers.append([new[:, :0] for new in states])
        if (short := len(self.positions) - self.layers[layer][0].shape[1]) > 0:
            self.layers[layer] = [torch.nn.functional.pad(old, (0, 0, 0, short)) for old in self.layers[layer]]
        for stored, new in zip(self.layers[layer], states, strict=True):
            stored.index_copy_(1, slots, new)
        return self.layers[layer]


class Step:
    """One pool's part in a pass through the model."""

    def __init__(self, pool: Pool, feeds: Iterable[tuple[Lane, Sequence[int]]], start: int, device: Any) -> None:
        added = [(lane, pool.extend(lane, tokens)) for lane, tokens in feeds]
        slots = np.concatenate([new for _, new in added])
        self.pool, self.rows = pool, slice(start, start + len(slots))
        self.slots, self.positions = torch.from_numpy(slots).to(device), pool.positions[slots]
        self.extent = 1 + max(int(lane.slots.max()) for lane, _ in added)
        paths = np.zeros((len(added), self.extent), bool)
        for path, (lane, _) in zip(paths, added, strict=True):
            path[lane.slots] = True
        self.behind = self.positions[:, None] - pool.positions[None, : self.extent]  # [rows, slots]
        self.visible = np.repeat(paths, [len(new) for _, new in added], axis=0) & (self.behind >= 0)
        self.masks: dict[tuple[int, int | None], torch.Tensor] = {}

    def mask(self, like: torch.Tensor, repeats: int, window: int | None) -> torch.Tensor:
        if (repeats, window) not in self.masks:
            hidden = torch.from_numpy(~self.visible | (self.behind >= (window or np.inf))).to(like.device)
            self.masks[repeats, window] = like.new_zeros(hidden.shape).masked_fill(hidden, -np.inf).repeat(repeats, 1)
        return self.masks[repeats, window]


_steps: ContextVar[list[Step]] = ContextVar("steps")


def attend(
    module: Any, query: Any, key: Any, value: Any, _: Any, scaling: float | None = None, **options: Any
) -> tuple[torch.Tensor, None]:
    """query is [1, heads, rows, width]. Heads that share their keys are folded into the rows, which copies no keys."""
    heads, groups = query.shape[1], key.shape[1]
    outputs = []
    for step in _steps.get():
        keys, values = step.pool.write(module.layer_idx, step.slots, [key[0, :, step.rows], value[0, :, step.rows]])
        output = scaled_dot_product_attention(
            query[:, :, step.rows].reshape(1, groups, -1, query.shape[3]),
            keys[None, :, : step.extent],
            values[None, :, : step.extent],
            step.mask(query, heads // groups, options.get("sliding_window")),
            scale=scaling,
        )
        outputs.append(output.reshape(1, heads, -1, value.shape[3]))
    return torch.cat(outputs, 2).transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION, attend)


class SharedCache:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.pools: dict[Hashable, Pool] = {}

    @property
    def bytes(self) -> int:
        return sum(state.nbytes for pool in self.pools.values() for layer in pool.layers for state in layer)

    def release(self, dialogue: Hashable) -> None:
        self.pools.pop(dialogue, None)

    def open(self, dialogue: Hashable, number: int, prompt: list[int]) -> Lane:
        """A lane that holds as much of the prompt as any lane has read, except its last token."""
        pool = self.pools.setdefault(dialogue, Pool())
        own, shared = _closest(pool.lanes.values(), prompt[:-1])
        others = (lane for other in self.pools.values() if other is not pool for lane in other.lanes.values())
        other, further = _closest(others, prompt[:-1])
        lane = pool.lanes[number] = Lane(pool, own.tokens[:shared], own.slots[:shared]) if own else Lane(pool)
        if other and further > shared:
            copied = (pool.extend(lane, prompt[shared:further]), other.slots[shared:further])
            target, source = (torch.from_numpy(slots).to(self.model.device) for slots in copied)
            for layer, states in enumerate(other.pool.layers):
                pool.write(layer, target, [state[:, source] for state in states])
        return lane

    def advance(self, feeds: Sequence[tuple[Lane, Sequence[int]]]) -> torch.Tensor:
        """Read each lane's new tokens, and give the scores of its next: [lanes, vocabulary]. Keep a pool's together."""
        device, steps, start = self.model.device, [], 0
        for pool, own in groupby(feeds, key=lambda feed: feed[0].pool):
            steps.append(Step(pool, own, start, device))
            start = steps[-1].rows.stop
        entered = _steps.set(steps)
        try:
            return self.model(
                input_ids=torch.tensor([[token for _, tokens in feeds for token in tokens]], device=device),
                position_ids=torch.from_numpy(np.concatenate([step.positions for step in steps]))[None].to(device),
                logits_to_keep=torch.tensor([len(tokens) for _, tokens in feeds], device=device).cumsum(0) - 1,
                use_cache=False,
            ).logits[0]
        finally:
            _steps.reset(entered)


def _closest(lanes: Iterable[Lane], tokens: list[int]) -> tuple[Lane | None, int]:
    """The lane that starts most like these tokens, and in how many."""
    best, most = None, 0
    for lane in lanes:
        if lane.tokens[: most + 1] == tokens[: most + 1] and min(len(lane.tokens), len(tokens)) > most:
            size = min(len(lane.tokens), len(tokens))
            best, most = lane, next((n for n in range(most, size) if lane.tokens[n] != tokens[n]), size)
    return best, most
