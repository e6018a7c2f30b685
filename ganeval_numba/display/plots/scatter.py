"""Clouds of points, or for one column histograms: the report's Figures 1, 3, 4 and 5."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import BLUE, GREY, RED, check_named, styled, title_text
from ganeval_numba.display.plots.view import View, choose_view, frame
from ganeval_numba.sampling.resampling import Draws

_PALE = "0.8"
_MOST_VECTOR_DOTS = 10_000


@styled
def scatter_plot(
    points: ArrayLike,
    *,
    behind: ArrayLike | None = None,
    view: View | None = None,
    title: str = "",
) -> Figure:
    """Draw rows as points, as the report's Figures 1 and 3 do. One column gives a histogram.

    Parameters
    ----------
    points : (rows, columns)
        An array, or a DataFrame whose names then label the axes.
    behind
        Real rows to draw in grey. A legend then calls them the data, and ``points`` generated.
    view
        Which columns to show, and over what range. By default, :meth:`View.of` chooses.
    """
    view = choose_view(view, ({} if behind is None else {"behind": behind}) | {"points": points})
    front = view.project(points, "points")
    back = None if behind is None else view.project(behind, "behind")
    figure = Figure(figsize=(4.8, 4.8) if len(view.shown) == 2 else (6.4, 4))
    axes = figure.subplots()
    if len(view.shown) == 1:
        edges = _bin_edges(view, front if back is None else back)
        if back is not None:
            _bars(axes, back, edges, _PALE, _density(back, edges), label="data")
        _bars(axes, front, edges, BLUE, _density(front, edges), "generated", fill=back is None)
    else:
        if back is not None:
            pale = _PALE if view.square else "0.7"
            _dots(axes, back, pale, _area(view, back), label="data")
        _dots(axes, front, BLUE, _area(view, front), label="generated")
    if back is not None and view.square:
        axes.legend(markerscale=4)
    elif back is not None:  # any corner of a user's data may be full
        figure.legend(loc="outside lower center", ncols=2, markerscale=2.5)
    _finish(axes, view, title_text(title), front)
    return figure


@styled
def scatter_panels(clouds: Mapping[str, FloatArray], behind: FloatArray) -> Figure:
    """Draw each named cloud on a unit square of its own, with the data in grey ``behind`` it."""
    figure = Figure(figsize=(2.4 * len(clouds), 2.9))
    panels = figure.subplots(1, len(clouds), squeeze=False)[0]
    for axes, (name, points) in zip(panels, clouds.items(), strict=True):
        _dots(axes, behind, _PALE, 2)
        _dots(axes, points, BLUE, 2)
        frame(axes, View.unit_square(), name)
        axes.label_outer()
    return figure


@styled
def decisions_plot(
    proposals: ArrayLike, draws: Draws, *, view: View | None = None, title: str = ""
) -> Figure:
    """Draw accepted and rejected proposals side by side, as the report's Figures 4 and 5 do.

    ``draws`` is what :func:`rejection_sample` or :func:`metropolis_hastings` returned for the
    logits of ``proposals``. The other arguments are as for :func:`scatter_plot`.
    """
    view = choose_view(view, {"proposals": proposals})
    points = view.project(proposals, "proposals")
    _check_draws(draws, "draws", len(points))
    figure = Figure(figsize=(8.6, 4.6))
    panels = figure.subplots(1, 2, sharey=len(view.shown) == 1)
    sides = (("(a) Accepted", draws.accepted, BLUE), ("(b) Rejected", ~draws.accepted, RED))
    for axes, (name, chosen, colour) in zip(panels, sides, strict=True):
        _panel(axes, view, points, chosen, colour, f"{name}: {chosen.sum():,}")
    figure.suptitle(title_text(title))
    return figure


@styled
def rules_plot(
    proposals: ArrayLike, draws: Mapping[str, Draws], *, view: View | None = None
) -> Figure:
    """Draw what each named sampler puts out, above what it rejects.

    A point's area grows with the number of times that it is put out. Each of ``draws``, and the
    other arguments, are as for :func:`decisions_plot`.
    """
    view = choose_view(view, {"proposals": proposals})
    points = view.project(proposals, "proposals")
    check_named(draws, "draws", '{"exact": ge.metropolis_hastings(logits)}')
    for name, result in draws.items():
        _check_draws(result, f"draws[{name!r}]", len(points))
    figure = Figure(figsize=(3.1 * len(draws), 6.4))
    grid = figure.subplots(2, len(draws), squeeze=False, sharey=len(view.shown) == 1 and "row")
    for (top, bottom), (name, result) in zip(grid.T, draws.items(), strict=True):
        rule, rejected = title_text(name), ~result.accepted
        _panel(top, view, points, result.indices, BLUE, f"{rule}: {len(result.indices):,} put out")
        _panel(bottom, view, points, rejected, RED, f"{rule}: {result.rejections:,} rejected")
    return figure


def _check_draws(draws: object, name: str, proposals: int) -> None:
    if not isinstance(draws, Draws):
        raise InputError(
            f"{name} must be a result of rejection_sample or metropolis_hastings, not "
            f"{type(draws).__name__}."
        )
    if len(draws.accepted) != proposals:
        raise InputError(
            f"{name} decides on {len(draws.accepted):,} proposals, but proposals has "
            f"{proposals:,} rows. Pass all the rows whose logits the sampler was given."
        )


def _panel(
    axes: Axes,
    view: View,
    proposals: FloatArray,
    picks: NDArray[Any],
    colour: str,
    title: str,
) -> None:
    """Draw the proposals picked by a mask, or by positions, which may repeat."""
    chosen, repeats = (picks, None) if picks.dtype == bool else np.unique(picks, return_counts=True)
    if len(view.shown) == 1:
        _bars(axes, proposals[chosen], _bin_edges(view, proposals), colour, repeats)
    else:
        area = _area(view, proposals)
        _dots(axes, proposals[chosen], colour, area if repeats is None else area * repeats)
    _finish(axes, view, title, proposals[picks], height="count")


def _finish(
    axes: Axes, view: View, title: str, points: FloatArray, height: str = "density"
) -> None:
    """Frame the axes, and own up to any points that the frame cuts off."""
    frame(axes, view, title, height)
    low, high = np.transpose(view.limits)
    if not view.square and (outside := ((points < low) | (points > high)).any(axis=1).sum()):
        note = f"{outside:,} outside the frame"
        axes.text(1, 1, note, transform=axes.transAxes, ha="right", va="top", size=9, color=GREY)


def _area(view: View, points: FloatArray) -> float:
    """Return the report's tiny dots for thousands of points, and larger ones for fewer."""
    return 2 if view.square else float(np.clip(8000 / max(len(points), 1), 2, 16))


