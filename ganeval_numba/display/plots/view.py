"""Which columns of a table a figure shows, under which labels and over what range."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, as_count, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import short_label

_MARGIN = 0.08
_TAIL = 0.01
_ROWS_FOR_OUTLIERS = 20


@dataclass(frozen=True)
class View:
    """One or two columns of a table, in their own units. Make one with :meth:`View.of`.

    Figures that are given the same view can be compared by eye.

    Attributes
    ----------
    width, names
        How many columns the table has, and their names if it has any.
    shown, limits
        The position of each column that is drawn, and the range of its axis.
    square
        Whether both axes have one scale, as in the report's figures.
    """

    width: int
    names: tuple[str, ...]
    shown: tuple[int, ...]
    limits: tuple[tuple[float, float], ...]
    square: bool = False

    @classmethod
    def of(cls, rows: ArrayLike, *others: ArrayLike, shown: Sequence[str | int] = ()) -> "View":
        """Frame ``rows`` and any ``others`` with the same columns, except for far outliers.

        ``shown`` gives one or two columns, by name or by position from 0. By default, of more than
        two, it is the pair that best predicts the rest, with a preference for separate groups.
        """
        values, names = _as_numbers(rows, "rows", min_rows=1), _names(rows)
        width = values.shape[1]
        chosen = _positions(shown, names, width) or informative_pair(values)
        unframed = cls(width, names, chosen, ())
        sets = [values[:, chosen], *(unframed.project(other) for other in others)]
        ranges = np.array([[_range(column) for column in each.T] for each in sets if len(each)])
        limits = map(_with_margin, ranges[..., 0].min(axis=0), ranges[..., 1].max(axis=0))
        return cls(width, names, chosen, tuple(limits))

    @classmethod
    def unit_square(cls) -> "View":
        """Return the frame of the report's own figures."""
        return cls(2, (), (0, 1), ((0, 1), (0, 1)), square=True)

    @property
    def labels(self) -> list[str]:
        """The label of each axis, as Matplotlib takes it."""
        if not self.names:
            return [f"$x_{j + 1}$" if j < 9 else f"$x_{{{j + 1}}}$" for j in self.shown]
        return [short_label(self.names[j]) for j in self.shown]

    def project(self, rows: ArrayLike, name: str = "rows") -> FloatArray:
        """Return the shown columns of ``rows``. Those of a DataFrame are found by name."""
        found = _names(rows)
        if not (found and self.names):
            return _as_numbers(rows, name, min_rows=0, width=self.width)[:, self.shown]
        wanted = [self.names[j] for j in self.shown]
        if unclear := [column for column in wanted if found.count(column) != 1]:
            raise InputError(
                f"{name} needs one column {unclear[0]!r}, and its columns are {list(found[:12])}. "
                "Rename them, or pass an array to match columns by position."
            )
        columns = pd.DataFrame(rows).iloc[:, [found.index(column) for column in wanted]]
        return _as_numbers(columns, name, min_rows=0)

    def grid(self, size: int) -> FloatArray:
        """Return points that cover the view, ``size`` along each axis; the first varies fastest."""
        size = as_count(size, "grid", minimum=2, maximum=1000)
        sides = [np.linspace(low, high, size) for low, high in self.limits]
        return np.column_stack([axis.ravel() for axis in np.meshgrid(*sides)])

    def cell(self, size: int) -> float:
        """Return the area, or for one column the length, that each point of :meth:`grid` has."""
        return float(np.ptp(self.limits, axis=1).prod() / (size - 1) ** len(self.shown))


def choose_view(view: View | None, sets: dict[str, ArrayLike]) -> View:
    """Return the caller's view, or else one that frames the named sets of rows."""
    if isinstance(view, View):
        return view
    if view is not None or not sets:
        found = "be given when no rows are" if view is None else f"not be a {type(view).__name__}"
        raise InputError(f"view must {found}. Make one with ge.plots.View.of(rows).")
    (name, first), *others = sets.items()
    _as_numbers(first, name, min_rows=1)  # so that an error names the caller's argument
    alone = View.of(first)
    for name, rows in others:
        alone.project(rows, name)
    return View.of(*sets.values(), shown=alone.shown)


def frame(axes: Axes, view: View, title: str, height: str = "density") -> None:
    """Give axes the view's ranges and labels. With one column, ``height`` labels the other axis."""
    axes.set(xlim=view.limits[0], xlabel=view.labels[0], title=title)
    if len(view.shown) == 1:
        axes.set_ylabel(height)
    else:
        axes.set(ylim=view.limits[1], ylabel=view.labels[1])
    if view.square:
        axes.set_aspect("equal")
    else:
        axes.locator_params(nbins=5)


