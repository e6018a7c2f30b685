"""Point clouds on the unit square: the report's Figures 1, 3, 4 and 5."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.plots.style import BLUE, RED, styled
from ganeval_numba.sampling.resampling import Draws


def unit_square(axes: Axes, title: str) -> None:
    """Frame the unit square, on which all of the report's figures are drawn."""
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="$x_1$", ylabel="$x_2$", aspect="equal", title=title)


@styled
def scatter_figure(points: FloatArray, title: str, behind: FloatArray | None = None) -> Figure:
    """Draw one cloud of points, with the data in grey ``behind`` it if given."""
    figure = Figure(figsize=(4.8, 4.8))
    axes = figure.subplots()
    if behind is not None:
        _dots(axes, behind, "0.8", label="data")
    _dots(axes, points, BLUE, label="generated")
    if behind is not None:
        axes.legend(markerscale=4)
    unit_square(axes, title)
    return figure


@styled
def scatter_panels(clouds: Mapping[str, FloatArray], behind: FloatArray) -> Figure:
    """Draw each named cloud in a panel of its own, with the data in grey ``behind`` it."""
    figure = Figure(figsize=(2.4 * len(clouds), 2.9))
    panels = figure.subplots(1, len(clouds), squeeze=False)[0]
    for axes, (name, points) in zip(panels, clouds.items(), strict=True):
        _dots(axes, behind, "0.8")
        _dots(axes, points, BLUE)
        unit_square(axes, name)
        axes.label_outer()
    return figure


@styled
def decisions_figure(proposals: FloatArray, draws: Draws, sampler: str) -> Figure:
    """Draw a sampler's accepted and rejected proposals side by side."""
    figure = Figure(figsize=(8.6, 4.6))
    panels = (("(a) Accepted", draws.accepted, BLUE), ("(b) Rejected", ~draws.accepted, RED))
    for axes, (title, chosen, colour) in zip(figure.subplots(1, 2), panels, strict=True):
        _dots(axes, proposals[chosen], colour)
        unit_square(axes, f"{title}: {chosen.sum():,}")
    figure.suptitle(sampler)
    return figure


@styled
def rules_figure(proposals: FloatArray, draws_by_rule: Mapping[str, Draws]) -> Figure:
    """Draw each rule's output, a point's area growing with its repeats, above its rejections."""
    figure = Figure(figsize=(3.1 * len(draws_by_rule), 6.4))
    grid = figure.subplots(2, len(draws_by_rule), squeeze=False)
    for (top, bottom), (rule, draws) in zip(grid.T, draws_by_rule.items(), strict=True):
        chosen, repeats = np.unique(draws.indices, return_counts=True)
        top.scatter(*proposals[chosen].T, s=2 * repeats, color=BLUE, linewidths=0)
        unit_square(top, f"{rule}: {len(draws.indices):,} put out")
        _dots(bottom, proposals[~draws.accepted], RED)
        unit_square(bottom, f"{rule}: {draws.rejections:,} rejected")
    return figure


def _dots(axes: Axes, points: FloatArray, colour: str, label: str = "") -> None:
    axes.scatter(points[:, 0], points[:, 1], s=2, color=colour, linewidths=0, label=label)
