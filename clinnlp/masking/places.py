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
            if not doubtful and not line.names_a_thing(last):
                masks.append(mask)
    for i, key in enumerate(line.keys):
        if key in lexicon.place_cues and (kind := line.cue(i, lexicon.place_cues)) and line.gap(i + 1) in ("", ":"):
            masks += place_at(line, i + 1, kind)
    return masks


def place_at(line: Line, first: int, kind: str = "place") -> list[Mask]:
    last = first - 1
    while last + 1 < min(first + MAX_WORDS, len(line.words)) and (last < first or line.gap(last + 1) in ("", "-")):
        word, key = line.words[last + 1], line.keys[last + 1]
        if capitalised(word):
            fits = last >= first or not (key in line.lexicon.ordinary or key in line.lexicon.abbreviations)
        else:
            fits = last < first and line.caseless and kind == "place" and len(key) > 3 and key.isalpha()
            fits = fits and not line.lexicon.wordlike(key)
        if not fits or len(key) < 2:
            break
        last += 1
    return [line.mask(first, last, kind)] if last >= first else []