def _dots(
    axes: Axes, points: FloatArray, colour: str, area: float | FloatArray, label: str = ""
) -> None:
    dots = axes.scatter(points[:, 0], points[:, 1], s=area, color=colour, linewidths=0, label=label)
    dots.set_rasterized(len(points) > _MOST_VECTOR_DOTS)  # keeps a PDF small


def _bars(
    axes: Axes,
    points: FloatArray,
    edges: FloatArray,
    colour: str,
    weights: ArrayLike | None,
    label: str = "",
    fill: bool = True,
) -> None:
    heights = np.histogram(points[:, 0], edges, weights=weights)[0]
    axes.stairs(heights, edges, color=colour, fill=fill, linewidth=0 if fill else 2, label=label)


def _density(points: FloatArray, edges: FloatArray) -> FloatArray:
    return np.ones(len(points)) / (len(points) * (edges[1] - edges[0]))


def _bin_edges(view: View, points: FloatArray) -> FloatArray:
    """Return even bins. Rounded values get a whole number of steps a bin, or bars would ripple."""
    low, high = view.limits[0]
    width, start = (high - low) / np.clip(1.5 * np.sqrt(len(points)), 10, 50), low
    values = np.unique(points)
    if len(values) > 1 and (step := np.diff(values).min()) > width / 20:
        width = step * max(1, round(width / step))
        start = low - (low - values[0] + step / 2) % width
    return np.arange(start, high + width, width)
