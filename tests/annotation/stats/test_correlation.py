import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from annotation.stats.correlation import chance_level, noise_ceiling, spearman

pytestmark = pytest.mark.standalone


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
    assert noise_ceiling(0.5, 3) == pytest.approx(0.75**0.5)
