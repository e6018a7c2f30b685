"""Training curves from a divergence monitor."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ganeval_numba.core.errors import InputError
from ganeval_numba.plots.style import GREY, plain_text, styled
from ganeval_numba.scorecard.monitor import DivergenceMonitor

_TITLES = {
    "reverse_kl": "Reverse KL (nats)",
    "forward_kl": "Forward KL (nats)",
    "js_divergence": "JS divergence (nats)",
    "modes_covered": "Modes covered",
}
_LINE_STYLES = ("-", "--", "-.", ":")


@styled
def monitor_plot(monitors: Mapping[str, DivergenceMonitor]) -> Figure:
    """Plot each named run against its steps.

    Bands are 95 % intervals, a triangle marks a value that is only a lower bound, and a star marks
    the best checkpoint.
    """
    frames = {name: monitor.to_frame() for name, monitor in monitors.items()}
    if not frames or any(frame.empty for frame in frames.values()):
        raise InputError("monitors must name one or more monitors with records. Train first.")
    columns = [name for name in _TITLES if any(name in frame for frame in frames.values())]
    figure = Figure(figsize=(8, 1.9 * len(columns) + 0.6))
    panels = dict(zip(columns, figure.subplots(len(columns), sharex=True), strict=True))

    for index, (name, frame) in enumerate(frames.items()):
        colour, best = f"C{index}", monitors[name].best_record
        for column in frame.columns.intersection(columns):
            axes, values = panels[column], frame[column]
            axes.plot(values, color=colour, linestyle=_LINE_STYLES[index % 4])
            if column != "modes_covered":
                low, high = frame[f"{column}_low"], frame[f"{column}_high"]
                axes.fill_between(frame.index, low, high, color=colour, alpha=0.2, linewidth=0)
                bounds = values[np.isposinf(high)]
                axes.scatter(bounds.index, bounds, s=18, c=colour, marker="^")
            if best is not None:
                axes.scatter(best.step, values[best.step], s=150, c=colour, marker="*", zorder=3)

    for column, axes in panels.items():
        axes.set_ylabel(_TITLES[column])
        axes.axhline(0, linewidth=0)  # keeps zero in view
    if "modes_covered" in panels:
        panels["modes_covered"].yaxis.set_major_locator(MaxNLocator(4, integer=True))
    panels[columns[-1]].set_xlabel("Training step")
    figure.align_ylabels()
    names = [plain_text(name) for name in frames]
    lines = panels["reverse_kl"].lines[: len(names)]
    keys = [Line2D([], [], color=GREY, linestyle="", marker=marker) for marker in "^*"]
    figure.legend(
        [*lines, *keys], [*names, "Lower bound", "Kept"], loc="outside upper center", ncols=2
    )
    return figure
