"""T5 at work: its two best rewrites of each draft, as changes to abbreviations."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from math import exp
from pathlib import Path

import torch

from clinnlp.device import best_device, has_bfloat16, use_onednn
from clinnlp.errors import Refusal
from expansion.dictionary.candidates import Candidate
from expansion.drafts import Choice, Draft
from expansion.inference import ELICITIVE, Beam
from expansion.passages import passages
from expansion.settings import WsrsSettings
from expansion.t5.attribution import Replacement, replacements
from expansion.t5.beams import Hypothesis, search
from expansion.t5.storage import load_model, revision
from expansion.t5.tokens import PREFIX, Tokens

# The input tokens that are searched at once by a model of t5-small's size; by larger ones, fewer.
BATCH_TOKENS = {"cpu": 4096, "mps": 8192, "cuda": 32_768}
SMALL = 6 * 512


class T5:
    name = "t5"
    certain = 0.5
    inference = ELICITIVE
    # For t5-small this had most of what elicitive inference gains, and cost no precision.
    threshold = -2.5

    def __init__(self, folder: Path, device: str = "") -> None:
        if not folder.is_dir():
            raise Refusal(f"There is no folder {folder}. Give one that clinnlp finetune wrote.")
        self.device = device or best_device()[0]
        # T5 overflows in float16. On a CPU, float32 gives the same beams whatever else is in the batch.
        precision = "bfloat16" if self.device == "cuda" and has_bfloat16("cuda") else "float32"
        model = load_model(str(folder), getattr(torch, precision))
        try:
            self.network = model.network.to(self.device).eval()
        except torch.OutOfMemoryError:
            raise Refusal(f"{folder.name} does not fit in this device's memory. Choose a smaller model.") from None
        use_onednn(self.network)
        self.tokens = Tokens(model.tokenizer, model.description.get("lower_case", False))
        self.language: str = model.description.get("language", "")
        self.provenance = {"revision": revision(folder), "device": self.device, "dtype": precision}
        self._trained_on = WsrsSettings(**model.description.get("training_set", {}).get("settings", {}))
        config = self.network.config
        self._budget = (
            BATCH_TOKENS[self.device] * SMALL // max(SMALL, config.num_layers * config.num_heads * config.d_kv)
        )
        self._width = lru_cache(None)(lambda token: _letters(self.tokens.decode([token])))

    def passages(self, text: str, candidates: Sequence[Candidate]) -> list[tuple[int, int]]:
        return passages(text, candidates, self._trained_on.max_sentences, min(self._trained_on.max_characters, 1024))

    def rewrite(self, drafts: Sequence[Draft]) -> list[list[Beam]]:
        prompts = self.tokens.encode([self.tokens.legible(draft.reading[0]) for draft in drafts], PREFIX)
        return [list(self._beams(*pair)) for pair in zip(drafts, self.search(prompts), strict=True)]

    def search(self, prompts: Sequence[Sequence[int]]) -> list[list[Hypothesis]]:
        while True:
            try:
                return search(self.network, prompts, self._budget)
            except torch.OutOfMemoryError:
                if self._budget <= 1:
                    raise Refusal("The model does not fit in this device's memory. Choose a smaller one.") from None
                self._budget //= 2

    def _beams(self, draft: Draft, hypotheses: list[Hypothesis]) -> Iterator[Beam]:
        texts = [self.tokens.decode(hypothesis.tokens) for hypothesis in hypotheses]
        made = [replacements(*draft.reading, text, self.tokens.legible) for text in texts]
        options = [
            {one.place: (one, self._chance(one, text, hypothesis)) for one in changes or ()}
            for changes, text, hypothesis in zip(made, texts, hypotheses, strict=True)
        ]
        for rank, hypothesis in enumerate(hypotheses):
            # The second beam is only asked once the first is ruled out, so that one's share is set aside.
            rest = max(1 - exp(hypotheses[0].log_likelihood), 1e-9) if rank else 1
            choices = []
            for place, (one, chance) in options[rank].items():
                rival, odds = options[1 - rank].get(place, (one, 0.0))
                others = [(rival.wording, odds)] if rival.wording != one.wording else []
                rest_of_senses = (s for s in draft.open[place].senses if s not in (one.sense, rival.sense))
                others += [(sense.expansion, 0.0) for sense in rest_of_senses if sense.expansion]
                chance = min(1.0, chance / rest)
                uncertain = one.sense is None or chance < self.certain
                choices.append(Choice(*draft.open[place][:2], one.wording, one.sense, chance, uncertain, others))
            result = None if made[rank] is None else draft.with_choices(choices)
            yield Beam(result, hypothesis.log_likelihood, texts[rank])

    def _chance(self, replacement: Replacement, text: str, hypothesis: Hypothesis) -> float:
        """The probability of the tokens that spell the long form. They are found by counting letters."""
        first, last = _letters(text[: replacement.start]), _letters(text[: replacement.end])
        starts = [0, *accumulate(map(self._width, hypothesis.tokens))]
        return exp(sum(step for step, at in zip(hypothesis.steps, starts, strict=False) if first <= at < last))


@lru_cache(1)
def load(folder: Path, device: str = "") -> T5:
    """The model stays loaded between jobs."""
    return T5(folder, device)


def _letters(text: str) -> int:
    return len("".join(text.split()))
