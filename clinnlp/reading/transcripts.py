"""Dialogues written as `Speaker: text`, one utterance a line."""

import re
from collections.abc import Iterable
from typing import TypedDict

from clinnlp.errors import Refusal
from clinnlp.reading.text import fold, tidy


class Turn(TypedDict):
    speaker: str
    text: str


# A label is up to three words, the first starting with a letter. "om 10:30" and "https://" are not labels.
LABELLED = re.compile(r"([^\W\d_][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,2}) ?([:;])(?!//|(?<=\d:)\d)(.*)", re.DOTALL)


def parse_turns(lines: Iterable[str]) -> list[Turn]:
    """The turns of a transcript. Lines above the first label are a title; a later line without one is wrapped text."""
    turns: list[tuple[str, list[str]]] = []
    speakers: dict[str, str] = {}
    for line in filter(None, map(tidy, lines)):
        found = LABELLED.match(line)
        # Transcribers miss the shift key, so a semicolon will do after a speaker who is already known.
        if found and (fold(found[1]) in speakers or (found[2] == ":" and _may_be_new(found[1], speakers))):
            turns.append((speakers.setdefault(fold(found[1]), found[1]), [found[3].strip()]))
        elif turns:
            turns[-1][1].append(line)
    if not turns:
        raise Refusal("no line starts with a speaker, like “Arts: Goedemorgen”.")
    return [{"speaker": speaker, "text": " ".join(filter(None, parts))} for speaker, parts in turns]


def is_dialogue(text: str) -> bool:
    """Whether a text starts with a speaker and has a second one."""
    lines = text.strip().splitlines()
    first = LABELLED.match(tidy(lines[0])) if lines else None
    return bool(first and first[2] == ":") and len({turn["speaker"] for turn in parse_turns(lines)}) > 1


def as_text(turns: Iterable[Turn]) -> str:
    return "\n".join(f"{turn['speaker']}: {turn['text']}" for turn in turns)


def _may_be_new(label: str, speakers: dict[str, str]) -> bool:
    """Among capitalised speakers, "en toen zei: …" is the rest of a wrapped line."""
    return not label[0].islower() or not speakers or any(known[0].islower() for known in speakers.values())
