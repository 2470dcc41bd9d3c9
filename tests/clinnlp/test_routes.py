"""Every route against every role, with two studies. A route that isn't listed here fails."""

from types import SimpleNamespace

import pytest
from django.db import transaction
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse
from rest_framework.views import APIView

from clinnlp.accounts.actions import create_api_token, issue_link
from clinnlp.jobs.actions import new_folder
from clinnlp.jobs.models import Job
from expansion.studies.exercises import create_exercise
from generation.models import Endpoint
from generation.scenarios.scenario import builtin_text
from generation.scenarios.stored import save_scenario
from tests.cast import Rater, account, client_of, dialogue_study, run_queued, upload
from tests.expansion.material import make_test_set
from tests.generation.conftest import add_references, preview
from tests.generation.fakes import CONSULTATION

ROLES = ["stranger", "rater", "other rater", "researcher", "other researcher", "admin"]
OK, IN = "served", "sign in first"

# What each role gets, in the order above. The objects in a route belong to the first study and its people.
ANYONE = [OK, OK, OK, OK, OK, OK]
SIGNED_IN = [IN, OK, OK, OK, OK, OK]
RESEARCHERS = [IN, 403, 403, OK, OK, OK]
ADMINS = [IN, 403, 403, 403, 403, OK]
OWNER = [IN, 403, 403, OK, 404, 404]
OWNER_OR_ADMIN = [IN, 403, 403, OK, 404, OK]
ITS_KEEPER = [IN, 403, 403, OK, 403, OK]
ITS_RATER = [IN, OK, 404, 403, 404, 403]
ITS_RESEARCHER = [IN, 403, 404, OK, 404, OK]
ITS_ADMIN = [IN, 403, 404, 403, 404, OK]

