"""Researchers' dictionaries, the corrections accepted into them, and what ties an exercise to its engines."""

from typing import Any

from django.db import models

from annotation.models import Item, Study
from clinnlp.accounts.models import User
from clinnlp.jobs.models import Job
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


class Correction(models.Model):
    """A grader's long form that a researcher has accepted. Its sentence stays in the item, and is erased with it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="corrections")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    # Empty for an ordinary word.
    expansion = models.TextField(blank=True)
    # None once it is withdrawn. The row stays, to keep from test sets a sentence that a model may have learnt.
    dictionary = models.ForeignKey(OwnDictionary, models.SET_NULL, null=True, related_name="corrections")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "start", "end"], name="one_correction_per_span")]


class Exercise(models.Model):
    """People against the model."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="exercise")
    # Whether the answer key has every abbreviation.
    exhaustive = models.BooleanField()
    # The test set's, as `stored.py` writes it. It helps to align people's answers.
    dictionary = models.JSONField(null=True)
    # Expansion jobs on its snippets.
    engines = models.ManyToManyField(Job, related_name="+")
    # The study in which physicians rule on wordings that the key lacks.
    rulings = models.OneToOneField(Study, models.SET_NULL, null=True, related_name="+")
    # The rows of its results, once the text that they are computed from has been erased.
    final_rows = models.JSONField(null=True)
