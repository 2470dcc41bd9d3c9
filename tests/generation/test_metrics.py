import json
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.bands import Band, bands_of
from generation.metrics import measure, signature
from generation.scenarios.scenario import builtin, builtin_text, read_scenario
from generation.words import Phrases, sentences_of, words_of
from tests.cast import public_data
from tests.live import clinnlp

pytestmark = pytest.mark.standalone


def of(*lines, language="nl"):
    turns = [dict(zip(("speaker", "text"), line.split(": ", 1), strict=True)) for line in lines]
    return measure(turns, builtin(language))


def test_a_small_dialogue():
    found = of("A: Hoe gaat het nu? Eh, goed?", "P: Goed.", "P: Het gaat", "A: Fijn")
    expected = {"alternation": 2 / 3, "asl": 10 / 5, "spt": 5 / 3, "short_turns": 2 / 3, "ttr": 7 / 10, "fillers": 10}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["msttr"] is None


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Dr. Bos zegt dat het 4.6 is. Dus prima.", 2),
        ("Neem bijv. 2,5 mg, o.a. bij het eten", 1),
        ("Echt?! Ja... nou ja", 3),
        ("So, um...yeah.", 1),
        ('She said "stop." Then I did.\nBye', 3),
        ("?! …", 0),
    ],
)
def test_sentences(text, count):
    assert len(sentences_of(text)) == count


def test_msttr_counts_full_segments_only():
    text = " ".join(["a"] * 50 + [f"w{number}" for number in range(50)] + ["b"] * 49)
    assert of(f"A: {text}")["msttr"] == pytest.approx((1 / 50 + 1) / 2)


def test_only_courtesies_between_the_opening_and_the_ending_are_restarts():
    middle = ["A: Hoe gaat het?", "P: Tot ziens.", "A: GOEDEMORGEN!", "P: Twee per dag."]
    found = of("A: Goedemorgen.", "P: Hallo.", *middle, "A: Dat was het.", "P: Doei.", "A: Tot ziens.")
    assert (found["greetings"], found["closings"], found["restarts"]) == (3, 3, 2)


def test_role_consistency_and_topics_use_the_scenarios_lists():
    text = (
        builtin_text("en")
        .replace('doctor = """', 'doctor = """zork*, ')
        .replace('patient = """', 'patient = """blip, ')
    )
    turns = [{"speaker": "GP", "text": "zorking blip zz tablets"}, {"speaker": "Pt", "text": "blip zork"}]
    found = measure(turns, scenario := read_scenario(text))
    tablets = scenario.lexicons["doctor"].count(["tablets"])
    assert (found["role_consistency_doctor"], found["role_consistency_patient"]) == ((1 + tablets) / 4, 1 / 2)
    assert (found["topic_coverage"], found["topic_hits_medication"]) == (1 / 4, 1)
    assert signature(scenario) != signature(builtin("en"))


def test_the_longest_term_counts_once():
    terms = Phrases(["blood", "blood test*", "patiënt", "pill*"])
    assert terms.count(words_of("Blood tests, bloody PATIENT, pills and blood.")) == 4


@given(st.lists(st.fixed_dictionaries({"speaker": st.sampled_from("APX"), "text": st.text(max_size=40)}), max_size=12))
def test_any_dialogue_has_metrics_in_range(turns):
    found = measure(turns, builtin("nl"))
    assert all(value is None or value >= 0 for value in found.values())
    assert all((found[name] or 0) <= 1 for name in ("alternation", "ttr", "short_turns", "role_consistency"))
    assert found["restarts"] <= found["greetings"] + found["closings"]


def test_a_band_is_the_10th_to_the_90th_percentile():
    assert bands_of([{"x": n, "y": None} for n in range(11)]) == {"x": Band(1, 5, 9)}
    assert [Band(1, 5, 9).distance(value) for value in (-3, 1, 9, 11)] == [0.5, 0, 0, 0.25]


def test_the_command_reads_transcripts_and_generated_dialogues(tmp_path):
    (tmp_path / "a.txt").write_text("D: Hello, how is the pain?\nP: Um, it is bad.\n", "utf-16")
    (tmp_path / "b.jsonl").write_text(json.dumps({"id": "7", "turns": [], "skipped": "No candidate passed."}))
    first, second = map(json.loads, clinnlp("metrics", *sorted(tmp_path.iterdir()), "--json").stdout.splitlines())
    assert (first["id"], first["asl"], first["greetings"]) == ("a", 4.5, 1)
    assert "lang:en" in first["signature"]
    assert (second["id"], second["asl"]) == ("7", None)


@pytest.mark.parametrize(
    ("name", "published"),
    [("ifadv", [0.50, 5.2, 2.0, 0.20, 0.74, 0.35, 3.0]), ("primock57", [0.80, 7.6, 2.1, 0.26, 0.74, 0.21, 4.4])],
)
def test_public_corpora_have_their_known_values(name, published):
    rows = list(
        map(json.loads, clinnlp("metrics", public_data(f"transcripts/{name}.jsonl"), "--json").stdout.splitlines())
    )
    names = ["alternation", "asl", "spt", "ttr", "msttr", "short_turns", "fillers"]
    assert [fmean(row[name] for row in rows) for name in names] == pytest.approx(published, rel=0.05)
