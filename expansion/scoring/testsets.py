"""Test sets that need no annotator: a user's notes with their long forms abbreviated, and a synthetic sample."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from clinnlp.errors import Refusal
from expansion.dictionary.candidates import Candidate, Finder
from expansion.dictionary.examples import shipped
from expansion.dictionary.files import builtin
from expansion.dictionary.senses import Dictionary, Sense, key_of, plain
from expansion.scoring.gold import with_equivalents
from expansion.scoring.marking import Gold, GoldSpan
from expansion.settings import SubstitutionSettings
from expansion.wsrs import SENTENCE, LongForms, Snippet, pair_name, substituted

# Notes are often wrapped at a fixed width, in the middle of their sentences.
WRAP = re.compile(r"(?<=\S)[ \t]{0,3}\r?\n(?=[a-z(])")


def from_notes(read: Callable[[], Iterable[str]], dictionary: Dictionary, settings: SubstitutionSettings) -> list[Gold]:
    """Reverse substitution, as the paper did it with MIMIC-III and i2b2. `read` gives the notes afresh."""
    long_forms, chance = LongForms(dictionary), random.Random(settings.seed)
    seen = Counter(
        plain(text[start:end]) for text in _sentences(read(), settings) for start, end, _ in long_forms.find(text)
    )
    accepted: Counter[str] = Counter()
    golds: list[Gold] = []
    for text in _sentences(read(), settings):
        places: dict[tuple[str, ...], list[tuple[int, int, Sense]]] = {}
        for start, end, senses in long_forms.find(text):
            places.setdefault(plain(text[start:end]), []).append((start, end, chance.choice(senses)))
        drawn = [chance.choice(own) for form, own in places.items() if chance.random() < settings.expected / seen[form]]
        pairs = [pair_name(sense) for *_, sense in drawn]
        if any(accepted[pair] < settings.per_pair for pair in pairs):
            accepted.update(pairs)
            gold = gold_of(str(len(golds) + 1), substituted(text, sorted(drawn, key=lambda m: m[0])), dictionary)
            golds.append(replace(gold, spans=[replace(s, frequency=seen[plain(s.expansions[0])]) for s in gold.spans]))
    if not golds:
        raise Refusal(
            f"No sentence of {settings.min_characters} to {settings.max_characters} characters holds one of the "
            "dictionary's long forms. Are the notes in its language?"
        )
    return golds


def gold_of(key: str, snippet: Snippet, dictionary: Dictionary) -> Gold:
    """The abbreviations that the writer used have no label, so it is not exhaustive."""
    spans = []
    for span in snippet["spans"]:
        senses = dictionary.senses(span["abbreviation"])
        wordings = (
            w for sense in senses if plain(span["original"]) in map(plain, sense.wordings) for w in sense.wordings
        )
        spans.append(GoldSpan(span["start"], span["end"], tuple(dict.fromkeys([span["original"], *wordings]))))
    return Gold(key, snippet["text"], spans, exhaustive=False)


def synthetic_sample() -> list[Gold]:
    """The lines of the model-written, model-labelled notes that no model is trained on."""
    golds: dict[str, Gold] = {}
    finder = Finder(builtin())
    for text, labels, _ in shipped("calibration"):
        for line in re.finditer(".+", text):
            own = [
                (s - line.start(), e - line.start(), form) for s, e, form in labels if line.start() <= s < line.end()
            ]
            spans = [GoldSpan(start, end, (form,)) for start, end, form in own if form]
            if spans and key_of(line[0]) not in golds:
                spans = sorted([*spans, *_passed_over(finder.find(line[0]), own)], key=lambda span: span.start)
                golds[key_of(line[0])] = Gold(f"synthetic-{len(golds) + 1}", line[0], spans)
    return with_equivalents(golds.values(), None, builtin())


def _passed_over(candidates: Iterable[Candidate], labels: list[tuple[int, int, str]]) -> Iterator[GoldSpan]:
    """The labels leave out everyday shortenings such as "lab". Writing those out is no error."""
    for start, end, senses in candidates:
        if all(sense.expansion for sense in senses) and not any(s < end and start < e for s, e, _ in labels):
            yield GoldSpan(start, end, (senses[0].expansion,), optional=True)


def _sentences(notes: Iterable[str], settings: SubstitutionSettings) -> Iterator[str]:
    """Each once: notes are full of copied text."""
    met, unwanted = set(), [mark for mark in settings.exclude.split("|") if mark]
    for note in notes:
        for sentence in SENTENCE.findall(WRAP.sub(" ", note)):
            text = " ".join(sentence.split())
            fits = settings.min_characters <= len(text) <= settings.max_characters
            if fits and hash(text.lower()) not in met and not any(mark in text for mark in unwanted):
                met.add(hash(text.lower()))
                yield text
