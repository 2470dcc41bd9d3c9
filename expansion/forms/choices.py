"""Choosing a dictionary and an engine, for one note or for a job."""

from typing import Any

from django import forms
from django.db.models import QuerySet

from clinnlp.accounts.models import User
from clinnlp.jobs.forms import JobForm
from clinnlp.jobs.models import Job
from clinnlp.language import ENGLISH
from expansion.dictionary.stored import Snapshot
from expansion.expander import ENGINES, check_languages, default_engine
from expansion.models import OwnDictionary


def finished(actor: User, kind: str) -> QuerySet[Job]:
    """A training set or a ranker is the job that made it."""
    return Job.objects.visible_to(actor).filter(kind=kind, state=Job.State.DONE)


class DictionaryField(forms.ModelChoiceField):
    def __init__(self) -> None:
        super().__init__(OwnDictionary.objects.defer("senses"), empty_label="Built-in (English)", required=False)

    def label_from_instance(self, dictionary: Any) -> str:
        beside = dictionary.language == ENGLISH and not dictionary.alone
        return f"Built-in, with {dictionary.name}" if beside else f"{dictionary.name} ({dictionary.language_name})"


def snapshot_of(dictionary: OwnDictionary | None) -> Snapshot:
    return dictionary.snapshot() if dictionary else None


class EngineForm(JobForm):
    dictionary = DictionaryField()
    engine = forms.ChoiceField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.rankers = {str(job.pk): job for job in finished(self.actor, "training")}
        own = [(key, f"Ranker of job {key}: {job.title}") for key, job in self.rankers.items()]
        default = ("", "Automatic: the ranker, for English")
        self.fields["engine"].choices = [default, *ENGINES.items(), *own]  # type: ignore[attr-defined]

    def chosen_engine(self) -> tuple[str, Job | None]:
        """The engine's name, and the job that trained its model unless it is the shipped one."""
        dictionary, engine = self.cleaned_data["dictionary"], self.cleaned_data["engine"]
        language = dictionary.language if dictionary else ENGLISH
        trained = self.rankers.get(engine)
        name = "ranker" if trained else engine or default_engine(language, has_model=False)
        if name == "ranker":
            check_languages(trained.summary["language"] if trained else ENGLISH, language)
        return name, trained
