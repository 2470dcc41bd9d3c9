"""The identifiers in one document."""

import re
from collections.abc import Iterable, Sequence

from clinnlp.language import likelier_language
from clinnlp.masking.masks import Mask, merged, occurrences

RULES = {
    "name": r"\b(?:Mr|Mrs|Ms|Dr|[Mm]eneer|[Mm]evrouw|name is|naam is|[Ii]k ben)\.? ((?:(?:de|van) )*[A-Z][a-z]+(?: [A-Z][a-z]+)?)",
    "date": r"\b(\d\d?[-/]\d\d?[-/]\d{4})\b",
    "number": r"\b(\d{7,})\b",
}


def language_of(texts: Sequence[str], declared: str = "") -> str:
    """Whose rules to use: by the words, since a declared language may be wrong."""
    return likelier_language("\n".join(texts), ("nl", "en")) or ("nl" if declared == "nl" else "en")


def find_masks(texts: Sequence[str], language: str, names: Iterable[str] = ()) -> list[list[Mask]]:
    found = [[Mask(*m.span(1), kind) for kind, rule in RULES.items() for m in re.finditer(rule, text)] for text in texts]
    known = [*names, *(t[m.start : m.end] for t, ms in zip(texts, found, strict=True) for m in ms if m.kind == "name")]
    terms = {part: "name" for name in known for part in [name, *name.split()] if part.istitle() or part == name}
    return [merged(masks + occurrences(text, terms)) for text, masks in zip(texts, found, strict=True)]
