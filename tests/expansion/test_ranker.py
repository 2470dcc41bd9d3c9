"""The shipped ranker. None of these sentences is among its examples."""

import json
import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from clinnlp.errors import Refusal
from clinnlp.reading.text import File
from expansion import expand, open_expander
from expansion.dictionary.examples import shipped
from expansion.dictionary.files import builtin
from expansion.dictionary.senses import plain
from expansion.expander import Expander
from expansion.ranker.engine import SHIPPED, Ranker
from expansion.ranker.network import pack
from expansion.ranker.storage import load_base, load_model
from expansion.ranker.tokens import MARGIN, MAX_TOKENS
from expansion.scoring.gold import read_gold
from expansion.scoring.metrics import summarise
from expansion.scoring.scorer import Scorer
from expansion.settings import TrainingSettings
from tests.cast import need_model, public_data
from tests.expansion.test_candidates import PARTS
from tests.live import clinnlp

pytestmark = pytest.mark.standalone


def guesses(result, abbreviation):
    return [span["expansion"] for span in result["spans"] if span["abbreviation"] == abbreviation]


@pytest.mark.parametrize(
    ("text", "abbreviation", "expansions"),
    [
        ("Long-standing RA on methotrexate. Sats are 97% on RA.", "RA", ["rheumatoid arthritis", "room air"]),
        ("echo shows severe ms with a valve area of 0.9", "ms", ["mitral stenosis"]),
        ("optic neuritis twice, neurology suspects ms", "ms", ["multiple sclerosis"]),
        ("she told us that the renal us showed a stone", "us", ["ultrasound"]),
        ("Sore throat for 3/7, worse at night", "3/7", ["3 days"]),
    ],
)
def test_the_context_decides(text, abbreviation, expansions):
    assert guesses(expand(text), abbreviation) == expansions


def test_plain_english_is_left_alone():
    text = "Tell us if it is all too much, or ask Ms Day for a lift so as to be on top of it."
    assert expand(text) == {"text": text, "expanded": text, "spans": []}


def test_an_uncertain_span_keeps_its_guess_and_stays_as_written():
    result = expand("PCA")
    [span] = result["spans"]
    assert (result["expanded"], span["uncertain"]) == ("PCA", True)
    assert span["confidence"] >= span["alternatives"][0]["confidence"] > 0


@given(st.lists(st.sampled_from(PARTS), max_size=200).map("".join) | st.text())
def test_text_outside_the_spans_comes_back_as_it_was(text):
    result, pattern, done = expand(text), "", 0
    for span in result["spans"]:
        assert text[span["start"] : span["end"]] == span["abbreviation"]
        if not span["uncertain"]:
            pattern += re.escape(text[done : span["start"]]) + f" ?{re.escape(span['expansion'])} ?"
            done = span["end"]
    assert re.fullmatch(pattern + re.escape(text[done:]), result["expanded"])


def test_a_long_note_is_read_to_its_end():
    result = expand("Slept well and ate breakfast.\n" * 2000 + "Seropositive RA, on methotrexate.")
    assert guesses(result, "RA") == ["rheumatoid arthritis"]


@given(st.sets(st.integers(0, 499), min_size=1))
def test_every_candidate_is_in_one_window_with_its_context(places):
    tokens, places = open_expander().engine.tokens, sorted(places)
    windows = tokens.windows("a " * 500, [2 * place for place in places])
    seen = [(mark - 1, len(window.tokens) - 2 - mark) for window in windows for mark in window.marks]
    for place, (before, after) in zip(places, seen, strict=True):
        assert min(MARGIN, place) <= before < MAX_TOKENS
        assert min(MARGIN, 499 - place) <= after


def test_a_users_senses_work_without_training(tmp_path):
    (tmp_path / "own.csv").write_text("abbreviation,expansion\nZQX,zygoma quadrant exam\nMS,meal supplement\n")
    expander = open_expander(dictionary=tmp_path / "own.csv")
    assert expander.expand("ZQX done")["expanded"] == "zygoma quadrant exam done"
    assert guesses(expander.expand("Poor appetite, dietitian advises a protein MS drink after lunch"), "MS") == [
        "meal supplement"
    ]
    assert guesses(expander.expand("relapsing-remitting MS, new lesions on brain imaging"), "MS") == [
        "multiple sclerosis"
    ]


def is_same_sense(span, wording):
    senses = builtin().senses(span["abbreviation"])
    equivalents = [w for sense in senses if plain(sense.expansion) == plain(span["expansion"]) for w in sense.wordings]
    return plain(wording) in map(plain, [span["expansion"], *equivalents])


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_every_precision_agrees_with_the_labels(precision):
    expander = Expander(builtin(), "dictionary")
    expander.engine = Ranker(load_model(SHIPPED), "cpu", precision)
    notes = shipped("calibration")[::15]
    results = expander.expand_all({"text": note.text} for note in notes)
    right = [
        is_same_sense(span, label.expansion)
        for note, result in zip(notes, results, strict=True)
        for label in note.labels
        for span in result["spans"]
        if span["start"] == label.start and not span["uncertain"]
    ]
    assert len(right) > 100
    assert sum(right) / len(right) > 0.95


def test_the_encoder_computes_what_transformers_does():
    from transformers import AutoModel

    need_model(TrainingSettings.base)
    network, tokens = load_base(TrainingSettings.base, dropout=0)
    sequences = [tokens.sense(text) for text in ("a much longer description of a rare sense", "gout", "flu")]
    reference = AutoModel.from_pretrained(TrainingSettings.base)
    expected = torch.cat([reference(torch.tensor([s.tokens])).last_hidden_state[:, 0] for s in sequences])
    assert torch.allclose(network(pack(sequences)), torch.nn.functional.normalize(expected), atol=1e-4)


def test_a_folder_without_a_ranker_is_refused(tmp_path):
    with pytest.raises(Refusal, match="holds no complete ranker"):
        open_expander(model=tmp_path)


def test_the_shipped_files_fit_the_package():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 35e6


@pytest.mark.parametrize(("name", "floor"), [("shorthand", 0.95), ("gp_notes", 0.92)])
def test_accuracy_on_public_notes(name, floor):
    golds = read_gold(File.at(public_data(f"abbreviations/{name}.jsonl")))
    scorer = Scorer(golds, builtin())
    assert summarise([scorer.spans(gold, expand(gold.text)["spans"]) for gold in golds])["ta"]["value"] > floor


def test_the_command_keeps_order_and_says_what_it_skipped(tmp_path):
    (tmp_path / "a.csv").write_text("id;text\n007;Has HTN\n008;\n009;Pt heeft geen pijn\n")
    first, *skipped = map(json.loads, clinnlp("expand", tmp_path / "a.csv", "--json").stdout.splitlines())
    assert (first["id"], first["expanded"]) == ("007", "Has hypertension")
    assert [(row["spans"], row["skipped"]) for row in skipped] == [
        ([], "The text is empty."),
        ([], "The text is in Dutch, and the dictionary in English."),
    ]
