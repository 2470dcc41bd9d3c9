"""Whether two texts share a passage, whatever their case, punctuation and ids."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

Words = tuple[str, ...]
# A passage is this many words in a row, or all of a shorter text. A text below the least must be the whole other text.
LEAST, ENOUGH = 4, 8


class Overlap:
    """A few texts, against which many others are checked."""

    def __init__(self, texts: Mapping[int, str]) -> None:
        self._words = {key: _words(text) for key, text in texts.items()}
        self._holders: dict[Words, set[int]] = defaultdict(set)
        for key, words in self._words.items():
            for run in _runs(words, min(LEAST, len(words))):
                self._holders[run].add(key)

    def shared_with(self, text: str) -> set[int]:
        words = _words(text) if self._holders else ()
        met = self._holders.keys() & _runs(words, min(LEAST, len(words)))
        return {key for key in set().union(*map(self._holders.__getitem__, met)) if _share(words, self._words[key])}


def _words(text: str) -> Words:
    return tuple(re.findall(r"\w+", text.casefold()))


def _runs(words: Words, size: int) -> Iterator[Words]:
    return zip(*(words[start:] for start in range(size)), strict=False)


def _share(one: Words, other: Words) -> bool:
    size = min(ENOUGH, len(one), len(other))
    return not set(_runs(one, size)).isdisjoint(_runs(other, size))
