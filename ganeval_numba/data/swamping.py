"""Whether a few columns, by their units alone, make up nearly all of the distance between rows."""

import numpy as np

from ganeval_numba.base.results import listed
from ganeval_numba.data.samples import Samples

_SHARE = 0.99
# Pixels also differ widely in spread, but there it takes dozens of them to make up that share.
_FEW, _MOST = 5, 20
_RATIO = 20
_VALUES_SCREENED = 4_000_000


def swamping_note(real: Samples) -> str:
    """Name the columns that swamp the rest; return nothing if none does, or they are an embedding.

    They do if at most 5 of them, or up to 20 that are no more than half, hold 99 % of the
    variance, and the median other column that varies has under a twentieth of the widest's spread.
    """
    if real.is_embedding or real.is_encoded or real.is_mixed:
        return ""
    if real.statistics is not None:
        variances = real.statistics.covariance.diagonal()
    else:
        values = np.asarray(real)
        values = values[:: 1 + values.size // _VALUES_SCREENED]
        with np.errstate(over="ignore", invalid="ignore"):
            variances = np.nan_to_num((values - values[:1]).var(axis=0, dtype=np.float64))
    order = np.argsort(-variances, kind="stable")[: np.count_nonzero(variances)]
    shares = np.cumsum(variances[order] / variances.max())
    count = 1 + int(np.sum(shares < _SHARE * shares.max(initial=0)))
    if count >= len(order) or count > np.clip(len(order) // 2, _FEW, _MOST):
        return ""
    if np.median(np.sqrt(variances[order[count:]])) * _RATIO > np.sqrt(variances.max()):
        return ""
    names = listed([f"{real.frame_columns[n]!r:.40}" for n in order[:count]], count)
    return (
        f"Over 99 % of the variance lies in {'column' if count == 1 else 'columns'} {names}, so "
        'distances all but ignore the other columns. Pass scale="standard" to evaluate or compare '
        "(--scale standard) to weigh them alike."
    )
