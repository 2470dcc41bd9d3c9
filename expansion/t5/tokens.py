"""Text as a T5 model reads and writes it."""

from collections.abc import Sequence
from typing import Any

PREFIX = "expand abbreviations: "


class _Legible(dict[int, str]):
    """A table for `str.translate` that asks the tokenizer about each character once."""

    def __init__(self, tokens: "Tokens", lower_case: bool) -> None:
        self._tokens, self._lower_case = tokens, lower_case

    def __missing__(self, code: int) -> str:
        letter = chr(code).lower()[0] if self._lower_case else chr(code)
        survives = letter.isprintable() and self._tokens.decode(self._tokens.encode([letter])[0]) == letter
        self[code] = letter if survives else " "
        return self[code]


class Tokens:
    def __init__(self, tokenizer: Any, lower_case: bool) -> None:
        self.tokenizer, self._legible = tokenizer, _Legible(self, lower_case)

    def legible(self, text: str) -> str:
        """With every offset kept, and a space for each character that the vocabulary lacks.

        T5's own lacks "<" and "~", among many others. A model can't copy what it can't write, so it isn't shown them.
        """
        return text.translate(self._legible)

    def encode(self, texts: Sequence[str], prefix: str = "") -> list[list[int]]:
        """Each ends with the end token, and only there: a "</s>" in a text is four characters."""
        tidied = [" ".join((prefix + text).split()) for text in texts]
        return self.tokenizer(tidied, split_special_tokens=True, verbose=False)["input_ids"]

    def decode(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False).strip()
