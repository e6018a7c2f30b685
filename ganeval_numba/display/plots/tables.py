"""A generated table beside the real one: single columns, and a map of their relations."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from ganeval_numba.base.checks import FloatArray, as_count, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.sequences import autocorrelations
from ganeval_numba.data.sets import Reader, read_direct, read_tables
from ganeval_numba.data.table import Column, aligned
from ganeval_numba.diagnosis.words import FEWEST_HOLDERS
from ganeval_numba.display.plots.style import BLUE, ORANGE, Figure, short_label, styled
from ganeval_numba.metrics.tabular.relations import PairRelations
from ganeval_numba.metrics.tabular.shapes import shapes_of

_SIDES = (("Real", BLUE), ("Generated", ORANGE))
_MAX_PANELS, _PANELS_ACROSS, _MAX_LEVELS, _MAX_BINS = 60, 3, 8, 30
_SPIKE_SHARE = 0.1
_TICK_LENGTH = 20
_MAX_CHANNELS, _MAX_LAG, _SERIES_SHOWN, _STEPS_SHOWN = 6, 60, 3, 300
_DAY = 86_400


@styled
def columns_plot(
    real: pd.DataFrame,
    fake: pd.DataFrame,
    columns: Iterable[Hashable] | None = None,
    *,
    rare_levels: bool = True,
) -> Figure:
    """Show real beside generated columns: a histogram or a bar chart of each, with its gaps.

    ``columns`` names up to 60 of them, such as ``card.columns.index[:6]``. By default they are the
    nine with the worst shapes. A long tail gets a logarithmic axis, and the end bins of a histogram
    also hold whatever lies beyond them. A value that many rows share gets a bar of its own. Without
    ``rare_levels``, no level is named that only a few real rows have.
    """
    tables = read_tables(real=real, fake=fake)
    names = tables[0].names
    if columns is None:
        columns = shapes_of(tables[0], tables[1], as_rng(0)).columns.index[:9]
    chosen = [columns] if isinstance(columns, str) else list(columns)
    if unknown := [name for name in chosen if name not in names]:
        raise InputError(f"columns names {unknown[0]!r}, which is not a column of real.")
    as_count(len(chosen), "The number of columns", maximum=_MAX_PANELS)
    across = min(len(chosen), _PANELS_ACROSS)
    down = math.ceil(len(chosen) / across)
    figure = Figure(figsize=(3.4 * across, 2.4 * down + 0.3))
    for number, place in enumerate(map(names.index, chosen), start=1):
        axes, column = figure.add_subplot(down, across, number), tables[0].columns[place]
        sides = [table.cells[place] for table in tables]
        if column.is_category:
            _draw_levels(axes, column, sides, rare_levels)
        else:
            _draw_histogram(axes, column, sides)
        axes.set_title(short_label(column.name), fontweight="bold")
        axes.tick_params(labelsize=9)
    keys = [Patch(color=colour, label=side) for side, colour in _SIDES]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    return figure


@styled
def relations_plot(relations: PairRelations, *, most: int = 16) -> Figure:
    """Map how strongly each pair of columns is related, and how far it scores below its floor.

    ``relations`` comes from ``pair_relations``, or is ``card.details["pair_relations"]``. Of a wide
    table it shows the ``most`` columns that are in the worst pairs.
    """
    if not isinstance(relations, PairRelations):
        raise InputError(f"relations must come from pair_relations, not be {relations!r:.60}.")
    pairs = relations.pairs
    names = pd.Index(pd.unique(pairs[["first", "second"]].to_numpy().ravel()), tupleize_cols=False)
    names = names[: as_count(most, "most", minimum=2, maximum=60)]
    pairs = pairs[pairs["first"].isin(names) & pairs["second"].isin(names)]
    upper, lower = np.sort([names.get_indexer(pairs[end]) for end in ("first", "second")], axis=0)
    shortfalls = (pairs["floor"] - pairs["score"]).clip(lower=0)
    maps = [
        ("Real relations", pairs["real_strength"], "Blues", 1),
        ("Generated relations", pairs["fake_strength"], "Blues", 1),
        # A fixed least range keeps the noise of a good model pale.
        ("Mismatch", shortfalls, "Oranges", max(shortfalls.max(), 0.3)),
    ]
    figure = Figure(figsize=(10.5, 5))
    panels, images = figure.subplots(1, 3, sharey=True), []
    labels = [short_label(name, _TICK_LENGTH) for name in names]
    for axes, (title, values, colours, top) in zip(panels, maps, strict=True):
        matrix = np.full((len(names), len(names)), np.nan)
        matrix[lower, upper] = values
        cells = np.ma.masked_invalid(matrix[1:, :-1])
        images.append(axes.pcolormesh(cells, cmap=colours, vmin=0, vmax=top, edgecolor="white"))
        centres = np.arange(len(cells)) + 0.5
        axes.set_xticks(centres, labels[:-1], rotation=50, ha="right", rotation_mode="anchor")
        axes.set_yticks(centres, labels[1:])
        axes.set(title=title, ylim=(len(cells), 0))
        axes.tick_params(labelsize=9, length=0)
        axes.spines[:].set_visible(False)
    figure.colorbar(images[0], ax=panels[:2], location="bottom", shrink=0.45, label="Cramér's V")
    figure.colorbar(images[2], ax=panels[2], location="bottom", label="Floor less score")
    return figure


def _draw_levels(axes: Axes, column: Column, sides: list[FloatArray], rare_levels: bool) -> None:
    size = len(column.levels)
    counts = [
        np.bincount(np.nan_to_num(s, nan=size).astype(int), minlength=size + 1) for s in sides
    ]
    shares = np.array([each / each.sum() for each in counts])
    # Of many levels, those that differ most are worth the room.
    unequal = np.argsort(-np.abs(shares[0] - shares[1])[:size], kind="stable")
    # A level that only a few real rows have could identify someone, unless the model makes many.
    is_rare = (counts[0] < FEWEST_HOLDERS) & (counts[1] < max(0.08 * counts[1].sum(), 20))
    unequal = unequal[~is_rare[unequal] | rare_levels][:_MAX_LEVELS]
    shown = unequal[np.argsort(-shares[0, unequal], kind="stable")].tolist()
    labels = [short_label(column.levels[level], _TICK_LENGTH) for level in shown]
    if shares[:, size].any():
        shown, labels = [*shown, size], [*labels, "(gap)"]
    for offset, side, (_, colour) in zip((-0.2, 0.2), shares, _SIDES, strict=True):
        axes.barh(np.arange(len(shown)) + offset, side[shown], 0.4, color=colour)
    axes.set_yticks(range(len(shown)), labels)
    axes.invert_yaxis()
    axes.xaxis.set(major_formatter=PercentFormatter(1), major_locator=MaxNLocator(4))
    of_many = f"\n(most unequal of {size:,} levels)" if size > _MAX_LEVELS else ""
    axes.set_xlabel(f"Share of rows{of_many}", fontsize=9)


def _draw_histogram(axes: Axes, column: Column, sides: list[FloatArray]) -> None:
    unit = _DAY if column.kind == "date" else 1  # Matplotlib counts days from 1970
    present: list[FloatArray] = [side[~np.isnan(side)] / unit for side in sides]
    if filled := [values for values in present if len(values)]:
        edges, is_logarithmic = _edges(filled, may_be_logarithmic=column.kind == "number")
        spikes = _spikes(filled, edges)
        for values, side, (_, colour), size in zip(present, sides, _SIDES, (9, 5), strict=True):
            heights = (values == spikes[:, np.newaxis]).sum(axis=1) / len(side)
            axes.vlines(spikes, 0, heights, colour, linewidth=size / 3)
            axes.plot(spikes, heights, "o", color=colour, markersize=size)
            values = values[~np.isin(values, spikes)]
            shares = np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / len(side)
            axes.stairs(shares, edges, fill=True, color=colour, alpha=0.3)
            axes.stairs(shares, edges, color=colour, linewidth=1.5)
        if is_logarithmic:
            axes.set_xscale("log")
            axes.xaxis.set_minor_formatter(NullFormatter())
        elif column.kind == "date":
            axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
            axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set(major_formatter=PercentFormatter(1), major_locator=MaxNLocator(4))
    axes.set_ylabel("Share of rows", fontsize=9)
    if any(gaps := [100 * np.isnan(side).mean() for side in sides]):
        axes.set_xlabel("Gaps: {:.3g} % real, {:.3g} % generated".format(*gaps), fontsize=9)


def _spikes(sides: list[FloatArray], edges: FloatArray) -> FloatArray:
    """Return the values that are common on either side, and that a shared bin would hide."""
    counted = [np.unique(side, return_counts=True) for side in sides]
    common = [values[counts >= max(_SPIKE_SHARE * counts.sum(), 10)] for values, counts in counted]
    distinct, spikes = np.unique(np.concatenate(sides)), np.unique(np.concatenate(common))
    bins = np.searchsorted(edges, distinct)
    return spikes[np.bincount(bins)[np.searchsorted(edges, spikes)] > 1]


def _edges(sides: list[FloatArray], *, may_be_logarithmic: bool) -> tuple[FloatArray, bool]:
    """Return bins that hold all but the outliers of each side, and whether they grow."""
    ends = np.array([np.quantile(side, [0.002, 0.5, 0.998], method="nearest") for side in sides])
    low, high = ends.min(), ends.max()
    bins = int(np.clip(math.sqrt(min(map(len, sides))), 8, _MAX_BINS))
    if may_be_logarithmic and low > 0 and high > max(100 * low, 10 * ends[:, 1].min()):
        return np.geomspace(low, high, bins + 1), True
    values = np.unique(np.concatenate(sides))
    # Bins that are a whole number of rounding steps wide show no false comb.
    step = np.diff(values).min() if len(values) > 1 else abs(low) / 10 or 1.0
    step = max(step, (high - low) / 1e6)
    width = step * max(np.ceil((high - low) / bins / step), 1)
    return low - step / 2 + width * np.arange((high - low + step / 2) // width + 2), False


@styled
def sequence_plot(
    real: Any, fake: Any, sequence: bool | tuple[str, str] = True, *, series: bool = True
) -> Figure:
    """Show a few real beside a few generated series of each channel, and their autocorrelations.

    ``real`` and ``fake`` are sequences as ``evaluate`` takes them with this ``sequence``. The first
    six channels are drawn. Without ``series``, only the autocorrelations are.
    """
    sets = read_direct(Reader(ReadOptions(sequence=sequence)), {"real": real, "fake": fake})
    tables, places = (
        aligned(*(side.cells for side in sets)),
        range(min(sets[0].width, _MAX_CHANNELS)),
    )
    groups = [np.asarray(side.groups) for side in sets]
    lags = range(1, int(np.clip(np.median(np.bincount(groups[0])) // 2, 2, _MAX_LAG)) + 1)
    figure = Figure(figsize=(10.5 if series else 5, 2.1 * len(places) + 0.5))
    grid = figure.subplots(len(places), 3 if series else 1, squeeze=False)
    for place, (*panels, last) in zip(places, grid, strict=True):
        column = tables[0].columns[place]
        name = short_label(
            f"Channel {column.name}" if str(column.name).isdecimal() else column.name
        )
        for axes, table, own, (side, colour) in zip(panels, tables, groups, _SIDES, strict=False):
            for number in range(min(own[-1] + 1, _SERIES_SHOWN)):
                values = table.cells[place, own == number][:_STEPS_SHOWN]
                axes.plot(
                    values, color=colour, linewidth=1.2, alpha=1 - number / (_SERIES_SHOWN + 1)
                )
            axes.set(xlabel="Step", ylabel=name, title=side * (place == 0))
            if column.is_category:
                levels = column.levels[:_MAX_LEVELS]
                axes.set_yticks(range(len(levels)), [short_label(each, 12) for each in levels])
        if panels:
            panels[1].sharey(panels[0])
        for steps, (side, colour), style in zip(sets, _SIDES, ("-", "--"), strict=True):
            last.plot(lags, autocorrelations(steps, place, lags), style, color=colour, label=side)
        last.axhline(0, color="0.8", linewidth=0.8, zorder=0)
        last.xaxis.set_major_locator(MaxNLocator(integer=True))
        last.set(
            xlabel="Lag (steps)", ylabel="Autocorrelation", ylim=(-1, 1), title=name * (not series)
        )
    grid[0, -1].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure
