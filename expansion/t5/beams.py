"""Beam search of width 2 over many snippets at once. It finds what `generate` finds with `length_penalty=0`.

Unlike there, a finished snippet leaves the batch, both beams share the encoder's keys, and no cache is ever
reordered: each step adds a slot for either beam, and a beam attends only to the slots of its own ancestors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

WIDTH = 2


class Hypothesis(NamedTuple):
    log_likelihood: float
    tokens: tuple[int, ...] = ()
    # The log-probability of each token.
    steps: tuple[float, ...] = ()


@dataclass
class _Search:
    limit: int
    running: list[Hypothesis] = field(default_factory=lambda: [Hypothesis(0.0), Hypothesis(-inf)])
    finished: list[Hypothesis] = field(default_factory=list)

    def advance(self, scores: list[list[float]], tokens: list[list[int]], end: int) -> list[int] | None:
        """Given each beam's likeliest next tokens: which beams go on, or None if none can still win."""
        options = [
            (beam.log_likelihood + score, parent, token, score)
            for parent, beam in enumerate(self.running)
            for score, token in zip(scores[parent], tokens[parent], strict=True)
        ]
        before, self.running, parents = self.running, [], []
        at_limit = len(before[0].tokens) + 1 >= self.limit
        for rank, (total, parent, token, score) in enumerate(sorted(options, reverse=True)):
            longer = Hypothesis(total, (*before[parent].tokens, token), (*before[parent].steps, score))
            if token != end and not at_limit:
                self.running.append(longer)
                parents.append(parent)
            elif rank < WIDTH:
                self.finished = sorted([*self.finished, longer], reverse=True)[:WIDTH]
            if len(parents) == WIDTH:
                break
        beaten = len(self.finished) == WIDTH and (at_limit or self.running[0][0] <= self.finished[-1][0])
        return None if beaten else parents


def output_limit(prompt: Sequence[int]) -> int:
    """Room for shorthand to triple, and an end to a model that repeats itself."""
    return 3 * len(prompt)


@torch.inference_mode()
def search(network: Any, prompts: Sequence[Sequence[int]], budget: int) -> list[list[Hypothesis]]:
    """The two likeliest outputs for each prompt. Prompts of like length go together, `budget` tokens at a time."""
    searches = [_Search(output_limit(prompt)) for prompt in prompts]
    for batch in _batches(prompts, budget):
        decoder = _Decoder(network, [prompts[index] for index in batch])
        active = [searches[index] for index in batch]
        tokens, parents = [[network.config.decoder_start_token_id] * WIDTH] * len(batch), [[0, 1]] * len(batch)
        while active:
            options = zip(active, *decoder.step(tokens, parents), strict=True)
            outcomes = [one.advance(scores, best, network.config.eos_token_id) for one, scores, best in options]
            rows = decoder.keep([outcome is not None for outcome in outcomes])
            active, parents = [active[row] for row in rows], [outcomes[row] or [] for row in rows]
            tokens = [[beam.tokens[-1] for beam in one.running] for one in active]
    return [one.finished for one in searches]


