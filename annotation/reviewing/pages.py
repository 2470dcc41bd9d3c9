"""A page of a study's review, for the browser and the API alike. It reads no more items than it shows."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Min, Sum

from annotation.models import Item, MaskedString, Original, Source
from annotation.reviewing.strings import as_entry
from clinnlp.masking.forms import STRINGS_PER_PAGE, TEXTS_PER_PAGE
from clinnlp.masking.review import Decisions, Document
from clinnlp.masking.review_display import highlighted, unmatched


def decisions_of(sources: Sequence[Source]) -> Decisions:
    return Decisions.joined(Decisions.from_json(source.decisions) for source in sources)


def review_page(sources: Sequence[Source], query: Mapping[str, Any]) -> dict[str, Any]:
    """What masking/review.html needs besides its form. The query has the page numbers of "strings" and "texts"."""
    decisions = decisions_of(sources)
    rows = MaskedString.objects.filter(source__in=sources)
    groups = rows.values("text", "added").annotate(times=Sum("count"), first=Min("pk"))
    ranked = groups.order_by("-added", "-times", "text")
    strings: Any = Paginator(ranked, STRINGS_PER_PAGE).get_page(query.get("strings"))
    times = {group["first"]: group["times"] for group in strings}
    firsts = rows.in_bulk(times)
    strings.object_list = [as_entry(firsts[pk], count) for pk, count in times.items() if pk in firsts]

    ids = Item.objects.filter(source__in=sources).order_by("pk").values_list("pk", flat=True)
    texts = Paginator(ids, TEXTS_PER_PAGE).get_page(query.get("texts"))
    originals = Original.objects.filter(pk__in=list(texts)).order_by("pk").values_list("item__key", "document")
    return {
        "strings": strings,
        "unmatched": unmatched(decisions, (as_entry(row, row.count) for row in rows.filter(added=True))),
        "texts": texts,
        "shown": [(key, highlighted(Document.from_json(document), decisions)) for key, document in originals],
    }
