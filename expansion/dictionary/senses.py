"""Senses, and the dictionary that groups them by abbreviation."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

FLAGS = {
    "error-prone": "Easily misread: safety bodies advise writing it out.",
    "stigmatising": "May be felt as stigmatising.",
}
_STOPS = re.compile(r"(?<!\d)\.|\.(?!\d)")
_PLUS = re.compile(r"(?<=[a-z])\+(?=[a-z])(?!ve)")


@dataclass(frozen=True)
class Sense:
    # As usually written in this sense: Ca is calcium, CA cancer.
    abbreviation: str
    # Empty for an ordinary word, which is left as written.
    expansion: str
    # Counts only against the priors of the abbreviation's other senses.
    prior: float = 100
    equivalents: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    explanation: str = ""
    # From a user's dictionary, so no shipped model was trained on it.
    own: bool = False
    by_rule: bool = False

    @property
    def wordings(self) -> tuple[str, ...]:
        return (self.expansion, *self.equivalents)


def key_of(abbreviation: str) -> str:
    """What all spellings of an abbreviation share: b.i.d. is BID, and N+V is N&V."""
    lower = unicodedata.normalize("NFKC", abbreviation).lower().replace("’", "'")
    return _PLUS.sub("&", _STOPS.sub("", lower))


def plain(wording: str) -> tuple[str, ...]:
    """A wording's words without case, punctuation, a plural s, "the" and "of", as the paper compares them."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub("['’]", "", unicodedata.normalize("NFC", wording).casefold()))
    return tuple(word.removesuffix("s") or word for word in words if word not in {"the", "of"})


def same_sense(sense: Sense, among: Iterable[Sense]) -> Sense | None:
    """The one that has this long form under any wording."""
    return next((other for other in among if plain(sense.expansion) in map(plain, other.wordings)), None)


def shares(weights: Iterable[float]) -> list[float]:
    total = sum(weights := list(weights))
    return [weight / total for weight in weights]


def spelling_fits(written: str, sense: Sense) -> bool:
    """Whether the letter case is the one usual for this sense, allowing for a sentence's capital and a plural."""
    usual, written = sense.abbreviation.replace(".", ""), written.replace(".", "").replace("+", "&")
    return sense.by_rule or written.startswith((usual, usual.capitalize() if usual.islower() else usual))


class Dictionary:
    def __init__(self, name: str, language: str, senses: Iterable[Sense]) -> None:
        """Of two senses with the same abbreviation and long form, the later one counts."""
        self.name, self.language = name, language
        grouped: dict[str, dict[str, Sense]] = defaultdict(dict)
        for sense in senses:
            grouped[key_of(sense.abbreviation)][sense.expansion.casefold()] = sense
        self.entries = {
            key: tuple(sorted(group.values(), key=lambda sense: -sense.prior)) for key, group in grouped.items()
        }

    def __iter__(self) -> Iterator[Sense]:
        return (sense for senses in self.entries.values() for sense in senses)

    def senses(self, abbreviation: str) -> tuple[Sense, ...]:
        """Commonest first."""
        return self.entries.get(key_of(abbreviation), ())

    def explanation(self, sense: Sense) -> str:
        """The sense's own, or else that of another abbreviation with the same long form."""
        return sense.explanation or self._explanations.get(sense.expansion, "")

    @cached_property
    def _explanations(self) -> dict[str, str]:
        return {sense.expansion: sense.explanation for sense in self if sense.explanation}

    @cached_property
    def version(self) -> str:
        return f"{self.name}-{hashlib.sha256(repr(list(self)).encode()).hexdigest()[:12]}"

    def extended(self, own: "Dictionary") -> "Dictionary":
        """With a user's senses added. One that is already here under any wording takes that sense's place."""
        entries = dict(self.entries)
        for key, added in own.entries.items():
            kept, new = list(entries.get(key, ())), []
            for sense in added:
                if known := same_sense(sense, kept):
                    kept.remove(known)
                    wordings = dict.fromkeys(sense.wordings + known.wordings)
                    sense = replace(
                        sense,
                        equivalents=tuple(wordings)[1:],
                        flags=sense.flags or known.flags,
                        explanation=sense.explanation or known.explanation,
                        own=known.own,
                    )
                new.append(sense)
            entries[key] = (*kept, *new)
        return Dictionary(f"{self.name}+{own.name}", self.language, (s for group in entries.values() for s in group))

    def ordinary_words(self) -> "Dictionary":
        """Only the rows that keep everyday words from being expanded."""
        return Dictionary("words", self.language, (sense for sense in self if not sense.expansion))
