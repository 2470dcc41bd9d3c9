"""What a rater reads after a calibration item: their scores beside the reference."""

from typing import Any

from annotation.checks.verdicts import verdicts_in
from annotation.models import Assignment, Verdict
from annotation.models.studies import localized
from annotation.rating.blinding import sheet_for
from annotation.rating.markup import material


def feedback_on(assignment: Assignment) -> dict[str, Any]:
    sheet, item = sheet_for(assignment), assignment.item
    reference = verdicts_in(assignment.study, Verdict.Kind.REFERENCE, item=item).get(item.pk, {})
    note = item.verdicts.filter(kind=Verdict.Kind.REFERENCE).values_list("note", flat=True).first()
    given = {(answer.criterion_id, answer.span_id or 0): answer.value for answer in assignment.answers.all()}
    words = {span.pk: item.text[span.start : span.end] for span in item.spans.filter(marked_in=None)}
    criteria = {criterion.pk: criterion for criterion in sheet.criteria}
    rows = [
        {
            "question": f"{words[span]} · {criterion.label}" if span else criterion.label,
            "own": None if (own := given.get((pk, span))) is None else criterion.level_name(own),
            "reference": criterion.level_name(value),
            "anchor": localized(criterion.levels[criterion.values.index(value)]["anchor"]),
            "same": own == value,
        }
        for (pk, span), value in reference.items()
        if (criterion := criteria.get(pk))
    ]
    return material(sheet) | {"rows": rows, "note": note}
