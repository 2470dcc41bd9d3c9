"""A line of text as words, with what stands between them."""

import re
from functools import cached_property
from typing import Any

from clinnlp.masking.lexicon import Cues, Lexicon
from clinnlp.masking.masks import PLACEHOLDER, Mask, folded

# Takes in O'Brien and McDonald, but not the 's of a possessive.
WORD = re.compile(r"(?<!\w)(?:[OoDd]['’](?=\w\w))?(?!(?<=\w['’])[sS]\b)\w[\w\u0300-\u036f]*")
HIDDEN = "\0"


class Line:
    def __init__(self, text: str, lexicon: Lexicon) -> None:
        # No rule can see a placeholder, or reach across one.
        self.text = PLACEHOLDER.sub(lambda found: HIDDEN * len(found[0]), text) if "[" in text else text
        self.lexicon = lexicon
        self.words: list[str] = WORD.findall(self.text)
        self.keys = list(map(str.lower if text.isascii() else folded, self.words))

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [word.span() for word in WORD.finditer(self.text)]

    @cached_property
    def caseless(self) -> bool:
        """Whether capitals say nothing here: there are none after the first word, or they are most of the letters."""
        later = [word for word in self.words[1:] if len(word) > 1]
        return not any(map(capitalised, later)) or 2 * sum(map(str.isupper, later)) > len(later)

    def gap(self, i: int) -> str:
        """What stands before word i, without spaces. A full stop stands for the line's edges."""
        if not 0 < i < len(self.words):
            return "."
        return self.text[self.spans[i - 1][1] : self.spans[i][0]].strip(" \t\xa0").replace("’", "'")

    def key(self, i: int) -> str:
        return self.keys[i] if 0 <= i < len(self.keys) else ""

    def mask(self, first: int, last: int, kind: str) -> Mask:
        return Mask(self.spans[first][0], self.spans[last][1], kind)

    def cue(self, i: int, cues: Cues) -> Any:
        """The meaning of the longest cue that ends at word i."""
        for words, meaning in cues.get(self.key(i), ()):
            if self.keys[max(0, i + 1 - len(words)) : i + 1] == words:
                return meaning
        return None

    def names_a_thing(self, i: int) -> bool:
        """Whether word i is part of a term, like Bell's palsy or Jackson-Pratt drain."""
        heads, gap = self.lexicon.heads, self.gap(i + 1).lower()
        if self.key(i - 1) == "morbus" or (self.key(i - 1) in ("van", "of") and self.key(i - 2) in heads):
            return True
        if gap not in ("", "'s", "'", "-"):
            return False
        if self.key(i + 1) in heads:
            return True
        return (
            self.key(i + 2) in heads
            and self.gap(i + 2) in ("", "'s")
            and (gap == "-" or capitalised(self.words[i + 1]))
        )


def capitalised(word: str) -> bool:
    """Like Smith or McDonald, and unlike MS, HbA1c or CRPs."""
    if word.istitle():
        return word.isalpha() or not any(map(str.isdigit, word))
    return word.isalpha() and word[0].isupper() and word[1:2].islower() and word[-2:].islower()
