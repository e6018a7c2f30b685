import numpy as np
import pytest

from ganeval_numba import InputError
from ganeval_numba.display.plots.style import figure_bytes
from ganeval_numba.metrics import power_spectrum
from ganeval_numba.plots import spectrum_plot

IMAGES = np.random.default_rng(0).random((4, 8, 8))


def test_each_spectrum_is_drawn_under_its_own_name():
    spectra = {"_real": power_spectrum(IMAGES), r"$\bad{$": power_spectrum(IMAGES[:1])}
    figure = spectrum_plot(spectra)
    for line, spectrum in zip(figure.axes[0].lines, spectra.values(), strict=True):
        assert np.array_equal(line.get_data(), [spectrum.frequencies, spectrum.decibels])
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == "_real"
    assert figure_bytes(figure).startswith(b"\x89PNG")


@pytest.mark.parametrize("spectra", [{}, {"real": IMAGES}, IMAGES])
def test_anything_but_named_spectra_is_refused(spectra):
    with pytest.raises(InputError, match="power_spectrum"):
        spectrum_plot(spectra)