def _batches(prompts: Sequence[Sequence[int]], budget: int) -> Iterator[list[int]]:
    order = sorted(range(len(prompts)), key=lambda index: -len(prompts[index]))
    while order:
        size = max(1, budget // len(prompts[order[0]]))
        yield order[:size]
        order = order[size:]


class _Decoder:
    """Runs the model's own layers, with caches of the shape [snippets, heads, slots, width]."""

    def __init__(self, network: Any, prompts: Sequence[Sequence[int]]) -> None:
        self.network, self.blocks, config = network, network.decoder.block, network.config
        self.heads, self.slots, self.count, limit = config.num_heads, 0, len(prompts), output_limit(prompts[0])
        inputs = pad_sequence([torch.tensor(p) for p in prompts], batch_first=True, padding_value=-1).to(network.device)
        encoded = network.encoder(input_ids=inputs.clamp_min(0), attention_mask=inputs >= 0).last_hidden_state
        self.visible = (inputs >= 0)[:, None, None]
        self.encoded = [
            self._split(project(encoded)).contiguous()
            for block in self.blocks
            for project in (block.layer[1].EncDecAttention.k, block.layer[1].EncDecAttention.v)
        ]
        self.own = [encoded.new_empty(self.count, self.heads, WIDTH * limit, config.d_kv) for _ in self.encoded]
        # [snippets, beams, slots]: 0 at a beam's ancestors, else -inf.
        self.ancestry = encoded.new_full((self.count, WIDTH, WIDTH * limit), -inf)
        # [heads, 1, slots], by distance from the last. Most of the family have it in their first layer only.
        self.biases = {
            number: attention.compute_bias(limit, limit)[0, :, -1:].repeat_interleave(WIDTH, -1)
            for number, attention in enumerate(block.layer[0].SelfAttention for block in self.blocks)
            if attention.has_relative_attention_bias
        }
        scaled = getattr(config, "scale_decoder_outputs", config.tie_word_embeddings and config.model_type != "mt5")
        self.scale = config.d_model**-0.5 if scaled else 1

    def step(self, tokens: list[list[int]], parents: list[list[int]]) -> tuple[list[Any], list[Any]]:
        """The log-probabilities and ids of each beam's best next tokens, [snippets, beams, options]."""
        device, count, start = self.network.device, self.count, self.slots
        self.slots = end = start + WIDTH
        ancestry = self.ancestry[:count, :, :end]
        ancestry[:] = ancestry.take_along_dim(torch.tensor(parents, device=device)[..., None], 1)
        ancestry[:, :, start:].diagonal(dim1=1, dim2=2).zero_()
        states = self.network.decoder.embed_tokens(torch.tensor(tokens, device=device))  # [snippets, beams, width]
        for number, (own, cross, feed_forward) in enumerate(block.layer for block in self.blocks):
            if number in self.biases:
                mask = self.biases[number][..., -end:] + ancestry[:, None]
            keys, values = (cache[:count, :, :end] for cache in self.own[2 * number : 2 * number + 2])
            normed, attention = own.layer_norm(states), own.SelfAttention
            keys[:, :, start:], values[:, :, start:] = (
                self._split(attention.k(normed)),
                self._split(attention.v(normed)),
            )
            states = states + self._attend(attention, normed, keys, values, mask)
            keys, values = (cache[:count] for cache in self.encoded[2 * number : 2 * number + 2])
            normed = cross.layer_norm(states)
            states = feed_forward(
                states + self._attend(cross.EncDecAttention, normed, keys, values, self.visible[:count])
            )
        logits = self.network.lm_head(self.network.decoder.final_layer_norm(states) * self.scale)
        best = logits.float().log_softmax(-1).topk(WIDTH + 1)  # one of them may be the end
        return best.values.tolist(), best.indices.tolist()

    def keep(self, wanted: list[bool]) -> list[int]:
        """Drop the other snippets by moving the last ones into their rows. Returns where each row came from."""
        self.count = sum(wanted)
        rows = list(range(self.count))
        gaps = [row for row in rows if not wanted[row]]
        for gap, row in zip(gaps, (row for row in range(self.count, len(wanted)) if wanted[row]), strict=True):
            rows[gap] = row
            for tensor in (self.visible, self.ancestry, *self.encoded, *(own[:, :, : self.slots] for own in self.own)):
                tensor[gap] = tensor[row]
        return rows

    def _split(self, states: torch.Tensor) -> torch.Tensor:
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def _attend(self, attention: Any, states: torch.Tensor, keys: Any, values: Any, mask: Any) -> torch.Tensor:
        attended = scaled_dot_product_attention(self._split(attention.q(states)), keys, values, mask, scale=1.0)
        return attention.o(attended.transpose(1, 2).flatten(2))
