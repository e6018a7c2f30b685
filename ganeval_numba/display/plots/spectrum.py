"""Power spectra, side by side."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import GREY, plain_text, styled
from ganeval_numba.metrics.image.spectrum import PowerSpectrum

_NYQUIST = 0.5


@styled
def spectrum_plot(spectra: Mapping[str, PowerSpectrum]) -> Figure:
    """Plot named results of ``power_spectrum``, each with its 95 % band."""
    if not isinstance(spectra, Mapping) or not spectra:
        raise InputError('spectra must name each spectrum: {"real": power_spectrum(real), ...}.')
    figure = Figure(figsize=(7.5, 4.2))
    axes = figure.subplots()
    lines = []
    for (name, spectrum), dashes in zip(spectra.items(), cycle(["-", "--", "-.", ":"])):
        if not isinstance(spectrum, PowerSpectrum):
            raise InputError(f"spectra[{name!r}] must be a result of power_spectrum, not images.")
        (line,) = axes.plot(spectrum.frequencies, spectrum.decibels, linestyle=dashes)
        low, high = spectrum.decibels + np.outer([-1, 1], spectrum.margin)
        axes.fill_between(spectrum.frequencies, low, high, color=line.get_color(), alpha=0.2, lw=0)
        lines.append(line)
    axes.axvspan(_NYQUIST, np.hypot(_NYQUIST, _NYQUIST), color=GREY, alpha=0.06, linewidth=0)
    axes.text(_NYQUIST + 0.01, 0.96, "diagonal detail only", color=GREY, size=9,
              transform=axes.get_xaxis_transform())  # fmt: skip
    axes.set(xlabel="Frequency (cycles per pixel)", ylabel="Power (dB)", xlim=(0, None))
    axes.legend(lines, [plain_text(str(name)) for name in spectra], loc="lower left")
    return figure
