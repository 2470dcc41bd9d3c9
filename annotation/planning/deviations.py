"""The plan in words, and where the study departed from it."""

from collections.abc import Iterator, Sequence
from typing import Any

from annotation.models import Plan, Study
from annotation.results.progress import progress_of
from annotation.results.quality import RaterQuality
from annotation.results.systems import Comparison


def describe_plan(plan: Plan) -> str:
    criterion = plan.study.criteria.filter(key=plan.criterion).order_by("pk").last()
    text = f"The primary criterion is {criterion.label if criterion else plan.criterion}"
    text += f", on which {plan.first_system} is compared with {plan.second_system}." if plan.first_system else "."
    rules = [f"their median time per item is below {plan.min_seconds} s"] * bool(plan.min_seconds)
    if plan.max_failed_percent is not None:
        rules.append(f"they fail more than {plan.max_failed_percent}% of their attention items")
    return f"{text} " + (f"Raters are excluded if {' or '.join(rules)}." if rules else "No rater is to be excluded.")


def deviations(study: Study, raters: Sequence[RaterQuality], planned: Comparison | None) -> Iterator[str]:
    plan, opening = study.locked_plan, study.opening or {}
    if not plan:
        yield "No analysis plan was locked before rating began, so all analyses are exploratory."
    elif opening.get("had_ratings"):
        yield "The study already held ratings when its plan was locked."
    if plan and plan.first_system and not (planned and planned.corrected is not None):
        yield "The planned comparison could not be made as it was locked."
    for amendment in study.plans.exclude(reason=""):
        day, text = f"{amendment.created_at:%-d %B %Y}", f"{describe_plan(amendment)} {amendment.notes}".strip()
        yield f"The plan was amended on {day} (reason: {amendment.reason}) to read: {text}"
    if "items" in opening:
        yield from _of_design(study, opening)
    for rater in raters:
        if rater.member.exclusion and not rater.planned_exclusion:
            yield f"A rater was excluded whom no locked rule excludes, because: {rater.member.exclusion}"
        elif rater.planned_exclusion and not rater.member.exclusion:
            yield f"A rater was kept whom the plan excludes: {rater.planned_exclusion}"


def _of_design(study: Study, opening: dict[str, Any]) -> Iterator[str]:
    progress = progress_of(study)
    if [criterion.pk for criterion in study.current_criteria] != opening["criteria"]:
        yield "The rubric was changed after the study opened. A reworded criterion is reported once per wording."
    for what, then, now in (
        ("items", opening["items"], progress.items),
        ("raters per item", opening["raters_per_item"], study.raters_per_item),
    ):
        if then != now:
            yield f"The number of {what} went from {then:,} to {now:,} after the study opened."
    if progress.ratings < progress.wanted and (progress.ratings or not (progress.imported or progress.simulated)):
        how = "Rating is still under way" if study.is_open else "The study was closed early"
        yield f"{how}, at {progress.ratings:,} of {progress.wanted:,} ratings."
