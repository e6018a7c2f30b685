"""One Gaussian fitted to a mixture under different divergences."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.display.plots.style import BLUE, GREY, RED, styled
from ganeval_numba.models.mixture import GaussianMixture


@styled
def fit_panels(real: FloatArray, fits: Mapping[str, GaussianMixture]) -> Figure:
    """Draw each fitted Gaussian at one and two standard deviations, over data in [0, 1]²."""
    figure = Figure(figsize=(2.6 * len(fits), 3.2))
    panels = figure.subplots(1, len(fits), sharex=True, sharey=True, squeeze=False)[0]
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = np.stack([np.cos(angles), np.sin(angles)])
    for axes, (name, fit) in zip(panels, fits.items(), strict=True):
        axes.scatter(*real.T, s=1, color=BLUE, alpha=0.5, linewidths=0)
        ellipse = np.linalg.cholesky(fit.covariances[0]) @ circle
        for radius in (1, 2):
            axes.plot(*(fit.means.T + radius * ellipse), color=RED, linewidth=2 / radius)
        axes.set(title=name, xlabel="$x_1$", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], aspect="equal")
    panels[0].set_ylabel("$x_2$")
    return figure


@styled
def fit_width_plot(
    separations: Sequence[float], widths: Mapping[str, Sequence[float]], marked: float
) -> Figure:
    """Plot the length of each best fit against the distance between two modes of unit width."""
    figure = Figure(figsize=(7, 3.8))
    axes = figure.subplots()
    for index, (name, values) in enumerate(widths.items()):
        axes.plot(
            separations,
            values,
            marker="os^"[index % 3],
            markersize=(9, 7, 5)[index % 3],
            linewidth=1,
            label=name,
        )
    axes.axvline(marked, color=GREY, linestyle=":", label="The report's data")
    axes.set(
        xlabel="Distance between the modes (in a mode's σ)",
        ylabel="Best fit's σ along that line",
        ylim=(0, None),
    )
    axes.legend()
    return figure


@styled
def gradient_check_plot(training: FloatArray, candidates: Mapping[str, FloatArray]) -> Figure:
    """Plot each candidate for the generator's gradient against that gradient, entry by entry."""
    figure = Figure(figsize=(5.6, 4.6))
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=1)
    for index, (name, gradients) in enumerate(candidates.items()):
        axes.scatter(training.ravel(), gradients.ravel(), s=22, marker="ox+"[index % 3], label=name)
    axes.set(xlabel=r"$\nabla_\theta\, E_z[-\ln D^*(G_\theta(z))]$", ylabel="Candidate gradient")
    axes.legend()
    return figure
