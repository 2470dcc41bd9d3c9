"""Criteria as plain data: the shipped templates, and the rules that any rubric must meet."""

import tomllib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from annotation.models.studies import Criterion, localized
from annotation.stats.grades import Grade
from clinnlp.errors import Refusal
from clinnlp.reading.text import fold

# The fields in Criterion.DEFINITION.
Definition = dict[str, Any]

MAX_CRITERIA = 40
MAX_LEVELS = 11
MAX_VALUE = 1000
DEFAULTS: Definition = {
    "kind": "ordinal",
    "scope": "item",
    "question": {},
    "levels": [],
    "required": True,
    "follows": [],
}


@cache
def templates() -> dict[str, dict[str, Any]]:
    """By name: title, summary and criteria."""
    found = {}
    for path in sorted((Path(__file__).parent / "templates").glob("*.toml")):
        template = tomllib.loads(path.read_text("utf-8"))
        found[path.stem] = template | {"criteria": [DEFAULTS | criterion for criterion in template["criteria"]]}
    return found


def offered() -> dict[str, dict[str, Any]]:
    """Those that a researcher can start a study from. The others need items of a special kind."""
    return {name: template for name, template in templates().items() if not template.get("internal")}


def key_for(name: str, taken: set[str]) -> str:
    """The identifier that a new criterion has in exports."""
    stem = "_".join("".join(c if c.isalnum() else " " for c in name.casefold()).split())[:60] or "criterion"
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(key for key in candidates if key not in taken)


def check_rubric(definitions: list[Definition]) -> None:
    if len(definitions) > MAX_CRITERIA:
        raise Refusal(f"A rubric has at most {MAX_CRITERIA} criteria.")
    names = Counter(fold(localized(definition["name"], "en")) for definition in definitions)
    lead = next((definition for definition in definitions if definition["scope"] == Criterion.Scope.SPAN), None)
    for definition in definitions:
        name = localized(definition["name"], "en")
        if fault := ("another criterion has this name." if names[fold(name)] > 1 else _fault(definition, lead)):
            raise Refusal(f"{name}: {fault}")


def _fault(definition: Definition, lead: Definition | None) -> str | None:
    values = [level["value"] for level in definition["levels"]]
    if definition["kind"] == Criterion.Kind.TEXT:
        if values:
            return "a free-text criterion has no levels."
    elif not 2 <= len(values) <= MAX_LEVELS:
        return f"a scale has 2 to {MAX_LEVELS} levels."
    elif values != sorted(set(values)) or max(map(abs, values)) > MAX_VALUE:
        return f"number the levels in rising order, each number once, none beyond {MAX_VALUE}."
    if (definition["key"], definition["scope"]) == (Criterion.GRADE, Criterion.Scope.SPAN) and values != list(Grade):
        return "accuracy is computed from these four grades. Reword them if you like, but keep their numbers."
    if definition["follows"]:
        if lead is None or definition is lead or definition["scope"] != Criterion.Scope.SPAN:
            return "only a per-expansion criterion that comes after another can depend on its answer."
        if not set(definition["follows"]) <= {level["value"] for level in lead["levels"]}:
            return f"it depends on an answer that {localized(lead['name'], 'en')} doesn't have."
    return None
