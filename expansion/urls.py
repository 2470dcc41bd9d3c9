"""The route of the expansion form."""

from django.urls import path

from clinnlp.jobs.views import new_job

urlpatterns = [path("expansion/", new_job, {"kind": "expansion"}, name="expansion")]
