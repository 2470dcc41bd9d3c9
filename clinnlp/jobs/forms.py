"""The form of a job that researchers queue themselves. The page and the API both fill it in."""

from typing import Any

from django import forms

from clinnlp.accounts.models import User
from clinnlp.jobs.models import Job


class JobForm(forms.Form):
    @classmethod
    def from_values(cls, values: dict[str, Any]) -> "JobForm":
        """A bound form in which whatever is left out has the page's default."""
        defaults = {name: field.initial for name, field in cls.base_fields.items() if field.initial is not None}
        return cls(defaults | values)

    def queue(self, actor: User) -> Job:
        raise NotImplementedError
