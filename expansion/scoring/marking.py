"""Marking one snippet: which abbreviations were found, which are right, and what was changed that shouldn't be."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Literal, NamedTuple

from expansion.dictionary.senses import plain

MAX_READINGS = 1000
# "non-tender" is both "non tender" and "nontender".
HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")


@dataclass(frozen=True)
class GoldSpan:
    start: int
    end: int
    # Every accepted wording.
    expansions: tuple[str, ...]
    # Counts neither way.
    optional: bool = False
    # How often the long form occurs in the notes that a test set was made from.
    frequency: int | None = None


@dataclass(frozen=True)
class Gold:
    id: str
    text: str
    spans: list[GoldSpan]
    # Whether every abbreviation is labelled. If not, nothing can be called a false expansion.
    exhaustive: bool = True
    # Stretches that are labelled as ordinary words.
    ordinary: list[tuple[int, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Guess:
    start: int
    end: int
    expansion: str
    uncertain: bool = False


class Mark(NamedTuple):
    outcome: Literal["right", "wrong", "missed", "false"]
    start: int
    end: int
    uncertain: bool = False
    given: str = ""
    accepted: Sequence[str] = ()
    # Its place in each of the splits.
    groups: Sequence[str] = ()


def mark(gold: Gold, guesses: Sequence[Guess]) -> Iterator[Mark]:
    changes = [
        guess for guess in guesses if guess.expansion.casefold() != gold.text[guess.start : guess.end].casefold()
    ]
    for labels, made in _overlapping(gold.spans, changes):
        for guess in () if labels else made:
            if gold.exhaustive or any(start < guess.end and guess.start < end for start, end in gold.ordinary):
                yield Mark("false", guess.start, guess.end, guess.uncertain, guess.expansion)
        for label in labels:
            covering = [guess for guess in made if guess.start < label.end and label.start < guess.end]
            if label.optional:
                continue
            if not covering:
                yield Mark("missed", label.start, label.end, accepted=label.expansions)
                continue
            outcome: Literal["right", "wrong"] = "right" if _is_right(gold.text, labels, made, label) else "wrong"
            uncertain, given = any(g.uncertain for g in covering), " ".join(g.expansion for g in covering)
            yield Mark(outcome, label.start, label.end, uncertain, given, label.expansions)


def _overlapping(labels: Sequence[GoldSpan], guesses: Sequence[Guess]) -> Iterator[tuple[list[GoldSpan], list[Guess]]]:
    group: tuple[list[GoldSpan], list[Guess]] = ([], [])
    end = 0
    spans: list[GoldSpan | Guess] = [*labels, *guesses]
    for span in sorted(spans, key=lambda span: span.start):
        if span.start >= end:
            yield group
            group = ([], [])
        if isinstance(span, GoldSpan):
            group[0].append(span)
        else:
            group[1].append(span)
        end = max(end, span.end)
    yield group


def _is_right(text: str, labels: list[GoldSpan], guesses: list[Guess], label: GoldSpan) -> bool:
    """Labels and guesses may cut "q6h" differently, so what is compared is how the whole stretch comes to read."""
    spans: list[GoldSpan | Guess] = [*labels, *guesses]
    start, end = min(span.start for span in spans), max(span.end for span in spans)

    def readings(cuts: Sequence[GoldSpan | Guess], wordings: Sequence[str]) -> set[tuple[str, ...]]:
        parts, done = [], start
        for cut, wording in zip(cuts, wordings, strict=True):
            parts += [text[done : cut.start], wording]
            done = cut.end
        whole = " ".join([*parts, text[done:end]])
        return {plain(whole), plain(HYPHEN.sub("", whole))}

    guessed = readings(guesses, [guess.expansion for guess in guesses])
    accepted = [other.expansions + (text[other.start : other.end],) * (other is not label) for other in labels]
    return any(readings(labels, wordings) & guessed for wordings in islice(product(*accepted), MAX_READINGS))
