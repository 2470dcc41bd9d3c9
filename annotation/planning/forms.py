"""The planner's assumptions, and the analysis plan."""

from dataclasses import fields
from typing import Any

from django import forms

from annotation.files.items import MAX_ITEMS
from annotation.models import Plan, Study
from annotation.results.systems import is_comparable
from annotation.stats.planning import Assumptions

MAX_SYSTEMS = 200


def _from_zero(label: str, help_text: str, initial: float, most: float) -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, initial=initial, min_value=0, max_value=most)


class PlannerForm(forms.Form):
    raters = forms.IntegerField(initial=5, min_value=1, max_value=1000)
    minutes = forms.FloatField(label="Minutes that each can give", initial=60, min_value=1, max_value=100_000)
    minutes_per_item = forms.FloatField(initial=3, min_value=0.01, max_value=600)
    raters_per_item = forms.IntegerField(initial=3, min_value=1, max_value=100)
    systems = forms.IntegerField(initial=2, min_value=2, max_value=MAX_SYSTEMS)
    difference = forms.FloatField(label="Difference to find, in points", initial=0.5, min_value=0.001, max_value=100)
    alpha = _from_zero("Expected alpha", "Within a system. It is often 0.2 to 0.6.", 0.4, 0.95)
    spread = forms.FloatField(
        label="Standard deviation of scores",
        help_text="Within a system. About 1 on five points.",
        initial=1,
        min_value=0.01,
        max_value=100,
    )
    severity_share = _from_zero("Share due to severity", "Of the scores' variance. 0 is cautious.", 0, 0.9)
    case_share = _from_zero("Share due to cases", "Of the items' variance. 0 is cautious.", 0, 1)
    skewness = _from_zero("Skewness of scores", "0 if even; about 1.5 if half are the top score.", 0, 5)
    paired = forms.BooleanField(label="Every system has the same cases", initial=True, required=False)

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["raters_per_item"] > self.cleaned_data["raters"]:
            self.add_error("raters_per_item", "There aren't that many raters.")
        if not self.errors and self.cleaned_data["alpha"] + self.cleaned_data["severity_share"] > 1:
            self.add_error("severity_share", "This and alpha are shares of one whole, so together at most 1.")

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(**{spec.name: self.cleaned_data[spec.name] for spec in fields(Assumptions)})

    @property
    def affordable(self) -> int:
        """The items that the raters have time for."""
        data = self.cleaned_data
        return min(
            MAX_ITEMS, data["raters"] * int(data["minutes"] / data["minutes_per_item"]) // data["raters_per_item"]
        )


class PlanForm(forms.ModelForm):
    criterion = forms.ChoiceField(label="Primary criterion")
    first_system = forms.ChoiceField(label="Compare", required=False)
    second_system = forms.ChoiceField(label="With", required=False)

    class Meta:
        model = Plan
        fields = ["criterion", "first_system", "second_system", "min_seconds", "max_failed_percent", "notes", "reason"]
        labels = {
            "min_seconds": "Least seconds per item",
            "max_failed_percent": "Most failed attention items, in %",
            "notes": "Hypothesis, and anything else",
            "reason": "Reason for the change",
        }
        help_texts = {
            "min_seconds": "Optional. A rater whose median is below this is to be excluded.",
            "max_failed_percent": "Optional. A rater who fails more is to be excluded.",
        }
        widgets = {"notes": forms.Textarea({"rows": 3}), "reason": forms.Textarea({"rows": 2})}

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data, instance=study.plans.last(), initial={"reason": ""})
        names = study.items.measured().exclude(system="").order_by("system").values_list("system", flat=True)
        systems = [("", "No comparison"), *((name, name) for name in names.distinct()[:MAX_SYSTEMS])]
        criteria = [(criterion.key, criterion.label) for criterion in study.current_criteria if criterion.levels]
        for name, choices in {"criterion": criteria, "first_system": systems, "second_system": systems}.items():
            self.fields[name].choices = choices  # type: ignore[attr-defined]
        self.comparable = {criterion.key for criterion in study.current_criteria if is_comparable(criterion)}
        if study.opening is None:
            del self.fields["reason"]

    def clean(self) -> None:
        first, second = (self.cleaned_data.get(name) for name in ("first_system", "second_system"))
        if (first or second) and (first == second or not (first and second)):
            self.add_error("second_system", "Choose two different systems, or none.")
        elif first and not self.errors and self.cleaned_data["criterion"] not in self.comparable:
            self.add_error("criterion", "Systems are compared on an ordered scale, or on grades.")
