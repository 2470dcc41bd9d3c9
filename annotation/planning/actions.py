"""Writing, locking and amending the analysis plan."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation.models import Plan, Study
from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal


@transaction.atomic
def save_plan(*, actor: User, study: Study, reason: str = "", **plan: Any) -> None:
    """Until the study opens it replaces the plan. After that it is an amendment."""
    study = study.locked()
    if study.opening is None:
        study.plans.all().delete()
    elif not reason.strip():
        raise Refusal("The study has been opened, so give a reason. The report shows it as a deviation.")
    saved = Plan.objects.create(study=study, reason=reason.strip() if study.opening else "", **plan)
    record(actor, "plan.amend" if study.opening else "plan.save", study.slug, plan=saved.pk)


def lock_plan(study: Study) -> dict[str, Any]:
    """The design that the study first opens with. A plan that no longer fits the study would be locked in vain."""
    plan = study.plans.first()
    if plan and plan.criterion not in {criterion.key for criterion in study.current_criteria}:
        raise Refusal("The plan's primary criterion is no longer in the rubric. Change the plan first.")
    for system in filter(None, (plan.first_system, plan.second_system)) if plan else ():
        if not study.items.measured().filter(system=system).exists():
            raise Refusal(f"The plan compares {system}, which has no items here. Change the plan first.")
    return {
        "at": timezone.now().isoformat(),
        "items": study.items.measured().count(),
        "raters_per_item": study.raters_per_item,
        "criteria": [criterion.pk for criterion in study.current_criteria],
        "had_ratings": study.assignments.pool(simulated=False).exists(),
    }
