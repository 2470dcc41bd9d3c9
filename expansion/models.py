"""The dictionaries that researchers keep beside the built-in one."""

from typing import Any

from django.db import models

from clinnlp.accounts.models import User
from clinnlp.language import language_name
from expansion.dictionary.senses import Dictionary
from expansion.dictionary.stored import own_dictionary


class OwnDictionary(models.Model):
    """Every researcher can use it. Its owner and admins can change it."""

    name = models.CharField(max_length=60, unique=True)
    language = models.CharField(max_length=3)
    # Whether an English one is used instead of the built-in dictionary. Other languages always are.
    alone = models.BooleanField(default=False)
    # Each sense's fields, as `stored.py` writes them.
    senses = models.JSONField(default=list)
    size = models.PositiveIntegerField(default=0)
    owner = models.ForeignKey(User, models.PROTECT, related_name="dictionaries")
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]

    @property
    def language_name(self) -> str:
        return language_name(self.language)

    def snapshot(self) -> dict[str, Any]:
        return {"name": self.name, "language": self.language, "alone": self.alone, "senses": self.senses}

    def read(self) -> Dictionary:
        return own_dictionary(self.snapshot())

    def may_change(self, user: User) -> bool:
        return user.is_admin or self.owner_id == user.pk
