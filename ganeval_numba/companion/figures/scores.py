"""Several models side by side on several scores."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.ticker import ScalarFormatter, SymmetricalLogLocator

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.results import Estimate
from ganeval_numba.display.plots.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    Figure,
    plain_text,
    styled,
)
from ganeval_numba.scorecard.card import Scorecard

_COLUMNS = 3


@styled
def estimate_panels(scores: Mapping[str, Mapping[str, Estimate]]) -> Figure:
    """Plot ``scores[model][measure]`` with its interval: a panel a measure, a row a model.

    A triangle marks a lower bound, whose interval has no upper end.
    """
    measures = list(next(iter(scores.values())))
    rows = math.ceil(len(measures) / _COLUMNS)
    figure = Figure(figsize=(9, rows * (1 + 0.3 * len(scores))))
    panels = figure.subplots(
        rows, _COLUMNS, sharey=True, squeeze=False, gridspec_kw={"hspace": 0.12}
    ).ravel()
    for axes, measure in zip(panels, measures, strict=False):
        for place, own in enumerate(scores.values()):
            value = own[measure].value
            low, high = own[measure].interval or (value, value)
            axes.plot(value, place, ">" if high == math.inf else "o", color=BLUE)
            axes.hlines(place, low, value if high == math.inf else high, color=BLUE)
        axes.set_xlabel(plain_text(measure))
        axes.margins(x=0.08)
        axes.locator_params(axis="x", nbins=4)
        axes.ticklabel_format(axis="x", scilimits=(-4, 4))
        axes.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(scores)), map(plain_text, scores))
    panels[0].set_ylim(len(scores) - 0.5, -0.5)
    for axes in panels[len(measures) :]:
        axes.remove()
    return figure


@styled
def scores_figure(cards: Mapping[str, Scorecard], titles: Mapping[str, str]) -> Figure:
    """Draw a panel for each metric in ``titles`` that the cards have, with a row for each model."""
    shown = [name for name in titles if any(name in card for card in cards.values())]
    figure = Figure(figsize=(1.6 + 1.9 * len(shown), 1.5 + 0.45 * len(cards)))
    panels = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, shown, strict=True):
        for row, card in enumerate(cards.values()):
            if (score := card.get(name)) is None:
                continue
            axes.plot(
                score.interval or (),
                [row] * len(score.interval or ()),
                c=BLUE,
                lw=5,
                alpha=0.35,
                solid_capstyle="butt",
            )
            (value,) = axes.plot(score.value, row, "o", color=BLUE)
            (floor,) = axes.plot(score.floor, row, "|", color=RED, markersize=16, mew=2)
        axes.set_title(plain_text(titles[name]), fontsize=11)
        axes.set_xlabel(name)
        axes.grid(axis="y", alpha=0.3)
    panels[0].set_yticks(range(len(cards)), list(cards))
    panels[0].set_ylim(len(cards) - 0.5, -0.5)
    labels = ["Score, with its 95 % interval", "Floor: what real rows score"]
    figure.legend([value, floor], labels, loc="outside lower center", ncols=2)
    return figure


_MARKERS = "os^Dv"


@styled
def rejection_figure(
    rates: Mapping[str, Mapping[str, Estimate]], level: float, title: str
) -> Figure:
    """Plot ``rates[situation][test]`` with their intervals, against the tests' level."""
    tests = list(next(iter(rates.values())))
    figure = Figure(figsize=(9, 4))
    axes = figure.subplots()
    for offset, test, marker in zip(np.linspace(-0.26, 0.26, len(tests)), tests, cycle(_MARKERS)):
        values, errors = _error_bars([by_test[test] for by_test in rates.values()])
        places = np.arange(len(rates)) + offset
        axes.errorbar(places, values, errors, fmt=marker, label=plain_text(test), clip_on=False)
    axes.axhline(level, color=GREY, linestyle=":", label=f"level {level:g}")
    for border in np.arange(1, len(rates)) - 0.5:
        axes.axvline(border, color="0.88", linewidth=1)
    axes.set_xticks(range(len(rates)), map(plain_text, rates), fontsize=10)
    axes.set(
        xlim=(-0.5, len(rates) - 0.5),
        ylim=(0, min(1, axes.get_ylim()[1])),
        ylabel="Share of runs that reject",
    )
    axes.set_title(plain_text(title), pad=10)
    figure.legend(loc="outside lower center", ncols=len(tests) + 1)
    return figure


