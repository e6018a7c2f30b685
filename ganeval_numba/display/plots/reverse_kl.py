"""Readings of the reverse KL side by side, and the steps that lead from one to another."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate
from ganeval_numba.display.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    check_named,
    styled,
    title_text,
)


@styled
def reverse_kl_plot(
    readings: Mapping[str, Estimate],
    *,
    ladder: Mapping[str, Estimate] | None = None,
    title: str = "",
) -> Figure:
    """Draw named estimates of the reverse KL as bars, with their intervals.

    A bar is hatched, and says why, if its estimate is only a lower bound or is unreliable.

    Parameters
    ----------
    ladder
        Steps that lead from one reading to another, for a second panel. A step that is one of the
        readings takes its colour.
    """
    _check(readings, "readings")
    groups = [readings]
    if ladder is not None:
        _check(ladder, "ladder")
        groups.append(ladder)
    sizes = [len(group) for group in groups]
    figure = Figure(figsize=(8.2, round(1.4 + 0.5 * sum(sizes), 1)))
    panels = figure.subplots(len(groups), sharex=True, height_ratios=sizes, squeeze=False)[:, 0]
    colours = list(zip(readings.values(), cycle([RED, BLUE, GREY])))
    _bars(panels[0], readings, [colour for _, colour in colours])
    panels[0].set_title(title_text(title), loc="left")
    if ladder is not None:
        _bars(panels[1], ladder, [dict(colours).get(step, ORANGE) for step in ladder.values()])
        panels[1].set_title("The gap, one cause at a time", loc="left")
    panels[-1].set_xlabel(r"KL$(p_g \,\Vert\, p_r)$ in nats, with 95 % intervals")
    panels[-1].margins(x=0.12)
    return figure


def _check(estimates: Mapping[str, Estimate], name: str) -> None:
    check_named(estimates, name, '{"my model": ge.reverse_kl(real, fake)}')
    for key, estimate in estimates.items():
        if not isinstance(estimate, Estimate):
            raise InputError(
                f"{name}[{key!r}] must be an Estimate, not {type(estimate).__name__}. Wrap a plain "
                "number as ge.Estimate(value)."
            )


def _bars(axes: Axes, estimates: Mapping[str, Estimate], colours: list[str]) -> None:
    values = np.array([each.value for each in estimates.values()])
    ends = np.array([each.interval or [each.value] * 2 for each in estimates.values()])
    lengths = np.where(np.isfinite(values), values, 0)
    errors = np.abs(np.where(np.isfinite(ends.T), ends.T, lengths) - lengths)
    bars = axes.barh([title_text(name) for name in estimates], lengths, xerr=errors, color=colours)
    labels = [_label(each) for each in estimates.values()]
    texts = axes.bar_label(bars, labels, padding=4)
    for bar, text, estimate, above in zip(bars, texts, estimates.values(), errors[1], strict=True):
        if bar.get_width() < 0:  # on the left, the label would run into the names
            text.xy = max(0, bar.get_width() + above), text.xy[1]
            text.set(position=(4, 0), horizontalalignment="left")
        if estimate.status != "ok":
            bar.set(hatch="//", edgecolor="white")
    axes.invert_yaxis()


def _label(estimate: Estimate) -> str:
    open_ended = estimate.status == "lower bound" or np.inf in (estimate.interval or ())
    doubt = ", unreliable" * (estimate.status == "unreliable")
    return f"{estimate.value:z.2f}{' or more' * open_ended}{doubt}"
