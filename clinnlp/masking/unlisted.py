"""Names and places that no list holds. The weaker the words around one point to it, the rarer it must be."""

from collections.abc import Iterator
from functools import lru_cache

from clinnlp.masking.context import context, frequent_words
from clinnlp.masking.lexicon import LIKELY, Lexicon
from clinnlp.masking.line import Line, capitalised
from clinnlp.masking.masks import Mask

MAX_WORDS = 5
# How many words away a verb still governs a preposition, and a clinical word colours its neighbours.
VERB_REACH, CLINICAL_REACH = 4, 7
# Shorter words are too often abbreviations.
MIN_LENGTH, MIN_CASELESS_LENGTH = 4, 6
# What a word is on its own: surely harmless, medical by its looks, an everyday word, or unknown.
INNOCENT, MEDICAL, WORD, RARE = range(4)


def unlisted_masks(line: Line, found: list[Mask]) -> Iterator[Mask]:
    """`found` is what the other rules mask in this line."""
    lexicon, done = line.lexicon, -1
    place_ends = {mask.end for mask in found if mask.kind == "place"}
    place_starts = {mask.start for mask in found if mask.kind == "place"}
    around = context(lexicon.language)
    for i, word in enumerate(line.words):
        if i <= done or line.keys[i] in lexicon.ordinary:
            continue
        if not word.islower() and capitalised(word):
            if _rank(line.keys[i], lexicon) == INNOCENT:
                continue
            done = _last_word(line, i)
            in_address = (i > 0 and line.gap(i) in ("", ",") and line.spans[i - 1][1] in place_ends) or (
                line.gap(done + 1) in ("", ",") and line.spans[done + 1][0] in place_starts
            )
            if kind := _kind(line, i, done, in_address):
                mask = line.mask(_first_word(line, i, kind), done, kind)
                if kind == "place":
                    place_ends.add(mask.end)
                yield mask
        elif len(word) >= MIN_CASELESS_LENGTH and i > 0:
            before = line.keys[i - 1]
            cued = before in around.locatives or before in around.directions or before in around.addressing
            if (cued or place_ends) and _rank(line.keys[i], lexicon) == RARE and line.caseless:
                yield from _caseless(line, i, place_ends)


def telling_words(line: Line, mask: Mask) -> Iterator[str]:
    """The words of a place that give it away wherever else they stand."""
    lexicon = line.lexicon
    part = Line(line.text[mask.start : mask.end], lexicon)
    for word, key in zip(part.words, part.keys, strict=True):
        known = key in lexicon.eponyms or key in frequent_words(lexicon.language) or _rank(key, lexicon) == INNOCENT
        if len(key) >= MIN_LENGTH and capitalised(word) and not known:
            yield key


def repeated_masks(line: Line, places: set[str]) -> Iterator[Mask]:
    if not places.isdisjoint(line.keys):
        for i, key in enumerate(line.keys):
            if key in places and not line.names_a_thing(i):
                yield line.mask(i, i, "place")


@lru_cache(maxsize=50_000)
def _rank(key: str, lexicon: Lexicon) -> int:
    around = context(lexicon.language)
    harmless = (lexicon.ordinary, lexicon.abbreviations, lexicon.titles, lexicon.heads, around.products, around.terms)
    if key.endswith("s") and key[:-1] in lexicon.eponyms and key not in lexicon.names:
        return INNOCENT
    if len(key) < 3 or set(key).isdisjoint("aeiouy") or any(key in words for words in (*harmless, around.clinical)):
        return INNOCENT
    if key not in lexicon.names and not key.endswith(lexicon.town_endings):
        endings = (*around.medical_endings, *(ending for ending in lexicon.term_endings if ending != "ing"))
        longest = max((len(ending) for ending in endings if key.endswith(ending)), default=0)
        if longest >= MIN_LENGTH or key.startswith(tuple(around.medical_starts)):
            return MEDICAL
        # A short ending says less: furosemide and glaucoma, but also Teesside and Sonoma.
        if longest:
            return WORD
    words = frequent_words(lexicon.language)
    return WORD if key in words or (key not in lexicon.names and key.removesuffix("s") in words) else RARE


def _last_word(line: Line, first: int) -> int:
    links, last = context(line.lexicon.language).links, first
    while last < first + MAX_WORDS:
        step = last + 1
        while step < last + 3 and line.key(step) in links and (line.gap(step) == "-" or line.keys[step] == "upon"):
            step += 1
        if line.gap(step) not in ("", "-") or not capitalised(line.words[step]):
            break
        if _rank(line.keys[step], line.lexicon) <= MEDICAL and step == last + 1:
            break
        last = step
    return last


def _first_word(line: Line, i: int, kind: str) -> int:
    """Takes in the everyday word of Great Malvern or St Ives."""
    leads = kind != "name" and line.gap(i) in ("", "-") and line.gap(i - 1) in ("", ",")
    return i - 1 if leads and capitalised(line.words[i - 1]) else i


