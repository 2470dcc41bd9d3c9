"""What /api/v1/studies/SLUG/review/ reads and writes."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from annotation.models import Study
from annotation.reviewing import actions
from annotation.reviewing.pages import decisions_of, review_page
from clinnlp.accounts.models import User
from clinnlp.jobs.models import Job
from clinnlp.masking.forms import missed_lines, missed_terms
from clinnlp.masking.review import Decisions


class ChangesSerializer(serializers.Serializer):
    sources = serializers.ListField(child=serializers.IntegerField(), allow_empty=False)
    keep = serializers.ListField(child=serializers.CharField(), required=False)
    missed = serializers.ListField(child=serializers.CharField(), required=False)
    approve = serializers.BooleanField(default=False)


def change_review(actor: User, study: Study, data: Any) -> Job | None:
    """A list that is left out stays as it is."""
    serializer = ChangesSerializer(data=data)
    serializer.is_valid(raise_exception=True)
    given = serializer.validated_data
    stored = decisions_of(list(study.sources.to_review()))
    added = missed_terms(given["missed"]) if "missed" in given else stored.added
    decisions = Decisions(frozenset(given.get("keep", stored.kept)), added)
    action = actions.approve if given["approve"] else actions.save_decisions
    return action(actor=actor, study=study, sources=given["sources"], decisions=decisions)


def describe_review(study: Study, query: Mapping[str, Any]) -> dict[str, Any]:
    sources = list(study.sources.to_review().order_by("pk"))
    decisions, page = decisions_of(sources), review_page(sources, query)

    def listed(name: str, results: list[Any]) -> dict[str, Any]:
        return {"count": page[name].paginator.count, "pages": page[name].paginator.num_pages, "results": results}

    return {
        "sources": [source.pk for source in sources],
        "keep": sorted(decisions.kept),
        "missed": missed_lines(decisions.added),
        "unmatched": page["unmatched"],
        "strings": listed("strings", [asdict(entry) for entry in page["strings"]]),
        "texts": listed("texts", [{"id": key, "lines": list(map(asdict, lines))} for key, lines in page["shown"]]),
    }
