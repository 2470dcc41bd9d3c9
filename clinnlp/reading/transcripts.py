"""Dialogues written as `Speaker: text`, one utterance a line."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

from clinnlp.errors import Refusal
from clinnlp.reading.text import fold, tidy


class Turn(TypedDict):
    speaker: str
    text: str


# An optional time, then what may be a label: up to six words, the first starting with a letter.
# "om 10:30" and "https://" are not labels.
LABELLED = re.compile(
    r"(?:[\[(]?\d\d?(?::\d\d){1,2}(?:[.,]\d+)?[\])]?\s+)?"
    r"([^\W\d_][\w.'’/-]{0,30}(?:\s[\w.'’/()-]{1,30}){0,5})\s?([:;])(?!//|(?<=\d:)\d)(.*)",
    re.DOTALL,
)
MAX_TITLE_LINES = 8


def parse_turns(lines: Iterable[str]) -> list[Turn]:
    """The turns of a transcript. Lines above the first label are a title; a later line without one is wrapped text."""
    read = [(line, LABELLED.match(line)) for line in filter(None, map(tidy, lines))]
    labels = [found[1] for _, found in read if found and found[2] == ":"]
    uses = Counter(map(fold, labels))
    speakers: dict[str, str] = {}
    for label in labels:
        if uses[fold(label)] > 1 or _is_name(label):
            speakers.setdefault(fold(label), label)

    turns: list[tuple[str, list[str]]] = []
    for number, (line, found) in enumerate(read):
        # Transcribers miss the shift key, so after a known speaker a semicolon will do.
        if found and fold(found[1]) in speakers:
            turns.append((speakers[fold(found[1])], [found[3].strip()]))
        elif turns:
            turns[-1][1].append(line)
        elif speakers and number >= MAX_TITLE_LINES:
            raise Refusal(f"more than {MAX_TITLE_LINES} lines stand above the first speaker. Label or remove them.")
    if not turns:
        raise Refusal("no line starts with a speaker, like “Arts: Goedemorgen”.")
    return [{"speaker": speaker, "text": " ".join(filter(None, parts))} for speaker, parts in turns]


def is_dialogue(text: str) -> bool:
    """Whether a text starts with a speaker and has a second one."""
    lines = text.strip().splitlines()
    first = LABELLED.match(tidy(lines[0])) if lines else None
    is_labelled = bool(first and first[2] == ":" and _is_name(first[1]))
    return is_labelled and len({turn["speaker"] for turn in parse_turns(lines)}) > 1


def as_text(turns: Iterable[Turn]) -> str:
    return "\n".join(f"{turn['speaker']}: {turn['text']}" for turn in turns)


def _is_name(label: str) -> bool:
    """For a label that occurs once: "Dr. van der Berg" is a speaker, and "en toen zei" the rest of a wrapped line."""
    words = label.split()
    return len(words) == 1 or not words[-1][0].islower() or (len(words) == 2 and not label[0].islower())
