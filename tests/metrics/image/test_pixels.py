import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats
from skimage.metrics import peak_signal_noise_ratio

from ganeval_numba import InputError
from ganeval_numba.metrics import mse, psnr, ssim

REAL, FAKE = np.random.default_rng(0).integers(256, size=(2, 5, 14, 16, 3), dtype=np.uint8)


def naive_ssim(real, fake, window):
    """The paper's formula, on every window that fits."""
    x, y = (sliding_window_view(side / 255, window.shape, axis=(1, 2)) for side in (real, fake))

    def mean(values):
        return np.average(values, axis=(-2, -1), weights=window)

    mx, my = mean(x), mean(y)
    spread, shared = mean(x * x + y * y) - mx**2 - my**2, mean(x * y) - mx * my
    luminance = (2 * mx * my + 1e-4) / (mx**2 + my**2 + 1e-4)
    return np.mean(luminance * (2 * shared + 9e-4) / (spread + 9e-4))


def test_mse_of_bytes_does_not_wrap_round_and_has_students_interval():
    errors = np.mean((REAL.astype(int) - FAKE) ** 2, axis=(1, 2, 3))
    result = mse(REAL, FAKE)
    assert result.value == pytest.approx(errors.mean())
    assert result.interval == pytest.approx(stats.ttest_1samp(errors, 0).confidence_interval())


def test_psnr_is_the_mean_of_scikit_images():
    expected = np.mean([peak_signal_noise_ratio(*pair) for pair in zip(REAL, FAKE, strict=True)])
    assert psnr(REAL, FAKE).value == pytest.approx(expected)
    assert psnr(REAL, FAKE / 255).value == pytest.approx(expected)


def test_an_identical_pair_makes_psnr_infinite_and_says_so():
    real = np.zeros((2, 5, 5))
    result = psnr(real, real + np.array([0, 0.1])[:, None, None])
    assert result.value == np.inf
    assert result.notes == ("1 of the 2 pairs are identical. The others average 20 dB.",)


def test_ssim_follows_the_paper_with_either_window():
    fake = REAL // 2 + FAKE // 4
    bell = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
    assert ssim(REAL, fake).value == pytest.approx(naive_ssim(REAL, fake, np.outer(bell, bell)))
    flat = naive_ssim(REAL, fake, np.ones((5, 5)))
    assert ssim(REAL, fake, window=5).value == pytest.approx(flat)
    assert ssim(REAL[:1], REAL[:1]).value == pytest.approx(1)


@given(black=st.floats(-100, 100), span=st.floats(0.1, 1000))
def test_psnr_and_ssim_do_not_depend_on_the_encoding(black, span):
    real, fake = (black + span * (side[:1, ..., 0] / 255) for side in (REAL, FAKE))
    for metric in (psnr, ssim):
        expected = metric(REAL[:1, ..., 0], FAKE[:1, ..., 0]).value
        value = metric(real, fake, value_range=(black, black + span)).value
        assert value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mse(REAL, FAKE[:3]), "need pairs"),
        (lambda: mse(REAL, FAKE / 255), "no one unit"),
        (lambda: ssim(REAL[:, :8], FAKE[:, :8]), "window of 11 pixels"),
        (lambda: ssim(REAL, FAKE, window=4), "odd window"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
