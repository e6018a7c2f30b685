"""Samples against the modes of a mixture in the plane."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.display.plots.style import BLUE, GREY, RED, plain_text, styled
from ganeval_numba.metrics.support.modes import mode_coverage
from ganeval_numba.models.mixture import GaussianMixture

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
