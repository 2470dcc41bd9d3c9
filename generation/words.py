"""Words, sentences and phrases, as every metric and check counts them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from clinnlp.masking.masks import folded

WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+(?:['’-]\w+)*")
# A stop after one of these, or after an initial, ends no sentence.
TITLES = ["dr", "drs", "mr", "mrs", "ms", "prof", "dhr", "mevr", "mw", "bijv", "bv", "ca", "vs", "approx"]
NO_TITLE = "".join(rf"(?<!\b{title})" for title in TITLES) + r"(?<!\b\w\.\w)"
STOP = re.compile(rf"(?:(?=\.){NO_TITLE}\.|[?!…])[\"'”’)]?(?=\s|$)|\n", re.IGNORECASE)


def words_of(text: str) -> list[str]:
    """Lower-cased, fillers included."""
    return WORD.findall(unicodedata.normalize("NFC", text).lower().replace("’", "'"))


def sentences_of(text: str) -> list[str]:
    """The end of the text or of a line also ends a sentence. A stretch without words is none."""
    ends = [0, *(stop.end() for stop in STOP.finditer(text)), len(text)]
    stretches = (text[start:end].strip() for start, end in pairwise(ends))
    return [stretch for stretch in stretches if WORD.search(stretch)]


def is_complete(text: str) -> bool:
    """Whether the text ends where a sentence does."""
    text = text.rstrip()
    return any(stop.end() == len(text) for stop in STOP.finditer(text, max(0, len(text) - 2)))


class Phrases:
    """A list of terms of one or more words, in which a trailing * matches any ending."""

    def __init__(self, terms: Iterable[str]) -> None:
        self.terms = tuple(dict.fromkeys(filter(WORD.search, map(str.strip, terms))))
        self._whole: set[str] = set()
        self._stems: set[str] = set()
        self._lengths: dict[str, set[int]] = {}  # of the terms that start with a word
        for term in self.terms:
            words = [folded(word) for word in words_of(term)]
            (self._stems if term.endswith("*") else self._whole).add(" ".join(words))
            self._lengths.setdefault(words[0], {1}).add(len(words))
        self._stem_sizes = sorted({len(stem) for stem in self._stems})
        self._matches = lru_cache(maxsize=65_536)(self._match)

    def count(self, words: Sequence[str]) -> int:
        """Hits don't overlap, and the longest term wins."""
        keys = [folded(word) for word in words]
        hits = position = 0
        while position < len(keys):
            lengths = sorted(self._lengths.get(keys[position], (1,)), reverse=True)
            length = next((n for n in lengths if self._matches(" ".join(keys[position : position + n]))), 0)
            hits += bool(length)
            position += length or 1
        return hits

    def _match(self, phrase: str) -> bool:
        last = phrase.rfind(" ") + 1
        return phrase in self._whole or any(phrase[:size] in self._stems for size in self._stem_sizes if size > last)
