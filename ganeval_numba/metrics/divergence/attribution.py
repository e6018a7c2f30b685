"""A KL estimate that also says where the divergence comes from."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.results import Estimate
from ganeval_numba.base.sentences import listed

#: Rows of each sample from which the columns' shares are worked out.
ROWS_EXPLAINED = 1000
_NAMED, _MOST = 4, 0.8


@dataclass(frozen=True, eq=False)
class KLEstimate(Estimate):
    """An :class:`~ganeval_numba.Estimate` of the reverse KL, with its sources.

    Attributes
    ----------
    row_shares : (generated rows,)
        What each generated row adds to the value, in nats. The highest mark the least realistic
        or the most overproduced rows, and those of underproduced rows are negative. NaN for a row
        that was not used.
    """

    row_shares: FloatArray = field(default_factory=lambda: np.empty(0), repr=False)
    #: Some real and generated rows, under their column names, and the log ratio at each.
    _examples: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    _log_ratios: FloatArray = field(default_factory=lambda: np.empty(0), repr=False)

    @cached_property
    def column_shares(self) -> pd.Series:
        """The part of the value that each column carries, in nats, largest first.

        Regression trees learn the estimated log ratio from the columns, and each column gets its
        share of what they explain. So columns also answer for a wrong relation between them, and
        those that stand in for one another divide their part.
        """
        from sklearn.ensemble import ExtraTreesRegressor  # slow to import

        shares = np.zeros(self._examples.shape[1])
        if len(self._log_ratios):
            ranks = self._examples.rank(na_option="top")
            trees = ExtraTreesRegressor(10, min_samples_leaf=10, random_state=0)
            shares = trees.fit(ranks.to_numpy(), self._log_ratios).feature_importances_
        named = pd.Series(self.value * shares, self._examples.columns, name="nats")
        return named.sort_values(ascending=False, kind="stable")

    def source_notes(self) -> list[str]:
        """Name the columns that carry a clear divergence, if a few of them do."""
        if not self.interval or self.interval[0] <= 0.02 or self._examples.shape[1] < 3:
            return []
        shares = self.column_shares / self.value
        needed = int(np.searchsorted(shares.cumsum(), _MOST)) + 1
        if needed > min(_NAMED, len(shares) - 1):
            return []
        parts = [f"{name!r} ({100 * share:.0f} %)" for name, share in shares.iloc[:needed].items()]
        return [f"Most of this divergence comes from {listed(parts, needed)}."]
