"""Choosing the two columns of a wide table that are most worth a picture."""

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray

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
