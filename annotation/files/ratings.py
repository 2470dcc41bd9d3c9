"""Ratings collected elsewhere, in any of the three shapes that people keep them in."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from annotation.files import items
from clinnlp.errors import Refusal
from clinnlp.reading.numbers import MISSING, parse_number
from clinnlp.reading.tables import Table, name_in
from clinnlp.reading.text import check_text, fold, quote, tidy

ALIASES = {
    "item": ["item", "item id", *items.ALIASES["id"]],
    "rater": ["rater", "rater id", "annotator", "annotator id", "beoordelaar", "judge", "coder", "worker id"],
    "criterion": ["criterion", "criterium", "criteria", "dimension", "aspect", "question"],
    "score": ["score", "rating", "value", "waarde", "oordeel", "label"],
    "span": ["span"],
}
# Columns that describe the item or the occasion, and so are neither a rater nor a criterion.
DESCRIPTIVE = {fold(name) for names in items.ALIASES.values() for name in names}
DESCRIPTIVE |= {"comment", "comments", "opmerking", "date", "datum", "timestamp", "simulated", "column1"}
# What people call the rows and columns that they compute from the scores.
COMPUTED = {"total", "totaal", "sum", "som", "mean", "average", "avg", "gemiddelde", "median", "mediaan", "sd"}
# "None" is a label, not a gap. A dash is a gap among numbers, and a category among words ("+" and "-").
DASHES = {"-", "–"}
GAPS = MISSING - DASHES - {"none"}
SIMULATED = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "x", "ja", "waar", "simulated"], True)
SIMULATED |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "", "nee", "onwaar", "real"], False)
LAYOUTS = {"long": "A row per score", "raters": "A column per rater", "criteria": "A column per criterion"}
MAX_RATINGS = 2_000_000


class Key(NamedTuple):
    criterion: str
    item: str
    span: str
    rater: str


@dataclass(frozen=True)
class Ratings:
    # Each score, a number or else a word, with the row that it stands in. Missing ones are left out.
    scores: dict[Key, tuple[float | str, int]]
    simulated: bool


def guess_mapping(table: Table) -> dict[str, Any]:
    mapping: dict[str, Any] = table.guess(ALIASES)
    rest = [
        c for c in table.columns if c not in mapping.values() and fold(c) not in DESCRIPTIVE and not _is_computed(c)
    ]
    filled = [column for column in rest if any(row[column].strip() for row in table.head)]
    worded = {column for column in filled if not table.holds_numbers(column)}
    # A column that is empty at the top may be a rater who came later.
    columns = [c for c in rest if c not in worded] if len(worded) < len(filled) else rest
    if mapping["score"] or (mapping["rater"] and mapping["criterion"]):
        layout = "long"
    else:
        layout = "criteria" if mapping["rater"] else "raters"
    return mapping | {"layout": layout, "columns": [] if layout == "long" else columns, "criterion_name": "score"}


def check_mapping(table: Table, mapping: dict[str, Any]) -> None:
    needed = {"long": ["item", "rater", "score"], "raters": ["item"], "criteria": ["item", "rater"]}[mapping["layout"]]
    if absent := [meaning for meaning in needed if not mapping[meaning]]:
        raise table.missing(f"for the {' or the '.join(absent)} (name it “{absent[0]}”)")
    if mapping["layout"] != "long" and not mapping["columns"]:
        raise table.missing("of scores")


def read_ratings(table: Table, mapping: dict[str, Any]) -> Ratings:
    check_mapping(table, mapping)
    layout = mapping["layout"]
    rater_named, criterion_named = _first_spelling(), _first_spelling()
    columns = [mapping["score"]] if layout == "long" else mapping["columns"]
    score_in = cache(partial(_score, decimal_mark=table.decimal_mark(columns)))
    simulated_column, simulated = table.find(["simulated"]), set()
    scores: dict[Key, tuple[float | str, int]] = {}

    def cells(row: dict[str, str]) -> Iterator[tuple[str, str, str]]:
        for column in columns:
            if row[column].strip().lower() not in GAPS:
                rater = column if layout == "raters" else name_in(row, mapping["rater"])
                if layout == "criteria":
                    yield column, rater, row[column]
                else:
                    named = name_in(row, mapping["criterion"]) if mapping["criterion"] else mapping["criterion_name"]
                    yield named, rater, row[column]

    for number, row in table.rows():
        with table.file.blame(number):
            for criterion, rater, cell in cells(row):
                item, span = name_in(row, mapping["item"]), name_in(row, mapping["span"], required=False)
                if item.lower().rstrip(":") in COMPUTED:
                    raise Refusal(f"{quote(item)} looks like a row of totals, not an item. Remove the row.")
                key, score = Key(criterion_named(criterion), item, span, rater_named(rater)), score_in(cell)
                earlier, earlier_row = scores.setdefault(key, (score, number))
                if earlier != score:
                    raise Refusal(
                        f"{quote(key.rater)} already gave {quote(item)} another score for {quote(key.criterion)}, "
                        f"in row {earlier_row}."
                    )
            if len(scores) > MAX_RATINGS:
                raise Refusal(f"there are more than {MAX_RATINGS:,} scores. Split the file.")
            if simulated_column:
                simulated.add(SIMULATED.get(fold(row[simulated_column])))
                if None in simulated:
                    raise Refusal(f"write true or false under {quote(simulated_column)}.")
                if len(simulated) > 1:
                    raise Refusal("simulated and real ratings are mixed. Put them in separate files.")
    if any(score in DASHES for score, _ in scores.values()):
        numeric = {key.criterion for key, (score, _) in scores.items() if not isinstance(score, str)}
        scores = {key: entry for key, entry in scores.items() if entry[0] not in DASHES or key.criterion not in numeric}
    if not scores:
        raise table.file.refusal("there are no scores below the header.")
    return Ratings(scores, True in simulated)


def shown(score: float | str) -> str:
    return score if isinstance(score, str) else str(score).removesuffix(".0")


def name_key(name: str) -> str:
    """What two spellings of one rater's or criterion's name have in common."""
    return " ".join(name.casefold().rstrip(".:").split())


def _is_computed(column: str) -> bool:
    return not COMPUTED.isdisjoint(re.split(r"[\W_]+", column.lower()))


def _score(cell: str, decimal_mark: str | None) -> float | str:
    try:
        number = parse_number(cell, decimal_mark)
    except Refusal:
        number = None
    return check_text(tidy(cell), "a score", 5000) if number is None else number


def _first_spelling() -> Callable[[str], str]:
    """Treats "Jan" and "jan" as one name, spelled as it first was."""
    spellings: dict[str, str] = {}
    return cache(lambda name: spellings.setdefault(name_key(name), name))
