"""Saving a rubric. One that has been put before a rater is frozen, and a change makes a new version."""

from django.db import transaction

from annotation.models import Answer, Criterion, Rubric, RubricEntry, Study
from annotation.rubrics.definitions import Definition, check_rubric
from clinnlp.accounts.models import User
from clinnlp.audit.models import record
from clinnlp.errors import Refusal


def is_frozen(rubric: Rubric) -> bool:
    """Answers to criteria that it took over from an earlier version don't freeze it; those have their version."""
    own_answers = Answer.objects.filter(criterion__study=rubric.study_id, criterion__version=rubric.version)
    return rubric.assignments.exists() or own_answers.exists()


@transaction.atomic
def save_rubric(*, actor: User | None, study: Study, definitions: list[Definition]) -> Rubric:
    check_rubric(definitions)
    study = study.locked()
    if study.is_open and not definitions:
        raise Refusal("An open study needs at least one criterion.")
    if study.rubric and definitions == [criterion.definition for criterion in study.current_criteria]:
        return study.rubric
    # A criterion that is word for word an earlier one is that one, so its answers stay together.
    earlier = list(study.criteria.filter(entries__isnull=False).distinct())
    criteria = [
        next((old for old in earlier if old.definition == definition), None) or Criterion(study=study, **definition)
        for definition in definitions
    ]
    return replace_rubric(actor=actor, study=study, criteria=criteria)


def replace_rubric(*, actor: User | None, study: Study, criteria: list[Criterion]) -> Rubric:
    """Make these criteria, saved or not, the rubric of a locked study."""
    if study.rubric and study.has_fixed_rubric:
        raise Refusal("This study's answers are marked by a fixed rule, so its rubric can't be changed.")
    old, version = study.rubric, 1
    if old and is_frozen(old):
        version = old.version + 1
    elif old:
        version = old.version
        dropped = [criterion.pk for criterion in study.current_criteria if criterion not in criteria]
        old.delete()
        Criterion.objects.filter(pk__in=dropped, entries=None).delete()

    rubric = Rubric.objects.create(study=study, version=version)
    for criterion in criteria:
        if not criterion.version:
            criterion.version = version
            criterion.save()
    RubricEntry.objects.bulk_create(RubricEntry(rubric=rubric, criterion=c, position=n) for n, c in enumerate(criteria))
    Study.objects.filter(pk=study.pk).update(rubric=rubric)
    record(actor, "rubric.save", study.slug, version=version)
    return rubric
