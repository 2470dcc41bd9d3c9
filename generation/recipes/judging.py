"""What is wrong with a stretch of dialogue, and how variations rank."""

from collections import Counter
from collections.abc import Sequence

from clinnlp.language import other_language
from clinnlp.masking.masks import PLACEHOLDER
from generation.bands import distance
from generation.metrics import measure, repetition
from generation.recipes.base import Line, Recipe, Variation
from generation.words import words_of

RANKED_ON = ("alternation", "asl", "spt", "short_turns", "msttr", "fillers")
# Each fault, as people read it, and what one of it costs a variation. A band's width off on every metric costs 1.
FAULTS = {
    "wrong_language": ("parts in the wrong language", 3.0),
    "contradictions": ("sentences that contradict the case card", 1.0),
    "repeated_sentences": ("repeated sentences", 1.0),
    "placeholders": ("copied placeholders", 0.3),
    "unlabelled_lines": ("lines without a speaker", 0.5),
    "one_speaker": ("parts with one speaker", 2.0),
    "cut_off": ("replies cut off at the token limit", 1.0),
    "off_plan": ("lines off their planned length", 0.1),
    "surplus": ("replies of which only the first sentences were used", 0.0),
    "identical": ("parts whose variations were all the same", 0.0),
    "borrowed_plans": ("turn plans drawn from the samples, as the references have too few exchanges", 0.0),
    "trimmed_prompts": ("prompts shortened to fit the context", 0.0),
}
MISSED_TOPIC = 1.0
CARD_FACT = 0.2


def faults_in(recipe: Recipe, before: Sequence[Line], new: Sequence[Line]) -> Counter[str]:
    text = "\n".join(line["text"] for line in new)
    found = Counter(
        wrong_language=int(bool(other_language(text, recipe.scenario.language))),
        contradictions=recipe.case.contradicted_by(text, recipe.scenario.age_pattern) if recipe.uses_card else 0,
        repeated_sentences=repetition([*before, *new])[0] - repetition(before)[0],
        placeholders=len(PLACEHOLDER.findall(text)),
    )
    return +found


def cost_of(faults: Counter[str]) -> float:
    return sum(FAULTS[name][1] * count for name, count in faults.items())


def penalty(recipe: Recipe, before: Sequence[Line], part: int, variation: Variation) -> float:
    """Lower is better: near the references' bands, without faults, on its topic, and using the card."""
    text, topic = "\n".join(line["text"] for line in variation.turns), recipe.parts[part]
    off = distance(measure([*before, *variation.turns], recipe.scenario), recipe.material.bands, RANKED_ON)
    missed = bool(topic and not topic.keywords.count(words_of(text)))
    facts = recipe.case.mentions(text) if recipe.uses_card else 0
    return round(off + cost_of(variation.faults) + MISSED_TOPIC * missed - CARD_FACT * facts, 3)


def described(faults: dict[str, int]) -> list[str]:
    return [f"{FAULTS[name][0]}: {count:,}" for name, count in faults.items() if count]
