"""The form that queues a generation job."""

import tomllib
from typing import Any

from django import forms

from clinnlp.jobs.actions import queue_job
from clinnlp.jobs.forms import JobForm
from clinnlp.jobs.models import Job
from generation import recipe


class GenerationForm(JobForm):
    model = forms.CharField(
        max_length=200,
        help_text="A name on the Hugging Face hub, or a folder on the worker's machine.",
        widget=forms.TextInput({"spellcheck": "false"}),
    )
    language = forms.ChoiceField(
        label="Scenario", choices=[("nl", "Dutch, nephrology"), ("en", "English, general practice")], initial="nl"
    )
    count = forms.IntegerField(label="Number of dialogues", min_value=1, max_value=recipe.MAX_COUNT, initial=6)
    max_turns = forms.IntegerField(
        label="Turns, at most", min_value=2, max_value=recipe.MAX_TURNS, initial=recipe.Settings.max_turns
    )
    temperature = forms.FloatField(min_value=0.1, max_value=2, initial=recipe.Settings.temperature)
    seed = forms.IntegerField(
        min_value=0,
        max_value=recipe.MAX_SEED,
        initial=1,
        help_text="The same seed gives the same dialogues on the same machine.",
    )
    cases = forms.CharField(
        label="Your own cases",
        required=False,
        max_length=50_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional: a line per patient, used in turn. Their dialogues are treated as patient text.",
    )

    @staticmethod
    def known_models() -> list[dict[str, Any]]:
        return tomllib.loads((recipe.DATA / "models.toml").read_text("utf-8"))["models"]

    def queue(self) -> Job:
        data = dict(self.cleaned_data)
        cases = [case for line in data.pop("cases").splitlines() if (case := line.strip())]
        return queue_job(
            actor=self.actor,
            kind="generation",
            title=f"{data['count']} dialogue{'s' * (data['count'] != 1)} by {data['model']}",
            parameters=data | {"synthetic": not cases},
            units=recipe.plan(data["language"], data["count"], data["seed"], cases),
        )
