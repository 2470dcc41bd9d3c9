"""A user's dictionary as JSON: in the database, and in the folder of a job, which later edits must not reach."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from expansion.dictionary.files import checked_sense, in_use
from expansion.dictionary.senses import Dictionary, Sense

FIELDS = ("abbreviation", "expansion", "prior", "equivalents", "flags", "explanation")
SNAPSHOT = "dictionary.json"

# {"name", "language", "alone", "senses"}, or None for the built-in dictionary.
Snapshot = dict[str, Any] | None


def stored_senses(senses: Iterable[Sense]) -> list[dict[str, Any]]:
    return [{field: getattr(sense, field) for field in FIELDS} for sense in senses]


def own_dictionary(snapshot: dict[str, Any]) -> Dictionary:
    return Dictionary(
        snapshot["name"], snapshot["language"], (checked_sense(**s, own=True) for s in snapshot["senses"])
    )


def dictionary_of(snapshot: Snapshot) -> Dictionary:
    return in_use(own_dictionary(snapshot), alone=snapshot["alone"]) if snapshot else in_use(None)


def save_snapshot(folder: Path, snapshot: Snapshot) -> None:
    (folder / SNAPSHOT).write_text(json.dumps(snapshot), "utf-8")


def snapshot_in(folder: Path | None) -> Snapshot:
    return json.loads((folder / SNAPSHOT).read_text("utf-8")) if folder else None


def dictionary_in(folder: Path | None) -> Dictionary:
    return dictionary_of(snapshot_in(folder))
