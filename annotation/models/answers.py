"""A rater's work on an item."""

from collections.abc import Iterable

from django.db import connection, models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from annotation.models.items import Item, Source, Span
from annotation.models.members import Member
from annotation.models.studies import Criterion, Rubric, Study


class AssignmentQuerySet(models.QuerySet["Assignment"]):
    def published(self) -> "AssignmentQuerySet":
        return self.filter(Q(source=None) | Q(source__published=True))

    def finished(self) -> "AssignmentQuerySet":
        return self.published().filter(state__in=[Assignment.State.SUBMITTED, Assignment.State.SKIPPED])

    def pool(self, *, simulated: bool) -> "AssignmentQuerySet":
        """Finished work, real or simulated. Nothing reads both at once."""
        finished = self.finished()
        return (finished.filter if simulated else finished.exclude)(kind=Assignment.Kind.SIMULATED)

    def counted(self) -> "AssignmentQuerySet":
        """The ratings that enter the statistics."""
        return self.filter(state=Assignment.State.SUBMITTED).of_results()

    def of_results(self) -> "AssignmentQuerySet":
        """Without surplus work and checks. An item may have been given a role after its ratings were imported."""
        apart = Item.objects.filter(role__in=Item.Role.values)
        return self.exclude(kind__in=[Assignment.Kind.SURPLUS, *Assignment.CHECKS]).exclude(item__in=apart)


class Assignment(models.Model):
    class State(models.TextChoices):
        RESERVED = "reserved"
        EXPIRED = "expired"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"

    class Kind(models.TextChoices):
        LIVE = "live"
        IMPORTED = "imported"
        SIMULATED = "simulated"
        # Submitted after the lease ran out and the item filled up: kept, but outside the statistics.
        SURPLUS = "surplus"
        CALIBRATION = "calibration"
        ATTENTION = "attention"
        REPEAT = "repeat"

    # These check the rater. They take no place on an item, and stay outside the results.
    CHECKS = (Kind.CALIBRATION, Kind.ATTENTION, Kind.REPEAT)

    class SkipReason(models.TextChoices):
        EXPERTISE = "expertise", _("Outside my expertise")
        UNREADABLE = "unreadable", _("The text is broken or in another language")
        IDENTIFIABLE = "identifiable", _("It may identify a real person")
        OTHER = "other", _("Another reason")

    study = models.ForeignKey(Study, models.CASCADE, related_name="assignments", db_index=False)
    member = models.ForeignKey(Member, models.RESTRICT, related_name="assignments", db_index=False)
    item = models.ForeignKey(Item, models.RESTRICT, related_name="assignments")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.LIVE)
    state = models.CharField(max_length=10, choices=State, default=State.RESERVED)
    # 2 for a hidden repeat.
    occasion = models.PositiveSmallIntegerField(default=1)
    # Work done in the app has a rubric and a position in the rater's order. Imported work has a source.
    rubric = models.ForeignKey(Rubric, models.RESTRICT, null=True, related_name="assignments")
    position = models.PositiveIntegerField(null=True)
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="assignments")

    lease_until = models.DateTimeField(null=True)
    # In an exercise with a time limit. Neither reloading nor a new lease moves it.
    deadline = models.DateTimeField(null=True)
    draft = models.JSONField(null=True)
    # Goes up with every submission. A form that carries an older number is from a stale tab.
    revision = models.PositiveIntegerField(default=0)
    active_seconds = models.FloatField(null=True)
    submitted_at = models.DateTimeField(null=True)
    comment = models.TextField(blank=True)
    flagged_turns = models.JSONField(default=list)
    skip_reason = models.CharField(max_length=20, choices=SkipReason, blank=True)

    objects = AssignmentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "member", "occasion"], condition=Q(source=None), name="rated_once"),
            models.UniqueConstraint(fields=["member"], condition=Q(state="reserved"), name="one_item_at_a_time"),
            models.CheckConstraint(
                condition=Q(state="reserved", lease_until__isnull=False) | (~Q(state="reserved") & Q(lease_until=None)),
                name="only_reservations_have_leases",
            ),
        ]
        indexes = [
            models.Index(fields=["study", "lease_until"], name="assignment_leases"),
            models.Index(fields=["member", "state"], name="assignment_by_rater"),
        ]

    @property
    def is_finished(self) -> bool:
        return self.state in (self.State.SUBMITTED, self.State.SKIPPED)

    @property
    def is_check(self) -> bool:
        return self.kind in self.CHECKS


class Answer(models.Model):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="answers")
    criterion = models.ForeignKey(Criterion, models.RESTRICT, related_name="answers")
    span = models.ForeignKey(Span, models.RESTRICT, null=True, related_name="answers")
    # A level's value. Null with no text means "cannot judge".
    value = models.IntegerField(null=True)
    text = models.TextField(blank=True)

    class Meta:
        constraints = [
            # Two constraints, because rows with a null span never count as equal.
            models.UniqueConstraint(fields=["assignment", "criterion"], condition=Q(span=None), name="one_per_item"),
            models.UniqueConstraint(
                fields=["assignment", "criterion", "span"], condition=Q(span__isnull=False), name="one_per_span"
            ),
        ]

    @classmethod
    def insert(cls, answers: Iterable[tuple[int, int, int | None, int | str | None]]) -> None:
        """Store (assignment, criterion, span, value or text) rows. Model instances would take most of the time."""
        columns = "assignment_id, criterion_id, span_id, value, text"
        rows = [(*ids, None, given) if isinstance(given, str) else (*ids, given, "") for *ids, given in answers]
        with connection.cursor() as cursor:
            cursor.executemany(f"INSERT INTO {cls._meta.db_table} ({columns}) VALUES (%s, %s, %s, %s, %s)", rows)


class Revision(models.Model):
    """A submission as it stood before the rater corrected it."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="revisions")
    submitted_at = models.DateTimeField()
    response = models.JSONField()


class Verdict(models.Model):
    """A researcher's scores for an item. They are no answers, so no agreement can include them."""

    class Kind(models.TextChoices):
        # What raters should give a calibration or attention item.
        REFERENCE = "reference"
        # What a disagreement was settled on.
        CONSENSUS = "consensus"

    item = models.ForeignKey(Item, models.CASCADE, related_name="verdicts")
    kind = models.CharField(max_length=10, choices=Kind)
    # Rows of a criterion's key, a span's start and end or nulls, and a value. Ids would not outlast a rewording or
    # a rater's correction. Without a key, the value is 1 if that stretch is a missed abbreviation, and else 0.
    scores = models.JSONField()
    note = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "kind"], name="one_verdict_per_item")]
