"""A sweep's summary figure."""

import math
from collections.abc import Sequence

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from ganeval_numba.display.plots.style import plain_text, styled


@styled
def sweep_figure(table: pd.DataFrame, varied: Sequence[str], measures: Sequence[str]) -> Figure:
    """Draw a panel for each measure: a dot for each run, and a dash at each group's mean.

    The first varied parameter runs along the axis and the second sets the colour. Seeds are
    repeats, so they come last.
    """
    along, *others = sorted(varied, key=lambda name: name == "seed")
    colour = next((name for name in others if name != "seed"), None)
    groups = {"x": table[along].astype(str).map(plain_text)}
    if colour:
        groups["hue"] = table[colour].astype(str).map(plain_text)
    levels = groups["hue"].nunique() if colour else 1
    columns = min(3, len(measures))
    rows = math.ceil(len(measures) / columns)
    figure = Figure(figsize=(3.2 * columns + 1.2, 3.0 * rows + 0.4))
    for position, measure in enumerate(measures, start=1):
        axes = figure.add_subplot(rows, columns, position)
        shared = {"y": table[measure], "ax": axes, **groups}
        sns.stripplot(**shared, jitter=False, dodge=True, alpha=0.7, legend=position == 1)
        sns.pointplot(
            **shared, errorbar=None, linestyle="none", marker="_", markersize=16, legend=False,
            dodge=0.8 - 0.8 / levels if levels > 1 else False,
        )  # fmt: skip
        axes.set(xlabel=along, ylabel=plain_text(measure))
        if groups["x"].str.len().max() * groups["x"].nunique() > 28:
            axes.tick_params(axis="x", labelrotation=45)
        if legend := axes.get_legend():
            figure.legend(title=colour, loc="outside upper center", ncols=min(levels, 5))
            legend.remove()
    return figure
