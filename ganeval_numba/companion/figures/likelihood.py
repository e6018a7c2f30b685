"""The errors of likelihood estimates against a known answer."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter, SymmetricalLogLocator

from ganeval_numba.base.results import Estimate
from ganeval_numba.display.plots.style import GREY, plain_text, styled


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
