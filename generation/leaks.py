"""The leak check: no run of 8 words from a reference, and no masked identifier, whatever the case or punctuation."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from clinnlp.masking.masks import PLACEHOLDER
from generation.words import plain

RUN = 8
# Text is compared without its spaces and punctuation, so one side may have more words: "don't" and "dont".
MAX_PIECES = 2 * RUN
PIECE = re.compile(r"[^\W_]+")
CAPITALISED = re.compile(r"(?<=[\w,] )[^\W\d_a-z][^\W\d_A-Z]{2,}\b")
LONG_NUMBER = re.compile(r"\d(?:[ .-]?\d){6,}")
COPIED = f"{RUN} words in a row from a reference"
IDENTIFIED = "an identifier from a reference"


def pieces(text: str) -> list[str]:
    return PIECE.findall(text.lower() if text.isascii() else plain(text))


class LeakCheck:
    def __init__(self, labels: Iterable[str], everyday: Collection[str], invented: Iterable[str] = ()) -> None:
        """`labels` are the speakers' names in prompts. `everyday` words identify nobody unless they are capitalised.

        `invented` words come from the samples and case cards, so a capital doesn't make them suspect.
        """
        self.labels = {piece for label in labels for piece in pieces(label)}
        self.everyday = everyday
        self.harmless = self.labels.union(everyday, invented)
        self.runs: set[int] = set()
        self.identifiers: set[str] = set()
        self.capitalised: set[str] = set()

    def protect(self, lines: Sequence[str], identifiers: Iterable[tuple[str, str]]) -> None:
        """Add a reference: its masked lines, and the text and kind of what was masked."""
        text = "\n".join(lines)
        for words in self._readings(text):
            self.runs.update(hash("".join(words[start : start + RUN])) for start in range(len(words) - RUN + 1))
        for identifier, kind in identifiers:
            parts = pieces(identifier)
            self._forbid(parts)
            for part in parts if kind == "name" else ():
                if len(part) > 2 and part not in self.everyday:
                    self._forbid([part])
        # Masking can miss. So whatever else looks like a name or a number stays out too.
        lower_case = set(map(plain, filter(str.islower, PIECE.findall(text))))
        for word in map(plain, CAPITALISED.findall(text)):
            if word not in lower_case and word not in self.harmless:
                self._forbid([word])
        for number in LONG_NUMBER.findall(text):
            self._forbid(pieces(number))

    def failure(self, before: Sequence[str], new: Sequence[str]) -> str | None:
        """Why the new lines can't follow those that already passed, or None. Runs cross lines."""
        text = "\n".join([*before[-MAX_PIECES:], *new])
        if not self.capitalised.isdisjoint(map(plain, CAPITALISED.findall(text))):
            return IDENTIFIED
        for words in self._readings(text):
            for start in range(len(words)):
                stretch = ""
                for word in words[start : start + MAX_PIECES]:
                    stretch += word
                    if stretch in self.identifiers:
                        return IDENTIFIED
                    if hash(stretch) in self.runs:
                        return COPIED
        return None

    def _forbid(self, parts: list[str]) -> None:
        if len(parts) == 1 and (parts[0] in self.everyday or len(parts[0]) < 3):
            self.capitalised.add(parts[0])
        elif parts:
            self.identifiers.add("".join(parts[:MAX_PIECES]))

    def _readings(self, text: str) -> Iterator[list[str]]:
        """As written; and without labels and placeholders, which a copy may add or leave out."""
        words = pieces(text)
        yield words
        bare = [word for word in pieces(PLACEHOLDER.sub(" ", text)) if word not in self.labels]
        if len(bare) < len(words):
            yield bare
