"""Cutting a transcript into chunks of so many tokens, at turn boundaries."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from clinnlp.reading.transcripts import Turn


def chunks_of(lines: Sequence[Turn], size: int, count: Callable[[str], int]) -> list[str]:
    """As `Speaker: text` lines. Only a turn that is longer than a chunk is itself cut: between lines, or else words."""
    chunks: list[list[str]] = []
    room = 0
    for _, turn in groupby(lines, key=lambda line: line["speaker"]):
        parts = [part for line in turn for part in _within(line["speaker"], line["text"].split(), size, count)]
        costs = [count(part) + 1 for part in parts]
        if room < sum(costs) <= size:
            room = 0
        for part, cost in zip(parts, costs, strict=True):
            if cost > room:
                chunks.append([])
                room = size
            chunks[-1].append(part)
            room -= cost
    return ["\n".join(chunk) for chunk in chunks]


def _within(speaker: str, words: list[str], size: int, count: Callable[[str], int]) -> Iterator[str]:
    line = f"{speaker}: {' '.join(words)}"
    if len(words) < 2 or count(line) < size:
        yield line
    else:
        yield from _within(speaker, words[: len(words) // 2], size, count)
        yield from _within(speaker, words[len(words) // 2 :], size, count)
