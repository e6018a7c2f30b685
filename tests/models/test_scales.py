import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from ganeval_numba.models.scales import ColumnScale, TableScale

LAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: rng.lognormal(0, 3, n),
    "Cauchy": lambda rng, n: rng.standard_cauchy(n),
    "count": lambda rng, n: rng.poisson(3, n).astype(float),
    "rare flag": lambda rng, n: (np.arange(n) == 1).astype(float),
    "many zeros": lambda rng, n: rng.exponential(size=n) * (np.arange(n) % 3 == 0),
    "sentinel": lambda rng, n: np.r_[1e12, rng.normal(size=n - 1)],
}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(list(LAWS)), min_size=1, max_size=4),
    st.sampled_from([30, 200, 5000]),
    st.sampled_from([1e-200, -1.0, 1.0, 1e100]),
)
@example(["rare flag", "rare flag", "normal", "sentinel"], 30, 1e-200)
def test_codes_are_white_and_decode_to_the_rows(laws, size, unit):
    rng = np.random.default_rng(0)
    rows = unit * np.column_stack([LAWS[law](rng, size) for law in laws])
    scale, codes = TableScale.fit(rows, rng)

    np.testing.assert_allclose(codes.T @ codes / size, np.eye(len(scale.free)), atol=1e-3)
    for encoded in (codes, scale.encode(rows)):
        np.testing.assert_allclose(scale.decode(encoded) / unit, rows / unit, rtol=1e-6, atol=1e-6)
    assert np.isfinite(scale.decode(1e4 * codes)).all()


def test_a_log_normal_column_becomes_normal_and_a_normal_one_stays_straight():
    normal = np.random.default_rng(0).normal(size=3000)
    skewed = np.exp(2 * normal)

    assert not ColumnScale.fit(normal).bent
    assert np.corrcoef(ColumnScale.fit(skewed).encode(skewed), normal)[0, 1] > 0.995


def test_zeros_stay_exact_and_the_other_values_are_new():
    rng = np.random.default_rng(0)
    values = LAWS["many zeros"](rng, 900)
    scale = ColumnScale.fit(values)
    decoded = scale.decode(scale.dequantise(values, rng) + rng.normal(0, 0.01, 900))

    assert (decoded == 0).mean() == pytest.approx(2 / 3, abs=0.02)
    assert not np.isin(decoded[decoded != 0], values).any()


def test_what_spills_over_a_bound_is_mirrored():
    rng = np.random.default_rng(0)
    scale = ColumnScale.fit(rng.random(5000))
    decoded = scale.decode(scale.encode(rng.random(5000) + rng.normal(0, 0.1, 5000)))

    assert stats.kstest(decoded, "uniform").pvalue > 0.01


def test_only_a_relation_that_holds_in_every_row_is_exact():
    rng = np.random.default_rng(0)
    a, b = rng.lognormal(size=(2, 3000))
    nearly = np.r_[a[:-1], 7]
    scale, codes = TableScale.fit(np.column_stack([a, b, 2 * a - 1e3 * b + 5, nearly]), rng)

    assert scale.derived.tolist() == [2]
    np.testing.assert_allclose(scale.relations[:, 0], [5, 2, -1e3, 0], atol=1e-6)
    assert codes.shape == (3000, 3)
