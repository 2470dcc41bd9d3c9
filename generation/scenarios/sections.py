"""A table in a scenario's TOML, read with messages that say which entry is wrong."""

import builtins
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from clinnlp.errors import Refusal
from clinnlp.reading.text import check_text, quote
from generation.words import WORD, Phrases

FIELD = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Section:
    values: dict[str, Any]
    path: str

    def refusal(self, key: str, cause: str) -> Refusal:
        return Refusal(f"In the scenario, {self.path}{key[:60]} {cause}")

    def allow(self, *keys: str) -> tuple[str, ...]:
        """A misspelt key would otherwise be ignored without a word."""
        for key in self.values.keys() - keys:
            raise self.refusal(key, f"is not known. Use: {', '.join(sorted(keys))}.")
        return keys

    def get(self, key: str, kind: type, described: str) -> Any:
        if key not in self.values:
            raise self.refusal(key, "is missing.")
        if type(self.values[key]) is not kind:
            raise self.refusal(key, f"must be {described}.")
        return self.values[key]

    def text(self, key: str, limit: int = 20_000) -> str:
        text = check_text(self.get(key, str, "text in quotes"), f"In the scenario, {self.path}{key}", limit).strip()
        if not text:
            raise self.refusal(key, "is empty.")
        return text

    def template(self, key: str, fields: Collection[str]) -> str:
        for name in set(FIELD.findall(self.text(key))).difference(fields):
            raise self.refusal(key, f"can't use {{{name[:40]}}}. It can use: {', '.join(sorted(fields))}.")
        return self.text(key)

    def terms(self, key: str) -> Phrases:
        return Phrases(re.split("[,\n]", self.text(key, limit=2_000_000)))

    def list(self, key: str) -> builtins.list[str]:
        entries = self.get(key, list, 'a list, like ["Yes.", "Right."]')
        if not entries or not all(isinstance(entry, str) and WORD.search(entry) for entry in entries):
            raise self.refusal(key, "must list one or more texts in quotes.")
        return [" ".join(check_text(entry, f"In the scenario, {self.path}{key}", 200).split()) for entry in entries]

    def table(self, key: str) -> "Section":
        return Section(self.get(key, dict, "a table"), f"{self.path}{key}.")

    def entries(self, key: str, named_by: str, limit: int) -> builtins.list["Section"]:
        tables = self.get(key, list, f"a series of [[{key}]] tables")
        if not 0 < len(tables) <= limit or not all(isinstance(table, dict) for table in tables):
            raise self.refusal(key, f"must be 1 to {limit:,} [[{key}]] tables.")
        entries = [Section(table, f"{key}[{number}].") for number, table in enumerate(tables, 1)]
        [(name, count)] = Counter(entry.text(named_by) for entry in entries).most_common(1)
        if count > 1:
            raise self.refusal(key, f"has the {named_by} {quote(name)} {count} times.")
        return entries
