"""Scoring a file of predictions against a file of gold labels."""

from collections.abc import Iterator
from typing import Any

from clinnlp.errors import Refusal
from clinnlp.reading.spans import json_list, placed
from clinnlp.reading.tables import ID_NAMES, TEXT_NAMES, Row, name_in, open_table
from clinnlp.reading.text import File, quote
from expansion.dictionary.files import builtin
from expansion.scoring.alignment import align
from expansion.scoring.marking import Gold, GoldSpan, Guess, Mark, mark
from expansion.scoring.metrics import summarise

ALIASES = {
    "id": ID_NAMES,
    "text": TEXT_NAMES,
    "spans": ["spans"],
    "exhaustive": ["exhaustive"],
    "expanded": ["expanded", "model output"],
}


def score_files(gold_file: File, prediction_file: File) -> dict[str, Any]:
    golds = read_gold(gold_file)
    marked: dict[str, tuple[Gold, list[Mark]]] = {}
    invented = 0
    for number, row in _rows(prediction_file, ["spans", "expanded"]):
        if gold := golds.get(row["id"]):
            try:
                guesses, extra = _guesses(gold, row)
            except Refusal as refusal:
                raise prediction_file.refusal(str(refusal), number) from None
            marked[gold.id], invented = (gold, list(mark(gold, guesses))), invented + extra
    if absent := [key for key in golds if key not in marked]:
        count = f"{len(absent):,} of the {len(golds):,} gold snippets"
        raise prediction_file.refusal(f"there is no prediction for {count}, such as {quote(absent[0])}.")
    scores = summarise(marked[key] for key in golds)
    scores["counts"]["invented"] = invented
    return scores


def read_gold(file: File) -> dict[str, Gold]:
    golds = {}
    for number, row in _rows(file, ["text"], ["spans"]):
        try:
            spans = [_gold_span(entry) for entry in placed(json_list(row["spans"] or "[]", "the spans"), row["text"])]
        except Refusal as refusal:
            raise file.refusal(str(refusal), number) from None
        golds[row["id"]] = Gold(
            row["id"], row["text"], spans, row["exhaustive"].strip().lower() not in {"false", "0", "no"}
        )
    if not golds:
        raise file.refusal("there are no snippets.")
    return golds


def _rows(file: File, *needed: list[str]) -> Iterator[tuple[int, Row]]:
    table = open_table(file, ALIASES)
    columns = table.guess(ALIASES)
    for either in (["id"], *needed):
        if not any(columns[meaning] for meaning in either):
            raise table.missing(f"named {' or '.join(either)}")
    seen = set()
    for number, row in table.rows():
        with table.blame(number):
            if (key := name_in(row, columns["id"])) in seen:
                raise Refusal(f"the id {quote(key)} occurs twice.")
        seen.add(key)
        yield number, {meaning: row.get(column, "") for meaning, column in columns.items()} | {"id": key}


def _guesses(gold: Gold, row: Row) -> tuple[list[Guess], int]:
    if not row["spans"].strip():
        if not row["expanded"].strip():  # no answer
            return [], 0
        return align(gold, row["expanded"], builtin())
    if row["text"] and row["text"] != gold.text:
        raise Refusal("the text differs from the gold snippet with this id, so the offsets can't be compared.")
    entries = placed(json_list(row["spans"], "the spans"), gold.text)
    if not all(isinstance(entry.get("expansion"), str) for entry in entries):
        raise Refusal("each span needs an expansion. Is the gold file the first of the two?")
    return [Guess(e["start"], e["end"], e["expansion"], e.get("uncertain") is True) for e in entries], 0


def _gold_span(entry: dict[str, Any]) -> GoldSpan:
    wordings, optional = entry.get("expansions"), entry.get("optional") is True
    if not isinstance(wordings, list) or not all(isinstance(w, str) for w in wordings) or not (wordings or optional):
        raise Refusal("each gold span needs a list named expansions. Is the gold file the first of the two?")
    return GoldSpan(entry["start"], entry["end"], tuple(wordings), optional)
