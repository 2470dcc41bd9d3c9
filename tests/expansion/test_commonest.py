import csv
import json
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from annotation.models import Study
from clinnlp.reading.text import File
from expansion.commonest import expand
from expansion.dictionary import STARTER, starter
from expansion.snippets import read_snippets
from tests.cast import client_of, run_queued, text_of
from tests.live import clinnlp

ROWS = list(csv.DictReader(STARTER.read_text("utf-8").splitlines(), delimiter="\t"))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Pt s/p CABG.", ["Pt", "s/p", "CABG"]),
        ("HTN/DM, copd", ["HTN", "DM", "copd"]),
        ("w/food b.i.d.", ["w/", "b.i.d."]),
        ("Tell us it is all or nothing; we'd", []),
        ("US of the leg", ["US"]),
    ],
)
def test_what_is_found(text, found):
    assert [span["abbreviation"] for span in expand(text, starter())["spans"]] == found


def test_an_uncertain_span_keeps_its_guess_and_stays_as_written():
    result = expand("MS and HTN", starter())
    assert result["expanded"] == "MS and hypertension"
    assert result["spans"][0]["uncertain"]
    assert result["spans"][0]["alternatives"]


def test_the_dictionary_is_consistent_and_every_entry_can_be_found():
    weights = Counter()
    for row in ROWS:
        weights[row["abbreviation"]] += int(row["weight"])
    assert set(weights.values()) == {100}
    assert len({(row["abbreviation"], row["expansion"]) for row in ROWS}) == len(ROWS)
    for spelling in weights:
        if starter().senses(spelling)[0].expansion:
            assert [span["abbreviation"] for span in expand(f"({spelling})", starter())["spans"]] == [spelling]


@given(
    st.lists(st.sampled_from(["HTN", "s/p", "MS", "w/", " ", "\r\n", "/", ".", "😀", "é", "x", "-", "'"])).map("".join)
)
def test_spans_are_in_order_and_cover_what_they_say(text):
    done = 0
    for span in expand(text, starter())["spans"]:
        assert done <= span["start"] < span["end"]
        assert text[span["start"] : span["end"]] == span["abbreviation"]
        done = span["end"]
    assert expand(text, starter())["expanded"].count("😀") == text.count("😀")


@pytest.mark.standalone
def test_the_command_keeps_order_and_says_what_it_skipped(tmp_path):
    (tmp_path / "a.csv").write_text("id;text\n007;Has HTN\n008;\n")
    first, second = map(json.loads, clinnlp("expand", tmp_path / "a.csv", "--json").stdout.splitlines())
    assert (first["id"], first["expanded"]) == ("007", "Has hypertension")
    assert (second["spans"], second["skipped"]) == ([], "The text is empty.")


def test_a_file_goes_through_a_job_into_a_new_study_and_erasure_takes_the_job_along(researcher):
    client = client_of(researcher)
    client.post(
        "/jobs/expansion/", {"file": SimpleUploadedFile("a.csv", "id,text\na,Patiënt: HTN\nb,\n".encode("cp1252"))}
    )
    job = run_queued()
    assert "Skipped, with the reason below: 1" in text_of(client.get(f"/jobs/{job.pk}/"))
    client.post(f"/jobs/{job.pk}/send/", {"title": "Graded"})
    run_queued()
    study = Study.objects.get()
    assert list(study.items.values_list("text", "spans__expansion", "source__patient_text")) == [
        ("Patiënt: HTN", "hypertension", True)
    ]
    client.post(f"/jobs/{job.pk}/send/", {"study": study.slug})
    assert "already in this study" in run_queued().error
    client.post(f"/studies/{study.slug}/sources/{study.sources.get().pk}/erase/")
    assert client.get(f"/jobs/{job.pk}/").status_code == 404


def test_the_rest_of_a_job_can_follow_what_was_sent_earlier(researcher, grading):
    client = client_of(researcher)
    client.post("/jobs/expansion/", {"file": SimpleUploadedFile("excel.txt", b"id\ttext\na\tHTN\nb\tDM\n")})
    job = run_queued()
    later = job.units.get(number=2)
    job.units.filter(number=2).update(output=None)
    for _ in range(2):
        client.post(f"/jobs/{job.pk}/send/", {"study": grading.slug})
        assert run_queued().done == 1
        later.save()
    assert set(grading.items.values_list("text", flat=True)) >= {"HTN", "DM"}


@pytest.mark.standalone
def test_a_line_that_starts_like_a_header_does_not_make_plain_text_a_table():
    lines = ["Hx of HTN, DM", "Note, pt c/o SOB", "No CP, no fever"]
    assert [snippet["text"] for snippet in read_snippets(File.typed("Snippets", "\n".join(lines)))] == lines
