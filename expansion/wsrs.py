"""Web-scale reverse substitution (Rajkomar et al., 2022): training data from text whose long forms are abbreviated.

Each shard samples its own documents with its own counters. Merging caps the snippets per rarest pair.
"""

import heapq
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ahocorasick_rs import AhoCorasick

from clinnlp.language import everyday_words
from expansion.dictionary.senses import Dictionary, Sense, key_of
from expansion.settings import WsrsSettings

# A stop after one or two letters ends an initial or a title (E. coli, Dr. Ames), not a sentence.
SENTENCE = re.compile(r"\S.*?(?:(?<!\b\w)(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\bvs)[.!?](?=\s+[^a-z\s])|$)", re.M)
INSIDE_WORD = re.compile(r"(?<=\w)(?=['’]?\w)|(?<=\w['’])(?=\w)")
MIN_WORDS = 3

# {"text", "original", "spans": [{"start", "end", "abbreviation", "expansion", "original"}], "group"}
Snippet = dict[str, Any]


class LongForms:
    """Finds a dictionary's long forms in text."""

    def __init__(self, dictionary: Dictionary) -> None:
        by_wording: dict[str, list[Sense]] = defaultdict(list)
        for sense in dictionary:
            for wording in {_lower(wording) for wording in sense.wordings if wording} - {key_of(sense.abbreviation)}:
                by_wording[wording].append(sense)
        wordings = sorted(by_wording)
        self._by_wording, self._senses = dict(by_wording), [by_wording[wording] for wording in wordings]
        self._automaton = AhoCorasick(wordings)

    def of(self, wording: str) -> list[Sense]:
        return self._by_wording.get(_lower(wording), [])

    def find(self, text: str) -> list[tuple[int, int, list[Sense]]]:
        """At word boundaries, and the longest first where they overlap."""
        matches = self._automaton.find_matches_as_indexes(_lower(text), overlapping=True)
        whole = [m for m in matches if not INSIDE_WORD.match(text, m[1]) and not INSIDE_WORD.match(text, m[2])]
        found, taken = [], bytearray(len(text))
        for index, start, end in sorted(whole, key=lambda match: (match[1] - match[2], match[1])):
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                found.append((start, end, self._senses[index]))
        return sorted(found, key=lambda match: match[0])


def sample_shard(
    documents: Iterable[str], dictionary: Dictionary, settings: WsrsSettings, shard: int
) -> Iterator[Snippet]:
    chance = random.Random(f"{settings.seed}/{shard}")
    long_forms, everyday = LongForms(dictionary), everyday_words(dictionary.language)
    counts: Counter[str] = Counter()
    negatives = 0
    for text in (snippet for document in documents for snippet in _snippets(document, settings, chance)):
        drawn = [(start, end, chance.choice(senses)) for start, end, senses in long_forms.find(text)]
        pairs = [pair_name(sense) for start, end, sense in drawn if text[start:end].lower() not in everyday]
        rarest = min(pairs, key=counts.__getitem__, default="")
        if pairs:
            keep = (counts[rarest] + 1) ** -settings.alpha
        else:
            keep = (negatives + settings.negative_offset) ** -settings.negative_alpha
        if chance.random() >= keep:
            continue
        counts.update(pairs)
        negatives += not pairs
        replaced = [match for match in drawn if chance.random() < settings.substitution_rate]
        snippet = substituted(text, replaced, settings.lower_case)
        if len(snippet["text"].split()) >= MIN_WORDS:
            yield snippet | {"group": rarest}


def merge(shards: list[Callable[[], Iterable[Snippet]]], settings: WsrsSettings) -> Iterator[Snippet]:
    """At most `group_cap` snippets of each group, drawn evenly. Each shard is a function that reads it afresh."""
    chance = random.Random(f"{settings.seed}/merge")
    groups: dict[str, list[tuple[float, int]]] = defaultdict(list)
    for number, snippet in enumerate(snippet for read in shards for snippet in read()):
        group = groups[snippet["group"]]
        (heapq.heappush if len(group) < settings.group_cap else heapq.heappushpop)(group, (chance.random(), number))
    kept = {number for group in groups.values() for _, number in group}
    return (snippet for number, snippet in enumerate(s for read in shards for s in read()) if number in kept)


def pair_name(sense: Sense) -> str:
    return f"{key_of(sense.abbreviation)} = {sense.expansion}"


def _lower(text: str) -> str:
    return text.replace("İ", "I").lower()  # the one letter that grows, and would shift every offset


def _snippets(document: str, settings: WsrsSettings, chance: random.Random) -> Iterator[str]:
    sentences = [sentence.strip() for sentence in SENTENCE.findall(document)]
    start = 0
    while start < len(sentences):
        size = chance.randint(1, settings.max_sentences)
        while size > 1 and len(" ".join(sentences[start : start + size])) >= settings.max_characters:
            size -= 1
        text, start = " ".join(sentences[start : start + size]), start + size
        if text[-1] not in ".!?" and chance.random() < settings.period_rate:
            text += "."
        if len(text) <= settings.max_characters:
            yield _lower(text) if settings.lower_case else text


def substituted(original: str, matches: list[tuple[int, int, Sense]], lower_case: bool = False) -> Snippet:
    text, spans, done = "", [], 0
    for start, end, sense in matches:
        text += original[done:start]
        written = sense.abbreviation.lower() if lower_case else sense.abbreviation
        span = {"start": len(text), "end": len(text) + len(written), "abbreviation": written}
        spans.append(span | {"expansion": sense.expansion, "original": original[start:end]})
        text, done = text + written, end
    return {"text": text + original[done:], "original": original, "spans": spans}
