import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from ganeval_numba import InputError
from ganeval_numba.metrics import power_spectrum, spectral_distance


def naive_profile(image):
    height, width = image.shape
    power = np.abs(np.fft.fft2(image)) ** 2 / image.size
    radius = np.hypot(*np.meshgrid(np.fft.fftfreq(height), np.fft.fftfreq(width), indexing="ij"))
    rings = np.floor(np.round(radius * min(height, width), 8) + 0.5)
    return [10 * np.log10(power[rings == ring].mean()) for ring in np.unique(rings)[1:]]


@given(height=st.integers(4, 20), width=st.integers(5, 20))
def test_the_spectrum_matches_a_full_transform_at_any_shape(height, width):
    images = np.random.default_rng(0).random((3, height, width))
    expected = np.mean([naive_profile(image) for image in images], axis=0)
    np.testing.assert_allclose(power_spectrum(images, floor=-200).decibels, expected)


def test_white_noise_is_flat_at_its_variance():
    spectrum = power_spectrum(np.random.default_rng(0).random((200, 64, 64)))
    np.testing.assert_allclose(spectrum.decibels[8:40], 10 * np.log10(1 / 12), atol=0.3)


def test_a_wave_and_a_checkerboard_peak_at_their_own_frequencies():
    y, x = np.mgrid[:32, :32]
    for image, frequency in ((np.cos(2 * np.pi * x / 8), 1 / 8), ((-1.0) ** (x + y), 0.5**0.5)):
        spectrum = power_spectrum([image], value_range=(-1, 1))
        peak = spectrum.frequencies[spectrum.decibels.argmax()]
        assert peak == pytest.approx(frequency, abs=0.5 / 32)
        assert "lie below -60 dB and count as that much" in str(spectrum)


def test_colour_is_weighted_by_luma_and_alpha_is_ignored():
    images = np.random.default_rng(0).random((2, 8, 8, 4))
    images[..., [0, 2]] = 0
    green = power_spectrum(images[..., 1]).decibels
    np.testing.assert_allclose(power_spectrum(images).decibels, green + 20 * np.log10(0.587))


def test_halving_the_contrast_is_six_decibels_and_a_shift_is_none():
    images = np.random.default_rng(0).random((12, 8, 8))
    assert spectral_distance(images, images / 2).value == pytest.approx(20 * np.log10(2))
    assert spectral_distance(images, np.roll(images, 3, 1)).value == pytest.approx(0, abs=1e-12)


def test_blank_sets_are_at_distance_zero():
    blank = np.zeros((10, 8, 8))
    assert spectral_distance(blank, blank).interval == (0, 0)


def test_tiny_images_are_refused():
    with pytest.raises(InputError, match="too small"):
        power_spectrum(np.zeros((2, 2, 8)))


@pytest.mark.slow
@pytest.mark.parametrize("contrast", [1.0, 0.8])
def test_the_interval_covers_the_true_distance(contrast):
    rng = np.random.default_rng(0)

    def textures(n):  # a contrast of its own makes each image's rings rise and fall together
        smooth = ndimage.gaussian_filter(rng.random((n, 12, 12)), (0, 0.7, 0.7))
        return smooth * rng.uniform(0.5, 1, (n, 1, 1))

    truth = -20 * np.log10(contrast)
    runs = [
        spectral_distance(textures(15), contrast * textures(40), floor=-200) for _ in range(400)
    ]
    values, lows, highs = np.transpose([(run.value, *run.interval) for run in runs])
    assert np.mean((lows <= truth) & (truth <= highs)) > 0.92
    if truth == 0:  # the value is then pure error, whose 95th percentile the margin should match
        assert np.median(highs - values) == pytest.approx(np.quantile(values, 0.95), rel=0.2)
