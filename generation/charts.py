"""Each metric of some dialogues, laid out against the references' band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from generation.bands import Band
from generation.metrics import Metrics
from generation.references.material import Material

# A metric's title, and what to know when reading it.
TITLES = {
    "asl": ("Words per sentence", "With MSTTR, this best tells model output from people."),
    "msttr": ("MSTTR", "Distinct words per word, in segments of 50."),
    "alternation": ("Alternation", "Speaker changes per line. Mostly a transcriber's habit."),
    "short_turns": ("Short turns", "The share with at most 3 words."),
    "spt": ("Sentences per turn", ""),
    "words_per_turn": ("Words per turn", ""),
    "fillers": ("Fillers", "Per 100 words."),
    "restarts": ("Restarts", "Greetings and closings between the opening and the ending."),
    "greetings": ("Greetings", ""),
    "closings": ("Closings", ""),
    "repeated_sentences": ("Repeated sentences", "The share of those with 5 words or more."),
    "ttr": ("TTR", "Distinct words per word. It falls with length, so compare equal lengths only."),
    "role_consistency": ("Role consistency", "Terms from one's own role's lexicon, per word."),
    "role_consistency_doctor": ("Role consistency: doctor", ""),
    "role_consistency_patient": ("Role consistency: patient", ""),
    "topic_coverage": ("Topic coverage", "The share of topics with a keyword."),
}
SERIES_STYLES = 8
MAX_DOTS = 100


@dataclass(frozen=True)
class Strip:
    """One system's dialogues. Places are percentages of the chart's width."""

    system: str
    style: int
    dots: list[float]
    mean: float | None
    inside: int
    count: int


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    note: str
    band: Band | None
    # The band's start, width and median.
    places: tuple[float, float, float] | None
    strips: list[Strip]
    digits: int


def charts(systems: Mapping[str, Sequence[Metrics]], material: Material) -> list[Chart]:
    topics = {
        f"topic_hits_{t.key}": (f"Keywords: {t.title}", "It grows with length.") for t in material.scenario.topics
    }
    return [
        _chart(name, title, note, systems, material.bands.get(name))
        for name, (title, note) in (TITLES | topics).items()
    ]


def _chart(name: str, title: str, note: str, systems: Mapping[str, Sequence[Metrics]], band: Band | None) -> Chart:
    values = {system: [v for m in measured if (v := m[name]) is not None] for system, measured in systems.items()}
    everything = [*(value for own in values.values() for value in own), *(band or ())] or [0]
    low, high = min(everything), max(everything)

    def place(value: float) -> float:
        return round(float(np.interp(value, [low, high], [3, 97])), 1) if high > low else 50

    strips = [
        Strip(
            system,
            number % SERIES_STYLES,
            [place(value) for value in own[:MAX_DOTS]],
            fmean(own) if own else None,
            sum(not band.distance(value) for value in own) if band else 0,
            len(own),
        )
        for number, (system, own) in enumerate(values.items())
    ]
    places = band and (place(band.low), round(place(band.high) - place(band.low), 1), place(band.median))
    return Chart(name, title, note, band, places, strips, digits=3 if high < 0.5 else 2 if high < 5 else 1)
