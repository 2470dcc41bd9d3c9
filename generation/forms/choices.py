"""Choosing references, for a job or for a page of metrics."""

from typing import Any

from django import forms

from clinnlp.accounts.models import User
from generation.models import Collection


class CollectionField(forms.ModelChoiceField):
    def __init__(self) -> None:
        super().__init__(Collection.objects.none(), empty_label="Model-written samples", required=False)

    def offer(self, user: User) -> None:
        self.queryset = Collection.objects.visible_to(user).filter(state=Collection.State.READY)

    def label_from_instance(self, collection: Any) -> str:
        return f"{collection.name} ({collection.get_language_display()})"
