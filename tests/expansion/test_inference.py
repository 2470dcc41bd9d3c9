import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from expansion.dictionary.candidates import Finder
from expansion.dictionary.files import builtin
from expansion.dictionary.senses import Dictionary, Sense
from expansion.drafts import Choice, Draft, written_out
from expansion.expander import Expander
from expansion.inference import MAX_ROUNDS, Beam, infer
from expansion.passages import passages
from expansion.t5.attribution import replacements

pytestmark = pytest.mark.standalone
LONG = {"pt": "patient", "s/p": "status post", "ms": "mitral stenosis", "us": "ultrasound", "yo": "year old"}
SMALL = Dictionary("small", "en", [*(Sense(*pair) for pair in LONG.items()), Sense("us", "", 300)])
find = Finder(SMALL).find


def settle(draft, count):
    taken = [Choice(c.start, c.end, LONG[draft.text[c.start : c.end]], None, 1, False) for c in draft.open[:count]]
    return draft.with_choices(taken)


def timid(drafts, sizes=None):
    """Expands one abbreviation a round, and "us" only in its second beam."""
    (sizes if sizes is not None else []).append(len(drafts))
    shy = [draft.text[draft.open[0].start :].startswith("us") for draft in drafts]
    return [[Beam(settle(d, 1 - s), -0.1), Beam(settle(d, 2 - s), -2)] for d, s in zip(drafts, shy, strict=True)]


@pytest.mark.parametrize(
    ("mode", "threshold", "expected", "taken"),
    [
        ("standard", -9, "patient s/p us ms", [0]),
        ("iterative", -9, "patient status post us ms", [0, 0, None]),
        ("elicitive", -1, "patient status post us ms", [0, 0, None]),
        ("elicitive", -3, "patient status post ultrasound mitral stenosis", [0, 0, 1, 0]),
    ],
)
def test_each_mode_goes_as_far_as_the_paper_says(mode, threshold, expected, taken):
    (rounds,) = infer(timid, [Draft("pt s/p us ms", find("pt s/p us ms"))], mode, threshold)
    assert (rounds[-1].result.reading[0], [one.taken for one in rounds]) == (expected, taken)


def test_finished_snippets_leave_the_batch_and_rounds_are_capped():
    sizes, texts = [], ["none", "pt", "pt ms", "pt " * 50]
    infer(lambda drafts: timid(drafts, sizes), [Draft(text, find(text)) for text in texts], "iterative", 0)
    assert sizes == [3, 2] + [1] * (MAX_ROUNDS - 2)


def test_a_refused_beam_is_never_applied():
    draft = Draft("pt", find("pt"))
    ((only,),) = infer(lambda _: [[Beam(None, -0.1, "parent left"), Beam(None, -0.2, "x")]], [draft], "elicitive", -9)
    assert (only.taken, only.result) == (None, draft)


def test_an_engine_that_chooses_is_elicited_by_the_same_loop():
    results = [Expander(SMALL, "dictionary", threshold=t).expand("pt had us", rounds=True) for t in (-1, -1.5)]
    assert [[span["expansion"] for span in r["spans"]] for r in results] == [["patient"], ["patient", "ultrasound"]]
    beams = results[1]["rounds"][0][1]["beams"]
    assert [(beam["text"], round(beam["log_likelihood"], 2)) for beam in beams] == [
        ("patient had us", -0.29),
        ("patient had ultrasound", -1.39),
    ]


WORDS = st.lists(
    st.tuples(st.sampled_from([*LONG, "status", "patient", "old", "<", ",", "5"]), st.booleans()), max_size=10
)


def rewritten(words):
    text = " ".join(word for word, _ in words)
    return text, " ".join(LONG.get(word, word) if out else word for word, out in words).replace("<", " ")


def legible(text):
    return text.replace("<", " ")


@given(WORDS)
def test_a_rewrite_is_traced_to_its_abbreviations_and_the_rest_comes_back_unchanged(words):
    text, output = rewritten(words)
    candidates = find(text)
    made = replacements(text, candidates, output.upper(), legible)
    choices = [Choice(*candidates[one.place][:2], one.wording, one.sense, 1, False) for one in made]
    assert written_out(text, choices) == " ".join(LONG.get(word, word) if out else word for word, out in words)


@pytest.mark.parametrize(
    "output",
    [
        "patient has pain, 5 mg",
        "patient has no pain, 50 mg",
        "patient has no pain 5 mg",
        "has no pain, 5 mg",
        "patient has no pain, 5 mg daily",
        "the pt has no pain, 5 mg",
        "patient never has no pain, 5 mg",
    ],
)
def test_a_rewrite_that_changes_anything_else_is_refused(output):
    assert replacements("pt has no pain, 5 mg", find("pt has no pain, 5 mg"), output, legible) is None


@pytest.mark.parametrize(("text", "output"), [("pt", "person"), ("q4-6h", "every 4.6 hours")])
def test_a_wording_that_the_dictionary_lacks_has_no_sense(text, output):
    (made,) = replacements(text, Finder(builtin()).find(text), output, legible)
    assert (made.wording, made.sense) == (output, None)


def test_an_abbreviation_that_the_model_half_saw_stays_and_the_others_are_expanded():
    found = Finder(builtin()).find("pt on 5 µg")
    made = replacements("pt on 5 µg", found, "patient on 5 grams", lambda text: text.replace("µ", " "))
    assert [one.wording for one in made] == ["patient"]


@given(st.lists(st.sampled_from(["s/p", "pt.", "Word", "x" * 30, "\n", ",", "?"])).map(" ".join), st.integers(20, 60))
def test_passages_cover_the_text_and_cut_no_abbreviation(text, characters):
    found = passages(text, find(text), 2, characters)
    assert re.sub(r"\s", "", "".join(text[start:end] for start, end in found)) == re.sub(r"\s", "", text)
    assert all(any(start <= c.start and c.end <= end for start, end in found) for c in find(text))
    assert all(end - start <= characters + 3 for start, end in found)
