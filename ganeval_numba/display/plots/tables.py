"""A generated table beside the real one: single columns, and a map of their relations."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from ganeval_numba.base.checks import FloatArray, as_count, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Column
from ganeval_numba.display.plots.style import BLUE, ORANGE, short_label, styled
from ganeval_numba.metrics.tabular.relations import PairRelations
from ganeval_numba.metrics.tabular.shapes import shapes_of

_SIDES = (("Real", BLUE), ("Generated", ORANGE))
_MAX_PANELS, _PANELS_ACROSS, _MAX_LEVELS, _MAX_BINS = 60, 3, 8, 30
_TICK_LENGTH = 20
_DAY = 86_400


@styled
def columns_plot(
    real: pd.DataFrame, fake: pd.DataFrame, columns: Iterable[Hashable] | None = None
) -> Figure:
    """Show real beside generated columns: a histogram or a bar chart of each, with its gaps.

    ``columns`` names up to 60 of them, such as ``card.columns.index[:6]``. By default they are the
    nine with the worst shapes. A long tail gets a logarithmic axis, and the end bins of a histogram
    also hold whatever lies beyond them.
    """
    tables = read_tables(real=real, fake=fake)
    names = tables[0].names.tolist()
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
        draw = _draw_levels if column.is_category else _draw_histogram
        draw(axes, column, [table.cells[place] for table in tables])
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


def _draw_levels(axes: Axes, column: Column, sides: list[FloatArray]) -> None:
    size = len(column.levels)
    counts = [
        np.bincount(np.nan_to_num(s, nan=size).astype(int), minlength=size + 1) for s in sides
    ]
    shares = np.array([each / each.sum() for each in counts])
    # Of many levels, those that differ most are worth the room.
    unequal = np.argsort(-np.abs(shares[0] - shares[1])[:size], kind="stable")[:_MAX_LEVELS]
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
        for values, side, (_, colour) in zip(present, sides, _SIDES, strict=True):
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
