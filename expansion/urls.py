"""The routes of the expansion jobs' forms, of the pages under Abbreviations, and of this app's pages in a study."""

from django.urls import path

from clinnlp.jobs.views import new_job
from expansion.apps import KINDS
from expansion.views import corrections, dictionaries, evaluating, exercises, note, training

urlpatterns = [
    *(path(f"jobs/{kind.name}/", new_job, {"kind": kind.name}, name=kind.name) for kind in KINDS if kind.form),
    path("jobs/<int:pk>/senses.csv", training.sense_counts, name="sense-counts"),
    path("jobs/<int:pk>/model.zip", training.model, name="model-download"),
    path("jobs/<int:pk>/start/", training.confirm, name="training-confirm"),
    path("jobs/<int:pk>/test-set.jsonl", evaluating.test_set, name="test-set-download"),
    path("jobs/<int:pk>/errors/", evaluating.errors, name="errors"),
    path("jobs/<int:pk>/compare/", evaluating.comparison, name="evaluation-comparison"),
    path("jobs/<int:pk>/rounds/<int:number>/", evaluating.rounds, name="rounds"),
    path("jobs/<int:pk>/adopt/", evaluating.adopt, name="threshold-adopt"),
    path("jobs/<int:pk>/exercise/", exercises.new, name="exercise-new"),
    path("studies/<slug:slug>/groups/", exercises.results, name="exercise"),
    path("studies/<slug:slug>/groups/rulings/", exercises.ask_rulings, name="exercise-rulings"),
    path("studies/<slug:slug>/corrections/", corrections.corrections, name="corrections"),
    path("abbreviations/evaluation/", evaluating.overview, name="evaluation-overview"),
    path("abbreviations/", note.note, name="note"),
    path("abbreviations/training/", training.overview, name="training-overview"),
    path("abbreviations/dictionaries/", dictionaries.dictionaries, name="dictionaries"),
    path("abbreviations/dictionaries/built-in/", dictionaries.builtin_dictionary, name="dictionary-builtin"),
    path("abbreviations/dictionaries/<int:pk>/", dictionaries.dictionary, name="dictionary"),
    path("abbreviations/dictionaries/<int:pk>/remove/", dictionaries.remove_sense, name="sense-remove"),
    path("abbreviations/dictionaries/<int:pk>/delete/", dictionaries.delete, name="dictionary-delete"),
    path("abbreviations/dictionaries/<int:pk>/download/", dictionaries.download, name="dictionary-download"),
]
