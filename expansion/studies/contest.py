"""An exercise's results: every person and engine, marked by one scorer and corrected by the rulings."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from annotation.models import Answer, Criterion, Member
from clinnlp.jobs.models import Job
from expansion.dictionary.senses import plain
from expansion.dictionary.stored import dictionary_of
from expansion.models import Exercise
from expansion.scoring.marking import Mark
from expansion.scoring.metrics import summarise, summarise_people
from expansion.scoring.scorer import Marked, Scorer
from expansion.studies.exercises import answer_key

RIGHT = 1


@dataclass(frozen=True)
class Row:
    name: str
    # None for an engine.
    people: int | None
    snippets: int
    scores: dict[str, Any]
    # Wordings that count as wrong until a physician has ruled on them.
    pending: int


class Contest:
    def __init__(self, exercise: Exercise) -> None:
        self.exercise, self.key = exercise, answer_key(exercise) if exercise.final_rows is None else {}
        self._scorer = Scorer(self.key.values(), dictionary_of(exercise.dictionary))

    @cached_property
    def people(self) -> dict[str, dict[int, list[Marked]]]:
        """By group and member."""
        found: dict[str, dict[int, list[Marked]]] = defaultdict(lambda: defaultdict(list))
        work = self.exercise.study.assignments.pool(simulated=False).counted().filter(item__in=list(self.key))
        fields = ("assignment__member__group", "assignment__member", "assignment__item", "text")
        for group, member, item, text in Answer.objects.filter(assignment__in=work).order_by("pk").values_list(*fields):
            found[group][member].append(self._scorer.text(self.key[item], text))
        return found

    @cached_property
    def engines(self) -> dict[Job, list[Marked]]:
        return {
            job: [
                self._scorer.spans(self.key[int(o["id"])], o["spans"]) for o in job.outputs if int(o["id"]) in self.key
            ]
            for job in self.exercise.engines.filter(state=Job.State.DONE).order_by("pk")
        }

    @cached_property
    def unknown(self) -> dict[str, tuple[Marked, Mark]]:
        """Each wording that the key lacks, once, under a name that says nothing of its author."""
        everyone = [*(own for group in self.people.values() for own in group.values()), *self.engines.values()]
        return {name: (one, mark) for own in everyone for one in own for name, mark in _unknown(one)}

    @cached_property
    def rulings(self) -> dict[str, bool]:
        """By the majority. A tie is no ruling."""
        if not (study := self.exercise.rulings):
            return {}
        answers = Answer.objects.filter(
            assignment__in=study.assignments.pool(simulated=False).counted(),
            criterion__key=Criterion.RULING,
            value__isnull=False,
        )
        votes: Counter[str] = Counter()
        for name, value in answers.values_list("assignment__item__key", "value"):
            votes[name] += 1 if value == RIGHT else -1
        return {name: lead > 0 for name, lead in votes.items() if lead}

    def rows(self) -> Iterator[Row]:
        yield from (Row(**row) for row in self.exercise.final_rows or ())
        for group, name in Member.Group.choices:
            if people := [list(map(self._ruled, own)) for own in self.people.get(group, {}).values()]:
                answers = [one for own in people for one in own]
                snippets = len({one.id for one in answers})
                yield Row(name, len(people), snippets, summarise_people(people), self._pending(answers))
        for job, marked in self.engines.items():
            ruled, name = list(map(self._ruled, marked)), job.parameters["name"]
            for way, own in (("every best guess", ruled), ("abstaining", [one.abstaining() for one in ruled])):
                if own:
                    yield Row(f"{name[0].upper()}{name[1:]}: {way}", None, len(own), summarise(own), self._pending(own))

    def _ruled(self, one: Marked) -> Marked:
        accepted = [mark for name, mark in _unknown(one) if self.rulings.get(name)]
        return replace(one, marks=[mark._replace(outcome="right") if mark in accepted else mark for mark in one.marks])

    def _pending(self, marked: list[Marked]) -> int:
        return sum(name not in self.rulings for one in marked for name, _ in _unknown(one))


def _unknown(one: Marked) -> Iterator[tuple[str, Mark]]:
    for mark in one.marks:
        if mark.outcome == "wrong" and plain(mark.given):
            identity = repr((one.id, mark.start, plain(mark.given))).encode()
            yield hashlib.sha256(identity).hexdigest()[:16], mark
