"""Automatic metrics of a dialogue. docs/methods.md defines them."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from clinnlp.reading.transcripts import Turn

WORD = re.compile(r"\w+(?:['’-]\w+)*")
SEGMENT_WORDS = 50
SHORT_TURN_WORDS = 3


def measure(lines: Sequence[Turn]) -> dict[str, float | None]:
    """A line is one utterance as written; a turn is a run of lines by one speaker. None is undefined."""
    runs = groupby(lines, key=lambda line: line["speaker"])
    turns = [[word for line in run for word in WORD.findall(line["text"].lower())] for _, run in runs]
    words = [word for turn in turns for word in turn]
    segments = [words[end - SEGMENT_WORDS : end] for end in range(SEGMENT_WORDS, len(words) + 1, SEGMENT_WORDS)]
    return {
        "alternation": (len(turns) - 1) / (len(lines) - 1) if len(lines) > 1 else None,
        "words_per_turn": len(words) / len(turns) if turns else None,
        "short_turns": fmean(len(turn) <= SHORT_TURN_WORDS for turn in turns) if turns else None,
        "ttr": len(set(words)) / len(words) if words else None,
        "msttr": fmean(len(set(segment)) / SEGMENT_WORDS for segment in segments) if segments else None,
    }
