"""Stand-ins for synthesisers with one known fault each, made from the rows of a real table."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import BoolArray, Seed, as_choice, as_number, as_rng
from ganeval_numba.base.errors import InputError

#: The category that ``"invented category"`` adds.
INVENTED = "(invented)"

# A column of numbers with fewer distinct values is more like a category.
_MANY_VALUES = 13
# The least share of a category worth losing, and the least rank correlation of a relation.
_COMMON, _RELATED = 0.1, 0.5


class TableFault(NamedTuple):
    """How to spoil a column, which columns that suits, and the moderate size in ``unit``."""

    spoil: Callable[[pd.Series, float, np.random.Generator], pd.Series]
    suits: Callable[[pd.DataFrame, Hashable], bool]
    moderate: float
    unit: str


def plant(
    table: pd.DataFrame, fault: str, column: Hashable, *, strength: float = 1.0, rng: Seed = 0
) -> pd.DataFrame:
    """Return a copy of ``table`` with one of ``TABLE_FAULTS`` in one column.

    ``strength`` multiplies the fault's moderate size. The other columns stay as they are.
    """
    about = TABLE_FAULTS[as_choice(fault, "fault", TABLE_FAULTS)]
    if column not in table.columns:
        raise InputError(f"column must be one of the table's columns, not {column!r}.")
    size = about.moderate * as_number(strength, "strength", minimum=0)
    spoilt = table.copy()
    spoilt[column] = about.spoil(table[column], size, as_rng(rng))
    return spoilt


def suitable_columns(table: pd.DataFrame, fault: str) -> list[Hashable]:
    """Return the columns in which a fault can be planted."""
    suits = TABLE_FAULTS[as_choice(fault, "fault", TABLE_FAULTS)].suits
    return [name for name in table.columns if suits(table, name)]


def _is_filled(table: pd.DataFrame, name: Hashable) -> bool:
    return bool(table[name].notna().mean() > 0.8)


def _is_number(table: pd.DataFrame, name: Hashable) -> bool:
    column = table[name]
    return column.dtype.kind in "iuf" and column.nunique() >= _MANY_VALUES


def _is_worded(table: pd.DataFrame, column: Hashable) -> bool:
    return _is_category(table, column) and not pd.api.types.is_bool_dtype(table[column])


def _is_category(table: pd.DataFrame, name: Hashable) -> bool:
    shares = table[name].value_counts(normalize=True)
    return table[name].dtype.kind not in "iufM" and int(sum(shares >= _COMMON)) > 1


def _is_related(table: pd.DataFrame, name: Hashable) -> bool:
    if not _is_number(table, name):
        return False
    correlations = table.select_dtypes("number").corr("spearman")[name].drop(name)
    return bool(correlations.abs().max() >= _RELATED)


def _some(column: pd.Series, share: float, generator: np.random.Generator) -> BoolArray:
    return generator.permutation(len(column)) < round(share * len(column))


def _shift(column: pd.Series, size: float, generator: np.random.Generator) -> pd.Series:
    return column + generator.choice([-1, 1]) * size * column.std()


def _narrow(column: pd.Series, size: float, _: np.random.Generator) -> pd.Series:
    return column.median() + (column - column.median()) / 2**size


def _widen(column: pd.Series, size: float, _: np.random.Generator) -> pd.Series:
    return column.median() + (column - column.median()) * 2**size


def _flatten(column: pd.Series, size: float, generator: np.random.Generator) -> pd.Series:
    chosen = _some(column, size, generator) & column.notna()
    return column.astype(float).mask(chosen, column.median())


def _overshoot(column: pd.Series, size: float, generator: np.random.Generator) -> pd.Series:
    below = column.min() - column.std() * generator.uniform(1, 3, len(column))
    return column.astype(float).mask(_some(column, size, generator), below)


def _blank(column: pd.Series, size: float, generator: np.random.Generator) -> pd.Series:
    holds_gaps = column.astype("boolean") if column.dtype == bool else column
    return holds_gaps.mask(_some(column, size, generator))


def _lose_category(column: pd.Series, size: float, generator: np.random.Generator) -> pd.Series:
    """Give a share of the rows of the rarest common category the category of another row."""
    shares = column.value_counts(normalize=True)
    lost = column.isin(shares[shares >= _COMMON].index[-1:]).to_numpy()
    rows, others = np.arange(len(column)), np.flatnonzero(~lost & column.notna().to_numpy())
    chosen = lost & _some(column, size, generator)
    rows[chosen] = generator.choice(others, np.count_nonzero(chosen))
    return column.iloc[rows].set_axis(column.index)


def _invent_category(column: pd.Series, size: float, generator: np.random.Generator) -> pd.Series:
    return column.astype("string").mask(_some(column, size, generator), INVENTED).astype("category")


def _favour_category(column: pd.Series, size: float, generator: np.random.Generator) -> pd.Series:
    return column.mask(_some(column, size, generator), column.value_counts().index[1])


def _shuffle(column: pd.Series, size: float, generator: np.random.Generator) -> pd.Series:
    rows, chosen = np.arange(len(column)), _some(column, size, generator)
    rows[chosen] = generator.permutation(rows[chosen])
    return column.iloc[rows].set_axis(column.index)


_ROWS = "of the rows"

TABLE_FAULTS = {
    "shifted": TableFault(_shift, _is_number, 0.5, "standard deviations"),
    "narrow": TableFault(_narrow, _is_number, 1.0, "halvings of the spread"),
    "wide": TableFault(_widen, _is_number, 1.0, "doublings of the spread"),
    "constant": TableFault(_flatten, _is_number, 1.0, _ROWS),
    "out of range": TableFault(_overshoot, _is_number, 0.05, _ROWS),
    "gaps": TableFault(_blank, _is_filled, 0.15, _ROWS),
    "lost category": TableFault(_lose_category, _is_category, 1.0, "of the category's rows"),
    "invented category": TableFault(_invent_category, _is_worded, 0.05, _ROWS),
    "shares": TableFault(_favour_category, _is_category, 0.4, _ROWS),
    "lost relation": TableFault(_shuffle, _is_related, 0.6, _ROWS),
}
