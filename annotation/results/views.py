"""The dashboard, its scatter plots, and raters' comments."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.models import Answer, Assignment, Criterion, Study
from annotation.permissions import as_researcher
from annotation.results import charts, correlations
from annotation.results.progress import progress_of
from annotation.results.scores import Scores, wants_simulated
from annotation.results.summaries import accuracies, summaries
from annotation.stats.correlation import spearman
from annotation.stats.readings import read_correlation
from clinnlp.accounts.access import Request, signed_in

RECENT_COMMENTS = 8


@signed_in
def results(request: Request, slug: str) -> HttpResponse:
    context = _context(request, slug)
    study, simulated = context["study"], context["simulated"]
    if study.is_exercise:
        return redirect("exercise", slug)
    scores = Scores(study, simulated=simulated)
    found = summaries(scores)
    context |= {
        "progress": progress_of(study),
        "has_ratings": scores.work.exists(),
        "summaries": found,
        "grid": correlations.grid(scores, found),
        "accuracies": accuracies(scores),
        "comments": Paginator(_remarks(study, simulated), RECENT_COMMENTS).page(1),
    }
    return render(request, "results/dashboard.html", context)


@signed_in
def scatter(request: Request, slug: str, pk: int) -> HttpResponse:
    context = _context(request, slug)
    criterion = get_object_or_404(context["study"].criteria, pk=pk)
    scores = Scores(context["study"], simulated=context["simulated"])
    name = request.GET.get("metric", "")
    if name not in scores.metrics or not correlations.is_correlated(criterion):
        raise Http404
    metric, means, items = scores.metrics[name], correlations.mean_scores(scores, criterion), scores.items
    cell = correlations.cell(scores, criterion, metric, means, intervals=True)
    systems = []
    for code, system in enumerate(items.system_names if cell.within else []):
        own = items.systems == code
        systems.append((system, code % charts.SERIES_STYLES, spearman(metric[own], means[own], cases=items.cases[own])))
    context |= {
        "criterion": criterion,
        "metric": name,
        "cell": cell,
        "reading": read_correlation(cell.lead),
        "systems": systems,
        "plot": charts.scatter(metric, means, items.systems, items.ids, criterion.values),
    }
    return render(request, "results/scatter.html", context)


@signed_in
def comments(request: Request, slug: str) -> HttpResponse:
    context = _context(request, slug)
    page = Paginator(_remarks(context["study"], context["simulated"]), 50).get_page(request.GET.get("page"))
    return render(request, "results/comments.html", context | {"page": page})


def _context(request: Request, slug: str) -> dict[str, Any]:
    study = as_researcher(request, slug)
    simulated = wants_simulated(study, request.GET.get("ratings"))
    return {"study": study, "simulated": simulated, "pool": "simulated" if simulated else "real"}


def _remarks(study: Study, simulated: bool) -> QuerySet[Assignment]:
    """Work with a comment, a flagged turn, a reason for skipping or a written answer, newest first."""
    written = Answer.objects.exclude(text="").exclude(criterion__key=Criterion.WRITTEN_OUT)
    wrote = Exists(written.filter(assignment=OuterRef("pk")))
    return (
        study.assignments.pool(simulated=simulated)
        .filter(~Q(comment="") | ~Q(skip_reason="") | ~Q(flagged_turns=[]) | wrote)
        .select_related("item", "member")
        .prefetch_related(Prefetch("answers", written.select_related("criterion", "span"), "written"))
        .order_by("-pk")
    )
