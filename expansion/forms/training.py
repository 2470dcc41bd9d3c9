"""The forms that queue WSRS and training."""

import re
from dataclasses import fields
from typing import Any

from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile

from clinnlp.errors import Refusal
from clinnlp.forms import ManyFilesField
from clinnlp.jobs.actions import new_folder, queue_job
from clinnlp.jobs.forms import JobForm
from clinnlp.jobs.models import Job
from clinnlp.language import language_name
from expansion.dictionary.stored import save_snapshot
from expansion.forms.choices import DictionaryField, finished, snapshot_of
from expansion.jobs.sampling import CORPUS
from expansion.settings import TrainingSettings, WsrsSettings


def settings_form(settings: Any) -> Any:
    """A base class with a field for each setting."""
    declared: dict[str, Any] = {"setting_names": [spec.name for spec in fields(settings)]}
    for spec in fields(settings):
        common: dict[str, Any] = {"initial": spec.default, "help_text": f"{spec.metadata['help']}."}
        if spec.type is bool:
            declared[spec.name] = forms.BooleanField(required=False, **common)
        elif spec.type is str:
            declared[spec.name] = forms.CharField(max_length=200, **common)
        else:
            number = forms.IntegerField if spec.type is int else forms.FloatField
            declared[spec.name] = number(min_value=spec.metadata["low"], max_value=spec.metadata["high"], **common)
    return type("SettingsForm", (JobForm,), declared)


class WsrsForm(settings_form(WsrsSettings)):  # type: ignore[misc]
    files = ManyFilesField(
        label="Corpus",
        required=False,
        help_text="Text with a document a line, or CSV, XLSX or JSONL (also .gz or .xz) with a column named text. "
        "Up to 256 MB together; clinnlp wsrs takes any size.",
    )
    text = forms.CharField(
        label="Or documents", required=False, widget=forms.Textarea({"rows": 3}), help_text="One a line."
    )
    dictionary = DictionaryField()

    def queue(self) -> Job:
        data = self.cleaned_data
        if bool(data["text"]) == bool(data["files"]):
            raise Refusal("Give either files or documents.")
        uploads = data["files"] or [SimpleUploadedFile("documents.txt", data["text"].encode())]
        names = [re.sub(r"[^\w.-]+", "_", upload.name)[-60:] for upload in uploads]
        with new_folder() as folder:
            for number, (upload, name) in enumerate(zip(uploads, names, strict=True)):
                (place := folder / CORPUS / str(number)).mkdir(parents=True)
                with (place / name).open("wb") as copy:
                    copy.writelines(upload.chunks())
            save_snapshot(folder, snapshot_of(data["dictionary"]))
            settings = {name: data[name] for name in self.setting_names}
            title = f"Training set from {names[0]}" + f" and {len(names) - 1} more" * (len(names) > 1)
            parameters = {"folder": folder.name, "sources": names, "settings": settings}
            parameters["dictionary"] = data["dictionary"] and data["dictionary"].pk
            return queue_job(actor=self.actor, kind="wsrs", title=title, parameters=parameters)


class TrainingSetField(forms.ModelChoiceField):
    def label_from_instance(self, job: Any) -> str:
        return f"Job {job.pk}: {job.title}"


class TrainingForm(settings_form(TrainingSettings)):  # type: ignore[misc]
    training_set = TrainingSetField(None, empty_label=None, help_text="The ranker learns this set's dictionary.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["training_set"].queryset = finished(self.actor, "wsrs")

    def queue(self) -> Job:
        source = self.cleaned_data["training_set"]
        settings = {name: self.cleaned_data[name] for name in self.setting_names}
        title = f"Ranker for {language_name(source.summary['language'])}, from the training set of job {source.pk}"
        with new_folder() as folder:
            parameters = {"folder": folder.name, "training_set": source.pk, "settings": settings}
            parameters["dictionary"] = source.parameters["dictionary"]
            return queue_job(actor=self.actor, kind="training", title=title, parameters=parameters)
