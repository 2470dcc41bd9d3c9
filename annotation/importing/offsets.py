"""Finding the spans that a file of grades means, although masking may have moved them."""

from annotation.models import Span, Study

# An item's row in the database, and offsets like "12-15".
Place = tuple[int, str]


def spans_by_offsets(study: Study, named: set[Place]) -> dict[Place, int | None]:
    """Each span's id, or None for one that masking dropped, by the offsets that a file naming these places uses.

    Those are the offsets as uploaded, unless the ones in the masked text fit better, as they do for an export.
    """
    rows = Span.objects.filter(item__study=study, marked_in=None).values_list("item", "start", "end", "pk")
    stored: dict[Place, int | None] = {(item, f"{start}-{end}"): pk for item, start, end, pk in rows}
    moves = study.items.exclude(moved_spans={}).values_list("pk", "moved_spans")
    moved = {(item, old): (item, new) for item, spans in moves for old, new in spans.items()}
    arrived = set(moved.values())
    uploaded = {place: pk for place, pk in stored.items() if place not in arrived}
    uploaded |= {old: stored.get(new) for old, new in moved.items()}
    return stored if len(named & stored.keys()) > len(named & uploaded.keys()) else uploaded
