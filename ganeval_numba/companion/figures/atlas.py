"""Heat maps of metrics against faults, with a panel for each kind of data."""

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.image import AxesImage

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.display.plots.style import BLUE, GREY, RED, Figure, plain_text, styled

_COLOURS = LinearSegmentedColormap.from_list("atlas", [RED, "white", BLUE]).with_extremes(bad="0.8")


@styled
def power_map(signed: pd.DataFrame, groups: Mapping[str, str], bold: Collection[str]) -> Figure:
    """Plot how often each metric detects (up to 1) or rewards (down to -1) each fault.

    Parameters
    ----------
    signed
        A row for each metric, and a column for each data, fault and strength. NaN is grey.
    groups
        Each metric's group. Those of one group are adjacent.
    bold
        The metrics to emphasise.
    """
    figure = _figure(signed)
    for axes, table in _panels(figure, signed, groups, bold):
        image = _paint(axes, table.to_numpy(dtype=float))
    bar = figure.colorbar(image, ax=figure.axes, location="bottom", aspect=50, shrink=0.8, pad=0.01)
    bar.set_ticks([-1, 0, 1], labels=["always rewarded", "missed", "always detected"])
    strengths = ", ".join(signed.columns.unique(-1))
    bar.set_label(plain_text(f"Each cell, left to right: {strengths}. Grey: not measured."))
    return figure


@styled
def rows_map(rows: pd.DataFrame, groups: Mapping[str, str], bold: Collection[str]) -> Figure:
    """Plot the rows that each metric needs, by data and fault. NaN is left blank."""
    figure = _figure(rows)
    for axes, table in _panels(figure, rows, groups, bold):
        needed = table.to_numpy(dtype=float)
        shades = np.nan_to_num(np.sqrt(rows.min(axis=None) / needed) / 1.5)
        _paint(axes, shades)
        for row, column in np.argwhere(~np.isnan(needed)):
            axes.text(
                column + 0.5,
                row + 0.5,
                f"{needed[row, column]:.0f}",
                ha="center",
                va="center_baseline",
                size=9,
            )
    figure.supxlabel("Rows a side that detect a moderate fault. Blank: not detected.", size=11)
    return figure


def _figure(table: pd.DataFrame) -> Figure:
    return Figure(figsize=(9, 2.4 + 0.215 * len(table)))


def _paint(axes: Axes, values: FloatArray) -> AxesImage:
    extent = (0, len(axes.get_xticks()), len(values), 0)
    return axes.imshow(
        values, _COLOURS, vmin=-1, vmax=1, aspect="auto", interpolation="nearest", extent=extent
    )


def _panels(
    figure: Figure, table: pd.DataFrame, groups: Mapping[str, str], bold: Collection[str]
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    """Yield a labelled grid for each kind of data, with its part of the table."""
    names = table.columns.unique(0)
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    runs = [(group, len(list(run))) for group, run in groupby(table.index, groups.get)]
    ends = np.cumsum([length for _, length in runs])
    for axes, name in zip(panels, names, strict=True):
        part = table.loc[:, table.columns.get_level_values(0) == name]
        faults = part.columns.unique(1)
        axes.set_title(plain_text(name.capitalize()), weight="bold")
        axes.xaxis.tick_top()
        axes.set_xticks(np.arange(len(faults)) + 0.5, map(plain_text, faults), rotation=90)
        axes.set_yticks(np.arange(len(table)) + 0.5, map(plain_text, table.index))
        axes.tick_params(length=0)
        axes.spines[:].set(visible=True, color=GREY)
        axes.vlines(range(1, len(faults)), 0, len(table), color=GREY, linewidth=0.8)
        axes.hlines(range(1, len(table)), 0, len(faults), color="0.88", linewidth=0.5)
        axes.hlines(ends[:-1], 0, len(faults), color="black", linewidth=1.2)
        yield axes, part
    for label, metric in zip(panels[0].get_yticklabels(), table.index, strict=True):
        label.set_fontweight("bold" if metric in bold else "normal")
    beside = panels[-1].get_yaxis_transform()
    for (group, length), end in zip(runs, ends, strict=True):
        panels[-1].text(
            1.02, end - length / 2, group, transform=beside, rotation=-90, va="center", size=9
        )
