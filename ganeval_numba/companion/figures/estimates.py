"""Several models side by side on several scores."""

import math
from collections.abc import Mapping

from matplotlib.figure import Figure

from ganeval_numba.base.results import Estimate
from ganeval_numba.display.plots.style import BLUE, plain_text, styled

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
