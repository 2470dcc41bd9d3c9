"""The forms that set up an exercise and add an engine to it."""

from typing import Any

from django import forms
from django.db import transaction
from django.urls import reverse

from clinnlp.errors import Refusal
from clinnlp.jobs.models import Job
from expansion.forms.choices import EngineForm
from expansion.models import Exercise
from expansion.studies.exercises import ABBREVIATIONS, MAX_SNIPPETS, SNIPPETS, answer_key


class ExerciseForm(forms.Form):
    title = forms.CharField(max_length=200, help_text="The people who take part see it.")
    snippets = forms.IntegerField(initial=SNIPPETS, min_value=1, max_value=MAX_SNIPPETS, help_text="Drawn at random.")
    abbreviations = forms.IntegerField(
        label="Abbreviations in each, at least", initial=ABBREVIATIONS, min_value=1, max_value=100
    )


class ContestantForm(EngineForm):
    """An engine gets the very text that people get."""

    field_order = ["engine"]

    def __init__(self, *args: Any, exercise: Exercise, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.exercise = exercise

    @transaction.atomic
    def queue(self) -> Job:
        study = self.exercise.study
        if not (snippets := [{"id": gold.id, "text": gold.text} for gold in answer_key(self.exercise).values()]):
            raise Refusal("The snippets await the review of their masks, or have been erased.")
        self.check_language(study.items.values_list("language", flat=True)[0])
        link = {"url": reverse("exercise", args=[study.slug]), "button": "Go to the results"}
        title = f"Answers of {self.engine_name} in {study.title}"
        job = self.queue_for_engine("expansion", title, {"name": self.engine_name, "link": link}, snippets)
        self.exercise.engines.add(job)
        return job
