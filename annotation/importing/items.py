"""Staging items and metrics."""

from collections.abc import Iterable, Iterator
from typing import Any

from annotation.files.items import MAX_ITEMS, NewItem, read_metrics
from annotation.importing.staging import Staging
from annotation.models import Item, Measurement, Span, Study
from clinnlp.errors import Refusal
from clinnlp.reading.tables import Table
from clinnlp.reading.text import quote


def item_ids(study: Study) -> dict[str, int]:
    return dict(study.items.published().values_list("key", "pk"))


def admissible(study: Study, items: Iterable[NewItem]) -> Iterator[NewItem]:
    """The items, for as long as the study can take them."""
    present, seen = item_ids(study), set()
    for item in items:
        if item.key in present or item.key in seen:
            where = "is already in this study" if item.key in present else "occurs twice"
            raise Refusal(f"{item.origin}: the id {quote(item.key)} {where}.")
        if item.turns and not study.takes_dialogues:
            raise Refusal(f"{item.origin}: this is a dialogue, and the study's rubric asks only about expansions.")
        seen.add(item.key)
        if len(present) + len(seen) > MAX_ITEMS:
            raise Refusal(f"{item.origin}: a study holds at most {MAX_ITEMS:,} items.")
        yield item
    if not seen:
        raise Refusal("There are no items to add: nothing stands below the header.")


def stage_items(staging: Staging, items: Iterable[NewItem]) -> None:
    study, source = staging.study, staging.source
    copied = ("key", "text", "turns", "context", "system", "case", "language", "provenance", "words")
    for batch in staging.batches(admissible(study, items)):
        rows = [Item(study=study, source=source, **{name: getattr(item, name) for name in copied}) for item in batch]
        with staging.transaction():
            stored = list(zip(Item.objects.bulk_create(rows), batch, strict=True))
            Span.objects.bulk_create(Span(item_id=row.pk, **span) for row, item in stored for span in item.spans)
            Measurement.objects.bulk_create(
                Measurement(item_id=row.pk, source=source, values=item.metrics) for row, item in stored if item.metrics
            )


def matched_metrics(study: Study, table: Table, mapping: dict[str, Any]) -> Iterator[tuple[str, int, dict[str, float]]]:
    """Each row's item id, that item's row in the database, and its metrics."""
    present, seen = item_ids(study), set()
    for number, key, values in read_metrics(table, mapping):
        if key in seen or key not in present:
            cause = "occurs twice." if key in seen else "is not in this study. Import the items first."
            raise table.file.refusal(f"the item {quote(key)} {cause}", number)
        seen.add(key)
        yield key, present[key], values
    if not seen:
        raise table.file.refusal("nothing stands below the header.")


def stage_metrics(staging: Staging, table: Table, mapping: dict[str, Any]) -> None:
    for batch in staging.batches(matched_metrics(staging.study, table, mapping)):
        rows = [Measurement(item_id=pk, source=staging.source, values=values) for _, pk, values in batch]
        with staging.transaction():
            Measurement.objects.bulk_create(rows)
