"""How tests and scores behave over repeated samples."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.results import Estimate
from ganeval_numba.display.plots.style import GREY, plain_text, styled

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
