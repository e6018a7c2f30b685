import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def people():
    """Draw rows of one law, with a long tail, rounding, categories, a boolean, a date and gaps."""

    def draw(n, seed):
        rng = np.random.default_rng(seed)
        a, b, c, d = rng.normal(size=(4, n))
        return pd.DataFrame(
            {
                "age": np.round(45 + 10 * a).astype(int),
                "income": np.exp(10 + 0.8 * a + 0.6 * b),
                "region": np.array(["north", "south", "west"])[np.digitize(b + c, [-1, 1])],
                "owner": a + d > 0,
                "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(300 * c), "D"),
                "score": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
            }
        )

    return draw
