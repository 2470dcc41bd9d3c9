"""Whether two texts share a passage, whatever their case, punctuation, ids and masks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from clinnlp.masking.masks import PLACEHOLDER

Words = tuple[str, ...]
# A passage is this many words in a row, or all of a shorter text. A text below the least must be the whole other text.
LEAST, ENOUGH = 4, 8
# Only texts with this many words in a row in common are compared.
PROBE = 3
# A mask stands for up to this many words of the other text.
MASK, MASKED_WORDS = "\0", 6


class Overlap:
    """A few texts, against which many others are checked."""

    def __init__(self, texts: Mapping[int, str]) -> None:
        self._words = {key: _words(text) for key, text in texts.items()}
        self._holders: dict[Words, set[int]] = defaultdict(set)
        for key, words in self._words.items():
            for run in _runs(words, min(PROBE, len(words))):
                self._holders[run].add(key)

    def shared_with(self, text: str) -> set[int]:
        words = _words(text) if self._holders else ()
        met = self._holders.keys() & _runs(words, min(PROBE, len(words)))
        return {key for key in set().union(*map(self._holders.__getitem__, met)) if _share(words, self._words[key])}


def _words(text: str) -> Words:
    return tuple(re.findall(rf"\w+|{MASK}", PLACEHOLDER.sub(MASK, text).casefold()))


def _runs(words: Words, size: int) -> Iterator[Words]:
    return zip(*(words[start:] for start in range(size)), strict=False)


def _share(one: Words, other: Words) -> bool:
    size = min(ENOUGH, *(len(words) - words.count(MASK) for words in (one, other)))
    if size < LEAST:
        return one == other
    if MASK in one or MASK in other:
        return max(_longest(one, other), _longest(other, one)) >= size
    return not set(_runs(one, size)).isdisjoint(_runs(other, size))


def _longest(masked: Words, other: Words) -> int:
    """The most words in a row that the other text has too, reading across the masks."""
    places = defaultdict(list)
    for place, word in enumerate(other):
        places[word].append(place)
    # By the place in the other text at which they end.
    lengths: dict[int, int] = {}
    longest = 0
    for word in masked:
        if word == MASK:
            ends = sorted(lengths, key=lengths.__getitem__)
            lengths = {end + gap: lengths[end] for end in ends for gap in range(1, MASKED_WORDS + 1)}
        else:
            lengths = {place: lengths.get(place - 1, 0) + 1 for place in places.get(word, ())}
            longest = max([longest, *lengths.values()])
    return longest
