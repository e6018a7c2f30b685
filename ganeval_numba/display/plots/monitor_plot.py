"""Training curves from a monitor."""

from collections.abc import Mapping
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import GREY, Figure, plain_text, styled
from ganeval_numba.display.views import MonitorView

_TITLES = {
    "reverse_kl": "Reverse KL (nats)",
    "forward_kl": "Forward KL (nats)",
    "js_divergence": "JS divergence (nats)",
    "modes_covered": "Modes covered",
}
_MARKERS = {"lower bound": "^", "unreliable": "x"}
_LINE_STYLES = ("-", "--", "-.", ":")


@styled
def monitor_plot(monitors: Mapping[str, MonitorView]) -> Figure:
    """Plot each named run against its steps.

    Each metric has a panel. Bands are 95 % intervals, a triangle marks a value that is only a lower
    bound, a cross one that is unreliable, and a star the best checkpoint.
    """
    frames = {name: monitor.to_frame() for name, monitor in monitors.items()}
    if not frames or any(frame.empty for frame in frames.values()):
        raise InputError("monitors must name one or more monitors with records. Train first.")
    scored = {name for run in monitors.values() for each in run.records for name in each.card}
    columns = list(dict.fromkeys(key for each in frames.values() for key in each if key in scored))
    columns += ["modes_covered"] * any("modes_covered" in frame for frame in frames.values())
    figure = Figure(figsize=(8, 1.9 * len(columns) + 0.6))
    grid = figure.subplots(len(columns), sharex=True, squeeze=False)
    panels = dict(zip(columns, grid[:, 0], strict=True))
    keys, marked = [], set()

    for index, (name, frame) in enumerate(frames.items()):
        colour, best = f"C{index}", monitors[name].best_record
        style: dict[str, Any] = {"color": colour, "linestyle": _LINE_STYLES[index % 4]}
        keys.append(Line2D([], [], label=plain_text(name), **style))
        for column in frame.columns.intersection(columns):
            axes, values = panels[column], frame[column]
            axes.plot(values, **style)
            if column != "modes_covered":
                low, high = frame[f"{column}_low"], frame[f"{column}_high"]
                axes.fill_between(frame.index, low, high, color=colour, alpha=0.2, linewidth=0)
                for status, marker in _MARKERS.items():
                    if len(doubtful := values[frame[f"{column}_status"] == status]):
                        axes.scatter(doubtful.index, doubtful, s=18, c=colour, marker=marker)
                        marked.add(status)
            if best is not None:
                axes.scatter(best.step, values[best.step], s=150, c=colour, marker="*", zorder=3)

    for column, axes in panels.items():
        axes.set_ylabel(_TITLES.get(column, plain_text(column)))
        axes.axhline(0, linewidth=0)  # keeps zero in view
    if "modes_covered" in panels:
        panels["modes_covered"].yaxis.set_major_locator(MaxNLocator(4, integer=True))
    panels[columns[-1]].set_xlabel("Training step")
    figure.align_ylabels()
    signs = {status.capitalize(): sign for status, sign in _MARKERS.items() if status in marked}
    for label, marker in (signs | {"Kept": "*"}).items():
        keys.append(Line2D([], [], color=GREY, linestyle="", marker=marker, label=label))
    figure.legend(keys, [str(key.get_label()) for key in keys], loc="outside upper center", ncols=2)
    return figure
