"""The routes of the dialogue jobs' pages, of the pages under Dialogues, and of those that a study gets."""

from django.urls import path, re_path

from clinnlp.jobs.views import new_job
from generation.views import choosing, clearing, endpoints, metrics, references, scenarios

urlpatterns = [
    *(path(f"jobs/{kind}/", new_job, {"kind": kind}, name=kind) for kind in ("generation", "comparison")),
    path("jobs/<int:pk>/choose/", choosing.choose, name="job-choose"),
    path("jobs/<int:pk>/metrics/", metrics.of_job, name="job-metrics"),
    path("dialogues/references/", references.collections, name="references"),
    path("dialogues/references/new/<uuid:bundle>/", references.mapping, name="references-map"),
    path("dialogues/references/<int:pk>/", references.collection, name="collection"),
    path("dialogues/references/<int:pk>/erase/", references.erase, name="collection-erase"),
    path("dialogues/references/<int:pk>/<int:number>/", references.transcript, name="reference"),
    path("dialogues/references/<int:pk>/<int:number>/erase/", references.erase, name="reference-erase"),
    path("dialogues/scenarios/", scenarios.scenarios, name="scenarios"),
    re_path(r"^dialogues/scenarios/(?P<key>nl|en|[0-9]{1,18})/$", scenarios.scenario, name="scenario"),
    path("dialogues/scenarios/<int:pk>/delete/", scenarios.delete, name="scenario-delete"),
    path("dialogues/servers/", endpoints.endpoints, name="endpoints"),
    path("dialogues/servers/<int:pk>/", endpoints.change, name="endpoint"),
    path("studies/<slug:slug>/metrics/", metrics.of_study, name="study-metrics"),
    path("studies/<slug:slug>/sources/<int:pk>/clear/", clearing.clearing, name="source-clear"),
]
