"""Towns and workplaces: from a list, or after words like "lives in"."""

from bisect import bisect_left

from clinnlp.masking.line import Line, capitalised
from clinnlp.masking.masks import Mask

MAX_WORDS = 4


def place_masks(line: Line) -> list[Mask]:
    lexicon, masks = line.lexicon, []
    if not lexicon.places.tree.keys().isdisjoint(line.keys):
        for mask in lexicon.places.find(line.text):
            last = bisect_left(line.spans, (mask.end, 0)) - 1
            doubtful = line.keys[last] in lexicon.ambiguous and not capitalised(line.words[last])
            scored = (
                line.key(last + 1).isdigit() and len(line.key(last + 1)) < 3 and not line.gap(last + 1)
            )  # Glasgow 14
            if not (doubtful or scored or line.names_a_thing(last)):
                masks.append(mask)
    for i, key in enumerate(line.keys):
        if key in lexicon.place_cues and (kind := line.cue(i, lexicon.place_cues)) and line.gap(i + 1) in ("", ":"):
            masks += place_at(line, i + 1, kind)
        elif key in lexicon.prepositions and line.key(i + 1).endswith(lexicon.town_endings) and not line.gap(i + 1):
            town = line.keys[i + 1]
            innocent = town in lexicon.eponyms or town in lexicon.common_names or line.names_a_thing(i + 1)
            if capitalised(line.words[i + 1]) and not innocent:
                masks += place_at(line, i + 1)
    return masks


def place_at(line: Line, first: int, kind: str = "place") -> list[Mask]:
    last = first - 1
    while last + 1 < min(first + MAX_WORDS, len(line.words)) and (last < first or line.gap(last + 1) in ("", "-")):
        word, key = line.words[last + 1], line.keys[last + 1]
        if capitalised(word):
            innocent = key in line.lexicon.ordinary or key in line.lexicon.abbreviations
            goes_on = not line.gap(last + 2) and capitalised(line.words[last + 2])
            fits = last >= first or goes_on or not innocent
        else:
            fits = last < first and line.caseless and kind == "place" and len(key) > 3 and key.isalpha()
            fits = fits and not line.lexicon.wordlike(key)
        if not fits or len(key) < 2:
            break
        last += 1
    return [line.mask(first, last, kind)] if last >= first else []
