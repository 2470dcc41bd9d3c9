"""The encoder: BERT's architecture, with letter case as an extra input and several sequences packed in a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from expansion.ranker.tokens import MAX_TOKENS, SHAPES, Encoded

# Not cuDNN's, which plans anew for each shape of batch.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class Size:
    vocabulary: int
    width: int
    layers: int
    heads: int
    inner_width: int


class Batch(NamedTuple):
    # [4, rows, length]: token, shape, position and sequence number. Padding is sequence 0.
    inputs: torch.Tensor
    # [marks]: the places, counted through all rows, whose vectors are wanted.
    marks: torch.Tensor

    def to(self, device: str) -> "Batch":
        return Batch(self.inputs.to(device, non_blocking=True), self.marks.to(device, non_blocking=True))


def pack(sequences: Sequence[Encoded]) -> Batch:
    """Rows as long as the longest sequence, each filled with as many as fit. Marks keep the sequences' order."""
    length = max(len(sequence.tokens) for sequence in sequences)
    columns: list[list[int]] = [[], [], [], []]
    marks: list[int] = []
    for number, sequence in enumerate(sequences, 1):
        size, room = len(sequence.tokens), -len(columns[0]) % length
        padding = [0] * room if size > room else []
        marks += [len(columns[0]) + len(padding) + mark for mark in sequence.marks]
        for column, values in zip(
            columns, (sequence.tokens, sequence.shapes, range(size), [number] * size), strict=True
        ):
            column += padding
            column += values
    inputs = np.pad(np.array(columns), ((0, 0), (0, -len(columns[0]) % length)))
    return Batch(torch.from_numpy(inputs).view(4, -1, length), torch.tensor(marks))


def _padded(states: torch.Tensor) -> torch.Tensor:
    """In bfloat16 a CPU compiles and keeps a kernel for each number of rows, at up to a MB each. So there are few."""
    if states.dtype != torch.bfloat16:
        return states
    return functional.pad(states, (0, 0, 0, -len(states) % (16 if len(states) < 128 else 128)))


class Layer(nn.Module):
    def __init__(self, size: Size, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = size.heads, nn.Dropout(dropout)
        self.attention_in, self.attention_out = nn.Linear(size.width, 3 * size.width), nn.Linear(size.width, size.width)
        self.up, self.down = nn.Linear(size.width, size.inner_width), nn.Linear(size.inner_width, size.width)
        self.attention_norm, self.norm = nn.LayerNorm(size.width, 1e-12), nn.LayerNorm(size.width, 1e-12)

    def forward(self, states: torch.Tensor, visible: torch.Tensor, marks: torch.Tensor | None) -> torch.Tensor:
        """[rows * length, width] in and out; with `marks`, only those places are finished."""
        rows, _, length, _ = visible.shape
        query, key, value = (
            self.attention_in(states)[: rows * length].view(rows, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        )
        if self.training and not states.is_cuda:  # on a CPU, the fused kernel's backward pass takes four times as long
            scores = (query * query.shape[-1] ** -0.5) @ key.mT
            attended = scores.masked_fill_(~visible, -torch.inf).softmax(-1) @ value
        else:
            attended = functional.scaled_dot_product_attention(query, key, value, visible)
        attended = attended.transpose(1, 2).reshape(rows * length, -1)
        if marks is not None:
            states, attended = _padded(states[marks]), attended[marks]
        attended = functional.pad(attended, (0, 0, 0, len(states) - len(attended)))
        states = self.attention_norm(states + self.dropout(self.attention_out(attended)))
        return self.norm(states + self.dropout(self.down(functional.gelu(self.up(states)))))


class Network(nn.Module):
    def __init__(self, size: Size, dropout: float = 0.0) -> None:
        super().__init__()
        self.size = size
        self.tokens, self.shapes, self.positions = (
            nn.Embedding.from_pretrained(torch.zeros(count, size.width), freeze=False)
            for count in (size.vocabulary, SHAPES, MAX_TOKENS)
        )
        self.norm, self.dropout = nn.LayerNorm(size.width, 1e-12), nn.Dropout(dropout)
        self.layers = nn.ModuleList(Layer(size, dropout) for _ in range(size.layers))

    def forward(self, batch: Batch) -> torch.Tensor:
        """A unit vector for each mark: [marks, width]. A candidate's is near those of the senses that fit it."""
        tokens, shapes, positions, sequence = batch.inputs
        states = self.dropout(self.norm(self.tokens(tokens) + self.shapes(shapes) + self.positions(positions)))
        states, visible = _padded(states.flatten(0, 1)), (sequence[:, :, None] == sequence[:, None, :])[:, None]
        with sdpa_kernel(KERNELS):
            for layer in self.layers:
                states = layer(states, visible, batch.marks if layer is self.layers[-1] else None)
        return functional.normalize(states[: len(batch.marks)].float(), dim=1)
