import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinnlp.language import other_language
from expansion.dictionary.candidates import Finder
from expansion.dictionary.files import builtin
from expansion.expander import Expander

pytestmark = pytest.mark.standalone
FINDER = Finder(builtin())
BASELINE = Expander(builtin(), "dictionary")


def found(text):
    """Leaving out what is mostly an ordinary word."""
    return [(text[start:end], senses[0].expansion) for start, end, senses in FINDER.find(text) if senses[0].expansion]


@pytest.mark.parametrize(
    ("written", "expansion"),
    [
        ("q6h", "every 6 hours"),
        ("Q4-6hrs", "every 4-6 hours"),
        ("q1h", "every 1 hour"),
        ("x3d", "for 3 days"),
        ("3/7", "3 days"),
        ("1/52", "1 week"),
        ("2-3/12", "2-3 months"),
        ("POD#2", "postoperative day 2"),
        ("G3P2", "gravida 3 para 2"),
        ("67yoM", "67-year-old male"),
        ("A&Ox3", "alert and oriented times 3"),
        ("UTIs", "urinary tract infections"),
        ("utis", "urinary tract infections"),
        ("MIs", "myocardial infarctions"),
        ("N+V", "nausea and vomiting"),
        ("C. diff", "Clostridioides difficile"),
    ],
)
def test_productive_forms(written, expansion):
    assert found(f"({written})") == [(written, expansion)]


@pytest.mark.parametrize(
    ("text", "abbreviations"),
    [
        ("Pt s/p CABG.", ["Pt", "s/p", "CABG"]),
        ("HTN/COPD, copd", ["HTN", "COPD", "copd"]),
        ("w/food b.i.d., then b.i.d. Then", ["w/", "b.i.d.", "b.i.d"]),
        ("10mg, HR88, GP's", ["mg", "HR", "GP"]),
        ("seen 3/7/2026, 1.2/52.1, 2nd, 1990s, ZQ12HTN, I'd, don't", []),
        ("co-codamol, his lens, thus", []),
        ("https://nhs.uk/copd htn@example.org", []),
        ("cafe\u0301s q6mın", []),
    ],
)
def test_where_an_abbreviation_starts_and_ends(text, abbreviations):
    assert [written for written, _ in found(text)] == abbreviations


def test_a_unit_agrees_with_its_number_and_keeps_apart_from_it():
    assert (
        BASELINE.expand("1 mg, 1.5 mg, 11mg w/food")["expanded"]
        == "1 milligram, 1.5 milligrams, 11 milligrams with food"
    )


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Pt bekend met DM, geen koorts", "Dutch"),
        ("Der Patient hat Fieber und Husten seit 3 Tagen", "German"),
        ("Le patient a de la fièvre", "French"),
        ("Paciente con HTA y DM desde 2019", "Spanish"),
        ("患者有高血压 CT", "another script"),
        ("Dr van der Berg rv 2/52 de novo AF", None),
        ("metoprolol lisinopril atorvastatin 5µg β-blocker", None),
        ('She says "me duele mucho desde hace días" and has had no fever or pain with it', None),
        ("NAD", None),
    ],
)
def test_only_text_that_is_clearly_not_english_is_reported(text, language):
    assert other_language(text, "en", FINDER.entries) == language


PARTS = [
    "HTN",
    "s/p",
    "MS",
    "w/",
    "q6h",
    "3/7",
    "10",
    "mg",
    " ",
    "\r\n",
    "/",
    ".",
    "😀",
    "é",
    "İ",
    "x",
    "-",
    "'",
    "C. diff",
]


@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join) | st.text())
def test_candidates_are_in_order_and_never_overlap(text):
    done = 0
    for start, end, senses in FINDER.find(text):
        assert done <= start < end <= len(text)
        assert senses
        done = end


def test_a_text_past_the_limit_of_candidates_is_skipped():
    assert "more than 40,000 possible abbreviations" in BASELINE.expand("pt " * 40_001)["skipped"]
