import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinnlp.errors import Refusal
from clinnlp.reading.text import File
from expansion.dictionary.files import builtin
from expansion.dictionary.senses import Dictionary, Sense
from expansion.scoring.gold import from_json, read_gold, to_json, with_equivalents
from expansion.scoring.labels import place_labels
from expansion.scoring.scorer import Scorer
from expansion.scoring.testsets import from_notes
from expansion.settings import SubstitutionSettings
from expansion.snippets import read_snippets
from tests.expansion.material import SNIPPETS
from tests.live import clinnlp

pytestmark = pytest.mark.standalone
CASI = """\
RA|right atrium|RA.|28|30|FINDINGS|No RA (café) but a dilated RA. Normal | size.
RA|UNSURED SENSE|RA|0|1||RA again
IT|GENERAL ENGLISH|IT|0|1|PLAN|IT WAS FINE
PAC|physician assistant:PA|PAC|8|10||Seen by PAC
"""


def placed(text, label):
    spans, ordinary = place_labels(text, label, builtin())
    return [(text[s.start : s.end], s.start, *s.expansions) for s in spans], ordinary


@pytest.mark.parametrize(
    ("text", "label", "spans", "ordinary"),
    [
        ("Pt s/p 5mg, pt's p", "pt patient, s/p status post, mg milligram, p pulse", [0, 3, 8, 12, 17], []),
        ("b12 low, b knees, w/o cp, w/ sob", "b bilateral, w/ with", [9, 26], []),
        ("l leg, l4 disc, 2 l, x3", "l left, l liters, x times", [0, 18, 21], []),
        ("a zork in a day", "a zork atrial zorkation", [0], []),
        ("us told us", "us ultrasound, us us", [0], [(8, 10)]),
        ("c diff; ent", "c diff clostridium difficile, ent ear, nose and throat", [0, 8], []),
    ],
)
def test_the_papers_labels_find_their_places(text, label, spans, ordinary):
    found, words = placed(text, label)
    assert ([start for _, start, _ in found], words) == (spans, ordinary)


@given(
    st.lists(st.sampled_from([("ms", "mitral stenosis"), ("ms", "morphine"), ("s/p", "status post"), ("p", "pulse")]))
)
def test_a_label_with_an_entry_per_occurrence_gives_each_its_own(entries):
    found, _ = placed(" then ".join(short for short, _ in entries), ", ".join(map(" ".join, entries)))
    assert [(short, long) for short, _, long in found] == entries


@pytest.mark.parametrize(
    ("label", "message"),
    [("mz mitral stenosis", "0 times in the text"), ("ms a, ms b", "3 times in the text and 2"), ("ms", "a space")],
)
def test_a_label_that_fits_nowhere_is_refused_with_its_row(label, message):
    with pytest.raises(Refusal, match=f"row 2: .*{message}"):
        read_gold(File.typed("g.csv", f'input_id,raw_input,label\n1,ms ms ms,"{label}"\n'))


def test_casi_is_read_as_gold_and_as_snippets():
    file = File("AnonymizedClinicalAbbreviationsAndAcronymsDataSet.txt", CASI.encode("cp1252"))
    atrium, word, assistant = golds = read_gold(file)
    assert (atrium.spans[0].start, atrium.text[-7:], atrium.exhaustive) == (27, "| size.", False)
    assert (word.spans, word.ordinary, assistant.spans[0].expansions) == ([], [(0, 2)], ("physician assistant",))
    assert [snippet["id"] for snippet in read_snippets(file)] == ["1", "3", "4"]
    assert [from_json(json.loads(json.dumps(to_json(gold)))) for gold in golds] == golds
    assert Scorer(golds, builtin()).text(word, "intrathecal WAS FINE").ordinary == (0, 1)


def test_a_damaged_first_row_of_casi_is_not_taken_for_a_title():
    with pytest.raises(Refusal, match="row 1: expected CASI's seven fields"):
        read_gold(File.typed("casi.txt", CASI.replace("|28|", "|n/a|")))


def test_equivalents_hold_for_their_own_abbreviation():
    table = "abbreviation,equivalent_expansions\nSOB,dyspnea|Shortness of breath\ncp,mitral stenosis|narrow valve\n"
    first, _ = with_equivalents(read_gold(File.typed("g.csv", SNIPPETS)), File.typed("e.csv", table), None)
    assert [span.expansions[:2] for span in first.spans[1:]] == [
        ("mitral stenosis",),
        ("shortness of breath", "dyspnea"),
    ]


def test_reverse_substitution_follows_the_paper():
    dictionary = Dictionary("d", "en", [Sense("pt", "patient"), Sense("HF", "heart failure", equivalents=("decomp",))])
    notes = [f"The patient in bed {n} is a patient of ours since spring." for n in range(500)]
    rare = "It may be heart failure, or else heart\nfailure with more."
    notes += [rare, rare, "Short heart failure.", "Seen by [**Name**] for heart failure in the evening."]
    golds = from_notes(lambda: notes, dictionary, SubstitutionSettings())
    assert [[(s.expansions, s.frequency) for s in gold.spans] for gold in golds] == [
        *[[(("patient",), 1000)]] * 2,
        [(("heart failure", "decomp"), 2)],
    ]
    assert (golds[-1].text.count("HF"), golds[-1].text.count("heart failure"), golds[-1].exhaustive) == (1, 1, False)
    assert len(from_notes(lambda: notes, dictionary, SubstitutionSettings(expected=200, per_pair=999))) in range(
        75, 125
    )


def test_the_commands_make_a_test_set_and_compare_two_systems_on_it(tmp_path):
    (notes := tmp_path / "n.csv").write_text(
        "document_text\nThe chest pain began two hours before the electrocardiogram."
    )
    assert clinnlp("testset", notes, "--out", tmp_path / "g.jsonl").returncode == 0
    (gold,) = read_gold(File.at(tmp_path / "g.jsonl"))
    (tmp_path / "a.csv").write_text(f"input_id,model_output\n1,{notes.read_text().splitlines()[1]}")
    (tmp_path / "b.csv").write_text(f"input_id,model_output\n1,{gold.text}")
    files = [tmp_path / name for name in ("g.jsonl", "b.csv", "a.csv")]
    result = json.loads(clinnlp("score", *files[:2], "--against", files[2], "--errors", "--json").stdout)
    assert result["difference"]["ta"]["value"] == -1
    assert [error["outcome"] for error in result["errors"]] == ["missed"] * len(gold.spans)
