"""Tables as inputs for trees, in a form that no monotone change of a column alters."""

import numpy as np
from scipy.stats import rankdata

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.data.table import Table
from ganeval_numba.metrics.tabular.bins import common_levels


def tree_inputs(first: Table, second: Table, *, levels: int) -> FloatArray:
    """Return the rows of both tables, of shape (rows, columns), with no gaps.

    A number or a date becomes its rank, from 0 to 1, and a gap −1. A category becomes its place
    among the ``levels`` most common, from 1, and a gap 0.
    """
    inputs = np.hstack([first.cells, second.cells])
    for column, cells in zip(first.columns, inputs, strict=True):
        present = ~np.isnan(cells)
        if column.kind == "category":
            cells[present] = 1 + common_levels(cells[present].astype(np.intp), levels)
        else:
            cells[present] = rankdata(cells[present]) / len(cells)
        cells[~present] = 0 if column.kind == "category" else -1
    return np.ascontiguousarray(inputs.T)
