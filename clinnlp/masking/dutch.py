"""Dutch names, places and institutions, by deduce."""

import logging
import re
import threading
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from typing import Any

from clinnlp.masking.lexicon import deduce_lists
from clinnlp.masking.line import Line, capitalised
from clinnlp.masking.masks import Mask

KINDS = {
    "persoon": "name",
    "patient": "name",
    "locatie": "place",
    "ziekenhuis": "institution",
    "zorginstelling": "institution",
}
# Our own rules do these: deduce's take dosing schedules for dates and "1000ml" for a postcode, and mask every age.
LEFT_OUT = {"dates", "ages", "identifiers", "email_addresses", "urls", "phone_numbers", "postal_code", "redactor"}
LONG_LISTS = {"street": "locations/lst_street", "healthcare_institution": "institutions/lst_healthcare_institution"}
# deduce's time grows faster than a text's length, so long lines go in pieces, cut after a sentence if possible.
PIECE = re.compile(r"(?s).{1,300}\Z|.{100,300}\w{5}[.?!\n]\s|.{100,300}\s|.{300}")
_lock = threading.Lock()


@cache
def _deduce() -> Any:
    # Importing deduce turns all warnings on, and sends all logs to stdout unless the root logger has a handler.
    root, guard = logging.getLogger(), logging.NullHandler()
    root.addHandler(guard)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _assembled()
    finally:
        root.removeHandler(guard)


def _assembled() -> Any:
    """What Deduce() builds, but for the two long lists."""
    import docdeid
    from deduce import deduce, lookup_structs

    from clinnlp.masking.phrases import Phrases

    folder = deduce_lists()
    raw = lookup_structs.load_raw_itemsets(
        folder, [n for n in lookup_structs.all_lists if n not in LONG_LISTS.values()]
    )
    tokenizer = deduce.Deduce._initialize_tokenizer(folder)
    tables: Any = docdeid.ds.DsCollection()
    for name in ("initial", "interfix_surname"):
        tables[name] = docdeid.ds.LookupSet()
        tables[name].add_items_from_iterable(raw[name])
    for name, load in lookup_structs._LOOKUP_SET_LOADERS.items():
        tables[name] = load(raw)
    for name, load in lookup_structs._LOOKUP_TRIE_LOADERS.items():
        if name not in LONG_LISTS:
            tables[name] = load(raw, tokenizer)
    for name, path in LONG_LISTS.items():
        tables[name] = Phrases(folder / "src" / path)
    finder = docdeid.DocDeid()
    finder.tokenizers = {"default": tokenizer}
    extras = {"tokenizer": tokenizer, "ds": tables}
    finder.processors = deduce._DeduceProcessorLoader().load(deduce.Deduce._initialize_config(), extras)
    return finder


def deduced_masks(line: Line) -> Iterator[Mask]:
    for piece in PIECE.finditer(line.text):
        with _lock:
            annotations = _deduce().deidentify(piece[0], disabled=LEFT_OUT).annotations
        for found in sorted(annotations, key=lambda found: found.start_char):
            if kind := KINDS.get(found.tag):
                first = bisect_right(line.spans, piece.start() + found.start_char, key=lambda span: span[1])
                last = bisect_left(line.spans, piece.start() + found.end_char, key=lambda span: span[0]) - 1
                yield from _trimmed(line, first, last, kind)


def _trimmed(line: Line, first: int, last: int, kind: str) -> Iterator[Mask]:
    """Without the title, and without the abbreviations and ordinary words that deduce takes for names."""
    lexicon = line.lexicon

    def innocent(i: int) -> bool:
        key = line.keys[i]
        if key in lexicon.abbreviations:
            return not (capitalised(line.words[i]) and key in lexicon.common_names)
        return key in lexicon.ordinary or key.isdigit() or len(key) < 2 or key in lexicon.particles

    if kind == "name":
        title = next((i for i in range(first, min(first + 2, last + 1)) if line.keys[i] in lexicon.titles), first - 1)
        first = title + 1
        if first + 1 == last and line.words[first] in ("in", "op"):
            first = last
        while last >= first and innocent(last):
            last -= 1
        while first < last and line.keys[first] in lexicon.abbreviations and innocent(first):
            first += 1
    telling = [i for i in range(first, last + 1) if not innocent(i)]
    if len(telling) == 1:
        i = telling[0]
        opens = i == first == last and line.gap(i) not in ("", ",")
        if line.keys[i] in lexicon.eponyms or line.names_a_thing(i) or (opens and line.keys[i] in lexicon.ambiguous):
            return
    if telling or (kind != "name" and last > first + 1):
        yield line.mask(first, last, kind)
