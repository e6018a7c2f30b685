import math

import numpy as np
from scipy.spatial.distance import cdist

from ganeval_numba.ratio.local import NEIGHBOURS, read_with_neighbours
from ganeval_numba.ratio.rows import Side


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
