import numpy as np
import pytest

from ganeval_numba.metrics.distance.net_divergence import gradient_penalty, neural_net_divergence
from ganeval_numba.models import MLP


def central_differences(function, vector, step=1e-6):
    return np.array(
        [
            (function(vector + e) - function(vector - e)) / (2 * step)
            for e in step * np.eye(len(vector))
        ]
    )


@pytest.mark.parametrize("one_sided", [False, True])
@pytest.mark.parametrize("sizes", [(3, 5, 1), (3, 5, 4, 4, 1)])
def test_the_penalty_and_its_gradient_match_finite_differences(sizes, one_sided):
    rng = np.random.default_rng(0)
    parameters = 1.5 * rng.normal(size=MLP(sizes).parameters.size)
    critic, points = MLP(sizes, "leaky_relu", parameters=parameters), rng.normal(size=(6, 3))
    penalties, gradient = gradient_penalty(critic, points, one_sided=one_sided)

    slopes = [central_differences(lambda x: critic([x])[0, 0], point) for point in points]
    excess = (np.linalg.norm(slopes, axis=1) - 1).clip(min=0 if one_sided else -1)
    np.testing.assert_allclose(penalties, excess**2, rtol=1e-6)

    def mean_penalty(moved):
        network = MLP(sizes, "leaky_relu", parameters=moved)
        return gradient_penalty(network, points, one_sided=one_sided)[0].mean()

    assert np.abs(gradient).max() > 0.01
    np.testing.assert_allclose(gradient, central_differences(mean_penalty, parameters), atol=1e-6)


@pytest.mark.parametrize(("include_penalty", "divisor"), [(True, 40), (False, 20)])
def test_a_shift_gives_the_optimal_critics_value_in_data_units(include_penalty, divisor):
    # Two points are 2 apart once scaled, and the best slope is then 1 + 2 / (2 × 10).
    real, fake = np.full(8, 1000.0), np.full(8, 1050.0)
    result = neural_net_divergence(
        real, fake, hidden=(16,), steps=800, include_penalty=include_penalty
    )
    assert result.value == pytest.approx(25 * (2 + 2**2 / divisor), rel=0.01)


@pytest.mark.slow
def test_a_wider_gaussian_gives_its_wasserstein_distance():
    rng = np.random.default_rng(0)
    result = neural_net_divergence(rng.normal(size=8000), 2 * rng.normal(size=8000), steps=600)
    assert result.value == pytest.approx(np.sqrt(2 / np.pi), abs=0.1)


@pytest.mark.slow
def test_fresh_samples_beat_a_few_repeated_ones():
    rng = np.random.default_rng(0)
    real, fresh = rng.normal(size=(2, 2000, 8))
    good = neural_net_divergence(real, fresh, steps=500)
    copied = neural_net_divergence(real, rng.choice(fresh[:20], 2000), steps=500)
    assert good.interval[0] < 0 < good.interval[1] + 0.1
    assert copied.interval[0] > good.interval[1] + 0.3
