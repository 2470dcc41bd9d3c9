"""The route of the generation form."""

from django.urls import path

from clinnlp.jobs.views import new_job

urlpatterns = [path("generation/", new_job, {"kind": "generation"}, name="generation")]
