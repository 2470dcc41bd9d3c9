import io
import os
import signal

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from expansion import sidecar
from expansion.models import OwnDictionary
from tests.cast import account, client_of, text_of

DICTIONARIES = "/abbreviations/dictionaries/"


@pytest.fixture
def client(researcher):
    return client_of(researcher)


@pytest.mark.standalone
def test_a_pasted_note_shows_confidence_alternatives_explanations_and_flags_as_text(client):
    page = client.post("/abbreviations/", {"text": "<b>Relapsing</b> MS on ocrelizumab, 10 mg QD"}).content.decode()
    for part in [
        "&lt;b&gt;Relapsing&lt;/b&gt; multiple sclerosis on",
        "mitral stenosis",
        "Error-prone",
        "%</td>",
        "nerves",
    ]:
        assert part in page
    assert "<b>" not in page
    assert "The text is in Dutch" in text_of(client.post("/abbreviations/", {"text": "Pt heeft geen pijn"}))


def test_an_added_sense_works_at_once_also_after_the_expander_has_died(client):
    page = client.post(DICTIONARIES, {"name": "Ward 7"})["Location"]
    note = {"text": "ZQX done, HTN", "dictionary": OwnDictionary.objects.get().pk, "engine": "dictionary"}
    assert "ZQX done, hypertension" in text_of(client.post("/abbreviations/", note))
    client.post(page, {"abbreviation": "ZQX", "expansion": "zygoma exam", "prior": 100})
    assert "zygoma exam done, hypertension" in text_of(client.post("/abbreviations/", note))
    process = sidecar.child.process
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    assert "zygoma exam done" in text_of(client.post("/abbreviations/", note))
    client.post(page + "remove/", {"abbreviation": "ZQX", "expansion": "zygoma exam"})
    assert "ZQX done, hypertension" in text_of(client.post("/abbreviations/", note))


def test_only_its_owner_or_an_admin_adds_to_a_dictionary(client, admin):
    page, sense = client.post(DICTIONARIES, {"name": "Ward 7"})["Location"], {"abbreviation": "a", "prior": 1}
    assert client_of(account("researcher", "other")).post(page, sense).status_code == 403
    assert client_of(admin).post(page, sense).status_code == 302


def test_a_download_keeps_text_as_text_and_loads_again_unchanged(client):
    table = "abbreviation,expansion,equivalents,flags,taal\n+ve,=positief,a|b,Error prone,Dutch\n007,geheim,,,\n"
    page = client.post(DICTIONARIES, {"name": "A", "file": SimpleUploadedFile("a.csv", table.encode())})["Location"]
    book = client.get(page + "download/").getvalue()
    assert [cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(book)).active[2][:2]] == ["s", "s"]
    client.post(DICTIONARIES, {"name": "B", "file": SimpleUploadedFile("a.xlsx", book)})
    first, second = OwnDictionary.objects.values_list("language", "senses")
    assert first == second
    assert first[0] == "nl"


def test_a_refused_file_makes_no_dictionary(client):
    upload = SimpleUploadedFile("a.csv", b"abbreviation,expansion,prior\na,b,1\nc,d,often\n")
    assert "a.csv, row 3: “often” is not a number" in text_of(client.post(DICTIONARIES, {"name": "A", "file": upload}))
    assert not OwnDictionary.objects.exists()


def test_the_built_in_dictionary_is_searched_by_abbreviation_and_by_long_form(client):
    assert "mitral stenosis" in text_of(client.get(DICTIONARIES + "built-in/?q=m.s."))
    assert "<th>MS</th>" in text_of(client.get(DICTIONARIES + "built-in/?q=Mitral sten"))
