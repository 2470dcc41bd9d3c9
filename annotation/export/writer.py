"""Writing a data set: each table as CSV and JSONL, and a Data Package that describes them."""

import csv
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import connection
from django.db.models import Max

from annotation.export.rows import Dataset
from annotation.export.schema import REFERENCES, TABLES, Table
from annotation.models import Study
from annotation.results.scores import wants_simulated
from clinnlp import __version__
from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.spreadsheets import defused

CSV_NOTE = "In the CSV, text that a spreadsheet would run as a formula has an apostrophe in front. The JSONL is exact."
HELD_BACK = {
    "not reviewed": "their masks have been reviewed",
    "basis not cleared": "they have been checked against the real consultation that they were written from",
    "not cleared": "cleared, as possible patient data",
}


def export_study(
    *, actor: User | None, study: Study, folder: Path, ratings: str | None, cleared: bool
) -> dict[str, Any]:
    """Write the files, and say what they hold and what was held back."""
    record(actor, "study.export", study.slug, cleared=cleared)
    with _snapshot():
        study.refresh_from_db()
        dataset = Dataset(study, simulated=wants_simulated(study, ratings), cleared=cleared)
        counts = {table.name: _write_table(table, dataset, folder) for table in TABLES}
        notes = _notes(dataset)
        package = _package(dataset, folder, notes)
    (folder / "datapackage.json").write_text(
        json.dumps(package, indent=2, ensure_ascii=False) + "\n", "utf-8", newline=""
    )
    return {"rows": counts, "simulated": dataset.simulated, "notes": notes}


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read all tables as of one moment while rating goes on. `atomic` would take SQLite's write lock."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(table: Table, dataset: Dataset, folder: Path) -> int:
    names = [column.name for column in table.columns]
    encode = json.JSONEncoder(ensure_ascii=False).encode
    count = 0
    with (
        (folder / f"{table.name}.csv").open("w", encoding="utf-8-sig", newline="") as sheet,  # Excel needs the BOM
        (folder / f"{table.name}.jsonl").open("w", encoding="utf-8", newline="") as lines,
    ):
        writer = csv.writer(sheet)
        writer.writerow(names)
        for row in getattr(dataset, table.name)():
            writer.writerow(defused(row))
            lines.write(encode(dict(zip(names, row, strict=True))) + "\n")
            count += 1
    return count


def _notes(dataset: Dataset) -> list[str]:
    notes = ["All ratings in this data set are simulated. No person gave them."] if dataset.simulated else []
    counts = Counter(dataset.withheld.values())
    for reason, until in HELD_BACK.items():
        if counts[reason]:
            notes.append(f"Items whose text and metrics are held back until {until}: {counts[reason]:,}.")
    if not dataset.cleared and dataset.work.exclude(comment="").exists():
        notes.append("Raters' comments are held back until cleared.")
    if dataset.raters_left_out:
        notes.append(f"Raters left out because they have not agreed to publication: {dataset.raters_left_out:,}.")
    return notes


def _package(dataset: Dataset, folder: Path, notes: list[str]) -> dict[str, Any]:
    study = dataset.study
    # The day of the last change to the data, so that the same data gives the same bytes.
    changes = [
        study.created_at,
        study.sources.filter(published=True).aggregate(last=Max("created_at"))["last"],
        dataset.work.aggregate(last=Max("submitted_at"))["last"],
    ]
    return {
        "$schema": "https://datapackage.org/profiles/2.0/datapackage.json",
        "name": study.slug,
        "title": study.title + " (simulated ratings)" * dataset.simulated,
        "description": " ".join([f"A human-evaluation study, exported by clinnlp {__version__}.", *notes, CSV_NOTE]),
        "created": max(filter(None, changes)).strftime("%Y-%m-%dT00:00:00Z"),
        "resources": [resource for table in TABLES for resource in _resources(table, folder)],
    }


def _resources(table: Table, folder: Path) -> list[dict[str, Any]]:
    def file(name: str, extension: str, mediatype: str) -> dict[str, Any]:
        path = folder / f"{table.name}.{extension}"
        with path.open("rb") as stream:
            checksum = hashlib.file_digest(stream, "sha256").hexdigest()
        described = {"name": name, "path": path.name, "description": table.description, "format": extension}
        return described | {
            "mediatype": mediatype,
            "encoding": "utf-8",
            "bytes": path.stat().st_size,
            "hash": f"sha256:{checksum}",
        }

    schema: dict[str, Any] = {"fields": [vars(column) for column in table.columns]}
    if table.key:
        schema["primaryKey"] = table.key
    links = [(c.name, REFERENCES[c.name]) for c in table.columns if REFERENCES.get(c.name, table.name) != table.name]
    if links:
        schema["foreignKeys"] = [{"fields": [c], "reference": {"resource": other, "fields": [c]}} for c, other in links]
    dialect = {"delimiter": ",", "doubleQuote": True, "skipInitialSpace": False}
    return [
        file(table.name, "csv", "text/csv") | {"type": "table", "dialect": dialect, "schema": schema},
        # Under the format "jsonl", validators would guess a schema, and refuse a file without rows.
        file(f"{table.name}-jsonl", "jsonl", "application/jsonl") | {"format": "json-lines"},
    ]
