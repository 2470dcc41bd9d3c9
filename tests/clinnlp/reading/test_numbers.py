import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinnlp.errors import Refusal
from clinnlp.reading.numbers import decimal_mark, parse_number

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    ("cell", "mark", "number"),
    [
        ("0,5", None, 0.5),
        (" −1.5e-3 ", None, -0.0015),
        ("0,123", None, 0.123),
        ("1.234", None, 1.234),
        ("1.234", ",", 1234),
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("1.234,5", None, 1234.5),
        ("1,234,567.5", None, 1234567.5),
        ("N/A", None, None),
        ("", None, None),
    ],
)
def test_numbers_as_people_type_them(cell, mark, number):
    assert parse_number(cell, mark) == number


@pytest.mark.parametrize("cell", ["1,234", "inf", "1e999", "1_0", "3 or 4", "1,2,3", "9" * 400])
def test_what_is_doubtful_or_no_number_is_refused(cell):
    with pytest.raises(Refusal):
        parse_number(cell)


def test_the_decimal_mark_comes_from_cells_with_one_reading():
    assert decimal_mark(["1,234", "0,5", "text."]) == ","
    assert decimal_mark(["1,234", "12"]) is None


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_any_float_reads_back(number, mark):
    assert parse_number(repr(number).replace(".", mark), mark) == number
