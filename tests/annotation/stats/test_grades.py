import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from annotation.stats.estimates import proportion
from annotation.stats.grades import GradedSnippet, accuracy, merge_marks

pytestmark = pytest.mark.standalone


def test_each_span_counts_once_by_majority():
    result = accuracy(
        [
            GradedSnippet(3, grades=[[1, 2, 3], [1, 1, 1], [3, 3, 1], [4, 4, 1]], marks=[2, 1]),
            GradedSnippet(2, grades=[[1, 3], [2, 1]], marks=[1]),
        ]
    )
    assert result.counts == {"right": 3, "wrong": 1, "spurious": 1, "missed": 1, "open": 2}
    figures = (result.expansion_accuracy, result.detection_precision, result.detection_recall, result.total_accuracy)
    assert [figure.value for figure in figures] == [3 / 4, 4 / 5, 4 / 5, 3 / 5]


def test_without_grades_accuracy_is_undefined():
    assert accuracy([GradedSnippet(1, [], [])]).expansion_accuracy.value is None


def test_independent_spans_get_about_wilsons_interval():
    result, wilson = proportion([1] * 80 + [0] * 20, [1] * 100), binomtest(80, 100).proportion_ci(method="wilson")
    assert (result.low, result.high) == pytest.approx((wilson.low, wilson.high), abs=0.002)


def test_spans_that_fail_together_widen_the_interval():
    assert proportion([10] * 8 + [0] * 2, [10] * 10).low < proportion([8] * 10, [10] * 10).low - 0.15


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 6)), max_size=10))
def test_marks_that_overlap_share_a_group(marks):
    ranges = [(start, start + length) for start, length in marks]
    groups = merge_marks((start, end, index) for index, (start, end) in enumerate(ranges))
    covered = [{position for index in group for position in range(*ranges[index])} for group in groups]
    assert sorted(index for group in groups for index in group) == list(range(len(marks)))
    assert sum(map(len, covered)) == len(set().union(*covered))
    assert all(len(stretch) == max(stretch) - min(stretch) + 1 for stretch in covered)
