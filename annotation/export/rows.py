"""The rows of each table in the schema, with pseudonyms for names and without what may not leave."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotation.models import Answer, Assignment, Criterion, Measurement, Member, Source, Span, Study, Verdict
from annotation.results.scores import metrics_by_item, strata_of
from annotation.reviewing.items import identifies

Rows = Iterator[tuple[Any, ...]]
LANGUAGES = ("en", "nl")
CHUNK = 2000
# Fewer raters than this could be recognised even from totals.
MIN_GROUP = 5


def why_withheld(source: Source, *, cleared: bool) -> str:
    """Why the text of this source's items may not leave, or "" if it may."""
    reasons = {
        "erased": source.erased,
        "not reviewed": source.awaits_review,
        "basis not cleared": bool(source.basis) and not source.basis_cleared,
        "not cleared": source.patient_text and not cleared,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


class Dataset:
    """Each table is the method of that name, and yields tuples in the order of the schema's columns."""

    def __init__(self, study: Study, *, simulated: bool, cleared: bool) -> None:
        """`cleared` means that someone has checked patient text and comments, so that they may leave."""
        self.study, self.simulated, self.cleared = study, simulated, cleared
        pool = study.assignments.pool(simulated=simulated)
        agreed = Q(source=None, member__may_publish=True) | Q(source__may_publish=True)
        self.work = pool if simulated else pool.filter(agreed)
        self.members = study.members.filter(pk__in=self.work.values("member")).order_by("pseudonym")
        self.raters_left_out = 0 if simulated else pool.exclude(agreed).values("member").distinct().count()
        self.item_rows = study.items.published().order_by("pk")
        self.withheld: dict[int, str] = {}
        self.ids: dict[int, str] = {}
        reasons = {source.pk: why_withheld(source, cleared=cleared) for source in study.sources.all()}
        listed = list(self.item_rows.values_list("pk", "key", "source", "source__patient_text"))
        taken = {key for _, key, _, _ in listed}
        for number, (pk, key, source, patient_text) in enumerate(listed, 1):
            if reasons[source]:
                self.withheld[pk] = reasons[source]
            if reasons[source] or (patient_text and identifies(key)):
                key = f"withheld-{number}"  # the id may be a patient number
                while key in taken:
                    key += "x"
            self.ids[pk] = key

    @cached_property
    def pseudonyms(self) -> dict[int, str]:
        return dict(self.members.values_list("pk", "pseudonym"))

    @cached_property
    def criterion_ids(self) -> dict[Criterion, str]:
        current = self.study.current_criteria
        earlier = self.study.criteria.filter(entries__isnull=False).distinct().order_by("pk")
        return {c: c.key for c in current} | {c: f"{c.key}.v{c.version}" for c in earlier if c not in current}

    def items(self) -> Rows:
        cases: dict[str, int] = {}
        patients = set(self.item_rows.filter(source__patient_text=True).values_list("pk", flat=True))
        strata = strata_of(self.study)
        fields = ("pk", "system", "case", "language", "words", "context", "text", "provenance")
        rows = self.item_rows.values_list(*fields, "role", "damage", "intact").iterator(CHUNK)
        for pk, system, case, language, words, context, text, made, role, damage, intact in rows:
            if case and (pk in self.withheld or (pk in patients and identifies(case))):
                case = f"withheld-{cases.setdefault(case, len(cases) + 1)}"
            if pk in self.withheld:
                context, text, made = "", "", {}
            provenance = json.dumps(made, ensure_ascii=False, sort_keys=True) if made else ""
            drawn = strata[pk] if pk in strata and strata[pk].is_sample else ("", None)
            withheld, check = self.withheld.get(pk, ""), (role, damage, self.ids.get(intact, ""))
            yield self.ids[pk], system, case, language, words, context, text, withheld, provenance, *drawn[:2], *check

    def turns(self) -> Rows:
        for pk, turns in self.item_rows.filter(text="").values_list("pk", "turns").iterator(CHUNK // 10):
            if pk not in self.withheld:
                yield from ((self.ids[pk], n, turn["speaker"], turn["text"]) for n, turn in enumerate(turns, 1))

    def spans(self) -> Rows:
        spans = Span.objects.filter(
            Q(marked_in=None) | Q(marked_in__in=self.work.filter(occasion=1)), item__in=self.item_rows
        )
        fields = ("item", "start", "end", "marked_in__member", "item__text", "expansion", "confidence", "uncertain")
        for pk, start, end, marker, text, expansion, *rest in (
            spans.order_by("item", "start", "pk").values_list(*fields).iterator(CHUNK)
        ):
            words = ("", "") if pk in self.withheld else (text[start:end], expansion)
            yield (
                self.ids[pk],
                f"{start}-{end}",
                self.pseudonyms.get(marker, ""),
                *words,
                *rest,
                bool(marker and self.simulated),
            )

    def metrics(self) -> Rows:
        # A column that was imported as a metric may as well be a patient's number or weight.
        sources = self.study.sources.all() if self.cleared else self.study.sources.filter(patient_text=False)
        sources = sources.filter(Q(basis="") | Q(basis_cleared=True), awaits_review=False)
        ids = list(self.item_rows.filter(source__in=sources).values_list("pk", flat=True))
        for start in range(0, len(ids), CHUNK):
            chunk = ids[start : start + CHUNK]
            for pk, values in sorted(metrics_by_item(Measurement.objects.filter(item__in=chunk)).items()):
                yield from ((self.ids[pk], name, value) for name, value in sorted(values.items()))

    def criteria(self) -> Rows:
        for criterion, name in self.criterion_ids.items():
            texts = (text.get(language, "") for text in (criterion.name, criterion.question) for language in LANGUAGES)
            yield name, criterion.version, criterion.kind, criterion.scope, *texts

    def levels(self) -> Rows:
        for criterion, name in self.criterion_ids.items():
            for level in criterion.levels:
                yield (
                    name,
                    level["value"],
                    *(level[part].get(code, "") for part in ("label", "anchor") for code in LANGUAGES),
                )

    def raters(self) -> Rows:
        for *about, exclusion in self.members.values_list("pseudonym", "origin", "group", "exclusion"):
            yield *about, bool(exclusion)

    def rater_backgrounds(self) -> Rows:
        described = self.members.filter(origin=Member.Origin.LIVE)
        if described.count() >= MIN_GROUP:
            for attribute in ("profession", "experience", "native_language"):  # specialty is free text
                totals = described.order_by(attribute).values_list(attribute).annotate(Count("pk"))
                yield from ((attribute, value, count) for value, count in totals)

    def assignments(self) -> Rows:
        fields = ("item", "member", "kind", "state", "position", "rubric__version", "active_seconds")
        rows = self.work.order_by("pk").values_list(*fields, "revision", "skip_reason", "flagged_turns", "comment")
        for item, member, *middle, revision, reason, flags, comment in rows.iterator(CHUNK):
            may_leave = self.cleared and item not in self.withheld
            said = (reason, " ".join(str(turn + 1) for turn in flags), comment if may_leave else "")
            yield self.ids[item], self.pseudonyms[member], *middle, max(0, revision - 1), *said, self.simulated

    def answers(self) -> Rows:
        return self._answers(self.work.of_results())

    def surplus_answers(self) -> Rows:
        return self._answers(self.work.filter(kind=Assignment.Kind.SURPLUS))

    def check_answers(self) -> Rows:
        return self._answers(self.work.exclude(kind=Assignment.Kind.SURPLUS).exclude(pk__in=self.work.of_results()))

    def verdicts(self) -> Rows:
        keys = {"", *self.criterion_ids.values()}
        for verdict in (
            () if self.simulated else Verdict.objects.filter(item__in=self.item_rows).order_by("item", "kind")
        ):
            for key, start, end, value in (row for row in verdict.scores if row[0] in keys):
                yield self.ids[verdict.item_id], verdict.kind, key, value, "" if end is None else f"{start}-{end}"

    def _answers(self, work: QuerySet[Assignment]) -> Rows:
        criteria = {criterion.pk: name for criterion, name in self.criterion_ids.items()}
        fields = ("assignment__item", "assignment__member", "criterion", "value", "span__start", "span__end", "text")
        rows = Answer.objects.filter(assignment__in=work).order_by("assignment", "pk").values_list(*fields)
        for item, member, criterion, value, start, end, text in rows.iterator(CHUNK):
            # A rater's own words are held back like comments, but for the expansion of an abbreviation that leaves.
            if item in self.withheld or (end is None and not self.cleared):
                text = ""
            span = "" if end is None else f"{start}-{end}"
            yield self.ids[item], self.pseudonyms[member], criteria[criterion], value, span, text, self.simulated
