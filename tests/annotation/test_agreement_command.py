import csv
import json

import pytest

from tests.cast import public_data
from tests.live import clinnlp

pytestmark = pytest.mark.standalone

LONG = "item,rater,criterion,score\n1,a,q,1\n1,b,q,1\n2,a,q,2\n2,b,q,3\n3,a,q,3\n3,b,q,3\n1,a,alone,2\n"


def agreement(tmp_path, text, *options):
    (tmp_path / "r.csv").write_text(text)
    return clinnlp("agreement", tmp_path / "r.csv", *options, CLINNLP_HOME=str(tmp_path / "home"))


def test_the_contract_and_no_database(tmp_path):
    criteria = json.loads(agreement(tmp_path, LONG, "--json").stdout)["criteria"]
    assert criteria["q"].items() >= {"items": 3, "raters": 2, "reason": None}.items()
    assert criteria["q"]["low"] < criteria["q"]["alpha"] == pytest.approx(7 / 9)
    assert criteria["alone"].items() >= {"alpha": None, "low": None, "high": None}.items()
    assert criteria["alone"]["reason"]
    assert not (tmp_path / "home").exists()


def test_a_column_of_means_is_no_rater_and_one_in_excels_exponent_form_is(tmp_path):
    done = agreement(tmp_path, "id,a,b,Mean score\n1,1.00E+00,2,1.5\n2,3.00E+00,3,3\n", "--json")
    assert json.loads(done.stdout)["criteria"]["score"]["raters"] == 2
    assert done.stderr.splitlines() == ["Read as raters: a, b", "Left out: Mean score"]


def test_words_are_categories_in_any_letter_case(tmp_path):
    done = agreement(tmp_path, "id,a,b\n1,Yes,yes\n2,no,NO\n", "--level", "nominal")
    assert "nominal alpha 1.000" in done.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "4,a,q,good\n", "r.csv, row 9: “good” is not a number"),
        (LONG + "1,a,q,5\n", "r.csv, row 9: “a” already gave “1” another score"),
        ("item,criterion,score\n1,q,1\n", "no column for the rater"),
        ("item,rater,criterion\n1,a,q\n", "no column for the score"),
        ("item,a,b\n1,2,3\nTotal,2,3\n", "row 3: “Total” looks like a row of totals"),
        ("item,rater,criterion,score\n", "no scores below the header"),
    ],
)
def test_bad_input_exits_with_file_row_and_cause(tmp_path, text, message):
    done = agreement(tmp_path, text, "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_the_textbook_alphas():
    with public_data("textbook/expected.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["statistic"].startswith("alpha")]
    assert len(rows) == 10
    for row in rows:
        done = clinnlp(
            "agreement", public_data(f"textbook/{row['file']}"), "--level", row["statistic"].split()[1], "--json"
        )
        assert json.loads(done.stdout)["criteria"]["score"]["alpha"] == pytest.approx(float(row["value"]), abs=1e-6)
