"""People and studies for tests, made by the product's own actions."""

import html
import os
import re
from datetime import timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client, override_settings
from django.utils import timezone

from annotation.files.items import NewItem, checked_spans
from annotation.importing.items import stage_items
from annotation.importing.staging import Staging
from annotation.models import Assignment
from annotation.reviewing.actions import approve
from annotation.studies import actions, membership
from clinnlp.accounts.actions import create_account
from clinnlp.jobs.models import Job
from clinnlp.jobs.runner import run_job
from clinnlp.masking.review import Decisions

ROOT = Path(__file__).parent.parent
TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SNIPPET = "Pt with MS needs an echo; NKDA."
PROFILE = {"profession": "gp", "specialty": "", "experience": "under_5", "native_language": "nl"}
HTMX = {"HX-Request": "true"}


def unavailable(reason):
    """On someone's laptop a missing browser or model is a skip. In CI it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@cache
def need_model(name=TEST_MODEL):
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    except Exception as error:
        unavailable(f"{name} can't be downloaded ({type(error).__name__})")


def public_data(path):
    file = Path(os.environ.get("CLINNLP_TEST_DATA", ROOT.parent / "shared" / "data")) / path
    if not file.exists():
        pytest.skip(f"the public data set {path} is absent; CLINNLP_TEST_DATA names its folder")
    return file


def account(role, name=None):
    return create_account(actor=None, username=name or role, name=(name or role).title(), role=role)


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def add_items(study, items, *, patient_text=False, **source):
    staging = Staging(actor=None, study=study, content="items", name="Test items", patient_text=patient_text, **source)
    stage_items(staging, items)
    with staging.publishing():
        return staging.source


def approve_masks(study):
    """Approve all that awaits review, as it stands."""
    owner = study.members.filter(role="researcher").first().user
    sources = [source.pk for source in study.sources.to_review()]
    if approve(actor=owner, study=study, sources=sources, decisions=Decisions()):
        run_queued()


def dialogue(number, **fields):
    turns = [{"speaker": "Arts", "text": f"Vraag {number}?"}, {"speaker": "Patiënt", "text": f"Antwoord {number}."}]
    return NewItem(**{"key": f"d{number}", "turns": turns, "system": "AB"[number % 2]} | fields)


def snippet(text=SNIPPET, expansions=(("Pt", "patient"), ("MS", "multiple sclerosis")), key="s1", **fields):
    spans = [{"start": text.index(a), "end": text.index(a) + len(a), "expansion": e} for a, e in expansions]
    return NewItem(key, text=text, spans=checked_spans(spans, text), **fields)


def new_study(owner, template="dialogue", items=(), *, title="Study", patient_text=False, **design):
    study = actions.create_study(actor=owner, title=title, template=template, **design)
    if items:
        add_items(study, items, patient_text=patient_text)
        if patient_text:
            approve_masks(study)
        actions.open_study(actor=owner, study=study)
    study.refresh_from_db()
    return study


def dialogue_study(owner, size=3, raters_per_item=2, **options):
    return new_study(owner, "dialogue", [dialogue(n) for n in range(size)], raters_per_item=raters_per_item, **options)


def grading_study(owner, items=None, **options):
    return new_study(owner, "grading", items or [snippet()], title="Grading", **options)


def expire_leases():
    Assignment.objects.exclude(lease_until=None).update(lease_until=timezone.now() - timedelta(seconds=1))


def text_of(response):
    return html.unescape(response.content.decode())


class Form:
    """The rating form in a reply, as a browser would send it back."""

    def __init__(self, page):
        self.page = page
        self.action = re.search(r'hx-post="([^"]+)"', page)[1]
        self.hidden = dict(re.findall(r'<input type="hidden" name="(revision|rubric|seconds)" value="([^"]*)"', page))
        self.questions = list(
            dict.fromkeys(
                re.findall(
                    r'<(?:input|textarea) (?:type="radio" )?name="(?!comment)([^"]+)"', page.split("</template>")[-1]
                )
            )
        )
        self.assignment_id = int(self.action.rstrip("/").rsplit("/", 1)[1])

    @classmethod
    def in_page(cls, page):
        return cls(page) if 'id="task"' in page else None

    @property
    def assignment(self):
        return Assignment.objects.get(pk=self.assignment_id)

    def data(self, answers=3, **extra):
        """One value for all questions, or a list with one each; None leaves a question open."""
        answers = answers if isinstance(answers, list) else [answers] * len(self.questions)
        return self.hidden | {q: a for q, a in zip(self.questions, answers, strict=False) if a is not None} | extra


class Rater:
    """Someone who has followed an invitation and given consent."""

    def __init__(self, study, name="Rater", *, may_publish=True, group=""):
        owner = study.members.filter(role="researcher").first().user
        self.link = membership.invite(actor=owner, study=study, name=name, group=group)
        self.member = study.members.latest("pk")
        self.home = f"/studies/{study.slug}/"
        self.client = Client()
        self.client.post(self.link)
        consent = {"version": study.consent_version, "agree": "on", "may_publish": may_publish, **PROFILE}
        assert self.client.post(self.home + "consent/", consent).status_code == 302

    def page(self):
        return text_of(self.client.get(self.home + "rate/"))

    def open(self):
        return Form.in_page(self.page())

    def reopen(self, form):
        return Form(text_of(self.client.get(form.action)))

    def submit(self, form, answers=3, **extra):
        return self.client.post(form.action, form.data(answers, **extra), headers=HTMX)

    def draft(self, form, answers, **extra):
        return self.client.post(form.action + "draft/", form.data(answers, **extra), headers=HTMX)

    def rate_all(self, answers=3):
        """Returns the ids of the items, in the order they came."""
        seen = []
        while form := self.open():
            seen.append(form.assignment.item.key)
            given = answers(seen[-1]) if callable(answers) else answers
            assert self.submit(form, given).status_code == 200
        return seen


def run_queued():
    """Do what the workers would, and return the newest job."""
    for job in Job.objects.filter(state="queued").order_by("pk"):
        # A heartbeat would wait half a minute for the lock that the test's own transaction holds.
        with patch("clinnlp.jobs.runner.HEARTBEAT_SECONDS", 600), override_settings(JOB_STALE_SECONDS=2400):
            run_job(job.pk)
    return Job.objects.latest("pk")


def upload(client, study, content, files):
    """Returns the preview page."""
    uploads = [SimpleUploadedFile(n, data.encode() if isinstance(data, str) else data) for n, data in files.items()]
    return client.post(f"/studies/{study.slug}/import/", {"content": content, "uploads": uploads}, follow=True)


def confirm(client, preview, **changes):
    mapping = {name: value for name, value in (preview.context["form"].data | changes).items() if value is not False}
    return client.post(preview.request["PATH_INFO"], mapping | {"confirm": "1"})


def import_files(client, study, content, files, **changes):
    """Import through the pages. Returns the refusal, from the preview or from the job, or "" if there is none."""
    preview = upload(client, study, content, files)
    if "preview" not in preview.context:
        return " ".join(map(str, [*preview.context["messages"], *preview.context["form"].errors.values()]))
    reply = confirm(client, preview, **changes)
    if reply.status_code == 200:
        return " ".join(error for errors in reply.context["form"].errors.values() for error in errors)
    error = run_queued().error
    study.refresh_from_db()
    return error
