"""Precision-recall curves of distributions."""

from collections.abc import Mapping
from itertools import cycle

from matplotlib.figure import Figure

from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import plain_text, styled
from ganeval_numba.metrics.support.prd import PRDCurve


@styled
def prd_plot(curves: PRDCurve | Mapping[str, PRDCurve]) -> Figure:
    """Plot one result of ``prd``, or several by name. A perfect model reaches the top right."""
    named = curves if isinstance(curves, Mapping) else {"Generated": curves}
    if not named or not all(isinstance(curve, PRDCurve) for curve in named.values()):
        raise InputError("curves must be a result of prd, or a dictionary of names and results.")
    figure = Figure(figsize=(5.6, 4.4 + 0.22 * len(named)))
    axes = figure.subplots()
    lines, labels = [], []
    for (name, curve), dashes in zip(named.items(), cycle(["-", "--", "-.", ":"])):
        lines += axes.plot(curve.recall, curve.precision, linestyle=dashes, linewidth=2)
        scores = f"F₁/₈ = {curve.f1_8:.2f}, F₈ = {curve.f8:.2f}"
        labels.append(f"{plain_text(str(name))}: {scores}")
    axes.set(
        xlim=(0, 1.02),
        ylim=(0, 1.02),
        xlabel="Recall: share of the real distribution covered",
        ylabel="Precision: share of the model that is realistic",
    )
    axes.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, -0.14))
    return figure
