"""Simulated ratings for the demo: what each item deserves, seen through seeded noise. No person gave them."""

import random
from collections.abc import Iterator
from typing import Any

from annotation.stats.grades import Grade

# Each simulated rater's leniency, in points.
RATERS = {"Simulated rater 1": 0.0, "Simulated rater 2": 0.3, "Simulated rater 3": -0.4, "Simulated rater 4": 0.1}
# Some criteria are harder to agree on than others.
NOISE = {"coherence": 0.55, "consistency": 0.5, "fluency": 0.35, "relevance": 0.8, "clinical_use": 1.2}
GRADERS = list(RATERS)[:3]

# Criterion, item, span, rater, score.
Rating = tuple[str, str, str, str, float | str]


def dialogue_scores(dialogues: list[dict[str, Any]]) -> Iterator[Rating]:
    chance = random.Random(1)
    for dialogue in dialogues:
        for rater, leniency in RATERS.items():
            for criterion, quality in dialogue["quality"].items():
                score = round(chance.gauss(quality + leniency, NOISE[criterion]))
                yield criterion, dialogue["id"], "", rater, min(5, max(1, score))


def grades(outputs: list[dict[str, Any]], senses: dict[str, dict[str, str | None]]) -> Iterator[Rating]:
    chance = random.Random(2)
    for output in outputs:
        for span in output["spans"]:
            truth = senses[output["id"]].get(span["abbreviation"], span["expansion"])
            deserved = (
                Grade.NOT_AN_ABBREVIATION
                if truth is None
                else Grade.CORRECT
                if truth == span["expansion"]
                else Grade.WRONG
            )
            harm = chance.choice([1, 2, 3])
            for rater in GRADERS:
                grade = (
                    deserved
                    if chance.random() < 0.92
                    else chance.choice([Grade.EQUIVALENT, Grade.EQUIVALENT, Grade.WRONG])
                )
                about = (output["id"], f"{span['start']}-{span['end']}", rater)
                yield "grade", *about, int(grade)
                if grade == deserved == Grade.WRONG and truth:
                    yield "right_expansion", *about, truth
                if grade >= Grade.WRONG:
                    yield "harm", *about, harm if chance.random() < 0.75 else 2


def missed(output: dict[str, Any], senses: dict[str, str | None]) -> Iterator[tuple[int, int]]:
    """Where the abbreviations stand that the engine left alone."""
    for abbreviation in filter(senses.get, senses):
        start = output["text"].index(abbreviation)
        end = start + len(abbreviation)
        if not any(
            span["abbreviation"] == abbreviation or (span["start"] < end and start < span["end"])
            for span in output["spans"]
        ):
            yield start, end