# Route: who gets in, its methods, and the objects in its path.
ROUTES = {
    "healthz": (ANYONE, "get", ""),
    "signin": (ANYONE, "get post", ""),
    "signout": (ANYONE, "post", ""),
    "language": (ANYONE, "post", ""),
    "link": (ANYONE, "get post", "link"),
    "join": (ANYONE, "get post", "invitation"),
    "home": (SIGNED_IN, "get", ""),
    "account": (RESEARCHERS, "get post", ""),  # these raters are guests, who have no password
    "tokens": (RESEARCHERS, "get post", ""),
    "token-revoke": (OWNER, "post", "token"),
    "people": (ADMINS, "get post", ""),
    "person": (ADMINS, "get post", "person"),
    "person-link": (ADMINS, "post", "person"),
    "study-new": (RESEARCHERS, "get post", ""),
    "rate": (ITS_RATER, "get", "study"),
    "assignment": (ITS_RATER, "get post", "study assignment"),
    "draft": (ITS_RATER, "post", "study assignment"),
    "answers": (ITS_RATER, "get", "study"),
    "consent": (ITS_RATER, "get post", "study"),
    "study": (ITS_RESEARCHER, "get", "study"),
    "design": (ITS_RESEARCHER, "get post", "study"),
    "study-open": (ITS_RESEARCHER, "post", "study"),
    "study-close": (ITS_RESEARCHER, "post", "study"),
    "study-delete": (ITS_RESEARCHER, "post", "study"),
    "rubric": (ITS_RESEARCHER, "get post", "study"),
    "items": (ITS_RESEARCHER, "get", "study"),
    "item": (ITS_RESEARCHER, "get", "study item"),
    "reference-scores": (ITS_RESEARCHER, "get post", "study item"),
    "consensus": (ITS_RESEARCHER, "get post", "study item"),
    "check-drop": (ITS_RESEARCHER, "post", "study item"),
    "checks": (ITS_RESEARCHER, "get post", "study"),
    "plan": (ITS_RESEARCHER, "get post", "study"),
    "planner": (ITS_RESEARCHER, "get", "study"),
    "import": (ITS_RESEARCHER, "get post", "study"),
    "import-preview": ([IN, 403, 404, OK, 404, 404], "get post", "study content bundle"),
    "review": (ITS_RESEARCHER, "get post", "study"),
    "study-metrics": (ITS_RESEARCHER, "get post", "study"),
    "source-clear": (ITS_RESEARCHER, "get post", "study source"),
    "download": (ITS_ADMIN, "get", "study export"),  # before erasure, which deletes the file
    "source-remove": (ITS_RESEARCHER, "post", "study source"),
    "source-erase": (ITS_RESEARCHER, "post", "study source"),
    "raters": (ITS_RESEARCHER, "get post", "study"),
    "member-add": (ITS_RESEARCHER, "post", "study"),
    "member-renew": (ITS_RESEARCHER, "post", "study member"),
    "member-revoke": (ITS_RESEARCHER, "post", "study member"),
    "member-withdraw": (ITS_RESEARCHER, "post", "study member"),
    "results": (ITS_RESEARCHER, "get", "study"),
    "exclusion": (ITS_RESEARCHER, "get post", "study member"),
    "agreement": (ITS_RESEARCHER, "get", "study"),
    "systems": (ITS_RESEARCHER, "get", "study"),
    "quality": (ITS_RESEARCHER, "get", "study"),
    "disagreements": (ITS_RESEARCHER, "get", "study"),
    "report": (ITS_RESEARCHER, "get", "study"),
    "scatter": (ITS_RESEARCHER, "get", "study criterion"),
    "comments": (ITS_RESEARCHER, "get", "study"),
    "export": (ITS_ADMIN, "get post", "study"),
    "jobs": (RESEARCHERS, "get", ""),
    "generation": (RESEARCHERS, "get post", ""),
    "comparison": (RESEARCHERS, "get post", ""),
    "references": (RESEARCHERS, "get post", ""),
    "references-map": (OWNER, "get post", "transcripts"),
    "collection": (OWNER_OR_ADMIN, "get post", "collection"),
    "reference": (OWNER_OR_ADMIN, "get post", "collection reference"),
    "reference-erase": (OWNER_OR_ADMIN, "post", "collection reference"),
    "collection-erase": (OWNER_OR_ADMIN, "post", "collection"),
    "scenarios": (RESEARCHERS, "get", ""),
    "scenario": (RESEARCHERS, "get post", "scenario"),
    "scenario-delete": (ITS_KEEPER, "post", "scenario"),
    "endpoints": (ADMINS, "get post", ""),
    "endpoint": (ADMINS, "post", "endpoint"),
    "job-choose": (OWNER_OR_ADMIN, "get post", "job"),
    "job-metrics": (OWNER_OR_ADMIN, "get", "job"),
    "expansion": (RESEARCHERS, "get post", ""),
    "wsrs": (RESEARCHERS, "get post", ""),
    "training": (RESEARCHERS, "get post", ""),
    "training-overview": (RESEARCHERS, "get", ""),
    "sense-counts": (OWNER_OR_ADMIN, "get", "wsrs"),
    "model-download": (OWNER_OR_ADMIN, "get", "training"),
    "finetuning": (RESEARCHERS, "get post", ""),
    "training-confirm": (OWNER_OR_ADMIN, "post", "finetuning"),
    "evaluation-overview": (RESEARCHERS, "get", ""),
    "testset": (RESEARCHERS, "get post", ""),
    "evaluation": (RESEARCHERS, "get post", ""),
    "tuning": (RESEARCHERS, "get post", ""),
    "test-set-download": (OWNER_OR_ADMIN, "get", "testset"),
    "errors": (OWNER_OR_ADMIN, "get", "evaluation"),
    "evaluation-comparison": (OWNER_OR_ADMIN, "get", "evaluation"),
    "threshold-adopt": (OWNER_OR_ADMIN, "post", "tuning"),
    "rounds": (OWNER_OR_ADMIN, "get", "job unit"),
    "exercise-new": (OWNER_OR_ADMIN, "get post", "testset"),
    "exercise": ([IN, 404, 404, OK, 404, OK], "get post", "exercise"),
    "exercise-rulings": ([IN, 404, 404, OK, 404, OK], "post", "exercise"),
    "corrections": (ITS_RESEARCHER, "get post", "study"),
    "note": (RESEARCHERS, "get post", ""),
    "dictionaries": (RESEARCHERS, "get post", ""),
    "dictionary-builtin": (RESEARCHERS, "get", ""),
    "dictionary": (RESEARCHERS, "get", "dictionary"),  # who may add a sense is in test_pages.py
    "dictionary-download": (RESEARCHERS, "get", "dictionary"),
    "sense-remove": (ITS_KEEPER, "post", "dictionary"),
    "dictionary-delete": (ITS_KEEPER, "post", "dictionary"),
    "job": (OWNER_OR_ADMIN, "get", "job"),
    "job-progress": (OWNER_OR_ADMIN, "get", "job"),
    "job-cancel": (OWNER_OR_ADMIN, "post", "job"),
    "job-retry": (OWNER_OR_ADMIN, "post", "job"),
    "job-delete": (OWNER_OR_ADMIN, "post", "job"),
    "job-send": (OWNER_OR_ADMIN, "post", "job"),
    "api-study-list": (RESEARCHERS, "get post", ""),
    "api-study-detail": (OWNER_OR_ADMIN, "get put patch", "study"),
    "api-study-open": (OWNER_OR_ADMIN, "post", "study"),
    "api-study-close": (OWNER_OR_ADMIN, "post", "study"),
    "api-study-items": (OWNER_OR_ADMIN, "post", "study"),
    "api-study-review": (OWNER_OR_ADMIN, "get post", "study"),
    "api-study-comparisons": (OWNER_OR_ADMIN, "get", "study"),
    "api-study-report": (OWNER_OR_ADMIN, "get", "study"),
    "api-study-results": (OWNER_OR_ADMIN, "get", "study"),
    "api-job-list": (RESEARCHERS, "get post", ""),
    "api-job-detail": (OWNER_OR_ADMIN, "get delete", "job"),
    "api-job-results": (OWNER_OR_ADMIN, "get", "job"),
    "api-job-cancel": (OWNER_OR_ADMIN, "post", "job"),
    "api-job-retry": (OWNER_OR_ADMIN, "post", "job"),
}


