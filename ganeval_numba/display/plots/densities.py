"""Densities as surfaces and contour maps, or for one column as curves: the report's Figure 6."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any, TypeAlias

import numpy as np
from contourpy import contour_generator
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.tri import Triangulation
from mpl_toolkits.mplot3d.art3d import pathpatch_2d_to_3d
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, as_vector
from ganeval_numba.base.errors import InputError
from ganeval_numba.density.kde import GaussianKDE
from ganeval_numba.display.plots.style import check_named, styled, title_text
from ganeval_numba.display.plots.view import View, choose_view, frame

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
