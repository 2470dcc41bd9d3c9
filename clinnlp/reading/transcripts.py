"""Dialogues written as `Speaker: text`, one utterance a line."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import TypedDict

from clinnlp.errors import Refusal
from clinnlp.reading.text import fold, quote, tidy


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


def find_labels(lines: Iterable[str]) -> dict[str, bool]:
    """Whatever stands before a colon as a label would, and whether it is likely to be a speaker."""
    labels = [found[1] for found in map(LABELLED.match, map(tidy, lines)) if found and found[2] == ":"]
    uses = Counter(map(speaker_key, labels))
    # Where people take turns, a label that occurs once is more often "Datum" or "Let op" than a third person.
    take_turns = sum(count > 1 for count in uses.values()) > 1
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(speaker_key(label), label)
    return {label: uses[key] > 1 or (not take_turns and _is_name(label)) for key, label in spellings.items()}


def parse_transcript(lines: Iterable[str], speakers: Iterable[str]) -> tuple[list[str], list[Turn]]:
    """The lines above the first speaker, and the turns. A later line without a speaker is wrapped text."""
    known = {speaker_key(speaker): speaker for speaker in speakers}
    title: list[str] = []
    turns: list[tuple[str, list[str]]] = []
    for line in filter(None, map(tidy, lines)):
        # Transcribers miss the shift key, so after a known speaker a semicolon will do.
        if (found := LABELLED.match(line)) and speaker_key(found[1]) in known:
            turns.append((known[speaker_key(found[1])], [found[3].strip()]))
        else:
            (turns[-1][1] if turns else title).append(line)
    if not turns:
        raise Refusal("no line starts with a speaker, like “Arts: Goedemorgen”.")
    if len(title) > MAX_TITLE_LINES:
        raise Refusal(f"more than {MAX_TITLE_LINES} lines stand above the first speaker. Label or remove them.")
    return title, [{"speaker": speaker, "text": " ".join(filter(None, parts))} for speaker, parts in turns]


def parse_turns(lines: list[str]) -> list[Turn]:
    """The turns of a text that is nothing but dialogue, so that every name before a colon is a speaker."""
    title, turns = parse_transcript(lines, _named_speakers(lines))
    if title:
        raise Refusal(f"the dialogue starts without a speaker: {quote(title[0])}.")
    return turns


@lru_cache(maxsize=1024)
def speaker_key(label: str) -> str:
    """The same for "Patiënt" and "PATIENT"."""
    return "".join(c for c in unicodedata.normalize("NFD", fold(label)) if not unicodedata.combining(c))


def is_dialogue(text: str) -> bool:
    """Whether a text starts with a speaker and has a second one."""
    lines = text.strip().splitlines()
    first = LABELLED.match(tidy(lines[0])) if lines else None
    is_labelled = bool(first and first[2] == ":" and _is_name(first[1]))
    return is_labelled and len(_named_speakers(lines)) > 1


def as_text(turns: Iterable[Turn]) -> str:
    return "\n".join(f"{turn['speaker']}: {turn['text']}" for turn in turns)


def _named_speakers(lines: list[str]) -> list[str]:
    return [label for label, likely in find_labels(lines).items() if likely or _is_name(label)]


def _is_name(label: str) -> bool:
    """For a label that occurs once: "Dr. van der Berg" is a speaker, and "en toen zei" the rest of a wrapped line."""
    words = label.split()
    return len(words) == 1 or not words[-1][0].islower() or (len(words) == 2 and not label[0].islower())
