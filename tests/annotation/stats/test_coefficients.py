import csv
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.stats.alpha import agreement
from annotation.stats.coefficients import cohen_kappa, fleiss_kappa, gwet_ac, raw_agreement
from annotation.stats.effects import iccs
from annotation.stats.ratings import Ratings
from benchmarks.simulated import Design, Study
from tests.cast import public_data

pytestmark = pytest.mark.standalone
# Shrout and Fleiss (1979), a row per target.
JUDGES = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def ratings_of(table, level="ordinal"):
    table = np.array(table, float)
    units, raters = np.nonzero(~np.isnan(table))
    return Ratings(units, raters, table[units, raters], level)


def test_every_textbook_value_is_reproduced():
    rows = list(csv.DictReader(public_data("textbook/expected.csv").read_text().splitlines()))
    assert len(rows) > 20
    for row in rows:
        table, name = (
            np.genfromtxt(public_data(f"textbook/{row['file']}"), delimiter=",", skip_header=1)[:, 1:],
            row["statistic"],
        )
        if name.startswith("alpha"):
            value = agreement(ratings_of(table, name.split()[1])).alpha
        elif name.startswith("ICC"):
            value = iccs(ratings_of(table))[name].value
        else:
            ratings = ratings_of(table, "ordinal" if re.search("quadratic", name) else "nominal")
            value = (gwet_ac if name.startswith("Gwet") else fleiss_kappa)(ratings).value
        assert value == pytest.approx(float(row["value"]), abs=1e-6), row


def test_intraclass_correlations_have_their_published_intervals():
    found = {form: tuple(np.round(estimate.figures, 2)) for form, estimate in iccs(ratings_of(JUDGES)).items()}
    assert found == {
        "ICC(1,1)": (0.17, -0.13, 0.72),
        "ICC(2,1)": (0.29, 0.02, 0.76),
        "ICC(3,1)": (0.71, 0.34, 0.95),
        "ICC(1,k)": (0.44, -0.88, 0.91),
        "ICC(2,k)": (0.62, 0.07, 0.93),
        "ICC(3,k)": (0.91, 0.68, 0.99),
    }


def test_an_incomplete_design_has_the_complete_ones_correlations():
    design = Design(items=4000, raters=12, severity_share=0.2, per_item=12)
    whole = Study(design, np.random.default_rng(0)).ratings
    part = whole.only(np.random.default_rng(1).random(len(whole.scores)) < 0.25)
    for form in ("ICC(2,1)", "ICC(3,1)"):
        assert iccs(part)[form].value == pytest.approx(iccs(whole)[form].value, abs=0.02)


def test_cohens_kappa_on_a_known_table():
    table = [[1, 1]] * 20 + [[1, 2]] * 5 + [[2, 1]] * 10 + [[2, 2]] * 15
    kappa = cohen_kappa(ratings_of(table, "nominal"), 0, 1)
    assert kappa.figures == pytest.approx((0.4, 0.12, 0.63), abs=0.03)  # Wald's interval is 0.15 to 0.65
    graded = ratings_of([[1, 1], [2, 3], [3, 3], [1, 2], [3, 1]])
    assert cohen_kappa(graded, 0, 1).value == pytest.approx(0.25)


cells = st.sampled_from([1, 2, 5, np.nan])


@given(st.lists(st.tuples(cells, cells, cells), max_size=12), st.sampled_from(["nominal", "ordinal"]))
def test_any_ratings_give_ordered_intervals_or_reasons(table, level):
    ratings = ratings_of(np.array(table).reshape(-1, 3), level)
    pair = [cohen_kappa(ratings, 0, 1)] if len(ratings.rater_ids) > 1 else []
    for estimate in [
        *(make(ratings) for make in (raw_agreement, gwet_ac, fleiss_kappa)),
        *pair,
        *iccs(ratings).values(),
    ]:
        assert (
            estimate.reason if estimate.value is None else estimate.low <= estimate.value <= estimate.high <= 1 + 1e-9
        )
