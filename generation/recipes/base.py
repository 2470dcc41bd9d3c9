"""What all recipes share: their settings, and the shape of what they write."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypedDict

from generation.backends.requests import Backend, Request
from generation.recipes.prompts import Text, fill, quoted
from generation.recipes.tasks import Task
from generation.references.material import Material, Reference
from generation.scenarios.cases import Case
from generation.scenarios.scenario import Topic

MAX_COUNT = 10_000
MAX_TURNS = 200
MAX_VARIATIONS = 8
MAX_SEED = 2**31


class Line(TypedDict):
    speaker: str
    text: str
    topic: str | None


@dataclass(frozen=True)
class Settings:
    """None stands for the recipe's own default."""

    max_turns: int | None = None
    variations: int | None = None
    temperature: float = 0.8
    # Whether a researcher chooses among the variations.
    manual: bool = False
    # Whether `paper` is given the case card too, so that it can be compared with `natural` on the same cases.
    same_cases: bool = False


@dataclass(frozen=True)
class Brief:
    """One dialogue to write. It can be written again on its own."""

    id: str
    recipe: str
    # From 0. It picks the case card and the content reference, each in turn.
    position: int
    seed: int
    # For a researcher's own case: a name, and its description.
    case: str = ""
    patient: str = ""


@dataclass
class Variation:
    turns: list[Line] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)
    # What is wrong in these turns, and what was thrown away on the way to them.
    faults: Counter[str] = field(default_factory=Counter)
    resampled: Counter[str] = field(default_factory=Counter)
    # Words that come from the scenario's phrases and not from the model.
    given_words: int = 0
    # Why it can't be used, if it can't.
    failure: str = ""


class Recipe:
    """Writes one dialogue, a part at a time."""

    default_turns: ClassVar[int] = 48
    default_variations: ClassVar[int] = 4
    # Each part's topic, or None for a whole dialogue.
    parts: Sequence[Topic | None]
    # The researcher's references whose content the model is shown.
    basis: Sequence[Reference] = ()
    uses_card = True

    def __init__(self, backend: Backend, material: Material, settings: Settings, brief: Brief) -> None:
        self.backend, self.material, self.settings, self.brief = backend, material, settings, brief
        self.scenario = scenario = material.scenario
        self.max_turns = settings.max_turns or self.default_turns
        self.variations = settings.variations or self.default_variations
        self.case = scenario.cases[brief.position % len(scenario.cases)]
        if brief.patient:
            self.case = Case(brief.case, description=brief.patient)

    @property
    def case_name(self) -> str:
        return self.case.id

    def write(self, before: Sequence[Line], part: int, lane: int, seed: int) -> Task[Variation]:
        raise NotImplementedError

    def prompt(self, name: str, **values: object) -> Text:
        return fill(self.scenario.prompts[name], **self.scenario.speakers, **values)

    def card(self) -> Text:
        if self.case.description:
            return quoted(self.case.description, f"case {self.case.id}")
        return self.prompt("card", **self.case.fields())

    def request(self, messages: Sequence[Text], **fields: Any) -> Request:
        sent = tuple(message.sent for message in messages)
        fields.setdefault("temperature", self.settings.temperature)
        return Request(sent, dialogue=self.brief.id, **fields)


def derived(*parts: object) -> int:
    """A seed from a seed and a place, within the 31 bits that every server takes."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1


def shares(total: int, topics: Sequence[Topic], least: int = 2) -> list[tuple[Topic, int]]:
    """The lines for each topic. A very short dialogue covers only the first topics."""
    count = max(1, min(len(topics), total // least))
    return [(topics[n], total // count + (n < total % count)) for n in range(count)]
