"""Densities over the unit square: the report's Figure 6, and contour maps."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation

from ganeval_numba.core.checks import FloatArray, as_count
from ganeval_numba.plots.scatter import unit_square
from ganeval_numba.plots.style import styled


def unit_grid(size: int) -> FloatArray:
    """Return the ``size**2`` points at which the figures below expect a density."""
    side = np.linspace(0, 1, as_count(size, "grid", minimum=2, maximum=1000))
    return np.column_stack([axis.ravel() for axis in np.meshgrid(side, side)])


@styled
def surface_figure(densities: Mapping[str, FloatArray]) -> Figure:
    """Draw each titled density as a surface, all on one scale."""
    figure = Figure(figsize=(4.7 * len(densities), 4.4))
    top = max(density.max() for density in densities.values())
    panels = figure.subplots(1, len(densities), subplot_kw={"projection": "3d"}, squeeze=False)
    for axes, (title, density) in zip(panels[0], densities.items(), strict=True):
        axes.plot_trisurf(
            _triangles(density), density, cmap="viridis", vmin=0, vmax=top, lw=0, antialiased=False
        )
        axes.set(title=title, xlabel="$x_1$", ylabel="$x_2$", zlabel="density", zlim=(0, top))
        axes.set(xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
        axes.view_init(elev=24, azim=-125)  # side-on to the line through the modes
        axes.set_box_aspect(None, zoom=0.88)
    return figure


@styled
def contour_figure(densities: Mapping[str, FloatArray]) -> Figure:
    """Draw each titled density as a contour map, on one scale that doubles at each level."""
    figure = Figure(figsize=(3.0 * len(densities) + 0.7, 3.1))
    top = max(density.max() for density in densities.values())
    levels = 2 ** (np.ceil(np.log2(top)) + np.arange(-8, 1))
    panels = figure.subplots(1, len(densities), squeeze=False)[0]
    for axes, (title, density) in zip(panels, densities.items(), strict=True):
        floored = np.maximum(density, levels[0] / 2)  # a log scale has no zero
        filled = axes.tricontourf(_triangles(density), floored, levels=levels, norm="log")
        unit_square(axes, title)
    figure.colorbar(filled, ax=panels, label="density", shrink=0.8, ticks=levels, format="%g")
    return figure


def _triangles(density: FloatArray) -> Triangulation:
    """Cut each cell along the line through the modes; the other way, a thin ridge looks jagged."""
    size = round(len(density) ** 0.5)
    corners = np.arange(size**2).reshape(size, size)[:-1, :-1].ravel()
    halves = np.array([(0, 1, size), (1, size + 1, size)])
    x, y = unit_grid(size).T
    return Triangulation(x, y, (corners[:, None, None] + halves).reshape(-1, 3))
