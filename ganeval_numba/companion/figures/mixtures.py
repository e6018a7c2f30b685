"""One Gaussian fitted to a mixture under different divergences."""

from collections.abc import Mapping, Sequence

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.display.plots.style import BLUE, GREY, RED, Figure, plain_text, styled
from ganeval_numba.metrics.diversity import mode_coverage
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


_PANEL_INCHES = 3.2


@styled
def mode_panels(modes: GaussianMixture, samples: Mapping[str, FloatArray]) -> Figure:
    """Scatter each named set, with the rows beyond four standard deviations of any mode in red."""
    figure = Figure(figsize=(_PANEL_INCHES * len(samples), _PANEL_INCHES + 0.8))
    panels = figure.subplots(1, len(samples), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (name, rows) in zip(panels, samples.items(), strict=True):
        near, score = modes.mahalanobis(rows).min(axis=1) <= 4, mode_coverage(modes, rows)
        axes.scatter(*rows[near].T, s=2, color=BLUE, linewidths=0, label="Within 4σ of a mode")
        axes.scatter(*rows[~near].T, s=3, color=RED, linewidths=0, label="Elsewhere")
        scores = f"modes {score.covered}, high quality {score.high_quality.value:.1%}"
        axes.set_title(f"{plain_text(name)}\n{scores}", fontsize="medium")
        axes.set(xlabel="$x_1$", aspect="equal")
    panels[0].set_ylabel("$x_2$")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2, markerscale=5)
    return figure


@styled
def paired_scores_plot(scores: Mapping[str, FloatArray], methods: list[str]) -> Figure:
    """Draw a panel per score, of shape (runs, methods): a grey line per run, and their mean."""
    figure = Figure(figsize=(_PANEL_INCHES * len(scores), 3.6))
    panels = figure.subplots(1, len(scores), squeeze=False)[0]
    places = np.arange(len(methods))
    for axes, (name, values) in zip(panels, scores.items(), strict=True):
        runs = axes.plot(places, values.T, color=GREY, alpha=0.5, linewidth=1, marker=".")
        mean = axes.plot(places, values.mean(axis=0), color=BLUE, linewidth=2, marker="o")
        axes.set_xticks(places, [plain_text(method) for method in methods], rotation=30, ha="right")
        axes.set_ylabel(plain_text(name))
    figure.legend([runs[0], mean[0]], ["One seed", "Mean"], loc="outside upper center", ncols=2)
    return figure
