"""A table of figures, which a page shows and a report also offers as CSV and LaTeX."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from annotation.stats.estimates import Estimate
from clinnlp.spreadsheets import defused

LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break it would open an option
    "*": "{*}",
    "−": "$-$",
    "–": "--",
    "\n": " ",
}


def figure(value: float | None, digits: int = 2) -> str:
    if value is None:
        return "–"
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def percent(value: float | None, digits: int = 1) -> str:
    return "–" if value is None else f"{100 * value:.{digits}f}%"


def thousands(value: int | None) -> str:
    return "–" if value is None else f"{value:,}"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else figure(value, 3)


FORMATS: dict[str, Any] = {"text": str, "count": thousands, "figure": figure, "percent": percent, "p": p_value}


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    # Each heading, and the key of its format. A cell may be an `Estimate`.
    columns: dict[str, str]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """With whether the column is of numbers."""
        return [(heading, kind != "text") for heading, kind in self.columns.items()]

    @property
    def cells(self) -> list[list["Shown"]]:
        return [
            [_shown(cell, *column) for cell, column in zip(row, self.columns.items(), strict=True)] for row in self.rows
        ]

    def without(self, heading: str) -> "Table":
        at = list(self.columns).index(heading)
        columns = {name: kind for name, kind in self.columns.items() if name != heading}
        return replace(self, columns=columns, rows=[[*row[:at], *row[at + 1 :]] for row in self.rows])

    def csv(self) -> str:
        """Unrounded, with a column for either end of an interval."""
        wide = [any(isinstance(cell, Estimate) for cell in column) for column in zip(*self.rows, strict=True)]

        def spread(row: Sequence[Any]) -> Iterator[Any]:
            for cell, has_ends in zip(row, wide, strict=True):
                parts = (cell.value, cell.low, cell.high) if isinstance(cell, Estimate) else (cell, None, None)
                yield from parts[: 3 if has_ends else 1]

        ends = (
            (name, f"{name}, low", f"{name}, high")[: 3 if has else 1]
            for name, has in zip(self.columns, wide, strict=True)
        )
        lines = [[name for names in ends for name in names], *map(spread, self.rows)]
        csv.writer(text := io.StringIO()).writerows(map(defused, lines))
        return text.getvalue()

    def latex(self) -> str:
        """It needs the package booktabs."""
        escape = str.maketrans(LATEX)
        rows = [
            list(self.columns),
            *([f"{c.text} ({c.interval})" if c.interval else c.text for c in row] for row in self.cells),
        ]
        head, *body = (" & ".join(cell.translate(escape) for cell in row) + r" \\" for row in rows)
        alignment = "".join("r" if is_number else "l" for _, is_number in self.headings)
        caption = f"{self.title}. {self.note}".strip().translate(escape)
        lines = [r"\begin{table}", rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head]
        return "\n".join([*lines, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


class Shown(NamedTuple):
    heading: str
    is_number: bool
    text: str
    interval: str = ""


def _shown(cell: Any, heading: str, kind: str) -> Shown:
    write = FORMATS[kind]
    if not isinstance(cell, Estimate):
        return Shown(heading, kind != "text", write(cell))
    return Shown(
        heading, True, write(cell.value), "" if cell.low is None else f"{write(cell.low)} to {write(cell.high)}"
    )
