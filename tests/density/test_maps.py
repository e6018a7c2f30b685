import numpy as np
import pytest
from scipy.stats import kstest, norm, ortho_group, t

from ganeval_numba.density.maps import Shears, column_maps

RNG = np.random.default_rng(0)
LATENT = RNG.normal(size=(4000, 4))
SKEWED = np.column_stack([np.exp(LATENT[:, 0]), norm.cdf(LATENT[:, 1]), LATENT[:, 2:]])
BENT = (LATENT + np.outer(LATENT[:, 0] ** 2, [0, 1, 0, 0])) @ ortho_group.rvs(4, random_state=0)


def test_columns_get_the_shapes_and_normal_ones_are_left_alone():
    normal, student, *_ = column_maps(SKEWED, np.ones(4000))

    assert list(normal.places) == [0, 1]
    np.testing.assert_allclose(
        np.median(abs(normal(SKEWED)[0] - LATENT), axis=0), 0, atol=3 / 4000**0.5
    )
    assert all(kstest(column, t(4).cdf).pvalue > 0.2 for column in student(SKEWED)[0].T)


def test_a_shear_removes_a_hidden_bend_and_finds_none_in_round_or_long_tailed_rows():
    straight, log_volumes = Shears.learn(BENT, np.random.default_rng(0))(BENT)

    # As a Gaussian, the result is as likely as the latent rows.
    entropy = np.linalg.slogdet(np.cov(straight.T))[1] / 2 - log_volumes.mean()
    assert entropy == pytest.approx(0, abs=0.06)
    for rows in (LATENT, LATENT / np.sqrt(np.random.default_rng(1).chisquare(3, (4000, 1)))):
        assert Shears.learn(rows, np.random.default_rng(0)).steps == []


@pytest.mark.parametrize("kind", ["normal", "student", "shears"])
def test_the_change_of_volume_is_that_of_the_jacobian(kind):
    normal, student, *_ = column_maps(SKEWED, np.ones(4000))
    shears = Shears.learn(BENT, np.random.default_rng(0))
    function = {"normal": normal, "student": student, "shears": shears}[kind]

    for point in 2 * LATENT[:20]:  # some beyond the rows that the map has seen
        images, log_volumes = function(np.vstack([point, point + 1e-7 * np.eye(4)]))
        jacobian = (images[1:] - images[0]) / 1e-7
        assert np.linalg.slogdet(jacobian)[1] == pytest.approx(log_volumes[0], abs=1e-3)
