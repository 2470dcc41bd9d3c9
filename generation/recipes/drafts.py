"""A dialogue that is being written."""

from dataclasses import dataclass, field
from typing import Any

from generation.recipes.base import Line


@dataclass
class Draft:
    """A dialogue between two parts, as JSON can hold it. All text in it has passed the leak check."""

    turns: list[Line] = field(default_factory=list)
    # A record per finished part.
    parts: list[dict[str, Any]] = field(default_factory=list)
    # The next part's variations, best first, while they await a choice.
    offered: list[dict[str, Any]] = field(default_factory=list)
    rejected: list[dict[str, Any]] = field(default_factory=list)
    resampled: dict[str, int] = field(default_factory=dict)
    failure: str = ""

    def choose(self, number: int, by: str) -> None:
        for variation in self.offered:
            about = {key: variation[key] for key in ("topic", "variation", "seed", "penalty", "faults")}
            if variation["variation"] == number:
                self.turns += variation["turns"]
                self.parts.append(about | {key: variation[key] for key in ("prompts", "given_words")} | {"by": by})
            else:
                self.rejected.append(about | {"reason": f"not chosen by the {by}", "turns": variation["turns"]})
        self.offered = []
