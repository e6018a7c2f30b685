import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ganeval_numba import Estimate
from ganeval_numba.display.digits import rounded


def read(text):
    plain = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
    return float(text.replace("×10", "e").translate(plain))


@pytest.mark.parametrize(
    ("value", "interval", "expected"),
    [
        (12.3456, (11.9, 12.8), ("12.3", "[11.9, 12.8]")),
        (0.95123, (0.9394, 0.9631), ("0.951", "[0.939, 0.963]")),
        (12345.6, (11345, 13345), ("12300", "[11300, 13300]")),
        (-0.0001, (-0.05, 0.05), ("0.00", "[−0.05, 0.05]")),
        (1.234e-8, (1.1e-8, 1.4e-8), ("1.23×10⁻⁸", "[1.10×10⁻⁸, 1.40×10⁻⁸]")),
        (2.5, (2.0, math.inf), ("2.5", "[2.0, ∞]")),
        (0.123456, None, ("0.1235", "")),
        (1.0, (1.0, 1.0), ("1.000", "[1.000, 1.000]")),
        (math.nan, None, ("–", "")),
    ],
)
def test_digits_suit_the_interval(value, interval, expected):
    assert rounded([Estimate(value, interval)]) == [expected]


def test_a_column_shares_its_decimals_unless_one_value_is_far_less_sure():
    column = [Estimate(1.2345, (1.2345 - arm, 1.2345 + arm)) for arm in (0.01, 0.05, 5)]
    assert [each.value for each in rounded(column)] == ["1.234", "1.234", "1"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.floats(-1e6, 1e6), st.floats(0.01, 100), st.integers(-200, 200))
def test_rounding_moves_no_number_by_more_than_a_sixth_of_the_margin(centre, arm, power):
    value, margin = centre * 10.0**power, arm * 10.0**power
    ((shown, interval),) = rounded([Estimate(value, (value - margin, value + margin))])

    numbers = map(read, [shown, *interval[1:-1].split(", ")])
    for number, exact in zip(numbers, (value, value - margin, value + margin), strict=True):
        assert abs(number - exact) <= margin / 5.99
