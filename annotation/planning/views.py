"""The planner, and the page of the analysis plan."""

from typing import Any

import numpy as np
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.files.items import MAX_ITEMS
from annotation.models import Answer, Criterion, Study
from annotation.permissions import as_researcher, studies_run_by
from annotation.planning.actions import save_plan
from annotation.planning.deviations import describe_plan
from annotation.planning.forms import PlanForm, PlannerForm
from annotation.planning.pilots import assumptions_from
from annotation.results import charts
from annotation.results.apart import computed
from annotation.stats import planning
from clinnlp.accounts.access import Request, signed_in
from clinnlp.forms import refusal_on

POINTS = 24


@signed_in
def plan(request: Request, slug: str) -> HttpResponse:
    study = as_researcher(request, slug)
    form = PlanForm(request.POST or None, study)
    if form.is_valid():
        with refusal_on(form):
            save_plan(actor=request.user, study=study, **form.cleaned_data)
            messages.success(request, "The amendment is saved." if study.opening else "The plan is saved.")
            return redirect("plan", slug)
    plans = [(one, describe_plan(one)) for one in study.plans.all()]
    return render(request, "planning/plan.html", {"study": study, "form": form, "plans": plans})


@signed_in
def planner(request: Request, slug: str) -> HttpResponse:
    study = as_researcher(request, slug)
    pilots = (
        Criterion.objects.filter(
            Exists(Answer.objects.filter(criterion=OuterRef("pk"))),
            study__in=studies_run_by(request.user),
            kind=Criterion.Kind.ORDINAL,
            scope=Criterion.Scope.ITEM,
        )
        .select_related("study")
        .order_by("-study", "pk")
    )
    context: dict[str, Any] = {"study": study, "pilots": pilots}
    values = request.GET.dict() if "raters" in request.GET else _defaults(study)
    if pilot := next((one for one in pilots if str(one.pk) == request.GET.get("pilot")), None):
        found, items, simulated = computed(assumptions_from, pilot.study, pilot)
        values |= found
        context |= {"pilot": pilot, "pilot_items": items if found else 0, "simulated": simulated}
    context["form"] = form = PlannerForm(values)
    return render(request, "planning/planner.html", context | (_outlook(form) if form.is_valid() else {}))


def _defaults(study: Study) -> dict[str, Any]:
    values = {name: field.initial for name, field in PlannerForm.base_fields.items()}
    k, systems = min(100, study.raters_per_item), study.items.measured().values("system").distinct().count()
    return values | {"raters_per_item": k, "raters": max(k, values["raters"]), "systems": min(20, max(2, systems))}


def _outlook(form: PlannerForm) -> dict[str, Any]:
    assumed, affordable = form.assumptions, form.affordable
    needed = planning.items_needed(assumed, MAX_ITEMS)

    def at(items: int) -> dict[str, Any]:
        minutes = items * assumed.raters_per_item / assumed.raters * form.cleaned_data["minutes_per_item"]
        interval = planning.expected_interval(assumed, items)
        return {
            "items": items,
            "minutes": round(minutes),
            "power": planning.power(assumed, items),
            "interval": interval,
        }

    most = max(2 * affordable, 10 * assumed.systems, min(10 * affordable, int(1.25 * (needed or 0))))
    cases = np.unique(np.linspace(3, min(most, MAX_ITEMS) // assumed.systems, POINTS).astype(int))
    rows = [at(count * assumed.systems) for count in cases.tolist()]
    power = [(row["items"], 100 * row["power"]) for row in rows]
    ends = [[(row["items"], row["interval"][side]) for row in rows if row["interval"]] for side in (0, 1)]
    return {
        "affordable": at(affordable),
        "needed": needed and at(needed),
        "rows": rows[::3],
        "power_plot": charts.plot(power, also=[(0, 0), (affordable, 100)]),
        "alpha_plot": ends[0] and charts.plot([*ends[0], *ends[1][::-1]], also=[(0, 0), (affordable, 1)]),
    }
