"""A text on its way to being written out: what has been decided, and what is still open."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from expansion.dictionary.candidates import Candidate
from expansion.dictionary.examples import Label
from expansion.dictionary.senses import Sense


class Choice(NamedTuple):
    """An engine's long form for one abbreviation."""

    start: int
    end: int
    expansion: str
    # None if the dictionary has no such wording.
    sense: Sense | None
    confidence: float
    uncertain: bool
    alternatives: Sequence[tuple[str, float]] = ()


@dataclass(frozen=True)
class Draft:
    """All offsets are in `text`, which never changes."""

    text: str
    open: Sequence[Candidate]
    # What later rounds read as written out, and can't change.
    settled: tuple[Choice, ...] = ()
    # Best guesses for candidates that stay open.
    guesses: tuple[Choice, ...] = ()

    @property
    def choices(self) -> list[Choice]:
        return sorted([*self.settled, *self.guesses], key=lambda choice: choice.start)

    @cached_property
    def reading(self) -> tuple[str, Sequence[Candidate]]:
        """What an engine is given: the text with all that is settled written out, and the open candidates in it."""
        if not self.settled:
            return self.text, self.open
        parts = _parts(self.text, self.settled)
        ends, lengths = [0, *(choice.end for choice in self.settled)], [0, *accumulate(map(len, parts))]
        shifts = (lengths[done] - ends[done] for done in (bisect_right(ends, c.start) - 1 for c in self.open))
        moved = [Candidate(c.start + by, c.end + by, c.senses) for c, by in zip(self.open, shifts, strict=True)]
        return "".join(parts), moved

    def with_choices(self, settled: Sequence[Choice], guesses: Iterable[Choice] = ()) -> "Draft":
        taken = {choice.start for choice in settled}
        return Draft(
            self.text,
            [candidate for candidate in self.open if candidate.start not in taken],
            tuple(sorted([*self.settled, *settled], key=lambda choice: choice.start)),
            tuple(guesses),
        )


def written_out(text: str, choices: Iterable[Choice | Label]) -> str:
    """The text with these replaced. A long form gets a space where it would run into a word or number."""
    return "".join(_parts(text, choices))


def _parts(text: str, choices: Iterable[Choice | Label]) -> list[str]:
    """The new text up to the end of each choice, and the rest."""
    parts, done = [], 0
    for start, end, expansion, *_ in choices:
        before = " " * (text[start - 1 : start].isalnum() and start > done)
        parts.append(text[done:start] + before + expansion + " " * text[end : end + 1].isalnum())
        done = end
    return [*parts, text[done:]]
