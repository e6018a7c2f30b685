"""Each divergence estimator's error on each pair of the bench."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ganeval_numba.display.plots.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    plain_text,
    styled,
)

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
