"""How forms are rendered, and how a refusal gets back to the person who filled one in."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.forms import BaseForm, BooleanField, BoundField, FileField, FileInput
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest
from django.utils.html import format_html

from clinnlp.errors import Refusal


class PlainLabelField(BoundField):
    def label_tag(self, contents=None, attrs=None, label_suffix=None, tag=None):  # type: ignore[no-untyped-def]
        return super().label_tag(contents, attrs, "", tag)


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
    bound_field_class = PlainLabelField


class SyntheticField(BooleanField):
    """Text is taken to come from real patients unless someone says otherwise."""

    def __init__(self) -> None:
        help_text = "Otherwise it is masked for your review before raters see it, and exported only once cleared."
        super().__init__(label="None of this text comes from real patients", required=False, help_text=help_text)


class ManyFilesInput(FileInput):
    allow_multiple_selected = True


class ManyFilesField(FileField):
    widget = ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [cleaned for file in data or [None] if (cleaned := FileField.clean(self, file))]


@contextmanager
def refusal_on(form: BaseForm) -> Iterator[None]:
    """Turn a refusal into an error on the form, and carry on after the block."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


@contextmanager
def refusal_as_message(request: HttpRequest) -> Iterator[None]:
    """Show a refusal at the top of the next page, and carry on after the block."""
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))


def described(title: str, description: str) -> str:
    """The label of a radio button that needs a line of explanation."""
    return format_html("<span><strong>{}</strong> <small>{}</small></span>", title, description)
