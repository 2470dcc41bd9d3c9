"""A model server, and references that have been through the pages."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from generation.models import Collection, Endpoint
from tests.cast import client_of, run_queued
from tests.generation.fakes import CONSULTATION, chat_server

REFERENCES = "/dialogues/references/"


@pytest.fixture
def server(db):
    """Known as server:ward, inside the institution."""
    with chat_server() as server:
        Endpoint.objects.create(name="ward", url=server.url, model="ward-7b", context=8192, inside=True)
        yield server


def preview(client, files):
    uploads = [SimpleUploadedFile(name, text.encode()) for name, text in files.items()]
    return client.post(REFERENCES, {"uploads": uploads}, follow=True)


def add_references(user, files=None, *, approve=True, **mapping):
    client = client_of(user)
    client.post(preview(client, files or {"visit.txt": CONSULTATION}).request["PATH_INFO"], mapping | {"confirm": 1})
    assert run_queued().state == "done"
    collection = Collection.objects.first()
    if approve:
        client.post(f"{REFERENCES}{collection.pk}/", {"approve": 1})
        collection.refresh_from_db()
    return collection


def queue(user, kind="generation", **parameters):
    defaults = {"model": "server:ward", "language": "en", "count": 2, "max_turns": 8}
    body = {"kind": kind, "parameters": defaults | parameters}
    return client_of(user).post("/api/v1/jobs/", body, content_type="application/json")
