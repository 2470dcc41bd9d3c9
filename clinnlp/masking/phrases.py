"""deduce's 200,000 streets and institutions, without spelling out their variants.

deduce makes every combination of Burgemeester or Burg., straat or str, ij or y, which takes a minute and a gigabyte.
Here a name is looked up by a key that its variants share, so there is nothing to build or to cache.
"""

import json
import re
from pathlib import Path

from docdeid.ds import LookupTrie

from clinnlp.masking.masks import folded

WORD = re.compile(r"\w+")
MAX_TOKENS = 24
MIN_LENGTH = 4


def _plain(text: str) -> str:
    return folded(text).replace("ij", "y")


class Phrases(LookupTrie):
    """Offers what deduce's annotator uses of a trie: the first words, and the longest match."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.short: dict[str, str] = {}
        self.endings: dict[str, str] = {}
        firsts = self._read_variants(folder / "transform.json")
        self.ending = re.compile(f"(?:{'|'.join(self.endings) or '$^'})$")
        items, exceptions = (set((folder / f).read_text("utf-8").splitlines()) for f in ("items.txt", "exceptions.txt"))
        text = "\n".join(item for item in items - exceptions if len(item) >= MIN_LENGTH)
        self.keys = {self._key(WORD.findall(item)) for item in _plain(text).split("\n")}
        firsts.update(re.findall(r"(?m)^(?:\w+|\S)", text))
        firsts.update([first.replace(*swap) for first in firsts for swap in (("ij", "y"), ("y", "ij"))])
        self.children = dict.fromkeys(firsts, self)

    def _read_variants(self, file: Path) -> set[str]:
        """Notes the shortest form of each word and ending, and returns all forms of the words."""
        forms: set[str] = set()
        for transform in json.loads(file.read_text("utf-8"))["transforms"].values():
            for pattern, variants in transform.items():
                plain = ["".join(WORD.findall(_plain(variant))) for variant in variants]
                shortest = min(plain, key=len)
                if len(max(plain, key=len)) > 2 and shortest:
                    whole = pattern.startswith(r"\b") or pattern[0].isupper()
                    (self.short if whole else self.endings).update(dict.fromkeys(plain, shortest))
                if not pattern.endswith("$"):
                    forms.update(form for v in variants if v[:1].isalpha() for form in (v, v.rstrip(".")))
        return forms

    def _key(self, words: list[str]) -> str:
        joined = "".join([self.short.get(word, word) for word in words])
        return joined[:-12] + self.ending.sub(lambda found: self.endings[found[0]], joined[-12:])

    def longest_matching_prefix(self, item: list[str], start_i: int = 0) -> list[str] | None:
        longest, words, capital = None, [], False
        for end, token in enumerate(item[start_i : start_i + MAX_TOKENS], start_i + 1):
            if more := WORD.findall(_plain(token)):
                words += more
                capital = capital or token != token.lower()
                if capital and self._key(words) in self.keys:
                    longest = item[start_i:end]
            if not capital and len(words) > 2:
                break
        return longest
