"""The one scorer for engines and people: from spans or a rewritten text to marks, each with its place in the splits."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from expansion.dictionary.candidates import Finder
from expansion.dictionary.senses import Dictionary, key_of, plain
from expansion.scoring.alignment import align
from expansion.scoring.marking import Gold, GoldSpan, Guess, Mark, mark

GROUPS = {
    "unambiguous": "One sense in the dictionary",
    "ambiguous": "Several senses",
    "commonest_sense": "Several senses, and the commonest is meant",
    "rarer_sense": "Several senses, and another is meant",
    "not_in_dictionary": "Not in the dictionary",
    "seen_once": "Long form occurs once",
    "seen_2_to_9": "Long form occurs 2 to 9 times",
    "seen_10_to_99": "Long form occurs 10 to 99 times",
    "seen_100_or_more": "Long form occurs 100 times or more",
    "also_a_word": "Also an ordinary word",
}
RARITY = [(100, "seen_100_or_more"), (10, "seen_10_to_99"), (2, "seen_2_to_9"), (0, "seen_once")]


@dataclass(frozen=True)
class Marked:
    """One snippet, as one engine or person did on it."""

    id: str
    text: str
    exhaustive: bool
    marks: list[Mark]
    # Words of a rewritten text that stand for nothing in the snippet.
    invented: int = 0
    # Of the ordinary words that could be abbreviations, how many were left alone, and how many there are.
    ordinary: Sequence[int] = (0, 0)

    def abstaining(self) -> "Marked":
        """As if uncertain guesses had not been made."""
        kept = (mark for mark in self.marks if not (mark.uncertain and mark.outcome == "false"))
        return replace(self, marks=[m._replace(outcome="missed", given="") if m.uncertain else m for m in kept])

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"marks": [mark._asdict() for mark in self.marks]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Marked":
        marks = [Mark(**mark) for mark in data["marks"]]
        return cls(data["id"], data["text"], data["exhaustive"], marks, data["invented"], data["ordinary"])


class Scorer:
    def __init__(self, golds: Iterable[Gold], dictionary: Dictionary) -> None:
        """The dictionary helps to align and says what is ambiguous. It makes no wording right."""
        self.dictionary, self._finder = dictionary, Finder(dictionary)
        self._counts = Counter(_long_form(span) for gold in golds for span in gold.spans)

    def spans(self, gold: Gold, spans: Iterable[dict[str, Any]]) -> Marked:
        return self._marked(
            gold, [Guess(s["start"], s["end"], s["expansion"], s.get("uncertain") is True) for s in spans]
        )

    def text(self, gold: Gold, output: str) -> Marked:
        """An empty one is no answer."""
        return self._marked(gold, *align(gold, output, self.dictionary)) if output.strip() else self._marked(gold, [])

    def _marked(self, gold: Gold, guesses: Sequence[Guess], invented: int = 0) -> Marked:
        groups = {span.start: tuple(self._groups(gold, span)) for span in gold.spans}
        marks = [m if m.outcome == "false" else m._replace(groups=groups[m.start]) for m in mark(gold, guesses)]
        changed = {place for m in marks if m.outcome == "false" for place in range(m.start, m.end)}
        left = [changed.isdisjoint(range(*use)) for use in self._ordinary_uses(gold)]
        return Marked(gold.id, gold.text, gold.exhaustive, marks, invented, (sum(left), len(left)))

    def _groups(self, gold: Gold, span: GoldSpan) -> Iterator[str]:
        written = gold.text[span.start : span.end]
        found = [c.senses for c in self._finder.find(written) if key_of(written[c.start : c.end]) == key_of(written)]
        senses = found[0] if found else ()
        meanings = [sense for sense in senses if sense.expansion]
        if len(meanings) > 1:
            is_commonest = not set(map(plain, span.expansions)).isdisjoint(map(plain, meanings[0].wordings))
            yield from ("ambiguous", "commonest_sense" if is_commonest else "rarer_sense")
        else:
            yield "unambiguous" if meanings else "not_in_dictionary"
        frequency = self._counts[_long_form(span)] if span.frequency is None else span.frequency
        yield next(name for least, name in RARITY if frequency >= least)
        if len(meanings) < len(senses):
            yield "also_a_word"

    def _ordinary_uses(self, gold: Gold) -> Iterable[tuple[int, int]]:
        if not gold.exhaustive:
            return gold.ordinary
        labelled = {place for span in gold.spans for place in range(span.start, span.end)}
        words = (c[:2] for c in self._finder.find(gold.text) if not all(sense.expansion for sense in c.senses))
        return {*gold.ordinary, *(word for word in words if labelled.isdisjoint(range(*word)))}


def _long_form(span: GoldSpan) -> tuple[str, ...]:
    return plain(span.expansions[0]) if span.expansions else ()
