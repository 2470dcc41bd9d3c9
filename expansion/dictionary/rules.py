"""English forms that no dictionary can list: those with a number in them (q6h, 3/7, G3P2), and plurals."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from expansion.dictionary.files import DATA
from expansion.dictionary.senses import Sense

SLOT = re.compile(r"\{(\w+)(?::(\w+))?\}")


@dataclass(frozen=True)
class Rule:
    pattern: re.Pattern[str]
    # Each long form's template, with its prior. The empty one leaves the text as written.
    senses: dict[str, float]


class Rules:
    def __init__(self) -> None:
        data = tomllib.loads((DATA / "rules.toml").read_text("utf-8"))
        self.tables: dict[str, dict[str, str]] = data["tables"]
        self.prefixes, self.numbered, self.not_plurals, self.counted, self.dotted = (
            frozenset(data[name].split()) for name in ("prefixes", "numbered", "not_plurals", "counted", "dotted")
        )
        parts = data["parts"] | {
            name: "|".join(sorted(map(re.escape, table), key=len, reverse=True)) for name, table in self.tables.items()
        }

        def group(slot: re.Match[str]) -> str:
            return f"(?P<{slot[1]}>{parts[slot[2] or slot[1]]})" if (slot[2] or slot[1]) in parts else slot[0]

        self.rules = [
            Rule(re.compile(rf"(?a:{SLOT.sub(group, rule['pattern'])})(?![^\W_])", re.I), rule["senses"])
            for rule in data["rules"]
        ]

    def matches(self, text: str, start: int) -> Iterator[tuple[int, tuple[Sense, ...]]]:
        """The end and the senses of each form that starts here."""
        for rule in self.rules:
            if found := rule.pattern.match(text, start):
                filled = ((self._fill(template, found), prior) for template, prior in rule.senses.items())
                yield found.end(), tuple(Sense(found[0], *sense, by_rule=True) for sense in filled)

    def _fill(self, template: str, found: re.Match[str]) -> str:
        def value(slot: re.Match[str]) -> str:
            if slot[1] == "s":
                return "" if found["n"] == "1" else "s"
            written, table = found[slot[1]] or "", self.tables.get(slot[2] or slot[1])
            return table[written.lower()] if table and written else written

        return SLOT.sub(value, template).strip()


@cache
def english() -> Rules:
    return Rules()


def plural(sense: Sense) -> Sense:
    """The sense with its head noun in the plural: "activities of daily living"."""
    if not sense.expansion or sense.expansion.endswith("ies"):
        return sense
    head, *rest = re.split(r"( (?:of|per|in|for|with|to|on|by|at) )", sense.expansion, maxsplit=1)
    for ending, several in (("sis", "ses"), ("[^aeiou]y", "ies"), ("(?:ss|us|x|ch|sh)", "es"), ("s", ""), ("", "s")):
        if re.search(f"{ending}$", head):
            head = head[: len(head) - {"ses": 3, "ies": 1}.get(several, 0)] + several
            break
    return replace(sense, expansion="".join([head, *rest]), equivalents=sense.wordings)
