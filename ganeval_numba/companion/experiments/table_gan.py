"""``fit_gan``, which learns numbers, as a synthesiser of a table of any kinds of column."""

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.data.table import Column, code_tables
from ganeval_numba.models.fitting import fit_gan


def gan_rows(table: pd.DataFrame, n: int, *, rng: Seed = 0) -> pd.DataFrame:
    """Fit a GAN to a table, and return ``n`` of its rows.

    A category is learnt as a whole number. A gap is learnt as a flag beside a typical value.
    """
    generator = as_rng(rng)
    (coded,) = code_tables(table=table)
    gaps = np.isnan(coded.cells)
    typical = pd.DataFrame(coded.cells.T).quantile(0.5, interpolation="nearest").fillna(0)
    has_gaps = gaps.any(axis=1)
    filled = np.where(gaps, typical.to_numpy()[:, np.newaxis], coded.cells)
    gan = fit_gan(np.vstack([filled, gaps[has_gaps]]).T, rng=generator)

    cells, flags = np.split(np.array(gan.sample(n, rng=generator), float).T, [len(filled)])
    cells[has_gaps] = np.where(flags > 0.5, np.nan, cells[has_gaps])
    columns = zip(coded.columns, cells, strict=True)
    return pd.DataFrame({column.name: _decoded(column, values) for column, values in columns})


def _decoded(column: Column, cells: FloatArray) -> pd.Series:
    if column.kind == "category":
        codes = pd.Series(cells.round().clip(0, len(column.levels) - 1))
        return codes.map(dict(enumerate(column.levels)))
    return pd.Series(pd.to_datetime(cells, unit="s") if column.kind == "date" else cells)
