"""What a rater may see of an item. Raters' pages are built from this and never from the item itself."""

from dataclasses import dataclass

from annotation.models import Assignment, Criterion, Item, Span
from annotation.models.studies import asks_to_write_out, criteria_of
from clinnlp.reading.transcripts import Turn

Range = tuple[int, int]


@dataclass(frozen=True)
class Sheet:
    """An item as it is put before a rater, with the questions about it."""

    criteria: tuple[Criterion, ...]
    language: str
    context: str
    text: str
    turns: list[Turn]
    # The model's expansions in reading order, without its confidence. Other raters' marks are not among them.
    expansions: dict[Range, str]

    @property
    def item_criteria(self) -> list[Criterion]:
        return [criterion for criterion in self.criteria if not criterion.per_span]

    @property
    def span_criteria(self) -> list[Criterion]:
        return [criterion for criterion in self.criteria if criterion.per_span]

    @property
    def follow_ups(self) -> list[Criterion]:
        """What is asked after certain grades, and about every missed abbreviation."""
        return [criterion for criterion in self.span_criteria if criterion.follows]

    @property
    def is_exercise(self) -> bool:
        return asks_to_write_out(self.criteria)

    @property
    def is_markable(self) -> bool:
        return bool(self.text and self.span_criteria)


def blind(item: Item, criteria: tuple[Criterion, ...]) -> Sheet:
    expansions = {}
    if item.text and not asks_to_write_out(criteria):  # whose spans are the answer key
        spans = Span.objects.filter(item=item, marked_in=None).values_list("start", "end", "expansion")
        expansions = {(start, end): expansion for start, end, expansion in sorted(spans)}
    return Sheet(criteria, item.language, item.context, item.text, item.turns, expansions)


def sheet_for(assignment: Assignment) -> Sheet:
    return blind(assignment.item, criteria_of(assignment.rubric_id))
