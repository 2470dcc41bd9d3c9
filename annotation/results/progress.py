"""How far a study has come."""

from dataclasses import dataclass

from django.db.models import Count, Sum

from annotation.models import Assignment, Member, Study


@dataclass(frozen=True)
class Progress:
    items: int
    # Items that raters don't get until their masks are approved.
    awaiting_review: int
    # Items that have all their raters.
    complete: int
    ratings: int
    wanted: int
    reserved: int
    skipped: int
    surplus: int
    imported: int
    simulated: int
    raters: int


def progress_of(study: Study) -> Progress:
    items = study.items.measured().count()
    work = study.assignments.published().order_by()
    groups = {(kind, state): n for kind, state, n in work.values_list("kind", "state").annotate(Count("pk"))}
    live = work.filter(kind=Assignment.Kind.LIVE).counted()

    def elsewhere(kind: str) -> int:
        """A rater's scores for one item may have come in several files."""
        return (
            work.filter(kind=kind).values("item", "member").distinct().count() if (kind, "submitted") in groups else 0
        )

    raters = study.members.filter(role=Member.Role.RATER, origin=Member.Origin.LIVE, is_active=True).count()
    each = study.raters_per_item
    if study.is_exercise:  # everyone, with those who have left
        each = max(1, raters + live.filter(member__is_active=False).values("member").distinct().count())
    return Progress(
        items=items,
        awaiting_review=study.sources.awaiting_review().aggregate(items=Sum("size", default=0))["items"],
        complete=live.values("item").annotate(n=Count("pk")).filter(n__gte=each).count(),
        ratings=groups.get(("live", "submitted"), 0),
        wanted=study.items.ratable().count() * each + live.filter(item__source__erased=True).count(),
        reserved=groups.get(("live", "reserved"), 0),
        skipped=groups.get(("live", "skipped"), 0),
        surplus=groups.get(("surplus", "submitted"), 0),
        imported=elsewhere(Assignment.Kind.IMPORTED),
        simulated=elsewhere(Assignment.Kind.SIMULATED),
        raters=raters,
    )