@styled
def sample_size_figure(
    sizes: Sequence[int],
    means: Mapping[str, Sequence[Mapping[str, Estimate]]],
    truths: Mapping[str, Mapping[str, float]],
) -> Figure:
    """Plot ``means[model][size][score]``, a panel a score, with ``truths[model][score]`` dotted."""
    scores = list(next(iter(truths.values())))
    figure = Figure(figsize=(3.2 * len(scores), 3.8))
    panels = figure.subplots(1, len(scores), squeeze=False)[0]
    for axes, score in zip(panels, scores, strict=True):
        for (model, by_size), marker in zip(means.items(), cycle(_MARKERS)):
            values, errors = _error_bars([by_score[score] for by_score in by_size])
            bars = axes.errorbar(sizes, values, errors, marker=marker, label=plain_text(model))
            axes.axhline(truths[model][score], color=bars[0].get_color(), linestyle=":")
        axes.set(xscale="log", xlabel="Rows a side", ylabel=f"Mean {plain_text(score)}")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes], fontsize=9)
        axes.minorticks_off()
    panels[0].plot([], [], color=GREY, linestyle=":", label="true value")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _error_bars(estimates: Sequence[Estimate]) -> tuple[FloatArray, FloatArray]:
    values = np.array([estimate.value for estimate in estimates])
    ends = np.transpose([estimate.interval or (estimate.value,) * 2 for estimate in estimates])
    return values, np.abs(ends - values)


@styled
def likelihood_error_plot(
    dimensions: Sequence[int], errors: Mapping[str, Sequence[Estimate]]
) -> Figure:
    """Plot each method's estimate less the exact log-likelihood, with 95 % intervals."""
    figure = Figure(figsize=(8.5, 4.4))
    axes = figure.subplots()
    axes.axhline(0, color=GREY, linestyle=":", linewidth=1)
    for index, (name, estimates) in enumerate(errors.items()):
        values = np.array([estimate.value for estimate in estimates])
        ends = np.array([estimate.interval for estimate in estimates]).T
        axes.errorbar(
            np.multiply(dimensions, 1.03 ** (index - len(errors) // 2)),  # so that bars stay apart
            values,
            yerr=np.abs(ends - values),
            marker="osD^v"[index % 5],
            markersize=5,
            label=plain_text(name),
        )
    axes.set_xscale("log", base=2)
    axes.set_yscale("symlog", linthresh=1, linscale=1.2)
    axes.autoscale(axis="y")  # the margins were set for a linear scale
    axes.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=1, subs=[1, 3]))
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.set_xticks(dimensions, [str(dimension) for dimension in dimensions])
    axes.set(xlabel="Dimension of the data", ylabel="Estimate − exact (nats; log scale past ±1)")
    figure.legend(loc="outside right center")
    return figure


_TITLES = {"reverse_kl": "Reverse KL", "forward_kl": "Forward KL", "js_divergence": "JS divergence"}
_LOOKS = {
    "auto": ("o", BLUE, 55),
    "mixture": ("s", GREEN, 16),
    "knn": ("^", ORANGE, 20),
    "kde": ("v", RED, 20),
    "classifier": ("D", PURPLE, 14),
}
_LEAST, _MOST = 0.01, 10


@styled
def bench_figure(marks: pd.DataFrame) -> Figure:
    """Plot error over allowed error, a row a pair and a panel a divergence.

    ``marks`` has the columns pair, features, method, divergence, error, allowed and warned.
    """
    features = dict(zip(marks["pair"], marks["features"], strict=True))
    places = {pair: place for place, pair in enumerate(features)}
    figure = Figure(figsize=(10, 1.8 + 0.24 * len(places)))
    row = figure.subplots(1, len(_TITLES), sharey=True, gridspec_kw={"wspace": 0.1})
    panels = dict(zip(_TITLES, row, strict=True))
    for (divergence, method), part in marks.groupby(["divergence", "method"], sort=False):
        marker, colour, size = _LOOKS[method]
        panels[divergence].scatter(
            (part["error"] / part["allowed"]).clip(_LEAST, _MOST),
            part["pair"].map(places),
            s=size,
            marker=marker,
            edgecolors=colour,
            facecolors=np.where(part["warned"] >= 0.5, "none", colour),
        )
    for divergence, axes in panels.items():
        axes.axvspan(1, 1.4 * _MOST, color="0.92", zorder=0)
        axes.set(title=_TITLES[divergence], xscale="log", xlim=(_LEAST / 1.4, 1.4 * _MOST))
        axes.set_xticks([_LEAST, 0.1, 1, _MOST], [f"≤ {_LEAST}", "0.1", "1", f"≥ {_MOST}"])
        axes.minorticks_off()
        axes.set_axisbelow(True)
        axes.grid(axis="y", alpha=0.3)
    first, middle, _ = row
    first.set_yticks(range(len(places)), [f"{plain_text(p)}, d = {d}" for p, d in features.items()])
    first.tick_params(axis="y", labelsize=10)
    first.set_ylim(len(places) - 0.4, -0.6)
    middle.set_xlabel("Mean absolute error ÷ allowed error (grey is a miss; blank has no target)")
    for method in marks["method"].unique():
        marker, colour, size = _LOOKS[method]
        first.scatter([], [], s=size, marker=marker, color=colour, label=method)
    first.scatter([], [], edgecolors=GREY, facecolors="none", label="hollow: it mostly warned")
    figure.legend(loc="outside lower center", ncols=len(_LOOKS) + 1)
    return figure
