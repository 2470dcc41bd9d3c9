"""Finding the stretches of a text that may be abbreviations."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from clinnlp.language import ENGLISH
from expansion.dictionary.rules import english, plural
from expansion.dictionary.senses import Dictionary, Sense, key_of, plain

CHUNK = re.compile(r"\S+")
# A word with its combining accents, or one symbol.
TOKEN = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+|\S")
ADDRESS = re.compile(r"://|^\W?www\.|\w@[\w-]+\.[a-z]{2}|\.(?:com|org|net|gov|edu|uk|nl|pdf|docx?|jpe?g|png)\b", re.I)
NUMBER_FIRST = re.compile(r"\d+(?!(?:st|nd|rd|th|s)$)(?=[^\W\d_]+$)", re.I)
LETTERS_FIRST = re.compile(r"[^\W\d_]+(?=\d+$)")
SEVERAL = re.compile(r"(?:(?<![^\Wx])(?!1 ?$)|[.,])\d+ ?$")
WORDLIKE = re.compile(r"(?=.*[aeiouy])[^\W\d_]+")
MAX_TOKENS = 9
MAX_CACHED_CHARACTERS = 60

Senses = tuple[Sense, ...]


class Candidate(NamedTuple):
    start: int
    end: int
    senses: Senses


class Finder:
    """Works on the chunks between spaces, which repeat so often that most come from a cache."""

    def __init__(self, dictionary: Dictionary) -> None:
        self.entries = {key: senses for key, senses in dictionary.entries.items() if any(s.expansion for s in senses)}
        self.rules = english() if dictionary.language == ENGLISH else None
        self._spaced = {tuple(key.split()[:2]) for key in self.entries if " " in key}
        self._with_stops = {s.abbreviation.lower().rstrip(".") for s in dictionary if "." in s.abbreviation}
        self._openers = {first for first, _ in self._spaced}
        self._cached = lru_cache(50_000)(self._split)

    def find(self, text: str) -> list[Candidate]:
        found: list[Candidate] = []
        for offset, chunk in self._chunks(text):
            for start, end, senses in (self._cached if len(chunk) <= MAX_CACHED_CHARACTERS else self._split)(chunk):
                found.append(self._in_context(text, offset + start, offset + end, senses))
        return found

    def _chunks(self, text: str) -> Iterator[tuple[int, str]]:
        """Neighbours stay together where they may form one abbreviation ("C. diff")."""
        start = end = 0
        last = ""
        for chunk in CHUNK.finditer(text):
            joins = last in self._openers and text[end : chunk.start()] == " "
            if not (joins and (last, key_of(chunk[0]).rstrip(",;:)?!")) in self._spaced):
                if end:
                    yield start, text[start:end]
                start = chunk.start()
            end, last = chunk.end(), chunk[0].lower().lstrip("(?").replace(".", "")
        if end:
            yield start, text[start:end]

    def _in_context(self, text: str, start: int, end: int, senses: Senses) -> Candidate:
        """What depends on the neighbouring chunks: whose full stop it is, and whether a unit is plural."""
        if text[end : end + 1] == ".":
            written = text[start:end]
            goes_on = re.match(r"[,;:)]| [a-z\d(]", text[end + 1 : end + 3])
            has_stops = "." in written or any(sense.abbreviation == f"{written}." for sense in senses)
            if (has_stops and goes_on) or (self.rules and written.lower() in self.rules.dotted):
                end += 1
        if self.rules and SEVERAL.search(text[max(0, start - 12) : start]):
            counted = self.rules.counted
            senses = tuple(plural(sense) if sense.expansion in counted else sense for sense in senses)
        return Candidate(start, end, senses)

    def _split(self, chunk: str) -> list[Candidate]:
        """From left to right, the longest runs of tokens that are known: "s/p" whole, "HTN/DM" as two."""
        if ADDRESS.search(chunk):
            return []
        tokens = [token.span() for token in TOKEN.finditer(chunk)]
        found: list[Candidate] = []
        for index, (start, end) in enumerate(tokens):
            if (found and start < found[-1].end) or _is_clitic(chunk, start):
                continue
            ends = [stop for _, stop in reversed(tokens[index : index + MAX_TOKENS])]
            if candidate := self._longest(chunk, start, ends) or self._beside_number(chunk, start, end, ends):
                found.append(candidate)
        return found

    def _longest(self, chunk: str, start: int, ends: list[int]) -> Candidate | None:
        if chunk[start] == ".":
            return None
        listed = ((end, self._senses(chunk[start:end])) for end in ends if self._may_end(chunk, start, end))
        best = next((match for match in listed if match[1]), None)
        if self.rules and not re.search(r"\d[/.:]$", chunk[max(0, start - 2) : start]):  # not inside a date
            for match in self.rules.matches(chunk, start):
                best = match if best is None or match[0] > best[0] else best
        return best and Candidate(start, *best)

    def _beside_number(self, chunk: str, start: int, end: int, ends: list[int]) -> Candidate | None:
        """The letters of 10mg or HR80. Other mixtures of letters and digits are names, like CD34."""
        if number := NUMBER_FIRST.match(chunk[start:end]):
            return self._longest(chunk, start + number.end(), ends)
        letters = LETTERS_FIRST.match(chunk[start:end])
        if letters and self.rules and letters[0].lower() in self.rules.numbered:
            senses = self._senses(letters[0])
            return Candidate(start, start + letters.end(), senses) if senses else None
        return None

    def _may_end(self, chunk: str, start: int, end: int) -> bool:
        after = chunk[end : end + 3].replace("’", "'").lower()
        if chunk[end - 1] == "." or re.match(r"'(?![sd]\b)[a-z]", after):
            return False
        if chunk[end - 1].isdigit() and re.match(r"[/.]\d", after):  # 2/2/2027
            return False
        written = chunk[start:end]
        if re.search(r"\w{3}\.", written) and written.lower() not in self._with_stops:
            return False  # two sentences without a space between them
        return not (self.rules and re.match(r"-[a-z]", after) and written in self.rules.prefixes)

    def _senses(self, written: str) -> Senses:
        key = key_of(written)
        senses = self.entries.get(key, ())
        if senses and not written.isupper() and WORDLIKE.fullmatch(key) and all(map(_is_own_acronym, senses)):
            return (*senses, Sense(key, "", own=True))  # whoever adds HOME doesn't mean every "home"
        if not self.rules or not written.endswith("s"):
            return senses
        stem = self.entries.get(key[:-1], ())
        if stem and len(key) > 2 and written[-2].isupper():  # MIs are infarctions, whatever MIS is
            listed = [sense for sense in senses if sense.abbreviation == written]
            wordings = {plain(wording) for sense in listed for wording in sense.wordings}
            return (*listed, *(plural(sense) for sense in stem if plain(sense.expansion) not in wordings))
        is_plural = len(key) > 3 and key[-2] != "s" and key not in self.rules.not_plurals
        return senses or (tuple(map(plural, stem)) if is_plural and all(sense.expansion for sense in stem) else ())


def _is_own_acronym(sense: Sense) -> bool:
    return sense.own and bool(sense.expansion) and sense.abbreviation.isupper()


def _is_clitic(chunk: str, start: int) -> bool:
    """The "d" of "I'd"."""
    return start > 1 and chunk[start - 1] in "'’" and chunk[start - 2].isalnum()
