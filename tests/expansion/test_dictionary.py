"""The built-in dictionary's consistency, and reading users' own."""

from collections import Counter

import pytest

from clinnlp.errors import Refusal
from clinnlp.language import other_language
from clinnlp.reading.text import File
from expansion.dictionary.candidates import Finder
from expansion.dictionary.examples import HEADING, read_labelled, shipped
from expansion.dictionary.files import DATA, builtin, in_use, read_dictionary
from expansion.dictionary.senses import key_of
from expansion.expander import Expander
from expansion.ranker.lessons import answer_to

pytestmark = pytest.mark.standalone
ENTRIES = builtin().entries
FINDER = Finder(builtin())


def test_its_size():
    assert len(ENTRIES) >= 4000
    assert sum(1 for sense in builtin() if sense.expansion) >= 6000
    assert sum(any(sense.explanation for sense in senses) for senses in ENTRIES.values()) >= 1500


def test_each_row_is_a_sense_of_its_own_in_its_letters_file():
    rows = 0
    for path in (DATA / "dictionary").glob("*.tsv"):
        keys = [key_of(line.split("\t")[0]) for line in path.read_text("utf-8").splitlines()[1:]]
        assert {key[0] if "a" <= key[0] <= "z" else "other" for key in keys} == {path.stem}
        rows += len(keys)
    assert rows == len(list(builtin()))


def test_priors_are_percentages():
    assert [key for key, senses in ENTRIES.items() if sum(sense.prior for sense in senses) != 100] == []


def test_synonyms_are_one_sense():
    def shared(senses):
        wordings = Counter(
            w for sense in senses if sense.expansion for w in {wording.lower() for wording in sense.wordings}
        )
        return [wording for wording, count in wordings.items() if count > 1]

    assert {key: shared(senses) for key, senses in ENTRIES.items() if shared(senses)} == {}


def test_long_forms_can_stand_in_a_sentence():
    odd = [s for s in builtin() if set(s.expansion) & set("[]{}|;=") or s.expansion.lower() == s.abbreviation.lower()]
    assert odd == []


def test_every_abbreviation_can_be_found():
    spellings = {sense.abbreviation.rstrip(".") for sense in builtin() if sense.expansion}
    assert [word for word in spellings if [c[:2] for c in FINDER.find(f"({word})")] != [(1, len(word) + 1)]] == []


def test_error_prone_and_stigmatising_abbreviations_are_flagged():
    for flag, abbreviations in {"error-prone": ["U", "IU", "QD", "QOD", "MS"], "stigmatising": ["IVDU", "FLK"]}.items():
        assert all(any(flag in sense.flags for sense in builtin().senses(word)) for word in abbreviations)


def test_every_sense_that_has_rivals_has_examples():
    counts = Counter()
    for path in (DATA / "examples").glob("*.txt"):
        for heading, *lines in map(str.splitlines, filter(None, path.read_text("utf-8").split("\n\n"))):
            abbreviation, expansion = HEADING.fullmatch(heading).groups()
            assert expansion.strip() in [sense.expansion for sense in builtin().senses(abbreviation)]
            counts[key_of(abbreviation), expansion.strip()] = len(set(lines))
    ambiguous = {key: senses for key, senses in ENTRIES.items() if len(senses) > 1}
    assert [
        (key, s.expansion) for key, senses in ambiguous.items() for s in senses if counts[key, s.expansion] < 8
    ] == []
    assert (
        sum(all(counts[key, s.expansion] >= 20 for s in senses if s.prior >= 10) for key, senses in ambiguous.items())
        >= 250
    )


@pytest.mark.parametrize("folder", ["examples", "notes", "calibration"])
def test_labelled_text_is_never_taken_for_another_language_and_uses_known_senses(folder):
    known = []
    for text, labels, _ in shipped(folder):
        assert other_language(text, "en", FINDER.entries) is None, text
        found = {(start, end): senses for start, end, senses in FINDER.find(text)}
        known += [answer_to(found[label[:2]], label.expansion) is not None for label in labels if label[:2] in found]
    assert sum(known) / len(known) > 0.98


def own(text, language=""):
    return read_dictionary(File.typed("own.csv", text), language)


def test_a_users_sense_joins_the_built_in_ones_or_takes_its_synonyms_place():
    senses = in_use(own("abbreviation,expansion,prior\nMS,meal supplement,\nms,Mitral valve stenosis,500\n")).senses(
        "MS"
    )
    assert [sense.expansion for sense in senses[:2]] == ["Mitral valve stenosis", "meal supplement"]
    assert len(senses) == len(builtin().senses("MS")) + 1
    assert senses[0].explanation


def test_a_dictionary_that_stands_alone_still_knows_ordinary_words():
    dictionary = in_use(own("abbreviation,expansion\nus,ultrasound\n"), alone=True)
    assert {sense.expansion for sense in dictionary.senses("US")} == {"ultrasound", ""}
    assert not dictionary.senses("HTN")


def test_an_abbreviation_that_spells_a_common_word_leaves_that_word_alone():
    dictionary = in_use(own("abbreviation,expansion\nHOME,home oxygen monitoring evaluation\n"))
    expanded = Expander(dictionary, "dictionary").expand("went home, HOME due")["expanded"]
    assert expanded == "went home, home oxygen monitoring evaluation due"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nx,y\n", "no column named abbreviation"),
        ("abbreviation,expansion\n,y\n", "row 2: the abbreviation is empty"),
        ("abbreviation,expansion,prior\nx,y,-1\n", "row 2: a prior is a number"),
        ("abbreviation,expansion,flags\nx,y,rude\n", "“rude” is not a flag"),
        ("abbreviation,expansion,language\nx,y,nl\nz,y,de\n", "one language, not de and nl"),
        ("abbreviation,expansion\n" + "".join(f"x,y{n}\n" for n in range(201)), "more than 200 senses"),
    ],
)
def test_a_faulty_dictionary_is_refused_with_its_cause(text, message):
    with pytest.raises(Refusal, match=message):
        own(text)


@pytest.mark.parametrize(("priors", "read"), [("0.9 0.1", [90, 10]), ("100 0.5", [100, 0.5]), ("1% 0.5%", [1, 0.5])])
def test_only_a_column_of_fractions_is_scaled(priors, read):
    dictionary = own("abbreviation,expansion,prior\nZQ,usual,{}\nZQ,rare,{}\n".format(*priors.split()))
    assert [sense.prior for sense in dictionary] == read


def test_an_abbreviation_keeps_the_full_stops_it_was_entered_with():
    dictionary = own("afkorting,betekenis\nafd.,afdeling\npat.nr.,patiëntnummer\n", "nl")
    assert (
        Expander(dictionary).expand("afd. 3, pat.nr. 12, afd.")["expanded"] == "afdeling 3, patiëntnummer 12, afdeling."
    )


def test_labelled_text_has_examples_under_headings_and_whole_notes():
    example, note = read_labelled(
        File.typed("a.txt", "## us =\r\ntold {us}\r\n\r\n{Pt=patient} is\r\nin {ED=casualty}")
    )
    assert example == ("told us", [(5, 7, "")], False)
    assert note == ("Pt is\nin ED", [(0, 2, "patient"), (9, 11, "casualty")], True)
