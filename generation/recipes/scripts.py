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


def split_turns(text: str, speakers: Iterable[str], limit: int | None = None) -> tuple[list[Turn], int]:
    """A reply's first lines, and how many of them named no speaker; those stay with the speaker before."""
    spelled = {speaker_key(speaker): speaker for speaker in speakers}
    turns: list[Turn] = []
    speaker, named, unlabelled = "", False, 0
    for line in filter(None, map(str.strip, UNSTORABLE.sub("\ufffd", text).splitlines())):
        if len(turns) == limit:
            break
        if (found := LABEL.match(line)) and speaker_key(found[1]) in spelled:
            speaker, named, line = spelled[speaker_key(found[1])], True, found[2].strip()
        if line:
            unlabelled += not named
            named = False
            turns += [{"speaker": speaker, "text": line}] if speaker else []  # not "Here is the conversation"
    return turns, unlabelled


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
        whole = (opening + text).rpartition("\n")[0]
        return text.count("\n") >= lines and len(split_turns(whole, speakers.values())[0]) >= lines

    asked = {"max_tokens": min(TOKENS_PER_TURN * lines, backend.context // 2), "opening": opening, "enough": enough}
    prompts = (Prompt(recipe.request(m, seed=seed, lane=lane, **asked), [t.recorded for t in m]) for m in options)
    prompt = first_fitting(backend, prompts, limit)
    completion = yield prompt.request
    turns, unlabelled = split_turns(opening + completion.text, speakers.values(), lines)
    variation = Variation([Line(**turn, topic=topic) for turn in turns], prompt.recorded)
    variation.faults.update(
        unlabelled_lines=unlabelled,
        cut_off=int(completion.cut_off and not enough(completion.text)),
        one_speaker=int(len({turn["speaker"] for turn in turns}) == 1),
        trimmed_prompts=int(prompt.trimmed),
    )
    variation.failure = "" if turns else "no line with a speaker and words"
    return variation
