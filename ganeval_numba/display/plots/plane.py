"""Clouds of points, or for one column histograms: the report's Figures 1, 3, 4 and 5."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any, TypeAlias

import numpy as np
from contourpy import contour_generator
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.tri import Triangulation
from mpl_toolkits.mplot3d.art3d import pathpatch_2d_to_3d
from numpy.typing import ArrayLike, NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from ganeval_numba.base.checks import FloatArray, Seed, as_rng, as_vector
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.sets import as_sample_pair
from ganeval_numba.density.kde import GaussianKDE
from ganeval_numba.diagnosis.words import FEWEST_HOLDERS
from ganeval_numba.display.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    Figure,
    check_named,
    short_label,
    styled,
    title_text,
)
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


Density: TypeAlias = ArrayLike | Callable[[FloatArray], ArrayLike]

_SURFACE_GRID = 300
_SLICES = 256  # about one for each pixel of a surface's height


@styled
def surface_plot(densities: Mapping[str, Density], *, view: View | None = None) -> Figure:
    """Draw densities as surfaces on one scale, as the report's Figure 6 does.

    Parameters
    ----------
    densities
        By title: rows, as an array or a DataFrame, whose kernel density estimate is drawn; or a
        function, such as a :class:`GaussianKDE`'s ``pdf``, of points in the view's columns.
    view
        Which columns to show, and over what range. By default, :meth:`View.of` chooses from the
        rows. One column gives curves.
    """
    view, heights = _evaluate(densities, view, _SURFACE_GRID)
    top = max(density.max() for density in heights.values())
    flat = len(view.shown) == 1
    # Matplotlib's layout engines overlook the labels of 3-D axes.
    layout: Any = "constrained" if flat else "none"
    figure = Figure(figsize=(4.7 * len(heights), 3.6 if flat else 4.2), layout=layout)
    margins = {} if flat else {"left": 0.04, "right": 0.96, "bottom": 0.05, "top": 1, "wspace": 0.1}
    kind = {} if flat else {"projection": "3d", "computed_zorder": False}
    panels = figure.subplots(1, len(heights), subplot_kw=kind, gridspec_kw=margins, squeeze=False)[
        0
    ]
    for axes, (title, density) in zip(panels, heights.items(), strict=True):
        if flat:
            _curves(axes, view, {title: density}, title)
            axes.set_ylim(0, 1.05 * top)
        else:
            _surface(axes, view, density, top)
            axes.set_title(title, y=0.95)
    return figure


@styled
def contour_plot(
    densities: Mapping[str, Density], *, view: View | None = None, grid: int = 100
) -> Figure:
    """Draw densities as contour maps, on one scale that doubles at each level.

    Each is evaluated at ``grid`` points along each axis. The other arguments are as for
    :func:`surface_plot`. One column gives curves over one another.
    """
    view, heights = _evaluate(densities, view, grid)
    if len(view.shown) == 1:
        figure = Figure(figsize=(7.5, 4))
        lines = _curves(figure.subplots(), view, heights, "")
        figure.legend(lines, list(heights), loc="outside lower center", ncols=3)
        return figure
    figure = Figure(figsize=(3.0 * len(heights) + 0.7, 3.1))
    top = max(density.max() for density in heights.values())
    levels = 2 ** (np.ceil(np.log2(top)) + np.arange(-8, 1))
    panels = figure.subplots(1, len(heights), squeeze=False)[0]
    for axes, (title, density) in zip(panels, heights.items(), strict=True):
        floored = np.maximum(density, levels[0] / 2)  # a log scale has no zero
        filled = axes.tricontourf(_triangles(view, grid), floored, levels=levels, norm="log")
        frame(axes, view, title)
        if not view.square:  # long tick labels need the room
            axes.label_outer()
    figure.colorbar(filled, ax=panels, label="density", shrink=0.8, ticks=levels, format="%.3g")
    return figure


def _evaluate(
    densities: Mapping[str, Density], view: View | None, grid: int
) -> tuple[View, dict[str, FloatArray]]:
    """Return the view, and by title each density's values on its grid."""
    check_named(densities, "densities", '{"real": real, "generated": fake}')
    named = {f"densities[{title!r}]": density for title, density in densities.items()}
    view = choose_view(view, {name: rows for name, rows in named.items() if not callable(rows)})
    points, heights = view.grid(grid), {}
    for title, (name, density) in zip(densities, named.items(), strict=True):
        pdf = density if callable(density) else GaussianKDE(view.project(density, name)).pdf
        values = as_vector(pdf(points), f"The result of {name}", size=len(points))
        if values.min() < 0:
            raise InputError(f"{name} gives negative values. Pass a density, not its logarithm.")
        heights[title_text(title)] = values
    if not any(values.any() for values in heights.values()):
        raise InputError(
            "densities are zero at every point of the grid. Choose a view that covers them, or "
            "a wider bandwidth."
        )
    return view, heights


def _curves(axes: Axes, view: View, heights: Mapping[str, FloatArray], title: str) -> list[Any]:
    lines = []
    for density, dashes in zip(heights.values(), cycle(["-", "--", ":", "-."])):
        lines += axes.plot(view.grid(len(density))[:, 0], density, linestyle=dashes, linewidth=2)
    frame(axes, view, title)
    axes.set_ylim(bottom=0)
    return lines


