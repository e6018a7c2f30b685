"""Simple synthesisers of a table, each with a known strength and a known fault.

Each takes a DataFrame of numbers, categories, booleans and dates, gaps included, and returns one
with the same columns and types.
"""

import numpy as np
import pandas as pd
from scipy import special

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_count, as_number, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Table
from ganeval_numba.models.fitting import fit_gan


def independent_columns(table: pd.DataFrame, n: int, *, rng: Seed = 0) -> pd.DataFrame:
    """Draw each column by itself, which keeps every column's shape and loses every relation."""
    n, generator = _checked_size(table, n), as_rng(rng)
    return _gather(table, [generator.integers(len(table), size=n) for _ in table.columns])


def gaussian_copula(table: pd.DataFrame, n: int, *, rng: Seed = 0) -> pd.DataFrame:
    """Draw from the columns' own values, tied together by the correlations of their ranks.

    This keeps every column's shape and its rounding, and relations that only rise or only fall.
    It loses clusters and curves. It copies no row, although rounded values can match by chance.
    """
    n, generator = _checked_size(table, n), as_rng(rng)
    orders = [_ascending_rows(column, generator) for _, column in table.items()]
    gaps = [column.isna().to_numpy() for _, column in table.items()]
    # Each column has two Gaussian variables: one for its value, and one for whether it is a gap.
    scores = [_normal_scores(order, len(table)) for order in orders]
    scores += [_normal_scores(_shuffled_argsort(gap, generator), len(table)) for gap in gaps]
    by_value, by_gap = np.split(_correlated_uniforms(np.array(scores), n, generator), 2)

    rows: list[IntArray] = []
    for order, gap, value, chance in zip(orders, gaps, by_value, by_gap, strict=True):
        chosen = np.full(n, np.argmax(gap))
        present = chance < 1 - gap.mean()
        places = np.minimum(value[present] * len(order), len(order) - 1)
        chosen[present] = order[places.astype(int)]
        rows.append(chosen)
    return _gather(table, rows)


def noisy_copies(
    table: pd.DataFrame, n: int, *, noise: float = 0.02, rng: Seed = 0
) -> pd.DataFrame:
    """Copy ``n`` rows, repeating none until all have been used, and blur their numbers and dates.

    ``noise`` is the blur's standard deviation, as a share of the column's. Whole numbers stay
    whole, and categories and gaps are copied as they are.
    """
    n, generator = _checked_size(table, n), as_rng(rng)
    noise = as_number(noise, "noise", minimum=0)
    copies = table.iloc[np.resize(generator.permutation(len(table)), n)].reset_index(drop=True)
    for place, (_, column) in enumerate(table.items()):
        if _has_order(column) and column.count() > 1:
            blur = pd.Series(generator.normal(scale=noise, size=n)) * column.std()
            blurred = copies.iloc[:, place] + blur
            if column.dtype.kind != "M" and (column.dropna() % 1 == 0).all():
                blurred = blurred.round().clip(column.min(), column.max())
            copies.isetitem(place, blurred.astype(column.dtype))
    return copies


def _checked_size(table: pd.DataFrame, n: int) -> int:
    if not isinstance(table, pd.DataFrame) or len(table) < 2 or table.empty:
        raise InputError("table must be a DataFrame with at least two rows and one column.")
    return as_count(n, "n")


def _has_order(column: pd.Series) -> bool:
    return column.dtype.kind in "iufM"


def _gather(table: pd.DataFrame, rows: list[IntArray]) -> pd.DataFrame:
    """Take each column's cells from rows of its own."""
    columns = [
        column.iloc[chosen].reset_index(drop=True)
        for (_, column), chosen in zip(table.items(), rows, strict=True)
    ]
    return pd.concat(columns, axis=1)


def _ascending_rows(column: pd.Series, generator: np.random.Generator) -> IntArray:
    """Return the rows that hold a value, by ascending value, with ties in random order."""
    codes, _ = pd.factorize(column, sort=_has_order(column))
    order = _shuffled_argsort(codes, generator)
    return order[codes[order] >= 0]


def _shuffled_argsort(keys: np.ndarray, generator: np.random.Generator) -> IntArray:
    return np.lexsort((generator.random(len(keys)), keys))


def _normal_scores(order: IntArray, size: int) -> FloatArray:
    """Give the rows in ``order`` ascending normal quantiles, and the other rows zero."""
    scores = np.zeros(size)
    scores[order] = special.ndtri((np.arange(len(order)) + 0.5) / max(len(order), 1))
    return scores


def _correlated_uniforms(scores: FloatArray, n: int, generator: np.random.Generator) -> FloatArray:
    lengths = np.linalg.norm(scores, axis=1, keepdims=True)
    directions = scores / np.where(lengths > 0, lengths, 1)
    normals = generator.multivariate_normal(
        np.zeros(len(scores)), directions @ directions.T, size=n, method="eigh"
    )
    return special.ndtr(normals.T)


def gan_rows(table: pd.DataFrame, n: int, *, rng: Seed = 0) -> pd.DataFrame:
    """Fit a GAN to a table, and return ``n`` of its rows.

    A category is learnt as a whole number. A gap is learnt as a flag beside a typical value.
    """
    generator = as_rng(rng)
    (coded,) = read_tables(table=table)
    gaps = np.isnan(coded.cells)
    typical = pd.DataFrame(coded.cells.T).quantile(0.5, interpolation="nearest").fillna(0)
    has_gaps = gaps.any(axis=1)
    filled = np.where(gaps, typical.to_numpy()[:, np.newaxis], coded.cells)
    gan = fit_gan(np.vstack([filled, gaps[has_gaps]]).T, rng=generator)

    cells, flags = np.split(np.array(gan.sample(n, rng=generator), float).T, [len(filled)])
    cells[has_gaps] = np.where(flags > 0.5, np.nan, cells[has_gaps])
    for column, codes in zip(coded.columns, cells, strict=True):
        if column.is_category:
            codes[:] = codes.round().clip(0, len(column.levels) - 1)
    return Table(coded.columns, cells).to_frame()
