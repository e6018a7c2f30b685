import numpy as np
import pytest

import ganeval_numba as ge

AWKWARD = [
    "[a]_b & 50% #1 {x}",
    "$5 or $6 ~^ \\input{y}",
    '*β-VAE* <b>|"ü" a--b `c`',
    "模型 [d](e) \\(f\\)",
]


@pytest.fixture(scope="session")
def awkward():
    """Models with awkward names. The first two are perfect, and the others far off."""
    real, *fakes = np.random.default_rng(0).normal(size=(5, 300, 2))
    shifts = zip(AWKWARD, fakes, (0, 0, 2, 3), strict=True)
    models = {name: fake + shift for name, fake, shift in shifts}
    return ge.compare(real, models, metrics="fid,recall")
