"""Putting the report together."""

from base64 import b64encode
from dataclasses import replace
from typing import Any

import numpy as np
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone

from annotation.checks.outcomes import Checks
from annotation.models import Study
from annotation.planning.deviations import describe_plan, deviations
from annotation.report.methods import methods
from annotation.report.tables import accuracy_table, best_metric_table, metric_table, score_table
from annotation.results import correlations, tables
from annotation.results.apart import computed
from annotation.results.charts import Forest, forest
from annotation.results.layout import Table
from annotation.results.quality import rater_quality
from annotation.results.scores import Scores
from annotation.results.summaries import accuracies, summaries
from annotation.results.systems import comparisons
from annotation.stats.readings import RELIABLE, TENTATIVE
from clinnlp import __version__
from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal


def write_report(*, actor: User | None, study: Study, ratings: str | None) -> str:
    if study.has_fixed_rubric:
        raise Refusal("An exercise and its rulings have no report. Their figures are on the exercise's Results tab.")
    document = computed(_document, study, ratings=ratings)
    record(actor, "report.write", study.slug)
    return document


def download_report(*, actor: User, study: Study, ratings: str | None) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{study.slug}-report.html"'}
    return HttpResponse(write_report(actor=actor, study=study, ratings=ratings), headers=headers)


def _document(scores: Scores) -> str:
    if not len(scores.table):
        raise Refusal(
            "There are no scores to report on" + (", apart from excluded raters'." if scores.excluded else " yet.")
        )
    study, checks, criteria = scores.study, Checks(scores), [c for c in scores.criteria if len(scores.of(c))]
    names = {pk: f"rater {number}" for number, pk in enumerate(_shuffled(scores), 1)}
    found = [summary for summary in summaries(scores, names) if summary.criterion in criteria]
    raters = [rater for rater in rater_quality(scores, checks, None) if rater.items]
    grid, compared = correlations.grid(scores, found), comparisons(scores)
    alphas = [(summary.heading, tables.as_estimate(summary.agreement)) for summary in found]
    sections: dict[str, list[Table | Forest | None]] = {
        "Agreement": [
            forest("alpha", "Krippendorff's alpha, with its 95% interval", alphas, (0, TENTATIVE, RELIABLE, 1)),
            *(make(scores, criteria) for make in (tables.agreement_table, tables.icc_table, tables.group_table)),
        ],
        "Scores": [accuracy_table(scores, accuracies(scores)), score_table(found)],
        "Systems": [
            tables.system_forest(compared),
            tables.system_table(compared),
        ],
        "Automatic metrics": [_metric_forest(scores, grid), metric_table(grid), best_metric_table(scores, grid)]
        if grid
        else [],
        "Checks": [tables.repeat_table(checks), tables.damage_table(checks)],
        "Appendix": [tables.pair_table(scores, criteria, names)],
    }
    plan, planned = study.locked_plan, next((one for one in compared if one.planned), None)
    context = {
        "study": study,
        "simulated": scores.simulated,
        "made": timezone.now(),
        "version": __version__,
        "methods": methods(scores, checks, raters, found, compared, grid),
        "plan": plan and f"{describe_plan(plan)} {plan.notes}",
        "deviations": list(deviations(study, raters, planned)),
        "summaries": found,
        "planned": planned,
        "sections": [
            (title, shown)
            for title, parts in sections.items()
            if (shown := [_with_files(part, scores.simulated) for part in parts if part and part.rows])
        ],
    }
    return render_to_string("report/report.html", context)


def _shuffled(scores: Scores) -> list[int]:
    """Numbering raters in the order of their invitation would tell them apart."""
    return sorted(np.unique(scores.everyone.table["rater"]).tolist(), key=lambda pk: scores.members[pk].pseudonym[::-1])


def _metric_forest(scores: Scores, grid: correlations.Grid) -> Forest | None:
    plan = scores.study.locked_plan
    keys = [column.summary.criterion.key for column in grid.columns]
    at = keys.index(plan.criterion) if plan and plan.criterion in keys else 0
    rows = sorted(
        ((name, cells[at].lead) for name, cells in grid.rows.items()), key=lambda row: -abs(row[1].value or 0)
    )
    return forest("metrics", f"Spearman's rho with {grid.columns[at].summary.heading}, with its 95% interval", rows)


def _with_files(part: Table | Forest, simulated: bool) -> dict[str, Any]:
    """Each file says by itself that its ratings are simulated."""
    if simulated:
        part = replace(part, name=f"{part.name}-simulated", title=f"{part.title} (simulated ratings)")
    files: list[tuple[str, str, str, str]]
    if isinstance(part, Forest):
        files = [
            ("SVG", "svg", "image/svg+xml", render_to_string("results/forest.svg", {"forest": part, "alone": True}))
        ]
    else:
        for_csv = part
        if simulated:
            marked = [[*row, "simulated"] for row in part.rows]
            for_csv = replace(part, columns=part.columns | {"Ratings": "text"}, rows=marked)
        files = [("CSV", "csv", "text/csv", "\ufeff" + for_csv.csv()), ("LaTeX", "tex", "text/plain", part.latex())]
    links = [
        (label, f"{part.name}.{end}", f"data:{kind};base64,{b64encode(text.encode()).decode()}")
        for label, end, kind, text in files
    ]
    return {"forest" if isinstance(part, Forest) else "table": part, "files": links}
