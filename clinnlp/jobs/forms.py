"""The form of a job that researchers queue themselves. The page and the API both fill it in."""

from typing import Any

from django import forms

from clinnlp.accounts.models import User
from clinnlp.errors import Refusal
from clinnlp.jobs.models import Job
from clinnlp.reading.text import check_text, quote

JSON_TYPES: list[tuple[type, list[type]]] = [
    (forms.BooleanField, [bool]),
    (forms.IntegerField, [int, float]),
    (forms.MultipleChoiceField, [list]),
    (forms.ChoiceField, [str, int]),
    (forms.Field, [str]),
]


class JobForm(forms.Form):
    def __init__(self, *args: Any, actor: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.actor = actor

    @classmethod
    def from_values(cls, values: dict[str, Any], actor: User) -> "JobForm":
        """A bound form in which whatever is left out has the page's default."""
        for name, value in values.items():
            if name not in cls.base_fields or isinstance(cls.base_fields[name], forms.FileField):
                raise Refusal(f"There is no parameter {quote(name)}.")
            # A form would read "no" as true, and a list as its repr.
            wanted = next(kinds for field, kinds in JSON_TYPES if isinstance(cls.base_fields[name], field))
            if type(value) not in wanted:
                raise Refusal(f"The parameter {name} must be of the type {wanted[0].__name__}.")
            if isinstance(value, str):
                check_text(value, f"The parameter {name}", limit=len(value))
        defaults = {name: field.initial for name, field in cls.base_fields.items() if field.initial is not None}
        return cls(defaults | values, actor=actor)

    def queue(self) -> Job:
        raise NotImplementedError
