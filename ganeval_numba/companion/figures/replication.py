"""The report's experiment over many seeds."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from ganeval_numba.base.intervals import share_estimate
from ganeval_numba.display.plots.style import BLUE, GREY, ORANGE, RED, styled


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
