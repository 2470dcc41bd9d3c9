"""Asking for a stretch of dialogue in one reply, as `single` and `paper` do, and reading that reply."""

import re
from collections.abc import Iterable, Sequence

from clinnlp.reading.roles import speaker_key
from clinnlp.reading.text import UNSTORABLE
from clinnlp.reading.transcripts import Turn
from generation.recipes.base import Line, Recipe, Variation
from generation.recipes.prompts import Prompt, Text, first_fitting
from generation.recipes.tasks import Task

TOKENS_PER_TURN = 40
LABEL = re.compile(r"(?:\d{1,3}[.)])?[\s*_-]*([^:*_]{1,30})[*_]*\s*:[*_]*(.*)")


def split_turns(text: str, speakers: Iterable[str]) -> tuple[list[Turn], int]:
    """The turns in a model's reply, and how many lines named no speaker; those stay with the turn before."""
    spelled = {speaker_key(speaker): speaker for speaker in speakers}
    turns: list[Turn] = []
    unlabelled = 0
    for line in filter(None, map(str.strip, UNSTORABLE.sub("\ufffd", text).splitlines())):
        if (found := LABEL.match(line)) and speaker_key(found[1]) in spelled:
            turns.append({"speaker": spelled[speaker_key(found[1])], "text": found[2].strip()})
        elif turns:
            unlabelled += bool(turns[-1]["text"])
            turns[-1]["text"] = f"{turns[-1]['text']}\n{line}".strip()
        else:
            unlabelled += 1  # "Here is the conversation"
    return [turn for turn in turns if turn["text"]], unlabelled


def write_script(
    recipe: Recipe,
    options: Iterable[Sequence[Text]],
    *,
    lines: int,
    topic: str | None,
    lane: int,
    seed: int,
    limit: float,
) -> Task[Variation]:
    """`options` are ever shorter prompts. What the model gets wrong is counted and left in, for raters to judge."""
    speakers, backend = recipe.scenario.speakers, recipe.backend
    opening = f"{speakers['doctor']}:" if backend.continues else ""

    def enough(text: str) -> bool:
        return text.count(":") >= lines and len(split_turns(opening + text, speakers.values())[0]) > lines

    asked = {"max_tokens": min(TOKENS_PER_TURN * lines, backend.context // 2), "opening": opening, "enough": enough}
    prompts = (Prompt(recipe.request(m, seed=seed, lane=lane, **asked), [t.recorded for t in m]) for m in options)
    prompt = first_fitting(backend, prompts, limit)
    completion = yield prompt.request
    turns, unlabelled = split_turns(opening + completion.text, speakers.values())
    variation = Variation([Line(**turn, topic=topic) for turn in turns[:lines]], prompt.recorded)
    variation.faults.update(
        unlabelled_lines=unlabelled,
        cut_off=int(completion.cut_off and len(turns) <= lines),
        one_speaker=int(len({turn["speaker"] for turn in turns[:lines]}) == 1),
        trimmed_prompts=int(prompt.trimmed),
    )
    variation.failure = "" if turns else "no line with a speaker and words"
    return variation
