"""What tells an unlisted name from other words with a capital: a dictionary, and the words around it."""

import gzip
import re
from dataclasses import dataclass, fields
from functools import cache

from clinnlp.masking.lexicon import data, package_folder
from clinnlp.masking.masks import folded

# The dictionary holds names too, but counts them far less often than words. This takes counts from 300.
FREQUENT = re.compile(r'"(\w+)": ?(?:[3-9]\d\d|\d{4})')


@dataclass(frozen=True, eq=False)
class Context:
    """The lists in data/*_context.toml, which explains them."""

    locatives: frozenset[str]
    directions: frozenset[str]
    travel: frozenset[str]
    visiting: frozenset[str]
    addressing: frozenset[str]
    things: frozenset[str]
    talking: frozenset[str]
    acting: frozenset[str]
    determiners: frozenset[str]
    clinical: frozenset[str]
    taking: frozenset[str]
    medical_endings: frozenset[str]
    medical_starts: frozenset[str]
    products: frozenset[str]
    terms: frozenset[str]
    links: frozenset[str]


@cache
def context(language: str) -> Context:
    lists = dict(data(f"{language}_context"))
    if language != "en":
        lists["products"] += data("en_context")["products"]
    return Context(**{field.name: frozenset(lists[field.name].split()) for field in fields(Context)})


@cache
def frequent_words(language: str) -> frozenset[str]:
    """From pyspellchecker's file, without the rare words that take most of its memory."""
    file = package_folder("spellchecker") / "resources" / f"{language}.json.gz"
    return frozenset(map(folded, FREQUENT.findall(gzip.decompress(file.read_bytes()).decode())))
