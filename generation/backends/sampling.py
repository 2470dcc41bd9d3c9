"""Choosing each next token of a reply, and steering a spoken line to its planned length."""

import math
import random
import re
from typing import Any

import torch

from generation.backends.requests import TOP_K, TOP_P, Completion, Request
from generation.words import is_complete, sentences_of, words_of

# Markup, stage directions and other speakers' labels are not speech.
UNSPOKEN = re.compile(r"[\n\r\t*#_:<>|\[\]{}()\"“”`=~\\]|\.\.|…")
STOPS = (".", "?", "!")
# A stop is only ever encouraged where the model itself gives it this chance, so no sentence is chopped.
PLAUSIBLE_STOP = 0.02
MAX_PUSH = 5.0
# A line of at most this many words ends at its first chance.
SHORT_LINE_WORDS = 3
# Models echo the line before. So a token that repeats a run of three from the last few lines is held back a little.
RECENT_TOKENS = 160
ECHO_PENALTY = 2.0


class Vocabulary:
    def __init__(self, tokenizer: Any, model: Any) -> None:
        size = model.get_output_embeddings().weight.shape[0]
        known = min(size, len(tokenizer))
        self.decode = tokenizer.decode
        self.texts: list[str] = tokenizer.batch_decode([[token] for token in range(known)]) + [""] * (size - known)
        declared = model.generation_config.eos_token_id
        self.ends = {tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])} - {None}
        special = self.ends | set(tokenizer.all_special_ids) | set(range(known, size))
        self.stops = {token for token, text in enumerate(self.texts) if text in STOPS}
        # Llama 3 and Qwen have single tokens for a stop with a line break. Their chance goes to the bare stop.
        marks = {mark: tokenizer.encode(f"a{mark}", add_special_tokens=False)[-1] for mark in STOPS}
        self.line_ends = {
            stop: [token for token, text in enumerate(self.texts) if text != mark and text.rstrip() == mark]
            for mark, stop in marks.items()
        }
        unspoken = [token in special or bool(UNSPOKEN.search(text)) for token, text in enumerate(self.texts)]
        self.unspoken = torch.tensor(unspoken, device=model.device)

    def candidates(self, scores: torch.Tensor, spoken: list[bool]) -> list[list[tuple[int, float]]]:
        """Per row of scores, the likeliest tokens with their log-probabilities. `spoken` rows get only speech."""
        chances = scores.float().log_softmax(-1)
        rows = torch.tensor(spoken, device=scores.device)
        for stop, ends in self.line_ends.items():
            chances[:, stop] = torch.where(rows, chances[:, [stop, *ends]].logsumexp(-1), chances[:, stop])
        chances.masked_fill_(rows[:, None] & self.unspoken, -math.inf)
        values, tokens = chances.topk(min(TOP_K, chances.shape[1]))
        return [list(zip(*row, strict=True)) for row in zip(tokens.tolist(), values.tolist(), strict=True)]


class Reply:
    """One request's reply while it is being written. It has its own random numbers, whatever else is in the batch."""

    def __init__(self, request: Request, prompt: list[int], vocabulary: Vocabulary) -> None:
        self.request, self.prompt, self.vocabulary = request, prompt, vocabulary
        self.chance = random.Random(request.seed)
        self.tokens: list[int] = []
        self.text = ""

    def grow(self, candidates: list[tuple[int, float]]) -> Completion | None:
        """Add a token. Returns the reply once it is finished."""
        request, vocabulary = self.request, self.vocabulary
        # After "4." only the next token tells a stop from a decimal point.
        if self._long_enough() and not vocabulary.texts[candidates[0][0]][:1].isdigit():
            return self._finished()
        token = self._draw(self._steered(candidates) if request.length else candidates)
        self.tokens.append(token)
        if token in vocabulary.ends:
            return self._finished()
        # Some tokenizers drop the space before a first word, so the prompt's last token is decoded along.
        before = vocabulary.decode(self.prompt[-1:], skip_special_tokens=True)
        self.text = vocabulary.decode([*self.prompt[-1:], *self.tokens], skip_special_tokens=True)[len(before) :]
        if (self._long_enough() and not self.text[-2:-1].isdigit()) or (request.enough and request.enough(self.text)):
            return self._finished()
        return self._finished(cut_off=not self._long_enough()) if len(self.tokens) >= request.max_tokens else None

    def _finished(self, *, cut_off: bool = False) -> Completion:
        return Completion(self.text, cut_off, len(self.tokens))

    def _long_enough(self) -> bool:
        """Whether the line is nearer its length now than it would be after another sentence."""
        length = self.request.length
        if not length or not is_complete(self.text):
            return False
        return (
            length.words <= SHORT_LINE_WORDS
            or length.words - len(words_of(self.text)) <= length.words / length.sentences / 2
        )

    def _steered(self, candidates: list[tuple[int, float]]) -> list[tuple[int, float]]:
        """Make a stop less likely while the sentence is shorter than planned, and likelier from there on."""
        assert self.request.length
        words, sentences = self.request.length
        sizes = [len(words_of(sentence)) for sentence in sentences_of(self.text)]
        current = sizes.pop() if sizes and not is_complete(self.text) else 0
        planned = max(1, (words - sum(sizes)) / max(1, sentences - len(sizes)))
        push = MAX_PUSH if words <= SHORT_LINE_WORDS else min(MAX_PUSH, 12 * (current / planned - 0.85))
        stops = self.vocabulary.stops
        if sum(math.exp(chance) for token, chance in candidates if token in stops) < PLAUSIBLE_STOP:
            push = min(push, 0)
        recent = self.prompt[-RECENT_TOKENS:] + self.tokens
        echoes = {recent[n] for n in range(2, len(recent)) if recent[n - 2 : n] == recent[-2:]}
        shifts = dict.fromkeys(echoes, -ECHO_PENALTY) | dict.fromkeys(stops, push if current else -100)
        return sorted(((token, chance + shifts.get(token, 0)) for token, chance in candidates), key=lambda c: -c[1])

    def _draw(self, candidates: list[tuple[int, float]]) -> int:
        weights = [math.exp((chance - candidates[0][1]) / self.request.temperature) for _, chance in candidates]
        nucleus, left = 0, TOP_P * sum(weights)
        while left > 0 and nucleus < len(weights):
            left -= weights[nucleus]
            nucleus += 1
        return self.chance.choices(candidates[:nucleus], weights[:nucleus])[0][0]