def _names(rows: Any) -> tuple[str, ...]:
    """Return a table's column names. Labels such as 0, 1, 2 may be made up, and do not count."""
    labels = [rows.name] if isinstance(rows, pd.Series) else list(getattr(rows, "columns", ()))
    return tuple(map(str, labels)) if any(isinstance(each, str) for each in labels) else ()


def _as_numbers(rows: Any, name: str, **limits: Any) -> FloatArray:
    if isinstance(rows, pd.DataFrame):
        for label, column in rows.items():
            if not pd.api.types.is_numeric_dtype(column):
                raise InputError(f"Column {label!r} of {name} is not numeric. Leave it out.")
            if column.isna().any():
                raise InputError(f"Column {label!r} of {name} has gaps. Drop their rows.")
    return as_samples(rows, name, **limits)


def _positions(shown: Sequence[str | int], names: tuple[str, ...], width: int) -> tuple[int, ...]:
    positions = []
    for column in [shown] if isinstance(shown, str | int) else shown:
        if isinstance(column, str) and column not in names:
            raise InputError(f"shown has {column!r}, which is not among {list(names[:20])}.")
        position = names.index(column) if isinstance(column, str) else column
        positions.append(as_count(position, "Each of shown", minimum=0, maximum=width - 1))
    if len(positions) > 2 or len(set(positions)) < len(positions):
        raise InputError(f"shown must give one column or two different ones, not {shown!r}.")
    return tuple(positions)


def _range(values: FloatArray) -> tuple[float, float]:
    """Return the range without the few values so far out that the rest would shrink to a dot."""
    low = np.quantile(values, _TAIL, method="higher")
    high = np.quantile(values, 1 - _TAIL, method="lower")
    reach = high - low if len(values) >= _ROWS_FOR_OUTLIERS and high > low else np.inf
    kept = values[(values >= low - reach) & (values <= high + reach)]
    return kept.min(), kept.max()


def _with_margin(low: float, high: float) -> tuple[float, float]:
    margin = _MARGIN * ((high - low) or abs(high) or 1)
    return float(low - margin), float(high + margin)


_ROWS = 5000
_COLUMNS = 256
_FEW_VALUES = 10
_EVEN_SPLIT = 0.75  # what the best cut explains of a uniform column; of a normal one, it is 0.64
_GROUPS_WEIGHT = 2


def informative_pair(rows: FloatArray) -> tuple[int, ...]:
    """Return the positions of the two columns that show most, whatever their units.

    A pair scores the share of all columns' variance, in ranks, that it predicts linearly (McCabe's
    principal variables), plus a bonus for each column that falls into separate groups. Columns with
    few values would draw stripes, so they come last. Only the first 256 columns compete.
    """
    if rows.shape[1] <= 2 or len(rows) < 3:
        return (0, 1)[: rows.shape[1]]
    spaced = np.linspace(0, len(rows) - 1, min(len(rows), _ROWS)).astype(int)
    table = pd.DataFrame(rows[spaced, :_COLUMNS])
    ranks = table.rank().to_numpy() - (len(table) + 1) / 2
    ranks /= np.linalg.norm(ranks, axis=0).clip(1e-12)
    correlation = ranks.T @ ranks
    reach = correlation @ correlation
    first, second = np.triu_indices(len(correlation), 1)
    r = correlation[first, second]
    explained = reach[first, first] + reach[second, second] - 2 * r * reach[first, second]
    explained /= (1 - r**2).clip(1e-6) * len(correlation)

    values = table.nunique().to_numpy()
    groups = np.array([max(0, _best_cut(column) - _EVEN_SPLIT) for column in table.to_numpy().T])
    bonus = np.where(values >= _FEW_VALUES, _GROUPS_WEIGHT * groups, -1 - 2 / values)
    best = np.argmax((explained + bonus[first] + bonus[second]).round(9))
    return int(first[best]), int(second[best])


def _best_cut(values: FloatArray) -> float:
    """Return the largest share of the variance that cutting the values in two explains."""
    ordered = np.sort(values.clip(*np.quantile(values, [0.02, 0.98])))
    if ordered[0] == ordered[-1]:
        return 0.0
    centred = (ordered - ordered.mean()) / np.ptp(ordered)
    below = np.arange(1, len(centred))
    between = np.cumsum(centred)[:-1] ** 2 / (below * (len(centred) - below))
    return float(between.max() / centred.var())
