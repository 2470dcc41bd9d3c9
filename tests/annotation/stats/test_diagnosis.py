import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.stats.alpha import agreement
from annotation.stats.diagnosis import diagnose
from annotation.stats.raters import duplicates, standings, straight_lining
from annotation.stats.ratings import Ratings
from benchmarks.simulated import CAUSES, Design, Study, planted

pytestmark = pytest.mark.standalone
NAMES = ["Ann", "Bo", "Cas", "Dee", "Eli", "Fay"]


def causes_in(ratings):
    return diagnose(ratings, agreement(ratings), NAMES)


@pytest.mark.parametrize("cause", CAUSES)
def test_each_planted_cause_is_named_and_no_other(cause):
    chance = np.random.default_rng(0)
    found = [[one.kind for one in causes_in(planted(cause, chance, 100, 6))] for _ in range(10)]
    assert {tuple(kinds) for kinds in found if kinds} == {(cause,)}


@pytest.mark.parametrize(
    ("cause", "words"),
    [("one_severe", "One harsh rater: Ann"), ("two_readings", "Ann, Cas, Eli; the other is Bo, Dee, Fay")],
)
def test_the_raters_are_named(cause, words):
    assert words in causes_in(planted(cause, np.random.default_rng(0), 100, 6))[0].finding


def test_good_agreement_needs_no_diagnosis():
    assert causes_in(Study(Design(items=100, item_share=0.9), np.random.default_rng(0)).ratings) == []


def test_severity_allows_for_which_items_a_rater_had():
    # The third rater had only the best items, and scored those a point lower.
    units, raters = [0, 0, 1, 1, 2, 2, 2, 3, 3, 3], [0, 1, 0, 1, 0, 1, 2, 0, 1, 2]
    found = standings(Ratings(units, raters, [1, 1, 2, 2, 5, 5, 4, 5, 5, 4], "ordinal"))
    assert (found[2].severity.value, found[2].same, found[2].alpha_without) == pytest.approx((-1, 0, 1))


def test_a_copier_is_found_and_good_raters_are_not():
    study = Study(Design(items=60, item_share=0.9), np.random.default_rng(0))
    scores = study.scores
    assert duplicates(study.item, study.rater, scores) == []
    scores[study.rater == 3] = scores[study.rater == 1]
    assert duplicates(study.item, study.rater, scores) == [(1, 3, 1.0)]


def test_straight_lining():
    assert straight_lining(np.array([[3, 3, 3], [1, 2, 3], [1, 2, 3], [1, 2, 3], [4, 4, np.nan]])) == (0.25, 3)


@given(
    st.dictionaries(st.tuples(st.integers(0, 7), st.integers(0, 5)), st.integers(1, 4)),
    st.sampled_from(["nominal", "ordinal"]),
)
def test_any_ratings_can_be_diagnosed(scores, level):
    units, raters = np.array(list(scores), int).reshape(-1, 2).T
    ratings = Ratings(units, raters, list(scores.values()), level, scale=range(1, 5))
    alpha = agreement(ratings).alpha
    assert bool(causes_in(ratings)) == (alpha is not None and alpha < 0.667)
    assert len(standings(ratings)) == agreement(ratings).raters


def test_a_rater_who_reverses_the_scale_is_not_called_harsh():
    study = Study(
        Design(items=60, raters=4, per_item=4, item_share=0.85, cuts=(-2, -1.4, -0.7, 0.2)), np.random.default_rng(0)
    )
    scores = np.where(study.rater == 1, 6 - study.scores, study.scores)
    [cause] = causes_in(Ratings(study.item, study.rater, scores, "ordinal"))
    assert (cause.kind, "Bo" in cause.finding) == ("one_apart", True)


def test_of_three_raters_who_are_alike_none_is_singled_out():
    chance, design = np.random.default_rng(0), Design(items=20, raters=3, per_item=3, item_share=0.3)
    assert sum(c.kind == "one_apart" for _ in range(100) for c in causes_in(Study(design, chance).ratings)) <= 5
