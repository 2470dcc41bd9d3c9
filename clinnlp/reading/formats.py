"""CSV, XLSX and JSONL, each as numbered records of text cells."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from clinnlp.reading.text import File

Record = tuple[int, list[str]]
# One way to read a file: with a certain separator, or from a certain sheet.
Reading = Callable[[], Iterator[Record]]

MAX_COLUMNS = 1000
MAX_LINE_CHARACTERS = 2_000_000
MAX_UNPACKED_BYTES = 512 * 2**20
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
TOO_WIDE = f"there are more than {MAX_COLUMNS:,} columns."

csv.field_size_limit(MAX_LINE_CHARACTERS)


def readings(file: File) -> dict[str, Reading]:
    """The ways in which this file might be a table, by a description of each."""
    if file.is_zip:
        return _sheets(file)
    if file.data.startswith(b"\xd0\xcf\x11\xe0"):
        raise file.refusal("this is an old or password-protected Excel file. Save it as XLSX or CSV.")
    if is_json(file):
        return {"JSON": partial(_json_records, file, _json_columns(file))}
    return {f"separated by {name}": partial(_csv_records, file, mark) for mark, name in SEPARATORS.items()}


def is_json(file: File) -> bool:
    return file.suffix in {".json", ".jsonl", ".ndjson"} or bool(re.match(r'\s*\[?\s*\{\s*"', file.lines().read(200)))


def lines_of(file: File) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.lines().readline, MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise file.refusal(f"the line is longer than {MAX_LINE_CHARACTERS:,} characters.", number)
        yield line


def _csv_records(file: File, separator: str) -> Iterator[Record]:
    # Leading spaces belong to the text, unless the file puts one after every separator.
    top = [line.rstrip() for line in islice(lines_of(file), 5) if separator in line.rstrip()[:-1]]
    padded = bool(top) and all(separator + " " in line for line in top)
    number = 0
    try:
        for number, cells in enumerate(
            csv.reader(lines_of(file), delimiter=separator, skipinitialspace=padded, strict=True), 1
        ):
            yield number, cells
    except csv.Error:
        raise file.refusal("a quotation mark is not closed, or text follows the closing one.", number + 1) from None


def _sheets(file: File) -> dict[str, Reading]:
    import openpyxl  # slow to import, and most files aren't workbooks

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(file.data)).infolist())
        book = unpacked <= MAX_UNPACKED_BYTES and openpyxl.load_workbook(
            io.BytesIO(file.data), read_only=True, data_only=True
        )
    except Exception:  # openpyxl lets the errors of zipfile, its XML parser and its own models through
        raise file.refusal("this is not an XLSX workbook, or it is damaged.") from None
    if not book:
        raise file.refusal(f"the workbook unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB. Save it as CSV.")
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {f"sheet “{sheet.title}”": partial(_sheet_records, file, sheet) for sheet in visible}


def _sheet_records(file: File, sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
    try:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, [_cell_text(cell) for cell in cells]
    except Exception:
        raise file.refusal("the workbook is damaged.") from None


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # 7 shown as 007
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")  # Excel's escape, which openpyxl leaves in
    return "" if value is None else str(value)


def _json_objects(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with one level of nesting flattened: {"metrics": {"bleu": 1}} has the column metrics.bleu."""
    top = file.lines().read(200).lstrip()
    is_array = top.startswith("[")
    is_whole = is_array or bool(re.match(r"\{[ \t]*[\r\n]", top))  # one object, indented
    texts = [(1, file.lines().read())] if is_whole else enumerate(lines_of(file), 1)
    for number, text in texts:
        if not text.strip():
            continue
        try:
            parsed = json.loads(text)
        except json.JSONDecodeError as error:
            raise file.refusal(
                f"this is not valid JSON ({error.msg}).", number + (error.lineno - 1) * is_whole
            ) from None
        except (RecursionError, ValueError):
            raise file.refusal("the JSON is nested too deeply, or holds an enormous number.", number) from None
        for position, entry in enumerate(parsed, 1) if is_array else [(number, parsed)]:
            if not isinstance(entry, dict):
                raise file.refusal('expected a JSON object, like {"id": "1", "text": "…"}.', position)
            flat = {}
            for key, value in entry.items():
                if isinstance(value, dict):
                    flat.update({f"{key}.{inner}": content for inner, content in value.items()})
                else:
                    flat[key] = value
            yield position, flat


def _json_columns(file: File) -> list[str]:
    columns: dict[str, None] = {}
    for number, entry in _json_objects(file):
        columns.update(dict.fromkeys(entry))
        if len(columns) > MAX_COLUMNS:
            raise file.refusal(TOO_WIDE, number)
    return list(columns)


def _json_records(file: File, columns: list[str]) -> Iterator[Record]:
    yield 0, columns
    for number, entry in _json_objects(file):
        values = map(entry.get, columns)
        yield number, [v if isinstance(v, str) else "" if v is None else json.dumps(v) for v in values]
