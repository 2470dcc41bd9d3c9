"""The routes of the expansion jobs' forms, and of the pages under Abbreviations."""

from django.urls import path

from clinnlp.jobs.views import new_job
from expansion.views import dictionaries, note, training

urlpatterns = [
    *(path(f"jobs/{kind}/", new_job, {"kind": kind}, name=kind) for kind in ("expansion", "wsrs", "training")),
    path("jobs/<int:pk>/senses.csv", training.sense_counts, name="sense-counts"),
    path("jobs/<int:pk>/ranker.zip", training.ranker, name="ranker-download"),
    path("abbreviations/", note.note, name="note"),
    path("abbreviations/training/", training.overview, name="training-overview"),
    path("abbreviations/dictionaries/", dictionaries.dictionaries, name="dictionaries"),
    path("abbreviations/dictionaries/built-in/", dictionaries.builtin_dictionary, name="dictionary-builtin"),
    path("abbreviations/dictionaries/<int:pk>/", dictionaries.dictionary, name="dictionary"),
    path("abbreviations/dictionaries/<int:pk>/remove/", dictionaries.remove_sense, name="sense-remove"),
    path("abbreviations/dictionaries/<int:pk>/delete/", dictionaries.delete, name="dictionary-delete"),
    path("abbreviations/dictionaries/<int:pk>/download/", dictionaries.download, name="dictionary-download"),
]
