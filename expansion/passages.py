"""Cutting a long text into stretches like those that T5 is trained on."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from expansion.wsrs import SENTENCE

# Where to cut a sentence that is too long, in order of preference.
BREAKS = [re.compile(r"[.,;:](?=\s)"), re.compile(r"\S(?=\s)"), re.compile(r"\W"), re.compile(".")]


def passages(text: str, whole: Iterable[Any], sentences: int, characters: int) -> list[tuple[int, int]]:
    """Of at most this many sentences and about this many characters. Whatever is in `whole` is never cut."""
    inside = {place for span in whole for place in range(span.start + 1, span.end)}
    found: list[tuple[int, int]] = []
    count = 0
    for start, end in (
        part for sentence in _sentences(text, inside) for part in _cut(text, *sentence, inside, characters)
    ):
        if found and count < sentences and end - found[-1][0] <= characters:
            found[-1], count = (found[-1][0], end), count + 1
        else:
            found.append((start, end))
            count = 1
    return found


def _sentences(text: str, inside: set[int]) -> Iterator[tuple[int, int]]:
    start = None
    for sentence in SENTENCE.finditer(text):
        start = sentence.start() if start is None else start
        if sentence.end() not in inside:
            yield start, sentence.end()
            start = None


def _cut(text: str, start: int, end: int, inside: set[int], characters: int) -> Iterator[tuple[int, int]]:
    while end - start > characters:
        options = (
            [m.end() for m in mark.finditer(text, start + characters // 2, start + characters)] for mark in BREAKS
        )
        cut = next((place for places in options for place in reversed(places) if place not in inside), None)
        cut = cut or next(place for place in range(start + characters, end + 1) if place not in inside)
        yield start, cut
        start = cut
    yield start, end
