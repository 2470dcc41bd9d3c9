"""Which of the open items a rater gets, so that systems, cases and pairs of raters even out."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotation.models.items import WITHIN_CASE_BITS

# Until two raters share this many items, those that link them go first.
LINK = 3
# This many of the items that others have begun are left open, for whoever joins later to be linked through.
RESERVE = 8
RECENT_CASES = 30
# How often the oldest open item is taken whatever it is, so that none is left behind for good.
OLDEST = 0.05


class Option(NamedTuple):
    pk: int
    shuffle: int
    system: str
    taken: int

    @property
    def case(self) -> int:
        return self.shuffle >> WITHIN_CASE_BITS


@dataclass
class Tally:
    """What one rater has been handed."""

    systems: Counter[str] = field(default_factory=Counter)
    # By the id of a rater who had the item before them.
    partners: Counter[str] = field(default_factory=Counter)
    cases: list[int] = field(default_factory=list)
    # By kind.
    checks: Counter[str] = field(default_factory=Counter)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Tally":
        systems, partners, checks = (Counter[str](data.get(name)) for name in ("systems", "partners", "checks"))
        return cls(systems, partners, data.get("cases", []), checks)

    def take(self, options: Sequence[Option], holders: Mapping[int, list[int]], *, more_follow: bool) -> Option:
        """Choose and count one. `holders` has the raters of the options that have any."""
        fewest = min(self.systems[option.system] for option in options)
        recent, begun = Counter(self.cases), sum(option.pk in holders for option in options)

        def cost(option: Option) -> tuple[float, ...]:
            ahead = self.systems[option.system] - fewest
            shared = min((self.partners[str(rater)] for rater in holders.get(option.pk, ())), default=None)
            if shared is None:
                need = 2
            elif shared < LINK and (begun > 1 or not self.partners):
                need = 0
            else:
                need = 1 if begun > RESERVE else 3
            return ahead > 1, need, ahead, recent[option.case], shared or 0, random.random()

        chosen = options[0] if more_follow and random.random() < OLDEST else min(options, key=cost)
        self.systems[chosen.system] += 1
        self.partners.update(map(str, holders.get(chosen.pk, ())))
        self.cases = [*self.cases, chosen.case][-RECENT_CASES:]
        return chosen
