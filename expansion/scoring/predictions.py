"""Marking a file of predictions."""

from collections.abc import Sequence

from clinnlp.errors import Refusal
from clinnlp.reading.spans import json_list, placed
from clinnlp.reading.tables import ID_NAMES, TEXT_NAMES, Row
from clinnlp.reading.text import File, check_text, quote
from expansion.scoring.gold import rows_of
from expansion.scoring.marking import Gold
from expansion.scoring.scorer import Marked, Scorer

ALIASES = {"id": ID_NAMES, "text": TEXT_NAMES, "spans": ["spans"], "expanded": ["expanded", "model output"]}


def mark_file(scorer: Scorer, golds: Sequence[Gold], file: File) -> list[Marked]:
    """In the order of the gold snippets, each of which needs a row."""
    by_id, marked = {gold.id: gold for gold in golds}, {}
    for number, row in rows_of(file, ALIASES, ["id"], ["spans", "expanded"]):
        if gold := by_id.get(row["id"]):
            with file.blame(number):
                marked[gold.id] = _marked(scorer, gold, row)
    if absent := [key for key in by_id if key not in marked]:
        count = f"{len(absent):,} of the {len(golds):,} gold snippets"
        raise file.refusal(f"there is no prediction for {count}, such as {quote(absent[0])}.")
    return [marked[key] for key in by_id]


def _marked(scorer: Scorer, gold: Gold, row: Row) -> Marked:
    if not row["spans"].strip():
        return scorer.text(gold, check_text(row["expanded"], "the output"))
    if row["text"] and row["text"] != gold.text:
        raise Refusal("the text differs from the gold snippet with this id, so the offsets can't be compared.")
    entries = placed(json_list(row["spans"], "the spans"), gold.text)
    if not all(isinstance(entry.get("expansion"), str) for entry in entries):
        raise Refusal("each span needs an expansion. Is the gold file the first of the two?")
    check_text("".join(entry["expansion"] for entry in entries), "an expansion")
    return scorer.spans(gold, entries)
