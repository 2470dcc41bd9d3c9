"""The starter dictionary: common English clinical abbreviations, model-written, with estimated weights."""

import csv
import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

STARTER = Path(__file__).parent / "data" / "starter.tsv"


@dataclass(frozen=True)
class Sense:
    # Empty for an ordinary word, which is left as written.
    expansion: str
    prior: float


class Dictionary:
    def __init__(self, path: Path) -> None:
        exact: dict[str, Counter[str]] = defaultdict(Counter)
        any_case: dict[str, Counter[str]] = defaultdict(Counter)
        for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            exact[row["abbreviation"]][row["expansion"]] += int(row["weight"])
            any_case[row["abbreviation"].lower()][row["expansion"]] += int(row["weight"])
        self.version = f"{path.stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:12]}"
        self._exact = {spelling: _senses(weights) for spelling, weights in exact.items()}
        self._any_case = {spelling: _senses(weights) for spelling, weights in any_case.items()} | self._exact

    def senses(self, word: str) -> list[Sense]:
        """Commonest first. The exact spelling goes before the lower-case one, and that before any other case."""
        return self._exact.get(word) or self._any_case.get(word.lower(), [])


@cache
def starter() -> Dictionary:
    return Dictionary(STARTER)


def _senses(weights: Counter[str]) -> list[Sense]:
    return [Sense(expansion, weight / weights.total()) for expansion, weight in weights.most_common()]
