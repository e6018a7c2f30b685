"""Figures of a human study's results."""

import pandas as pd

from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import BLUE, Figure, plain_text, styled
from ganeval_numba.studies.answers import as_answers, is_summary
from ganeval_numba.studies.scoring import StudyScores

_MAX_TRACKS = 10


@styled
def study_plot(*results: StudyScores) -> Figure:
    """Plot each model's score and 95 % interval, with one panel for each result."""
    if not results or not all(isinstance(scores, StudyScores) for scores in results):
        raise InputError("study_plot takes one or more results, such as hype_infinity(answers).")
    heights = [1.2 + 0.3 * len(scores.models) for scores in results]
    figure = Figure(figsize=(7, sum(heights)))
    grid = figure.add_gridspec(len(results), height_ratios=heights, hspace=0.1)
    panels = grid.subplots(squeeze=False)[:, 0]
    for axes, scores in zip(panels, results, strict=True):
        frame = scores.to_frame()
        places = range(len(frame))
        axes.hlines(places, frame["low"], frame["high"], color=BLUE)
        axes.plot(frame["value"], places, "o", color=BLUE)
        axes.set_yticks(places, map(plain_text, frame.index))
        axes.set(xlabel=scores.title, ylim=(len(frame) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
    return figure


@styled
def staircase_plot(answers: pd.DataFrame) -> Figure:
    """Plot the exposure through a timed study: each model's mean, and its first ten blocks."""
    table = as_answers(answers)
    if is_summary(table) or not (table["mode"] == "timed").any():
        raise InputError("answers holds no timed trials, so it has no staircase to plot.")
    table = table[table["mode"] == "timed"].sort_values("trial", kind="stable")
    block = ["participant", "session", "block"]
    table = table.assign(trial=table.groupby(["model", *block]).cumcount() + 1)
    figure = Figure(figsize=(7, 4))
    axes = figure.subplots()
    means, names = [], []
    for model, trials in table.groupby("model"):
        (mean,) = axes.plot(trials.groupby("trial")["exposure_ms"].mean(), linewidth=2.5, zorder=3)
        for _, track in list(trials.groupby(block))[:_MAX_TRACKS]:
            axes.plot(track["trial"], track["exposure_ms"], color=mean.get_color(), alpha=0.15)
        means.append(mean)
        names.append(plain_text(model))
    simulated = (table["observer"] == "simulated").any()
    axes.set(xlabel="Trial in the block", ylabel="Exposure (ms)", ylim=(0, None))
    axes.set_title("Staircases" + (" of simulated observers" if simulated else ""))
    figure.legend(means, names, loc="outside lower center", ncols=3)
    return figure
