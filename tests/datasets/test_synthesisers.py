import numpy as np
import pandas as pd
import pytest

from ganeval_numba import InputError
from ganeval_numba.datasets.synthesisers import gaussian_copula, independent_columns, noisy_copies

SYNTHESISERS = [independent_columns, gaussian_copula, noisy_copies]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, y = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], size=4000).T
    return pd.DataFrame(
        {
            "size": np.exp(x),
            "count": np.round(100 * y).astype(int),
            "kind": np.where(x > 1, "large", "small"),
            "flag": pd.array(y > 0, dtype="boolean"),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(50 * x), unit="D"),
            "gappy": np.where(rng.random(4000) < 0.3, np.nan, y),
            "empty": np.nan,
        }
    )


@pytest.mark.parametrize("synthesise", SYNTHESISERS)
def test_types_shapes_and_gaps_are_kept(synthesise, table):
    fake = synthesise(table, 6000, rng=1)
    assert len(fake) == 6000
    assert fake.dtypes.equals(table.dtypes)
    assert fake.equals(synthesise(table, 6000, rng=1))
    np.testing.assert_allclose(fake.isna().mean(), table.isna().mean(), atol=0.02)
    assert fake["size"].median() == pytest.approx(table["size"].median(), rel=0.05)
    assert (fake["kind"] == "large").mean() == pytest.approx(0.16, abs=0.02)


@pytest.mark.parametrize(
    ("synthesise", "correlation"), [(independent_columns, 0), (gaussian_copula, 0.8)]
)
def test_only_the_copula_keeps_a_relation(synthesise, correlation, table):
    fake = synthesise(table, 6000)
    assert np.log(fake["size"]).corr(fake["count"]) == pytest.approx(correlation, abs=0.04)


def test_the_copier_blurs_by_the_stated_share(table):
    exact, blurred = (noisy_copies(table, 4000, noise=noise) for noise in (0, 0.1))
    assert sorted(exact["size"]) == sorted(table["size"])
    assert (blurred["size"] - exact["size"]).std() == pytest.approx(0.1 * table["size"].std(), 0.05)
    assert blurred["kind"].equals(exact["kind"])


@pytest.mark.parametrize("synthesise", SYNTHESISERS)
def test_an_array_is_refused(synthesise):
    with pytest.raises(InputError, match="DataFrame"):
        synthesise(np.zeros((5, 2)), 3)
