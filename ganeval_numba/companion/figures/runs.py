"""The report's experiment over many seeds."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns

from ganeval_numba.base.intervals import share_estimate
from ganeval_numba.display.plots.style import BLUE, GREY, ORANGE, RED, Figure, plain_text, styled


@styled
def convergence_figure(runs: pd.DataFrame) -> Figure:
    """Draw the share of seeds that converge under each setting, with Wilson intervals."""
    figure = Figure(figsize=(7.6, 3.8))
    axes = figure.subplots()
    sns.barplot(
        runs.assign(
            initialisation=runs["initialisation"].str.replace("_", " "),
            setting=np.where(runs["pretrained"], "with pre-training", "without"),
            converged=runs["converged"].astype(float),
        ),
        x="initialisation",
        y="converged",
        hue="setting",
        palette=[BLUE, ORANGE],
        saturation=1,
        errorbar=lambda flags: share_estimate(int(flags.sum()), len(flags)).interval,
        err_kws={"linewidth": 1.2},
        ax=axes,
    )
    axes.set(ylim=(0, 1), ylabel="share of seeds that converge")
    axes.set_title(f"Convergence over {runs['seed'].nunique()} seeds, with 95 % intervals")
    axes.legend(ncols=2)
    return figure


@styled
def rejections_figure(
    usable: pd.DataFrame, others: pd.DataFrame, reported: Mapping[str, int]
) -> Figure:
    """Draw each converged run's rejections under both samplers, beside the report's."""
    figure = Figure(figsize=(5.6, 4.6))
    axes = figure.subplots()
    axes.scatter("rejection", "metropolis", s=14, c="0.65", data=others, label="other settings")
    axes.scatter("rejection", "metropolis", c=BLUE, data=usable, label="the report's settings")
    axes.scatter(
        reported["rejection"], reported["metropolis"], s=170, c=RED, marker="*", label="the report"
    )
    axes.axline((0, 0), slope=1, color=GREY, ls=":", label="equal counts")
    axes.set(xlabel="rejected by rejection sampling", ylabel="rejected by Metropolis-Hastings")
    axes.set(xlim=(0, None), ylim=(0, None), title="Rejections out of 5,000 proposals")
    axes.legend(loc="lower right")
    return figure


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
