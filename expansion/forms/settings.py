"""What the forms of jobs with settings and files share."""

import re
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile

from clinnlp.errors import Refusal
from clinnlp.jobs.forms import JobForm
from expansion.jobs.inputs import UPLOADS


class SettingsForm(JobForm):
    setting_names: list[str]

    @property
    def settings(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.setting_names}


def settings_form(settings: Any) -> Any:
    """A base class with a field for each setting."""
    declared: dict[str, Any] = {"setting_names": [spec.name for spec in fields(settings)]}
    for spec in fields(settings):
        common: dict[str, Any] = {"initial": spec.default, "help_text": f"{spec.metadata['help']}."}
        if spec.type is bool:
            declared[spec.name] = forms.BooleanField(required=False, **common)
        elif spec.type is str:
            declared[spec.name] = forms.CharField(max_length=200, required=spec.name != "exclude", **common)
        else:
            number = forms.IntegerField if spec.type is int else forms.FloatField
            declared[spec.name] = number(min_value=spec.metadata["low"], max_value=spec.metadata["high"], **common)
    return type("SettingsForm", (SettingsForm,), declared)


def as_upload(name: str, text: str) -> SimpleUploadedFile | None:
    return SimpleUploadedFile(name, text.encode()) if text else None


def files_or_text(files: Sequence[Any], text: str) -> list[Any]:
    if bool(text) == bool(files):
        raise Refusal("Give either files or text.")
    return list(files) or [as_upload("documents.txt", text)]


def keep_uploads(folder: Path, uploads: Sequence[Any]) -> list[str]:
    """Copy them into a job's folder. Returns its parameter "sources"."""
    names = [re.sub(r"[^\w.-]+", "_", upload.name)[-60:] for upload in uploads]
    for number, (upload, name) in enumerate(zip(uploads, names, strict=True)):
        (place := folder / UPLOADS / str(number)).mkdir(parents=True)
        with (place / name).open("wb") as copy:
            copy.writelines(upload.chunks())
    return names
