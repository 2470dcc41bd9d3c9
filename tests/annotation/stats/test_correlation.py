from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from annotation.stats import correlation
from annotation.stats.correlation import advantage, chance_level, noise_ceiling, ranked
from benchmarks.simulated import Design, Study

pytestmark = pytest.mark.standalone


def spearman(x, y, systems=None, cases=None):
    return correlation.spearman(ranked(x), ranked(y), np.arange(len(x)) if cases is None else cases, systems)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4)), min_size=4, max_size=30))
def test_within_one_system_it_is_scipys_rho(pairs):
    x, y = np.array(pairs, float).T
    result = spearman(x, y, systems=np.zeros(len(x), int), cases=np.arange(len(x)))
    if np.ptp(x) and np.ptp(y):
        assert result.value == pytest.approx(spearmanr(x, y).statistic)
        assert -1 <= result.low <= result.value + 1e-9 <= result.high + 2e-9
    else:
        assert result.value is None
        assert "the same" in result.reason


def test_a_difference_between_systems_is_not_validity():
    random = np.random.default_rng(0)
    systems = np.arange(400) % 2
    metric, score = (5 * systems + random.normal(size=400) for _ in range(2))
    assert spearman(metric, score).value > 0.7
    assert abs(spearman(metric, score, systems=systems).value) < 0.12


def test_items_without_a_value_are_left_out():
    result = spearman(np.array([1, 2, np.nan, 4, 5, 6]), np.array([1, 2, 3, np.nan, 5, 6]))
    assert (result.value, result.n) == (pytest.approx(1), 4)


def test_copies_of_a_case_do_not_narrow_the_interval():
    random = np.random.default_rng(0)
    x = random.normal(size=20)
    x, y = np.repeat(x, 10), np.repeat(x + random.normal(size=20), 10)
    by_case, by_item = spearman(x, y, cases=np.arange(200) // 10), spearman(x, y, cases=np.arange(200))
    assert by_case.high - by_case.low > 2 * (by_item.high - by_item.low)


def test_the_interval_covers_the_truth():
    random = np.random.default_rng(2)
    truth = 6 / np.pi * np.arcsin(0.5 / 2)
    samples = random.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], (150, 30))
    results = [spearman(*sample.T, cases=np.arange(30)) for sample in samples]
    assert np.mean([result.low <= truth <= result.high for result in results]) >= 0.92


def test_the_reference_figures():
    assert chance_level(30) == pytest.approx(0.361, abs=0.001)


@pytest.mark.parametrize("per_item", [2, 6])
def test_the_ceiling_is_what_the_true_quality_reaches(per_item):
    design = Design(items=3000, raters=6, per_item=per_item, item_share=0.3, severity_share=0.4)
    study = Study(design, np.random.default_rng(0))
    assert noise_ceiling(study.ratings) == pytest.approx(spearman(study.quality, study.means).value, abs=0.03)


def test_metrics_are_compared_only_in_systems_where_both_vary():
    score, noise = np.random.default_rng(0).normal(size=(2, 80))
    systems = np.arange(80) % 2
    first, second = (ranked(np.where(systems, other, score + noise)) for other in (noise, 0))
    assert advantage(first, second, ranked(score), np.arange(80), systems).value == 0


def test_a_small_samples_p_value_is_that_of_all_permutations():
    x, y = np.arange(6.0), np.array([0, 2, 1, 3, 5, 4.0])
    exact = np.mean([abs(np.corrcoef(x, order)[0, 1]) >= np.corrcoef(x, y)[0, 1] - 1e-9 for order in permutations(y)])
    assert spearman(x, y).p == pytest.approx(exact, abs=0.01)


def test_the_variance_by_case_is_close_to_a_plain_jackknifes():
    random = np.random.default_rng(3)
    shared = random.normal(size=(2, 80)).repeat(5, axis=1) + 0.3 * random.normal(size=(2, 400))
    x, y, cases = shared[0], np.round(shared[0] + shared[1]), np.arange(400) // 5
    left_out = [np.arctanh(spearmanr(x[cases != case], y[cases != case]).statistic) for case in range(80)]
    result = spearman(x, y, cases=cases)
    width = np.arctanh(result.high) - np.arctanh(result.low)
    assert width == pytest.approx(2 * 1.99 * np.sqrt(79 * np.var(left_out)), rel=0.06)


def test_one_metric_beats_another_whatever_its_sign_and_a_copy_does_not():
    score, noise = np.random.default_rng(0).normal(size=(2, 80))
    good, poor, score = ranked(-score + 0.5 * noise), ranked(score + 3 * noise), ranked(score)
    gap = advantage(good, poor, score, np.arange(80))
    assert gap.p < 0.001
    assert 0 < gap.low < gap.value < gap.high
    assert advantage(good, good, score, np.arange(80)).p == 1