def _kind(line: Line, first: int, last: int, in_address: bool) -> str | None:
    lexicon, around = line.lexicon, context(line.lexicon.language)
    keys = line.keys[first : last + 1]
    if any(map(line.names_a_thing, range(first, last + 1))) or lexicon.eponyms.issuperset(keys):
        return None
    rare = any(len(key) >= MIN_LENGTH and key not in lexicon.eponyms and _rank(key, lexicon) == RARE for key in keys)
    if in_address and line.gap(last + 1) != ":" and keys[0] not in lexicon.first_names:
        return "place" if rare or line.gap(first) in ("", ",") else None
    if _rank(keys[0], lexicon) == MEDICAL or _is_measured(line, last) or line.gap(last + 1).startswith(":"):
        return None
    after = line.key(last + 1) if line.gap(last + 1) == "" else ""
    acts = after in around.acting and (after not in ("and", "en") or line.key(last + 2) in ("i", "ik"))
    clinical = _is_clinical(line, first, last)
    # "Ifeoma is my daughter"
    kin = after in ("is", "was") and line.cue(last + 3, lexicon.name_cues) == LIKELY
    if kin and line.key(last + 2) in around.determiners and keys[0] not in frequent_words(lexicon.language):
        return "name"
    if line.gap(first) not in ("", ",", "("):
        return "name" if rare and acts and not clinical else None
    # "to Great Malvern"
    lead = _first_word(line, first, "place")
    kind, firm = _announced(line, lead)
    if kind == "place" and (keys[0] in lexicon.first_names or (not firm and lexicon.common_names.issuperset(keys))):
        kind = "name"
    if not rare and lexicon.ambiguous.issuperset(keys) and line.key(lead - 1) in around.locatives:
        return None  # "in June"
    if firm and (rare or (len("".join(keys)) >= MIN_LENGTH and not clinical)):
        return kind
    if not rare or (clinical and not acts) or line.key(lead - 1).isdigit():
        return None
    if line.key(lead - 1) in around.determiners:
        # "the Wensleydale branch" can't be told from "the Kerrison punch".
        return "place" if keys[-1].endswith(lexicon.town_endings) else None
    if kind:
        return kind
    # In a heading or a list, any word may have a capital.
    return "name" if lead == first and (line.words[first - 1].islower() or acts) else None


def _announced(line: Line, i: int) -> tuple[str | None, bool]:
    """The kind that the words before word i point to, and whether they leave little doubt."""
    around = context(line.lexicon.language)
    if line.gap(i):
        return None, False
    before, verbs = line.key(i - 1), line.keys[max(0, i - 1 - VERB_REACH) : i - 1]
    if before in around.addressing and line.key(i - 2) not in around.things:
        return "name", around.clinical.isdisjoint(verbs)
    if before in around.visiting:
        return "place", False
    if before in ("to", "with", "met") and line.key(i - 2) in around.talking:
        return "name", True
    if before in around.locatives or before in around.directions:
        # "went back to Zestril" and "dissolved in Ringers"
        travels = not around.travel.isdisjoint(verbs) and before not in ("of", "for", "op")
        firm = (travels or before in around.locatives) and around.clinical.isdisjoint(verbs)
        if before in ("at", "bij"):
            return "institution", firm
        return "place" if travels or before not in ("for", "van") else "name", firm
    return None, False


def _is_measured(line: Line, i: int) -> bool:
    """Whether a dose or a value follows, rather than a year."""
    number = line.key(i + 1)
    is_year = len(number) == len("2000") and number.startswith(("19", "20"))
    return number[:1].isdigit() and not is_year and line.gap(i + 1) in ("", "=", "#", "-", "(", "<", ">")


def _is_clinical(line: Line, first: int, last: int) -> bool:
    """Whether the sentence speaks of drugs, instruments or tests close to these words."""
    around = context(line.lexicon.language)
    if line.key(first - 1) == "on" or (line.key(first - 1) == "called" and line.key(first - 2) in around.things):
        return True
    taken = not around.taking.isdisjoint(line.keys[max(0, first - VERB_REACH) : first])
    if taken and line.key(first - 1) not in around.locatives:
        return True
    for start, step in ((first - 1, -1), (last + 1, 1)):
        for i in range(start, start + step * CLINICAL_REACH, step):
            gap = line.gap(i + (step < 0))
            if not line.key(i) or gap in (".", "?", "!"):
                break
            if line.keys[i] in around.clinical or line.keys[i] in around.products:
                return True
    return False


def _caseless(line: Line, i: int, place_ends: set[int]) -> Iterator[Mask]:
    """Without a capital to go by, only an address or a verb is enough."""
    lexicon, key = line.lexicon, line.keys[i]
    if not key.isalpha() or key in lexicon.eponyms or line.names_a_thing(i) or _is_clinical(line, i, i):
        return
    town = key.endswith(lexicon.town_endings)
    if lexicon.wordlike(key) and not town:
        return
    around, (kind, firm) = context(lexicon.language), _announced(line, i)
    travels = firm and not around.travel.isdisjoint(line.keys[max(0, i - 3) : i])
    if line.spans[i - 1][1] in place_ends and line.gap(i) in ("", ","):
        yield line.mask(i, i, "place")
    elif kind == "name" and firm and line.key(i - 1) not in ("see", "saw"):
        yield line.mask(i, i, "name")
    elif kind == "place" and (town or travels):
        yield line.mask(i, i, "place")
