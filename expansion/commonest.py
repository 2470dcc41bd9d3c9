"""The commonest-sense engine. It ignores context, which makes it the baseline for other engines."""

import re
from collections.abc import Iterator
from typing import Any

from expansion.dictionary import Dictionary, Sense

NAME = "dictionary"
# Below this share, the commonest sense is reported and not applied.
CERTAIN = 0.7
# Words joined by the marks that abbreviations hold (s/p, U&E, b.i.d., w/). An apostrophe never ends a word.
CLUSTER = re.compile(r"\w+(?:[/&.+'’-]\w+)*[/.+]?")
PART = re.compile(r"\w+(?:['’]\w+)*")
MAX_PARTS = 4


def expand(text: str, dictionary: Dictionary) -> dict[str, Any]:
    """The spans, and the text with the certain ones written out. Everything else comes back as it was."""
    spans, pieces, done = [], [], 0
    for start, end, (best, *others) in _candidates(text, dictionary):
        if not best.expansion:
            continue
        uncertain = best.prior < CERTAIN
        spans.append(
            {
                "start": start,
                "end": end,
                "abbreviation": text[start:end],
                "expansion": best.expansion,
                "confidence": round(best.prior, 3),
                "uncertain": uncertain,
                "alternatives": [
                    {"expansion": other.expansion, "confidence": round(other.prior, 3)}
                    for other in others
                    if other.expansion
                ],
            }
        )
        if not uncertain:
            joined = text[end - 1] == "/" and text[end : end + 1].isalnum()  # "w/food"
            pieces += [text[done:start], best.expansion + " " * joined]
            done = end
    return {"text": text, "expanded": "".join([*pieces, text[done:]]), "spans": spans}


def _candidates(text: str, dictionary: Dictionary) -> Iterator[tuple[int, int, list[Sense]]]:
    """In each cluster, the longest runs of parts that the dictionary knows: "s/p" whole, "HTN/DM" as two."""
    for cluster in CLUSTER.finditer(text):
        if cluster[0].isalpha():
            if senses := dictionary.senses(cluster[0]):
                yield *cluster.span(), senses
            continue
        parts = [part.span() for part in PART.finditer(text, *cluster.span())]
        done = 0
        for index, (start, _) in enumerate(parts):
            if start < done:
                continue
            ends = (end + mark for _, end in reversed(parts[index : index + MAX_PARTS]) for mark in (1, 0))
            for end in ends:
                if end <= cluster.end() and (senses := dictionary.senses(text[start:end])):
                    yield start, end, senses
                    done = end
                    break
