"""Putting the wordings that an answer key lacks before a physician, in a study of their own that names no author."""

from django.db import transaction

from annotation.files.items import NewItem
from annotation.importing.items import item_ids, stage_items
from annotation.importing.staging import Staging
from annotation.models import Member, Source, Study
from annotation.studies.actions import create_study
from annotation.studies.membership import add_account, revoke
from clinnlp.accounts.models import User
from clinnlp.errors import Refusal
from expansion.models import Exercise
from expansion.studies.contest import Contest
from expansion.studies.exercises import span_of


def unasked(contest: Contest) -> list[str]:
    rulings = contest.exercise.rulings
    return sorted(contest.unknown.keys() - (item_ids(rulings) if rulings else {}).keys())


def ask_rulings(*, actor: User, exercise: Exercise) -> Study:
    contest, study = Contest(exercise), exercise.study
    if not (names := unasked(contest)):
        raise Refusal("There are no new wordings to rule on.")
    rulings, source = _rulings_study(actor, exercise), study.sources.get(published=True)
    language = study.items.values_list("language", flat=True)[0]
    staging = Staging(
        actor=actor,
        study=rulings,
        by_protocol=True,
        content=Source.Content.ITEMS,
        name=f"Wordings from {study.title}"[:300],
        patient_text=source.patient_text,
    )
    items = []
    for name in names:
        one, mark = contest.unknown[name]
        key = f"{one.text[mark.start : mark.end]} = {'; '.join(mark.accepted)}"
        span = span_of(mark.start, mark.end, mark.given.lower().strip(".,;: "))  # style would betray a person
        items.append(NewItem(name, text=one.text, spans=[span], context=key, language=language))
    stage_items(staging, items)
    with staging.publishing():
        return rulings


@transaction.atomic
def _rulings_study(actor: User, exercise: Exercise) -> Study:
    study = exercise.study.locked()
    exercise.refresh_from_db()
    if not exercise.rulings:
        title = f"Rulings for {study.title}"[:200]
        exercise.rulings = create_study(actor=actor, title=title, template="ruling", raters_per_item=1)
        exercise.save(update_fields=["rulings"])
        for member in study.members.filter(role=Member.Role.RESEARCHER, is_active=True).exclude(user=actor):
            assert member.user
            add_account(actor=actor, study=exercise.rulings, user=member.user)
    former = study.members.filter(role=Member.Role.RESEARCHER, is_active=False).values("user")
    for member in exercise.rulings.members.filter(user__in=former, is_active=True).exclude(user=actor):
        revoke(actor=actor, member=member)  # or they would read the exercise's snippets here
    return exercise.rulings
