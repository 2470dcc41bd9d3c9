"""Answers to "what is your name, date of birth, address or number?", which often have no cue of their own."""

from collections.abc import Iterator
from functools import cache

from clinnlp.masking.lexicon import LIKELY, SURE, data
from clinnlp.masking.line import Line, capitalised
from clinnlp.masking.masks import Mask
from clinnlp.masking.names import name_at
from clinnlp.masking.places import place_at
from clinnlp.masking.rules import cue, pattern

KINDS = ("name", "date", "place", "number")
MAX_WORDS = 40
NUMERALS = r"""(?<!\w)(?:<numeral>|<month>)
(?:[\s,./-]{1,3}(?:(?:<joiner>)[\s,.]{1,3}){0,2}(?:<numeral>|<month>)(?![\s-]?(?:<period>)\b)){0,15}(?!\w)"""
AMOUNT = r"[\s-]?(?:<period>|<unit>)\b"
SPELLED = r"(?<![\w'’])[a-z](?:[\s,.-]{1,2}(?:double\s)?[a-z](?![\w'’])){2,30}"
HOUSE = r"""(?<!\w)(?:number\s)?<numeral>(?:\s<numeral>){0,3}+
(?:\s(?!(?:and|en|in|with|met|<period>|<unit>)\b)[^\W\d]{2,25}){1,3}"""
POSTCODE = r"""(?<![\w'’])(?:(?-i:[A-Z]{1,2})(?:<j><numeral>){1,3}(?:<j>(?-i:[A-Z]{2})\b(?:\s<numeral>)?)?
|(?:[b-hk-z]\s?)?[b-hk-z]\s<numeral>(?:\s<numeral>){1,2}\s[a-z]\s?[a-z]\b
|<numeral>(?:\s<numeral>){1,3}\s(?-i:[A-Z]\s?[A-Z])\b)"""


@cache
def _asking(language: str) -> frozenset[str]:
    return frozenset(data("rules")[language]["cues"]["asking"].split())


def asked(line: Line, words: set[str]) -> set[str]:
    """The kinds of identifier that a line asks for."""
    language = line.lexicon.language
    if words.isdisjoint(_asking(language)):
        return set()
    return {kind for kind in KINDS if cue(f"asks_{kind}", language).search(line.text)}


def only_fillers(line: Line) -> bool:
    return line.lexicon.fillers.issuperset(line.keys)


def answer_masks(line: Line, kinds: set[str]) -> Iterator[Mask]:
    language = line.lexicon.language
    start = next((i for i, key in enumerate(line.keys) if key not in line.lexicon.fillers), None)
    if start is None:
        return
    if "name" in kinds:
        yield from _names(line, start)
    if kinds & {"date", "number"}:
        for found in pattern(NUMERALS, language).finditer(line.text):
            # One short number is an age.
            several = len(found[0].replace("-", " ").split()) > 2 or sum(map(str.isdigit, found[0])) > 3
            if several and not pattern(AMOUNT, language).match(line.text, found.end()):
                yield Mask(*found.span(), "date" if "date" in kinds else "number")
    if "place" in kinds:
        yield from (Mask(*found.span(), "place") for found in pattern(POSTCODE, language).finditer(line.text))
        yield from place_at(line, start)
        for i in range(start + 1, min(len(line.words), MAX_WORDS)):
            if capitalised(line.words[i]) and line.gap(i) in ("", ","):
                yield from place_at(line, i)
        if language == "en" and (house := pattern(HOUSE, language).match(line.text, line.spans[start][0])):
            yield Mask(*house.span(), "place")


def _names(line: Line, start: int) -> Iterator[Mask]:
    for spelled in pattern(SPELLED, line.lexicon.language).finditer(line.text):
        yield Mask(*spelled.span(), "name")
    for i in range(start, min(len(line.words), MAX_WORDS)):
        if (i == start or capitalised(line.words[i])) and (found := name_at(line, i, SURE if i == start else LIKELY)):
            first, last = found
            while first > 0 and line.keys[first - 1] in line.lexicon.particles and not line.gap(first):
                first -= 1
            yield line.mask(first, last, "name")
