"""Numbers as people type them: with a decimal point or comma, or left out."""

import math
import re
from collections.abc import Iterable

from clinnlp.errors import Refusal
from clinnlp.reading.text import quote

MISSING = {"", "-", "–", ".", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nvt", "n.v.t."}
PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., \u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?", re.ASCII)
# "1,234" and "1.234" are each a little over one, or over a thousand.
TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
MAX_DIGITS = 50


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of these cells, if those that can be read in only one way agree on it."""
    numbers = [cell for cell in map(str.strip, cells) if len(cell) <= MAX_DIGITS and PLAIN.fullmatch(cell)]
    marks = {mark for cell in numbers if not TWO_READINGS.fullmatch(cell) for mark in ".," if mark in cell}
    return marks.pop() if len(marks) == 1 else None


def looks_numeric(cell: str) -> bool:
    return len(cell) <= MAX_DIGITS and any(form.fullmatch(cell.replace("−", "-")) for form in (PLAIN, GROUPED))


def parse_number(cell: str, mark: str | None = None) -> float | None:
    """The number in a cell, or None for a missing value. `mark` is the file's decimal mark, if known."""
    text = cell.strip().lower().replace("−", "-")
    if text in MISSING:
        return None
    if len(text) > MAX_DIGITS:
        text = ""
    elif doubtful := TWO_READINGS.fullmatch(text):
        if mark is None and doubtful[1] == ",":
            raise Refusal(f"{quote(cell)} can be read in two ways. Write {text.replace(',', '.')} or drop the comma.")
        if doubtful[1] != (mark or "."):
            text = text.replace(doubtful[1], "")
    elif grouped := GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    if PLAIN.fullmatch(text) and math.isfinite(number := float(text.replace(",", "."))):
        return number
    raise Refusal(f"{quote(cell)} is not a number.")
