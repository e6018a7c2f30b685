import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import geometric_slerp

from ganeval_numba import InputError
from ganeval_numba.metrics import perceptual_path_length
from ganeval_numba.metrics.latent import interpolate

LATENTS = np.random.default_rng(0).normal(size=(600, 4))
UNITS = LATENTS / np.linalg.norm(LATENTS, axis=1, keepdims=True)
WEIGHTS = np.random.default_rng(1).normal(size=(4, 6))
LINEAR_LENGTHS = np.sum(((LATENTS[300:] - LATENTS[:300]) @ WEIGHTS) ** 2, axis=1)


def linear(latents):
    return (latents @ WEIGHTS).reshape(-1, 2, 3)


def test_a_linear_generator_has_the_squared_length_of_its_chords():
    result = perceptual_path_length(linear, LATENTS, interpolation="lerp", trim=0)
    assert result.value == pytest.approx(LINEAR_LENGTHS.mean())
    expected = stats.ttest_1samp(LINEAR_LENGTHS, 0).confidence_interval()
    assert result.interval == pytest.approx(expected)


def test_trimming_keeps_both_percentiles():
    result = perceptual_path_length(linear, LATENTS, interpolation="lerp")
    assert result.value == pytest.approx(np.sort(LINEAR_LENGTHS)[2:-2].mean())


def test_on_the_sphere_it_is_the_squared_angle():
    angles = np.arccos(np.sum(UNITS[:300] * UNITS[300:], axis=1))
    result = perceptual_path_length(lambda z: z, UNITS, trim=0)
    assert result.value == pytest.approx(np.mean(angles**2))


def test_full_and_end_sampling_have_their_closed_forms():
    latents = np.repeat([1.0, 2.0], 4000)  # z = 1 + t and G = z², so the integrand is 4 (1 + t)²
    full, end = (
        perceptual_path_length(np.square, latents, sampling=way, trim=0) for way in ("full", "end")
    )
    assert end.value == pytest.approx(4, rel=1e-3)
    assert full.value == pytest.approx(28 / 3, abs=0.2)


def test_the_batch_size_changes_nothing_and_the_distance_is_the_callers():
    def tripled(first, second):  # shaped as LPIPS returns it
        return 3 * np.sum((first - second) ** 2, axis=1).reshape(-1, 1, 1, 1)

    plain = perceptual_path_length(np.tanh, LATENTS)
    custom = perceptual_path_length(np.tanh, LATENTS, distance=tripled, batch_size=7)
    assert custom.value == pytest.approx(3 * plain.value)


@given(position=st.floats(0, 1), row=st.integers(0, 298))
def test_slerp_follows_scipys_arc_at_a_steadily_changing_length(position, row):
    start, end = UNITS[row : row + 2]
    point = interpolate(2 * start[None], 5 * end[None], np.array([position]), "slerp")[0]
    expected = (2 + 3 * position) * geometric_slerp(start, end, position)
    np.testing.assert_allclose(point, expected, atol=1e-12)


@pytest.mark.slow
def test_the_interval_covers_the_trimmed_mean_of_a_chi_square():
    law, rng = stats.chi2(4, scale=2), np.random.default_rng(0)
    truth = law.expect(lb=law.ppf(0.01), ub=law.ppf(0.99), conditional=True)
    intervals = [
        perceptual_path_length(np.copy, rng.normal(size=(1000, 4)), interpolation="lerp").interval
        for _ in range(500)
    ]
    assert 0.92 < np.mean([low <= truth <= high for low, high in intervals]) < 0.98


@pytest.mark.parametrize(
    ("generate", "latents", "message"),
    [
        (np.random.default_rng(0).normal, LATENTS, "different outputs for the same latents"),
        (lambda z: z[:1], LATENTS, "one output for each"),
        (lambda z: z * np.nan, LATENTS, "must be finite"),
        (lambda z: np.abs(50 * z).astype(np.uint8), LATENTS, "rounded too coarsely"),
        (LATENTS, LATENTS, "must be a function"),
        (np.copy, [[0, 0], [1, 1]], "origin"),
        (np.copy, [[1, 2], [-2, -4]], "opposite"),
    ],
)
def test_bad_input_is_refused(generate, latents, message):
    with pytest.raises(InputError, match=message):
        perceptual_path_length(generate, latents)
