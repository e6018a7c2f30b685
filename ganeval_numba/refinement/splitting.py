"""Which real rows are kept from every fit, and which fold each of the other rows belongs to."""

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import BoolArray, IntArray

# Half the real rows are held out until that is this many, and a third from three times as many.
_ENOUGH_HELD_OUT = 1000
# Rows are equal by chance if the table has few distinct ones, or if one is this common.
_DISTINCT_SHARE, _COMMONEST_SHARE, _FEW_COPIES = 0.05, 0.02, 8


def held_out_count(rows: int) -> int:
    """Return how many of so many real rows are held out."""
    return max(min(rows // 2, _ENOUGH_HELD_OUT), rows // 3)


def hold_out(real: pd.DataFrame, rng: np.random.Generator) -> BoolArray:
    """Choose the rows that only measure the result."""
    places = shuffle(real, rng)
    return places <= np.sort(places)[held_out_count(len(real)) - 1]


def shuffle(table: pd.DataFrame, rng: np.random.Generator) -> IntArray:
    """Return each row's place in a random order, the same for copies of one row.

    Copies on both sides of a split would let a fit see the rows that test it. Where rows coincide
    by chance, as in a table of a few categories, they are separate draws and get separate places.
    """
    identity, distinct = pd.factorize(row_hashes(table))
    most_copies = max(_FEW_COPIES, _COMMONEST_SHARE * len(table))
    if not mostly_distinct(table) or np.bincount(identity).max() > most_copies:
        return rng.permutation(len(table))
    return rng.permutation(len(distinct))[identity]


def mostly_distinct(table: pd.DataFrame) -> bool:
    """Whether some column takes so many values that equal rows are more likely copies."""
    return table.shape[1] > 1 and table.nunique().max() >= _DISTINCT_SHARE * len(table)


def row_hashes(table: pd.DataFrame) -> IntArray:
    """Return a number for each row, equal for equal rows."""
    return pd.util.hash_pandas_object(table, index=False).to_numpy()
