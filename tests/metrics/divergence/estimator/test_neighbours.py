import math

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ganeval_numba.metrics.divergence.estimator.neighbours import (
    NEIGHBOURS,
    model_error,
    read_with_neighbours,
)
from ganeval_numba.metrics.divergence.estimator.rows import Side


def side(rows):
    return Side(rows, np.ones(len(rows)), np.arange(len(rows)) % 4)


def test_log_ratios_match_the_formula_of_wang_kulkarni_and_verdu():
    rng = np.random.default_rng(0)
    real, fake = rng.normal(size=(150, 3)), rng.normal(0.5, size=(100, 3))
    to_fake = np.sort(cdist(fake, fake))[:, NEIGHBOURS]
    to_real = np.sort(cdist(fake, real))[:, NEIGHBOURS - 1]

    _, at_fake = read_with_neighbours(side(real), side(fake), rng)

    expected = 3 * np.log(to_real / to_fake) + math.log(150 / 100)
    np.testing.assert_allclose(at_fake.kl.values, expected)


@pytest.mark.parametrize(("width", "kl"), [(1, 0), (2, 2 * (math.log(2) - 3 / 8))])
def test_a_models_error_is_its_kl_however_thin_the_sample(width, kl):
    rng = np.random.default_rng(0)
    rows, simulated = (rng.normal(size=(n, 2)) * [1, 0.05] for n in (3000, 12_000))

    errors, _ = model_error(side(rows), KDTree(width * simulated), rows)

    assert errors.mean() == pytest.approx(kl, abs=0.06)
