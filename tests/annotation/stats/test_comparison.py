import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from annotation.stats.comparison import difference
from annotation.stats.estimates import holm
from annotation.stats.planning import Assumptions, from_pilot, items_needed, power
from benchmarks.simulated import Design, Study

pytestmark = pytest.mark.standalone
SHARED = Design(items=60, raters=6, per_item=3, systems=2, item_share=0.4, case_share=0.5, severity_share=0.2)


def compared(study):
    return difference(study.scores, study.systems[study.item] == 0, study.cases[study.item], study.rater)


def share_found(design, count=300):
    chance = np.random.default_rng(0)
    return np.mean([compared(Study(design, chance)).points.p < 0.05 for _ in range(count)])


def test_with_one_rater_it_is_the_paired_t_test():
    scores = np.random.default_rng(0).integers(1, 6, (2, 12))
    found = difference(scores.ravel(), np.arange(24) < 12, np.tile(np.arange(12), 2), np.zeros(24, int))
    test = ttest_rel(*scores)
    assert (found.points.p, found.points.low, found.points.high) == pytest.approx(
        (test.pvalue, *test.confidence_interval())
    )


def test_a_harsh_rater_who_mostly_saw_one_system_makes_no_difference():
    chance = np.random.default_rng(0)
    is_first, cases = np.arange(400) % 2 == 0, np.arange(400)
    raters = np.where(chance.random(400) < np.where(is_first, 0.8, 0.1), 0, chance.integers(1, 6, 400))
    scores = chance.integers(3, 6, 400) - 2 * (raters == 0)
    assert scores[is_first].mean() - scores[~is_first].mean() < -1
    assert abs(difference(scores, is_first, cases, raters).points.value) < 0.2
    assert "scored both systems" in difference(scores, is_first, cases, is_first).points.reason


def test_equal_systems_are_seldom_declared_different_even_if_tastes_differ():
    assert share_found(SHARED.but(taste_share=0.05)) <= 0.07


def test_the_planner_predicts_the_power_from_a_pilot():
    design = SHARED.but(gap=0.45, severity_share=0.1)
    pilot = Study(design.but(items=40_000, raters=100), np.random.default_rng(1))
    known = from_pilot(pilot.ratings, pilot.systems[pilot.item], pilot.cases[pilot.item])
    assumed = Assumptions(6, 3, 2, True, compared(pilot).points.value, **known)
    assert power(assumed, 60) == pytest.approx(share_found(design), abs=0.07)
    needed = items_needed(assumed, 10_000)
    assert power(assumed, needed - 2) < 0.8 <= power(assumed, needed)


def test_holms_correction():
    assert holm([0.01, None, 0.04, 0.03]) == pytest.approx([0.03, None, 0.06, 0.06])


@given(st.lists(st.tuples(st.integers(1, 3), st.booleans(), st.integers(0, 5), st.integers(0, 2)), max_size=30))
def test_any_scores_give_an_ordered_interval_or_a_reason(rows):
    scores, is_first, cases, raters = np.array(rows, int).reshape(-1, 4).T
    points = difference(scores, is_first == 1, cases, raters).points
    assert points.reason if points.p is None else points.low <= points.value <= points.high and 0 <= points.p <= 1


def test_a_small_system_that_is_all_right_is_not_declared_better():
    cases = np.arange(210)
    assert difference(cases < 190, cases < 10, cases, cases % 2).points.p > 0.2