def _surface(axes: Any, view: View, density: FloatArray, top: float) -> None:
    """Stack the density's level sets from the floor up.

    A mesh shows its facets on a thin, steep ridge unless it is too fine to draw quickly. Slices
    have curved outlines, and seen from above each rightly hides those below it.
    """
    x, y = view.grid(_SURFACE_GRID).T.reshape(2, _SURFACE_GRID, -1)
    contours: Any = contour_generator(x, y, density.reshape(x.shape), fill_type="ChunkCombinedCode")
    for share in np.arange(_SLICES) / _SLICES:
        (outline,), (codes,) = contours.filled(share * top or -np.inf, np.inf)
        if outline is None:
            break
        patch = PathPatch(Path(outline, codes), color=colormaps["viridis"](share), linewidth=0.4)
        axes.add_artist(patch)
        pathpatch_2d_to_3d(patch, share * top)
    (across, along), (xlabel, ylabel) = view.limits, view.labels
    axes.set(xlim=across, ylim=along, zlim=(0, top), xlabel=xlabel, ylabel=ylabel)
    axes.locator_params(nbins=4)
    if view.square:
        axes.set(xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
    axes.zaxis.set_major_formatter("{x:g}")
    axes.tick_params(labelsize=9)
    digits = len(f"{top:.1g}") if top < 1 else len(f"{top:.0f}")
    axes.tick_params(axis="z", pad=1.5 * digits)
    axes.set_zlabel("density", labelpad=3 * digits)
    # Look side-on at the diagonal along which the mass lies, so that no peak hides another.
    rising = np.cov(x.ravel(), y.ravel(), aweights=density + 1e-12 * top)[0, 1] > 0
    axes.view_init(elev=24, azim=-55 if rising else -125)
    axes.set_box_aspect(None, zoom=0.85)


def _triangles(view: View, size: int) -> Triangulation:
    """Cut each cell along the line through the report's modes, or its thin ridge looks jagged."""
    corners = np.arange(size**2).reshape(size, size)[:-1, :-1].ravel()
    halves = np.array([(0, 1, size), (1, size + 1, size)])
    x, y = view.grid(size).T
    return Triangulation(x, y, (corners[:, None, None] + halves).reshape(-1, 3))


_MAX_POINTS = 2000
_NAMELESS = ("Feature 1", "Feature 2")


@styled
def projection_plot(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    points: bool = True,
    rng: Seed = 0,
) -> Figure:
    """Show up to 2,000 rows of each set, along the real rows' two principal components.

    Two features are shown as they are, under their ``names``, and one as a histogram. The columns
    of a table have units of their own, so they are standardised first. Without ``points``, no
    single row can be read off: each set is drawn as the shares of a grid's fuller cells.
    """
    generator = as_rng(rng)
    sets = [
        rows[np.sort(generator.permutation(len(rows))[:_MAX_POINTS])]
        for rows in as_sample_pair(real, fake, keep_float32=True)
    ]
    width = sets[0].shape[1]
    names = names or getattr(real, "column_names", None) or ()
    labels = [short_label(name) for name in (names if len(names) == width else _NAMELESS)]
    if is_encoded := getattr(real, "encoded", None) is not None:
        labels = [f"{label}, scaled" for label in labels]
    if width > 2:
        if getattr(real, "is_table", hasattr(real, "columns")) and not is_encoded:
            sets = list(map(StandardScaler().fit(sets[0]).transform, sets))
        with np.errstate(invalid="ignore"):  # constant rows have no variance to share out
            view = PCA(2, svd_solver="randomized", random_state=0).fit(sets[0])
        sets = [view.transform(rows) for rows in sets]
        labels = [
            f"Component {number} ({share:.0%} of the real variance)"
            for number, share in enumerate(np.nan_to_num(view.explained_variance_ratio_), start=1)
        ]
    figure = Figure(figsize=(5.6, 4.6))
    axes = figure.subplots()
    styles = (("Real", BLUE, "o"), ("Generated", ORANGE, "^"))
    for rows, (label, colour, marker) in zip(sets, styles, strict=True):
        if not points:
            _draw_shares(axes, rows, np.vstack(sets), colour, label)
        elif width == 1:
            edges = np.histogram_bin_edges(np.concatenate(sets), bins=40).tolist()
            axes.hist(rows, edges, density=True, color=colour, alpha=0.55, label=label)
        else:
            area = 12 if max(map(len, sets)) > 200 else 30
            across, up = rows.T
            dots = axes.scatter(across, up, area, colour, marker=marker, alpha=0.6, label=label)
            dots.set(linewidth=0, rasterized=True)  # keeps an SVG or PDF small
    axes.set(xlabel=labels[0], ylabel="Density" if width == 1 else labels[1])
    figure.legend(loc="outside upper center", ncols=2, markerscale=2)
    return figure


def _draw_shares(axes: Axes, rows: FloatArray, pooled: FloatArray, colour: str, label: str) -> None:
    """Draw a histogram, or contours of one, without the cells that hold only a few rows."""
    bins = int(np.clip(len(pooled) ** 0.5 / 3, 4, 20))
    low, high = np.quantile(pooled, [0.005, 0.995], axis=0)
    margin = np.where(high > low, (high - low) / 8, 1)
    counts, edges = np.histogramdd(rows, bins, list(zip(low - margin, high + margin, strict=True)))
    counts[counts < FEWEST_HOLDERS] = 0
    if rows.shape[1] == 1:
        heights = counts / len(rows) / np.diff(edges[0])
        axes.stairs(heights, edges[0], fill=True, color=colour, alpha=0.55, label=label)
        return
    centres = [(each[1:] + each[:-1]) / 2 for each in edges]
    levels = np.geomspace(FEWEST_HOLDERS / 2, max(counts.max(), FEWEST_HOLDERS), 5)[:-1]
    style = "solid" if label == "Real" else "dashed"
    axes.contour(*centres, counts.T, levels, colors=colour, linestyles=style, linewidths=1.4)
    axes.plot([], [], color=colour, linestyle=style, label=label)
