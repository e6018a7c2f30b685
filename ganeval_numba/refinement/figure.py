"""Real, generated and refined rows side by side."""

import textwrap
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import ks_2samp

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.results import Estimate
from ganeval_numba.display.plots.style import BLUE, ORANGE, plain_text, styled

_SETS = (("Real", "0.72"), ("Generated", ORANGE), ("Refined", BLUE))
_PANELS, _MOST_POINTS, _MOST_BARS = 3, 1200, 7
_FEW_VALUES, _MOST_PAIRED = 10, 40


@styled
def refinement_figure(
    real: pd.DataFrame, fake: pd.DataFrame, refined: pd.DataFrame, before: Estimate, after: Estimate
) -> Figure:
    """Draw the columns in which the generated rows differ most, a pair of them, and the KL."""
    tables = (real, fake, refined)
    ranked = sorted(real.columns, key=lambda name: -_distance(real[name], fake[name]))
    pair = _telling_pair(real, fake)
    shown = ranked[:_PANELS]
    figure = Figure(figsize=(10.5, 6.6 if pair else 3.6))
    if pair:
        top, bottom = figure.subfigures(2, 1, squeeze=False)[:, 0]
        panels = top.subplots(1, len(shown), squeeze=False)[0]
        *clouds, last = bottom.subplots(1, 3)
        _draw_clouds(clouds, tables, pair)
    else:
        *panels, last = figure.subplots(1, len(shown) + 1)
    for axes, name in zip(panels, shown, strict=True):
        columns = [table[name] for table in tables]
        (_draw_shares if _has_levels(real[name]) else _draw_histograms)(axes, columns)
    _draw_estimates(last, before, after)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _distance(real: pd.Series, fake: pd.Series) -> float:
    """Return the largest difference between the shares that two columns give a range or a set."""
    if _has_levels(real):
        shares = [_shares(side) for side in (real, fake)]
        return float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2)
    first, second = _known(real), _known(fake)
    return ks_2samp(first, second, method="asymp").statistic if len(first) and len(second) else 1


def _telling_pair(real: pd.DataFrame, fake: pd.DataFrame) -> list[str]:
    """Return the two columns of numbers whose joint histograms differ most, if there are two."""
    bins = int(np.clip(len(real) ** 0.5 / 4, 3, 12))
    cells = {}
    for name, column in list(real.items())[:_MOST_PAIRED]:
        if column.dtype.kind == "f" and column.nunique() > _FEW_VALUES:
            edges = np.nanquantile(column, np.arange(1, bins) / bins)
            cells[name] = [np.searchsorted(edges, table[name]) for table in (real, fake)]

    def difference(pair: tuple[str, ...]) -> float:
        first, second = (
            np.bincount(across * bins + up, minlength=bins**2) / len(up)
            for across, up in zip(*(cells[name] for name in pair), strict=True)
        )
        return float(np.abs(first - second).sum())

    return list(max(combinations(cells, 2), key=difference, default=()))


def _has_levels(column: pd.Series) -> bool:
    return column.dtype.kind not in "fMm"


def _shares(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").value_counts(normalize=True)


def _known(column: pd.Series) -> FloatArray:
    """Return the values that are not gaps, with dates and times as seconds."""
    known = column.dropna().to_numpy()
    return known if known.dtype.kind == "f" else known.astype(np.int64) / 1e6


def _span(columns: Sequence[pd.Series]) -> tuple[float, float]:
    """Return limits that a few wild values do not stretch."""
    ends = np.array([np.quantile(v, [0.003, 0.997]) for v in map(_known, columns) if len(v)])
    low, high = ends.min(), ends.max()
    margin = (high - low) / 20 or 1
    return low - margin, high + margin


def _label(name: object, width: int = 34) -> str:
    text = str(name)
    text = f"Column {text}" if text.isdigit() else text
    return plain_text(text if len(text) <= width else f"{text[: width - 1]}…")


def _draw_histograms(axes: Axes, columns: Sequence[pd.Series]) -> None:
    bins = int(np.clip(len(columns[0]) ** 0.5, 12, 40))
    edges = np.linspace(*_span(columns), bins + 1)
    is_date = columns[0].dtype.kind == "M"
    is_time = columns[0].dtype.kind == "m"
    places = edges.astype("datetime64[s]") if is_date else edges / (3600 if is_time else 1)
    for column, (name, colour) in zip(columns, _SETS, strict=True):
        shares = 100 * np.histogram(_known(column), edges)[0] / len(column)
        axes.stairs(shares, places, fill=name == "Real", color=colour, linewidth=1.8, label=name)
    axes.tick_params("x", labelrotation=30 * is_date)
    axes.set(xlabel=_label(columns[0].name) + " (hours)" * is_time, ylabel="Rows (%)")


def _draw_shares(axes: Axes, columns: Sequence[pd.Series]) -> None:
    counts = [_shares(column) for column in columns]
    shares = 100 * pd.concat(counts, axis=1).fillna(0)
    shares = shares.loc[shares.max(axis=1).nlargest(_MOST_BARS).index]
    places = np.arange(len(shares))
    for k, (name, colour) in enumerate(_SETS):
        axes.barh(places + 0.27 * (k - 1), shares.iloc[:, k], 0.27, color=colour, label=name)
    levels = [textwrap.fill(level, 16, max_lines=1, placeholder="…") for level in shares.index]
    axes.set_yticks(places, [plain_text(level) or "(missing)" for level in levels])
    axes.invert_yaxis()
    axes.set(xlabel="Rows (%)", ylabel=_label(columns[0].name))


def _draw_clouds(panels: Sequence[Axes], tables: Sequence[pd.DataFrame], pair: list[str]) -> None:
    count = min(_MOST_POINTS, *map(len, tables[1:]))
    limits = [_span([table[name] for table in tables]) for name in pair]
    for axes, table, (title, colour) in zip(panels, tables[1:], _SETS[1:], strict=True):
        real, own = tables[0][pair][:_MOST_POINTS], table[pair][:count]
        axes.scatter(own[pair[0]], own[pair[1]], s=5, color=colour, alpha=0.6, linewidths=0)
        axes.scatter(real[pair[0]], real[pair[1]], s=5, color="0.15", alpha=0.45, linewidths=0)
        axes.set(xlabel=_label(pair[0]), ylabel=_label(pair[1]), xlim=limits[0], ylim=limits[1])
        axes.set_title(f"{title}; real in black")


def _draw_estimates(axes: Axes, before: Estimate, after: Estimate) -> None:
    labels = []
    for place, (name, estimate) in enumerate({"Before": before, "After": after}.items()):
        colour, (low, high) = _SETS[place + 1][1], estimate.interval or (estimate.value,) * 2
        is_bound = np.isinf(high)
        axes.vlines(place, low, estimate.value if is_bound else high, colour, linewidth=2)
        face = "white" if estimate.status == "unreliable" else colour
        axes.plot(place, estimate.value, "^" if is_bound else "o", color=colour, mfc=face, ms=9)
        point = (place, estimate.value)
        axes.annotate(f"{estimate.value:.3f}", point, (9, 2), textcoords="offset points")
        labels.append(name if estimate.status == "ok" else f"{name}\n({estimate.status})")
    axes.set_xticks([0, 1], labels)
    axes.set(xlim=(-0.5, 1.7), ylabel="Reverse KL (nats)")
    axes.set_title("Held out, with 95 % intervals")
    top = 1.1 * axes.get_ylim()[1]
    axes.set_ylim(-0.03 * top, top)
