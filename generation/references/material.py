"""Masked references, and what recipes take from them."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from clinnlp.masking.lexicon import lexicon
from clinnlp.masking.review import Decisions, Document, reviewed
from clinnlp.reading.transcripts import Turn, parse_turns
from generation.bands import Band, bands_of
from generation.leaks import LeakCheck, pieces
from generation.metrics import Metrics, measure
from generation.scenarios.scenario import DATA, ROLES, Scenario, builtin

# The paper takes its few-shot pairs from two transcripts.
STYLE_FILES = 2
EXAMPLES = 10
EXAMPLE_WORDS = range(5, 13)
# A word is everyday if this share of the samples, which are about different patients, have it.
EVERYDAY_SHARE = 0.5


@dataclass(frozen=True)
class Reference:
    number: int
    # Masked, with the speakers doctor, patient and other.
    lines: list[Turn]
    style: bool
    content: bool
    # What was masked, and its kind. Only the leak check reads it.
    identifiers: dict[str, str] = field(default_factory=dict)
    is_sample: bool = False

    @classmethod
    def used_for(cls, use: str, number: int, lines: list[Turn], identifiers: dict[str, str]) -> "Reference":
        """`use` is style, content or both."""
        return cls(number, lines, use != "content", use != "style", identifiers)

    @property
    def name(self) -> str:
        """A file's own name may be a patient's."""
        return f"{'sample' if self.is_sample else 'reference'} {self.number}"


def document_of(turns: Sequence[Turn], language: str) -> Document:
    return Document.find([turn["text"] for turn in turns], language, [turn["speaker"] for turn in turns])


def masked_lines(document: Document, decisions: Decisions, roles: Sequence[str]) -> tuple[list[Turn], dict[str, str]]:
    """A transcript's masked lines under their roles, and its identifiers."""
    result = reviewed(document, decisions)
    return [{"speaker": r, "text": text} for r, text in zip(roles, result.lines, strict=True)], result.identifiers


def default_use(position: int, count: int) -> str:
    return "both" if count <= STYLE_FILES else "style" if position < STYLE_FILES else "content"


@cache
def samples(language: str) -> tuple[Reference, ...]:
    """Model-written. The n-th content sample tells the built-in scenario's n-th case."""
    roles = {label: role for role, label in builtin(language).speakers.items()}
    found = []
    for number, path in enumerate(sorted((DATA / "samples" / language).glob("*.txt")), 1):
        turns = parse_turns(path.read_text("utf-8").splitlines())
        lines: list[Turn] = [{"speaker": roles[turn["speaker"]], "text": turn["text"]} for turn in turns]
        style = path.name.startswith("style")
        found.append(Reference(number, lines, style, content=not style, is_sample=True))
    return tuple(found)


class Material:
    def __init__(self, scenario: Scenario, own: Sequence[Reference] = ()) -> None:
        """The samples stand in for whatever the researcher's own references don't give."""
        self.scenario, self.own, self.samples = scenario, list(own), samples(scenario.language)
        self.references = list(own or self.samples)
        self.style = [r for r in own if r.style] or [r for r in self.samples if r.style]
        self.content = [r for r in own if r.content] or [r for r in self.samples if r.content]

    @cached_property
    def measured(self) -> list[Metrics]:
        return [measure(self.labelled(r.lines, others=True), self.scenario) for r in self.references]

    @cached_property
    def bands(self) -> Mapping[str, Band]:
        return bands_of(self.measured)

    @cached_property
    def sample_words(self) -> Counter[str]:
        """How many of the samples have each word."""
        return Counter(word for sample in self.samples for word in set(pieces(_text(sample.lines))))

    @cached_property
    def everyday(self) -> set[str]:
        return {word for word, count in self.sample_words.items() if count >= EVERYDAY_SHARE * len(self.samples)}

    @cached_property
    def leaks(self) -> LeakCheck:
        """For all references, also those that no prompt quotes."""
        scenario, known = self.scenario, lexicon(self.scenario.language)
        phrases = [*scenario.openers, *scenario.farewells, *scenario.backchannels]
        phrases += [bridge for topic in scenario.topics for bridge in topic.bridges]
        everyday = self.everyday.union(pieces(" ".join(phrases)))
        cards = " ".join(value for case in scenario.cases for value in case.fields().values())
        words = everyday.union(self.sample_words, pieces(cards), known.ordinary)
        check = LeakCheck([*scenario.speakers.values(), *ROLES], everyday, words.__contains__)
        for reference in {r.name: r for r in (*self.own, *self.style, *self.content)}.values():
            check.protect([line["text"] for line in reference.lines], reference.identifiers.items())
            if len(quoted := self.labelled(reference.lines)) < len(reference.lines):
                check.protect([line["text"] for line in quoted], ())
        for example in self._own_examples:
            check.protect_whole(example["text"])
        return check

    def labelled(self, lines: Sequence[Turn], *, others: bool = False) -> list[Turn]:
        """Under the scenario's labels. Prompts leave a third speaker out, since a dialogue has two."""
        labels = self.scenario.speakers | ({"other": "other"} if others else {})
        return [{**line, "speaker": labels[line["speaker"]]} for line in lines if line["speaker"] in labels]

    @cached_property
    def style_examples(self) -> list[Turn]:
        """Loose lines in everyday words alone: they show how people talk, and tell nobody's story."""
        return [*self._own_examples, *self._plain_lines(self.samples)][:EXAMPLES]

    @cached_property
    def _own_examples(self) -> list[Turn]:
        return self._plain_lines([reference for reference in self.own if reference.style])

    def _plain_lines(self, references: Sequence[Reference]) -> list[Turn]:
        lines = [line for r in references for line in self.labelled(r.lines) if self._is_plain(pieces(line["text"]))]
        return random.Random(0).sample(lines, min(EXAMPLES, len(lines)))

    def _is_plain(self, words: list[str]) -> bool:
        if len(words) not in EXAMPLE_WORDS or not self.everyday.issuperset(words) or not "".join(words).isalpha():
            return False
        return not any(self.scenario.counted[name].count(words) for name in ("greetings", "closings"))


def _text(lines: Sequence[Turn]) -> str:
    return "\n".join(line["text"] for line in lines)
