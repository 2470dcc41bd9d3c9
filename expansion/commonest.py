"""The commonest-sense engine. It ignores context, which makes it the baseline for other engines."""

from collections.abc import Sequence

from expansion.choosing import Chooser
from expansion.dictionary.candidates import Candidate
from expansion.dictionary.senses import Sense, shares, spelling_fits

# What is left of a sense's prior when it is usually written in another letter case: "us" is rarely US.
OTHER_CASE = 0.02


class Commonest(Chooser):
    name = "dictionary"
    certain = 0.7
    language = ""
    provenance: dict[str, str] = {}

    def weigh(self, texts: Sequence[str], found: Sequence[Sequence[Candidate]]) -> list[list[float]]:
        pairs = zip(texts, found, strict=True)
        return [_chances(text[start:end], senses) for text, candidates in pairs for start, end, senses in candidates]


def _chances(written: str, senses: Sequence[Sense]) -> list[float]:
    return shares(sense.prior * (1 if spelling_fits(written, sense) else OTHER_CASE) for sense in senses)
