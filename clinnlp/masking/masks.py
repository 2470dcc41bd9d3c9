"""A mask is a stretch of text to hide. How masks are joined, applied, and made from known terms."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

LABELS = {
    "name": ("NAME", "NAAM"),
    "date": ("DATE", "DATUM"),
    "place": ("PLACE", "PLAATS"),
    "institution": ("INSTITUTION", "INSTELLING"),
    "number": ("NUMBER", "NUMMER"),
    "contact": ("CONTACT", "CONTACT"),
    "age": ("AGE", "LEEFTIJD"),
}
PLACEHOLDER = re.compile(r"\[(?:{})\]".format("|".join(label for labels in LABELS.values() for label in labels)))
TOKEN = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
# Letters that Unicode does not split into a base and an accent.
PLAIN = str.maketrans("ıøłđ", "iold") | dict.fromkeys(range(0x300, 0x370))
# What may stand between the words of a term: "Anne-Marie" is "Anne Marie", and 06-1234 is 06 1234.
MAX_GAP = 3


class Mask(NamedTuple):
    start: int
    end: int
    kind: str


def placeholder(kind: str, language: str) -> str:
    return f"[{LABELS[kind][language == 'nl']}]"


def masked(text: str, masks: Sequence[Mask], language: str) -> str:
    parts, done = [], 0
    for mask in merged(masks):
        parts += [text[done : mask.start], placeholder(mask.kind, language)]
        done = mask.end
    return "".join(parts) + text[done:]


def merged(masks: Iterable[Mask]) -> list[Mask]:
    """Sorted, with overlapping masks joined under the kind of the first, or of the longest if they start together."""
    joined: list[Mask] = []
    for mask in sorted(masks, key=lambda mask: (mask.start, -mask.end)):
        if joined and mask.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, mask.end))
        else:
            joined.append(mask)
    return joined


def folded(word: str) -> str:
    """Without case and accents."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFKD", word.casefold()).translate(PLAIN)


class Terms:
    """Terms with their kinds, as a tree of words: a search takes no longer when there are many."""

    def __init__(self, terms: Iterable[tuple[str, str]]) -> None:
        self.tree: dict[str, Any] = {}
        for term, kind in terms:
            node = self.tree
            for word in TOKEN.findall(term):
                node = node.setdefault(folded(word) or word, {})
            node[""] = kind

    def find(self, text: str) -> list[Mask]:
        if self.tree.keys().isdisjoint(map(folded, TOKEN.findall(text))):
            return []
        tokens = list(TOKEN.finditer(PLACEHOLDER.sub(lambda found: " " * len(found[0]), text)))
        words = [folded(token[0]) or token[0] for token in tokens]
        masks = []
        for first, word in enumerate(words):
            node, last = self.tree.get(word), first
            while node is not None:
                if "" in node:
                    masks.append(Mask(tokens[first].start(), tokens[last].end(), node[""]))
                last += 1
                if last == len(words) or tokens[last].start() - tokens[last - 1].end() > MAX_GAP:
                    break
                node = node.get(words[last])
        return merged(masks)


@lru_cache(maxsize=4)
def _prepared(terms: tuple[str, ...], kinds: tuple[str, ...]) -> Terms:
    return Terms(zip(terms, kinds, strict=True))


def occurrences(text: str, terms: Mapping[str, str]) -> list[Mask]:
    """Where the terms stand as whole words, whatever their case, accents and punctuation; never in a placeholder."""
    return _prepared(tuple(terms), tuple(terms.values())).find(text) if terms else []
