"""Text and senses as the encoder's tokens. A long text becomes overlapping windows."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

from expansion.dictionary.senses import Sense

# Letters and digits are split, so that every candidate starts a token. A line break is a token too.
WORD = re.compile(r"[^\W\d_]{1,40}|\d{1,40}|\n\s*|\S")
MAX_TOKENS = 128
# The context that a candidate has on either side, at least, unless the text ends sooner.
MARGIN = 24
# Lower case, upper case, capitalised and mixed; each with or without a space before it.
SHAPES = 8
ORDINARY = "an ordinary word"


class Encoded(NamedTuple):
    tokens: list[int]
    shapes: list[int]
    marks: list[int]


def meaning(sense: Sense) -> str:
    """What the encoder reads for a sense. A rule's senses share one, whatever their numbers."""
    return _without_numbers(sense.expansion) if sense.by_rule and sense.expansion else sense.expansion or ORDINARY


@lru_cache(10_000)
def _without_numbers(expansion: str) -> str:
    return re.sub(r"\d[\d.+–-]*", "2", expansion).removesuffix("s")


def has_both_cases(text: str) -> bool:
    """Whether letter case says anything. One capital, however often, may be a mask for names or numbers."""
    letters = set(text)
    return sum(map(str.isupper, letters)) > 1 and any(map(str.islower, letters))


class Tokens:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self.first, self.last = tokenizer.encode("").ids
        self._word = lru_cache(100_000)(self._encode_word)

    def sense(self, description: str) -> Encoded:
        tokens = [self.first, *self._text(description.lower())[0][: MAX_TOKENS // 4], self.last]
        return Encoded(tokens, [0] * len(tokens), [0])

    def windows(self, text: str, starts: Sequence[int]) -> Iterator[Encoded]:
        """Windows whose marks, taken together, are the tokens at these rising offsets."""
        tokens, shapes, offsets = self._text(text)
        marks = [min(bisect_left(offsets, start), len(tokens) - 1) for start in starts]
        size, done = MAX_TOKENS - 2, 0
        while done < len(marks):
            left = max(0, min(marks[done] - MARGIN, len(tokens) - size))
            right = left + size
            until = len(marks) if right >= len(tokens) else bisect_left(marks, right - MARGIN)
            yield Encoded(
                [self.first, *tokens[left:right], self.last],
                [0, *shapes[left:right], 0],
                [mark - left + 1 for mark in marks[done:until]],
            )
            done = until

    def _text(self, text: str) -> tuple[list[int], list[int], list[int]]:
        """Each token, its shape, and the offset of its word."""
        tokens: list[int] = []
        shapes: list[int] = []
        offsets: list[int] = []
        previous = -1
        for word in WORD.finditer(text):
            (pieces, case), (start, end) = self._word(word[0][:40]), word.span()
            tokens += pieces
            shapes += [case + 4 * (start == previous)] * len(pieces)
            offsets += [start] * len(pieces)
            previous = end
        return tokens, shapes, offsets

    def _encode_word(self, word: str) -> tuple[list[int], int]:
        pieces = self.tokenizer.encode("¶" if word.isspace() else word, add_special_tokens=False).ids
        case = 0 if word == word.lower() else 1 if word.isupper() else 2 if word.istitle() else 3
        return pieces or [self.last], case
