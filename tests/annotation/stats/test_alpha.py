import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kurtosis, t

from annotation.stats.alpha import agreement, alpha_without_each
from annotation.stats.ratings import Ratings
from annotation.stats.readings import read_alpha

pytestmark = pytest.mark.standalone

N = np.nan
# Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011), a row per rater.
EXAMPLE = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, N, N, N],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, N, 3],
    [N, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, N],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, N],
]
LEVELS = ["nominal", "ordinal", "interval", "ratio"]


def of(matrix, level="ordinal", **options):
    matrix = np.array(matrix, float)
    raters, units = np.nonzero(~np.isnan(matrix))
    return agreement(Ratings(units, raters, matrix[raters, units], level, **options))


@pytest.mark.parametrize(("level", "published"), list(zip(LEVELS, [0.743, 0.815, 0.849, 0.797], strict=True)))
def test_the_published_example(level, published):
    result = of(EXAMPLE, level)
    assert (round(result.alpha, 3), result.items, result.raters, result.ratings) == (published, 11, 4, 40)


@pytest.mark.parametrize("level", LEVELS)
def test_the_interval_equals_a_plain_jackknife_over_the_package(level):
    data = np.array(EXAMPLE)[:, :11]
    k, n = 40 / 11, 11

    def theta(matrix):
        alpha = krippendorff.alpha(matrix, level_of_measurement=level)
        return np.log((1 + (k - 1) * alpha) / (1 - alpha))

    thetas = [theta(np.delete(data, unit, axis=1)) for unit in range(n)]
    df = min(n - 1, 2 * n / (kurtosis(thetas) + 2))
    ends = np.exp(theta(data) + np.array([-1, 1]) * t.ppf(0.975, df) * np.sqrt((n - 1) * np.var(thetas)))
    result = of(EXAMPLE, level)
    assert [result.low, result.high] == pytest.approx((ends - 1) / (ends + k - 1))


@pytest.mark.parametrize("level", LEVELS)
def test_data_too_large_for_the_package_gives_the_same_figures(level, monkeypatch):
    expected = of(EXAMPLE, level)
    for module in ("alpha", "ratings"):
        monkeypatch.setattr(f"annotation.stats.{module}.CELLS", 30)
    result = of(EXAMPLE, level)
    assert (result.alpha, result.low, result.high) == pytest.approx((expected.alpha, expected.low, expected.high))


def test_raters_with_no_item_in_common_have_no_alpha():
    result = of([[1, 2, N, N], [N, N, 4, 5]])
    assert (result.alpha, result.items, result.reason) == (None, 0, "No item has scores from two raters.")
    assert read_alpha(result).startswith("Undefined")


def test_identical_scores_have_no_alpha():
    assert "Every score is the same" in of([[3, 3, 3], [3, 3, 3]]).reason


def test_perfect_agreement_on_a_few_items_is_not_called_reliable():
    few, many = of([[1, 2, 3, 4]] * 2), of([[1, 2, 3, 4] * 25] * 2)
    assert few.alpha == many.alpha == 1
    assert few.low < 0.5 < 0.95 < many.low
    assert "Reliable" not in read_alpha(few)


def test_perfect_agreement_on_mostly_one_score_is_not_called_reliable():
    assert of([[1] * 28 + [3] * 2] * 2, "nominal").low < 0.2


def test_one_odd_score_gives_zero_beside_high_raw_agreement():
    result = of([[3] * 10 + [1], [3] * 11])
    assert result.alpha == pytest.approx(0)
    assert result.raw_agreement > 0.9
    assert result.high == 1


def test_spans_are_left_out_with_their_snippet():
    random = np.random.default_rng(0)
    once = random.integers(1, 4, 12) + random.integers(0, 2, (3, 12))
    copies = np.repeat(once, 5, axis=1)
    apart, together = of(copies), of(copies, items=np.tile(np.arange(60) // 5, 3))
    assert together.items == 12
    assert together.alpha == apart.alpha
    assert together.high - together.low > 2 * (apart.high - apart.low)


cells = st.sampled_from([1, 2, 3, 4, 5, N])


@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=15), st.sampled_from(LEVELS))
def test_any_ratings_give_an_ordered_interval_or_a_reason(units, level):
    result = of(np.array(units).T, level)
    if result.alpha is None:
        assert result.reason
    else:
        assert -1.001 <= result.low <= result.alpha <= result.high <= 1
        assert of(np.array(units[::-1]).T[::-1], level).low == pytest.approx(result.low)


def test_the_interval_covers_the_truth_in_small_studies():
    random = np.random.default_rng(1)

    def study(items):
        return np.digitize(random.normal(size=items) + random.normal(size=(5, items)), [-1.5, -0.5, 0.5, 1.5])

    truth = of(study(50_000)).alpha
    results = [of(study(9)) for _ in range(400)]
    assert 0.92 <= np.mean([result.low <= truth <= result.high for result in results]) <= 0.985


@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=15), st.sampled_from(LEVELS))
def test_alpha_without_a_rater_is_that_of_the_rest(units, level):
    matrix = np.array(units).T
    raters, columns = np.nonzero(~np.isnan(matrix))
    ratings = Ratings(columns, raters, matrix[raters, columns], level)
    for rater, alpha in zip(ratings.rater_ids, alpha_without_each(ratings), strict=True):
        rest = of(np.delete(matrix, rater, axis=0), level).alpha
        assert np.isnan(alpha) if rest is None else alpha == pytest.approx(rest, abs=1e-9)
