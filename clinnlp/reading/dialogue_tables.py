"""Conversations in tables and JSON: a row per turn, or a dialogue per cell."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from clinnlp.errors import Refusal
from clinnlp.reading.labels import RULE, Line, label_lines
from clinnlp.reading.spans import json_list
from clinnlp.reading.tables import ID_NAMES, TEXT_NAMES, Row, Table, name_in
from clinnlp.reading.text import check_text, fold, quote, tidy
from clinnlp.reading.transcripts import Script, Turn, parse_turns, stated

# A column of that name holds a dialogue or, beside a column of text, its id.
DIALOGUE_NAMES = ["dialogue", "dialoog", "gesprek"]
TURN_NAMES = ["turns", "utterances", *TEXT_NAMES, *DIALOGUE_NAMES, "transcript", "output", "summary", "utterance"]
SPEAKER_NAMES = ["speaker", "spreker"]
LANGUAGE_NAMES = ["language", "taal", "lang"]

WHOLES = [*DIALOGUE_NAMES, "dialog", "conversation", "conversatie", "consult", "consultation", "transcript"]
OWN_ID_NAMES = [f"{whole} {word}" for whole in [*WHOLES, "gespreks", "encounter"] for word in ("id", "nr", "nummer")]
SAID_NAMES = ["text", "tekst", "utterance", "uiting", "uitspraak", "content", "inhoud", "message", "sentence", "zin"]
ALIASES = {
    "id": [*OWN_ID_NAMES, *WHOLES, "file", "bestand", *ID_NAMES],
    "text": ["turns", "utterances", "segments", "messages", *WHOLES, "transcriptie", "transcription", *SAID_NAMES],
    "speaker": [*SPEAKER_NAMES, "speaker id", "speaker name", "speaker label", "role", "rol", "who", "wie"],
    "language": LANGUAGE_NAMES,
    "title": ["title", "titel"],
}
MAX_SPEAKER_CHARACTERS = 100
MAX_ROWS = 500_000


def is_turn_list(cell: str) -> bool:
    return bool(re.match(r"\s*+\[\s*+\{", cell))


def cell_turns(cell: str) -> list[Turn]:
    """The turns in a JSON list, or in `Speaker: text` lines."""
    if not is_turn_list(cell):
        return parse_turns(check_text(cell, "the text").splitlines())
    turns: list[Turn] = []
    for position, entry in enumerate(json_list(cell, "the turns"), 1):
        fields = {fold(name): value for name, value in entry.items()}
        speaker = next((fields[name] for name in map(fold, ALIASES["speaker"]) if name in fields), None)
        text = next((fields[name] for name in SAID_NAMES if name in fields), None)
        if not isinstance(speaker, str | int) or not isinstance(text, str) or not str(speaker).strip():
            raise Refusal(f"each turn needs a speaker and a text, and turn {position} lacks one.")
        speaker = check_text(tidy(str(speaker)), "a speaker's name", MAX_SPEAKER_CHARACTERS)
        turns.append({"speaker": speaker, "text": text})
    return turns


def table_scripts(table: Table) -> Iterator[Script]:
    columns = table.guess(ALIASES)
    # Beside "utterances", a speaker column says something about the dialogue. Beside "text", "gesprek" is an id.
    per_turn = columns["speaker"] and not any(is_turn_list(row[columns["text"]]) for row in table.head)
    said = table.find(SAID_NAMES)
    if said and (per_turn or not any(re.search(r"[:\[\n]", row[columns["text"]]) for row in table.head)):
        columns["text"] = said
    columns["id"] = table.find([name for name in ALIASES["id"] if fold(name) != fold(columns["text"])])
    rows = list(_rows(table, [column for column in columns.values() if column]))
    return _row_per_turn(table, columns, rows) if per_turn else _row_per_dialogue(table, columns, rows)


def _rows(table: Table, used: list[str]) -> Iterator[tuple[int, Row]]:
    """Without a header that is repeated on each page, or the dashes under a Markdown one."""
    for position, (number, row) in enumerate(table.rows()):
        if position == MAX_ROWS:
            raise table.file.refusal(f"a table of conversations has at most {MAX_ROWS:,} rows. Split it.", number)
        if not all(row[column].strip() == column or RULE.fullmatch(row[column].strip(" :")) for column in used):
            yield number, {column: row[column] for column in used}


def _row_per_turn(table: Table, columns: dict[str, str], rows: list[tuple[int, Row]]) -> Iterator[Script]:
    rows = [(number, row) for number, row in rows if row[columns["text"]].strip()]
    column = columns["id"] if _names_dialogues(table, columns["id"], rows) else ""
    scripts: dict[str, Script] = {}
    for number, row in rows:
        with table.file.blame(number):
            key = name_in(row, column) if column else table.file.stem
            if key not in scripts:
                scripts[key] = _script(table, columns, number, row, key, [])
            scripts[key].lines.append(stated(name_in(row, columns["speaker"]), tidy(row[columns["text"]])))
    yield from scripts.values()


def _names_dialogues(table: Table, column: str, rows: list[tuple[int, Row]]) -> bool:
    """A column called "id" or "nr" may number the turns instead."""
    if not column or fold(column) not in set(map(fold, ID_NAMES)) - set(map(fold, OWN_ID_NAMES)):
        return bool(column)
    keys = [tidy(row[column]) for _, row in rows]
    if any(a and a == b for a, b in pairwise(keys)):
        return True
    seen: set[str] = set()
    for key, (number, _) in zip(keys, rows, strict=True):
        if key in seen or (not key and seen):
            cause = f"the column {quote(column)} may number turns or dialogues. Add a column “dialogue id”."
            raise table.file.refusal(cause, number)
        seen.update([key] if key else [])
    return False


def _row_per_dialogue(table: Table, columns: dict[str, str], rows: list[tuple[int, Row]]) -> Iterator[Script]:
    seen: dict[str, int] = {}
    for position, (number, row) in enumerate(rows, 1):
        with table.file.blame(number):
            key = name_in(row, columns["id"]) if columns["id"] else table.file.stem + f"-{position}" * (len(rows) > 1)
            if seen.setdefault(key, number) != number:
                raise Refusal(f"row {seen[key]} has the same id. With a row per turn, add a column “speaker”.")
            cell = row[columns["text"]]
            if is_turn_list(cell):
                lines = [stated(turn["speaker"], tidy(turn["text"])) for turn in cell_turns(cell)]
            else:
                lines = label_lines(check_text(cell, "the text").splitlines())
            script = _script(table, columns, number, row, key, lines)
        yield replace(script, is_skipped=cell.strip() == "[]")


def _script(table: Table, columns: dict[str, str], number: int, row: Row, key: str, lines: list[Line]) -> Script:
    language = name_in(row, columns["language"], required=False)
    title = tidy(row[columns["title"]]) if columns["title"] else ""
    return Script(key, table.file.name, lines, number, language, title)
