"""The forms that queue dialogues: by one system, or by several on the same cases for a blinded study."""

import tomllib
import zlib
from collections import Counter
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from django import forms
from django.db import transaction

from annotation.studies.actions import create_study
from clinnlp.errors import Refusal
from clinnlp.forms import described
from clinnlp.jobs.actions import queue_job
from clinnlp.jobs.forms import JobForm
from clinnlp.jobs.models import Job
from generation.endpoints import address_for
from generation.forms.choices import CollectionField
from generation.models import Endpoint, ScenarioVersion
from generation.recipes import base
from generation.references.stored import uses_in
from generation.scenarios.scenario import DATA, LANGUAGES
from generation.scenarios.stored import scenario_choices, scenario_named

RECIPES = [
    ("natural", described("Natural", "Line by line, into a case card and a turn plan like the references'.")),
    ("paper", described("Paper", "A reply per topic, from few-shot examples and a summarised reference.")),
    ("single", described("Single prompt", "The baseline: one request for a whole dialogue.")),
]
MAX_MODELS = 6


class DialoguesForm(JobForm):
    kind = ""
    model = forms.CharField(
        max_length=200,
        help_text="One of those below, another name on the Hugging Face hub, or a folder on the worker's machine.",
        widget=forms.TextInput({"spellcheck": "false"}),
    )
    scenario = forms.ChoiceField(required=False)
    # For the API: a built-in scenario, by its language.
    language = forms.ChoiceField(choices=list(LANGUAGES.items()), required=False)
    references = CollectionField()
    count = forms.IntegerField(label="Number of dialogues", min_value=1, max_value=base.MAX_COUNT, initial=6)
    max_turns = forms.IntegerField(
        label="Lines, at most",
        min_value=2,
        max_value=base.MAX_TURNS,
        required=False,
        help_text="Empty: 48, or 16 for a single prompt.",
    )
    variations = forms.IntegerField(
        label="Variations per topic",
        min_value=1,
        max_value=base.MAX_VARIATIONS,
        required=False,
        help_text="Empty: 4, or 1 for a single prompt.",
    )
    manual = forms.BooleanField(
        label="I choose among the variations myself",
        required=False,
        help_text="Side by side, topic by topic. Otherwise the best-ranked one is taken.",
    )
    temperature = forms.FloatField(min_value=0.1, max_value=2, initial=base.Settings.temperature)
    seed = forms.IntegerField(min_value=0, max_value=base.MAX_SEED, initial=1)
    cases = forms.CharField(
        label="Your own cases",
        required=False,
        max_length=50_000,
        widget=forms.Textarea({"rows": 3, "spellcheck": "false", "autocomplete": "off"}),
        help_text="A line per patient, in place of the scenario's cards. Their dialogues are treated as patient text.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["scenario"].choices = scenario_choices()  # type: ignore[attr-defined]
        self.fields["references"].offer(self.actor)  # type: ignore[attr-defined]

    @staticmethod
    def known_models() -> list[dict[str, Any]]:
        servers = [
            {
                "name": endpoint.choice,
                "use": "Inside the institution" if endpoint.inside else "Outside the institution",
                "note": f"{endpoint.model}."
                + " It gets no references and none of your own cases." * (not endpoint.inside),
            }
            for endpoint in Endpoint.objects.all()
        ]
        return servers + tomllib.loads((DATA / "models.toml").read_text("utf-8"))["models"]

    def queue_systems(self, models: list[str], recipes: list[str], title: str, **extra: Any) -> Job:
        data, collection = self.cleaned_data, self.cleaned_data["references"]
        key = data["scenario"] or data["language"] or (collection.language if collection else "nl")
        scenario = scenario_named(key)
        if collection and collection.language != scenario.language:
            spoken = (LANGUAGES[collection.language], LANGUAGES[scenario.language])
            raise Refusal("The references are in {}, and the scenario is in {}.".format(*spoken))
        cases = [case for line in data["cases"].splitlines() if (case := line.strip())]
        names = _system_names(models, patient_text=bool(collection or cases))
        systems = [{"model": m, "recipe": r, "system": f"{names[m]} ({r})"} for m in models for r in recipes]
        if len(systems) * data["count"] > base.MAX_COUNT:
            raise Refusal(f"A job writes at most {base.MAX_COUNT:,} dialogues, for all its systems together.")
        briefs = [_brief(n, data["seed"], cases) | system for n in range(data["count"]) for system in systems]
        chosen = {name: data[name] for name in ("max_turns", "variations", "temperature", "manual")}
        parameters = {
            **{name: data[name] for name in ("model", "count", "seed")},
            "language": scenario.language,
            "scenario": key,
            "scenario_version": None if key in LANGUAGES else ScenarioVersion.objects.get(pk=key).version,
            "references": collection and {"collection": collection.pk, "uses": uses_in(collection)},
            "settings": asdict(base.Settings(**chosen, same_cases=len(systems) > 1)),
            "synthetic": not cases,
        }
        units = [brief | {"id": str(number)} for number, brief in enumerate(briefs, 1)]
        return queue_job(actor=self.actor, kind=self.kind, title=title, parameters=parameters | extra, units=units)


class GenerationForm(DialoguesForm):
    kind = "generation"
    recipe = forms.ChoiceField(choices=RECIPES, initial="natural", widget=forms.RadioSelect)

    def queue(self) -> Job:
        count, model, recipe = (self.cleaned_data[name] for name in ("count", "model", "recipe"))
        return self.queue_systems([model], [recipe], f"{count:,} dialogue{'s' * (count != 1)} by {model} ({recipe})")


class ComparisonForm(DialoguesForm):
    kind = "comparison"
    title = forms.CharField(label="Title of the study", max_length=200, help_text="Raters see it, so name no system.")
    recipes = forms.MultipleChoiceField(
        choices=RECIPES, initial=["natural", "paper"], widget=forms.CheckboxSelectMultiple
    )
    more_models = forms.CharField(
        required=False,
        max_length=MAX_MODELS * 200,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
        help_text="Optional, one a line. Every model runs every recipe.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["count"].label = "Number of cases"

    @transaction.atomic
    def queue(self) -> Job:
        data = self.cleaned_data
        models = list(dict.fromkeys(filter(None, map(str.strip, [data["model"], *data["more_models"].splitlines()]))))
        recipes = list(dict.fromkeys(data["recipes"]))
        if len(models) * len(recipes) < 2 or len(models) > MAX_MODELS:
            raise Refusal(f"A comparison needs two or more recipes, or two to {MAX_MODELS} models.")
        study = create_study(actor=self.actor, title=data["title"], template="dialogue")
        cases = f"{data['count']:,} case{'s' * (data['count'] != 1)}"
        title = f"{len(models) * len(recipes)} systems on {cases}, for {study.title}"
        return self.queue_systems(models, recipes, title, study=study.slug)


def _brief(position: int, seed: int, cases: list[str]) -> dict[str, Any]:
    brief: dict[str, Any] = {"position": position, "seed": seed + position}
    if cases:  # the name is exported, so it says nothing about the patient
        index = position % len(cases)
        brief |= {"case": f"own-{zlib.crc32(repr(cases).encode()):08x}-{index + 1}", "patient": cases[index]}
    return brief


def _system_names(models: list[str], *, patient_text: bool) -> dict[str, str]:
    """Short, because a folder's path may name its owner; numbered where two would be the same."""
    addresses = {model: address_for(model, patient_text=patient_text) for model in models}
    names = {model: PurePath(address.model if address else model).name[:150] for model, address in addresses.items()}
    uses = Counter(names.values())
    return {model: name + f" #{n}" * (uses[name] > 1) for n, (model, name) in enumerate(names.items(), 1)}
