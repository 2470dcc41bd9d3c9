"""Keeping text as text in a CSV file that someone opens in a spreadsheet."""

from collections.abc import Iterable
from typing import Any

# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def defused(row: Iterable[Any]) -> list[Any]:
    return ["'" + cell if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]