def route_names(patterns):
    for pattern in patterns:
        yield from route_names(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern.name]


def finished_job(owner, kind):
    with new_folder() as folder:
        (folder / "senses.csv").touch()
    parameters = {"folder": folder.name, "settings": {"steps": 1}, "model": None, "test_set": -owner.pk}
    summary = {"splits": {}, "snippets": 1}
    return Job.objects.create(kind=kind, owner=owner, state="done", parameters=parameters, summary=summary).pk


def side(name, admin):
    researcher = account("researcher", name)
    study = dialogue_study(researcher, title=name)
    rater = Rater(study)
    form = rater.open()
    rater.submit(form)
    create_api_token(actor=researcher, name="token")
    upload(client_of(researcher), study, "items", {"a.csv": "id,text\n1,a\n"})
    collection = add_references(researcher)
    study.sources.update(patient_text=True, basis=f"reference {collection.transcripts.get().pk}")
    preview(client_of(researcher), {"visit.txt": CONSULTATION})
    client_of(admin).post(f"/studies/{study.slug}/export/", {"ratings": "real"})
    export = run_queued()
    test_set = make_test_set(researcher)
    exercise = create_exercise(actor=researcher, test_set=test_set, title=f"{name} exercise", snippets=1)
    client_of(researcher).post("/jobs/expansion/", {"text": "Pt", "engine": "dictionary", "inference": "iterative"})
    client_of(researcher).post("/abbreviations/dictionaries/", {"name": name})
    objects = {
        "study": study.slug,
        "assignment": form.assignment_id,
        "item": study.items.first().pk,
        "source": study.sources.get().pk,
        "member": rater.member.pk,
        "criterion": study.current_criteria[0].pk,
        "content": "items",
        "bundle": researcher.uploads.earliest("pk").bundle,
        "transcripts": researcher.uploads.latest("pk").bundle,
        "collection": collection.pk,
        "reference": collection.transcripts.get().pk,
        "scenario": save_scenario(actor=researcher, text=builtin_text("en")).pk,
        "endpoint": Endpoint.objects.create(name=name, url="http://127.0.0.1/v1", model="m", context=999).pk,
        "export": export.pk,
        "job": run_queued().pk,
        "dictionary": researcher.dictionaries.get().pk,
        **{kind: finished_job(researcher, kind) for kind in ("wsrs", "training", "finetuning", "evaluation", "tuning")},
        "testset": test_set.pk,
        "unit": 1,
        "exercise": exercise.slug,
        "token": researcher.api_tokens.get().pk,
        "person": researcher.pk,
        "link": issue_link(actor=None, user=researcher).split("/")[2],
        "invitation": rater.link.split("/")[2],
    }
    return SimpleNamespace(researcher=researcher, rater=rater.member.user, objects=objects)


@pytest.fixture
def world(admin):
    ours, theirs = side("ours", admin), side("theirs", admin)
    users = [None, ours.rater, theirs.rater, ours.researcher, theirs.researcher, admin]
    return SimpleNamespace(ours=ours.objects, theirs=theirs.objects, users=users)


def outcome(user, method, url):
    with transaction.atomic():
        client = client_of(user) if user else Client()
        options = {"content_type": "application/json"} if url.startswith("/api/") else {}
        reply = getattr(client, method)(url + "?metric=length+in+words", **options)
        if reply.streaming:
            reply.getvalue()
        transaction.set_rollback(True)
    if reply.status_code == 401 or "/signin/?next=" in reply.get("Location", ""):
        return IN
    return OK if reply.status_code in (200, 201, 204, 302, 400, 422) else reply.status_code


def test_every_route_is_listed():
    assert sorted(route_names(get_resolver().url_patterns)) == sorted(ROUTES)


def test_each_role_gets_what_it_should(world):
    wrong = []
    for name, (expected, methods, parts) in ROUTES.items():
        url = reverse(name, args=[world.ours[part] for part in parts.split()])
        for method in methods.split():
            got = [outcome(user, method, url) for user in world.users]
            wrong += [(name, method, *case) for case in zip(ROLES, got, expected, strict=True) if case[1] != case[2]]
    assert wrong == []


def test_an_object_of_another_study_is_not_found_under_ones_own(world):
    nested = {name: route for name, route in ROUTES.items() if len(route[2].split()) > 1 and name != "rounds"}
    assert len(nested) >= 10
    for name, (expected, methods, parts) in nested.items():
        outer, *inner = parts.split()
        url = reverse(name, args=[world.ours[outer], *(world.theirs[part] for part in inner)])
        for method in methods.split():
            assert outcome(world.users[expected.index(OK)], method, url) == 404, name


class Forgotten(APIView):
    def get(self, request):
        return HttpResponse("secret")


urlpatterns = [
    path("page/", lambda request: HttpResponse("secret")),
    path("api/", Forgotten.as_view()),
    *get_resolver("clinnlp.urls").url_patterns,
]


@pytest.mark.urls(__name__)
@pytest.mark.parametrize("url", ["/page/", "/api/"])
def test_a_view_that_names_no_audience_has_none(admin, url):
    assert client_of(admin).get(url).status_code == 403
