"""The report's reverse KL beside the corrected estimate and the exact value."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ganeval_numba.core.results import Estimate
from ganeval_numba.plots.style import BLUE, GREY, ORANGE, RED, styled


@styled
def reverse_kl_figure(ladder: Mapping[str, Estimate], corrected: Estimate) -> Figure:
    """Draw the three readings, above the ladder that leads from the report's to the exact one."""
    figure = Figure(figsize=(8.2, 5.4))
    top, bottom = figure.subplots(2, 1, sharex=True, height_ratios=(3, len(ladder)))
    report, *between, exact = ladder.values()
    readings = {
        "the report's pipeline": report,
        "reverse_kl(real, fake)": corrected,
        "exact": exact,
    }
    _bars(top, readings, [RED, BLUE, GREY])
    top.set_title("One GAN, three readings", loc="left")
    _bars(bottom, ladder, [RED, *[ORANGE] * len(between), GREY])
    bottom.set_title("The gap, one cause at a time", loc="left")
    bottom.set_xlabel(r"KL$(p_g \,\Vert\, p_r)$ in nats, with 95 % intervals")
    bottom.margins(x=0.12)
    return figure


def _bars(axes: Axes, estimates: Mapping[str, Estimate], colours: list[str]) -> None:
    values = np.array([estimate.value for estimate in estimates.values()])
    ends = np.array([estimate.interval or [estimate.value] * 2 for estimate in estimates.values()])
    bars = axes.barh(list(estimates), values, xerr=np.abs(ends.T - values), color=colours)
    axes.bar_label(bars, fmt="%.2f", padding=4)
    axes.invert_yaxis()
