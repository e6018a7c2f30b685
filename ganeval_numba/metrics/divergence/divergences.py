"""Reverse KL, forward KL and Jensen-Shannon divergence from two sets of samples."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import BoolArray, FloatArray, Seed, as_choice, as_rng, as_sample_pair
from ganeval_numba.base.concurrency import one_thread
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, MethodNote, ShowsAsText, listed
from ganeval_numba.data.chains import chain_rows, end_to_end, order_notes
from ganeval_numba.data.matching import match_sets
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import code_tables, some_rows
from ganeval_numba.metrics.divergence.estimation import METHODS, MIN_ROWS, estimate
from ganeval_numba.ratio.rows import MAX_ROWS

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


@dataclass(frozen=True)
class Divergences(ShowsAsText):
    """The three divergences between one pair of samples, in nats."""

    reverse_kl: KLEstimate
    forward_kl: Estimate
    js_divergence: Estimate

    def __str__(self) -> str:
        return (
            f"Reverse KL: {self.reverse_kl}\nForward KL: {self.forward_kl}\n"
            f"Jensen-Shannon: {self.js_divergence}"
        )


def reverse_kl(
    real: ArrayLike, fake: ArrayLike, *, method: str = "auto", chain: bool = False, rng: Seed = 0
) -> KLEstimate:
    """Estimate ``KL(p_g ‖ p_r) = E_fake log(p_g / p_r)``, in nats.

    It runs from 0 to infinity, and lower is better. It punishes samples that the real
    distribution would not produce, and forgives dropped modes: losing one of two costs log 2.

    Parameters
    ----------
    real, fake : (rows, features)
        At least 50 rows; past 20,000, a random 20,000 are used. Without ``chain``, distinct rows
        must be independent draws, and repeats count as weights. DataFrames may hold categories,
        dates and gaps. With over 64 features, or over 32 and few rows, the samples are projected
        onto the directions in which they differ most, and the result is a lower bound.
    method
        ``"auto"`` learns an invertible map that straightens the real rows, fits a Gaussian or
        Student mixture to each sample under it, and lets a classifier compete with those. Its
        parts are ``"mixture"`` and ``"classifier"``. ``"knn"`` (Wang, Kulkarni and Verdú, 2009) is
        the quickest, and ``"kde"`` compares kernel estimates with cross-validated bandwidths.
    chain
        ``fake`` holds successive draws of a Markov chain, or is shaped (chains, draws, features).
        It is thinned until its rows count as independent, with a note.
    rng
        Chooses folds, simulated rows and the classifier's training.

    Returns
    -------
    KLEstimate
        With a 95 % interval, ``row_shares`` and ``column_shares``.
        Its ``status`` is ``"lower bound"`` if fake rows lie where real rows
        are too scarce to measure, and the interval then ends at infinity. It is ``"unreliable"``
        if neither value nor interval should be trusted. No estimator can see structure finer
        than the spacing of the rows.

    Examples
    --------
    Unit Gaussians one unit apart differ by half a nat.

    >>> import numpy as np
    >>> real, fake = np.random.default_rng(0).normal(size=(2, 5000))
    >>> low, high = reverse_kl(real, fake + 1).interval
    >>> low < 0.5 < high
    True
    """
    return estimate_divergences(real, fake, method=method, chain=chain, rng=rng).reverse_kl


def forward_kl(
    real: ArrayLike, fake: ArrayLike, *, method: str = "auto", chain: bool = False, rng: Seed = 0
) -> Estimate:
    """Estimate ``KL(p_r ‖ p_g) = E_real log(p_r / p_g)``, in nats.

    It runs from 0 to infinity, and lower is better. It punishes real rows that the generator
    would not produce, and forgives invented ones. For a thin or mode-dropping generator it is
    huge or infinite, and samples give only a lower bound. Arguments and notes are as for
    :func:`reverse_kl`.
    """
    return estimate_divergences(real, fake, method=method, chain=chain, rng=rng).forward_kl


def js_divergence(
    real: ArrayLike, fake: ArrayLike, *, method: str = "auto", chain: bool = False, rng: Seed = 0
) -> Estimate:
    """Estimate ``½ KL(p_r ‖ m) + ½ KL(p_g ‖ m)``, where ``m = (p_r + p_g) / 2``, in nats.

    It runs from 0 to log 2, and lower is better. Once the samples stop overlapping it stays at
    log 2, however far apart they move. Arguments and notes are as for :func:`reverse_kl`.
    """
    return estimate_divergences(real, fake, method=method, chain=chain, rng=rng).js_divergence


def estimate_divergences(
    real: ArrayLike, fake: ArrayLike, *, method: str = "auto", chain: bool = False, rng: Seed = 0
) -> Divergences:
    """Estimate all three divergences for the price of one; see :func:`reverse_kl`."""
    as_choice(method, "method", METHODS)
    first, second = match_sets(
        ("real", real), ("fake", end_to_end(fake, "fake") if chain else fake), encode=False
    )
    for side in (first, second):
        if side.statistics is not None:
            raise InputError(f"{side.name} holds only statistics. Give the samples themselves.")
    if chain:
        kept, notes = chain_rows(second, min_rows=MIN_ROWS)
        found = divergences_of(*_inputs(first, second.take_rows(kept)), method, rng, {})
        row_shares = np.full(second.rows or 0, np.nan)
        row_shares[kept] = found.reverse_kl.row_shares
    else:
        found = divergences_of(*_inputs(first, second), method, rng, memory={})
        notes, row_shares = order_notes(second), found.reverse_kl.row_shares
    return Divergences(
        replace(found.reverse_kl, row_shares=row_shares).noted(*notes),
        found.forward_kl.noted(*notes),
        found.js_divergence.noted(*notes),
    )


def divergences_of(
    real: Any, fake: Any, method: str, rng: Seed, memory: dict[bytes, Any]
) -> Divergences:
    """Estimate from two arrays or frames. ``memory`` keeps fits to ``real`` for later calls."""
    # Samples are often drawn from the same seed, and our noise must not repeat theirs.
    generator = as_rng(int(as_rng(rng).integers(2**63)))
    *samples, names, categories = _as_cells(real, fake)
    *streams, fitting = generator.spawn(3)
    used = [some_rows(len(each), MAX_ROWS, s) for each, s in zip(samples, streams, strict=True)]
    notes = [
        MethodNote(
            f"To save time, a random {MAX_ROWS:,} of the {len(each):,} {name} rows were used."
        )
        for name, each in zip(("real", "generated"), samples, strict=True)
        if len(each) > MAX_ROWS
    ]
    real, fake = (
        each if len(each) <= MAX_ROWS else each[rows]
        for each, rows in zip(samples, used, strict=True)
    )
    # A fit can magnify a product's last bits, which depend on the thread count.
    with one_thread(openmp=False):
        found, log_ratios = estimate(real, fake, categories, method, fitting, memory)
    reverse, forward, js = (each.noted(*notes) for each in found)
    row_shares = np.full(len(samples[1]), np.nan)
    row_shares[used[1]] = log_ratios[1] / len(fake)
    shown = [some_rows(len(each), ROWS_EXPLAINED, fitting) for each in (real, fake)]
    examples = pd.DataFrame(np.vstack([real[shown[0]], fake[shown[1]]]), columns=names)
    at_examples = np.concatenate([log_ratios[0][shown[0]], log_ratios[1][shown[1]]])
    sources = {"row_shares": row_shares, "_examples": examples, "_log_ratios": at_examples}
    return Divergences(KLEstimate(**vars(reverse), **sources), forward, js)


def _as_cells(real: Any, fake: Any) -> tuple[FloatArray, FloatArray, pd.Index, BoolArray]:
    """Return both samples with gaps as infinity, the columns' names, and which are categories."""
    if isinstance(real, pd.DataFrame):
        tables = code_tables(real=real, fake=fake, min_rows=MIN_ROWS)
        first, second = (np.nan_to_num(table.cells.T, nan=np.inf) for table in tables)
        kinds = np.array([column.kind for column in tables[0].columns])
        return first, second, tables[0].names, kinds == "category"
    first, second = as_sample_pair(real, fake, min_rows=MIN_ROWS, keep_float32=True)
    return first, second, pd.RangeIndex(first.shape[1]), np.zeros(first.shape[1], bool)


def _inputs(real: Samples, fake: Samples) -> tuple[Any, Any]:
    """Return tables as they are, since encoding their categories and gaps would blur them."""
    if real.is_table or fake.table is not None:
        return real.to_frame(), fake.to_frame()
    return real.features, fake.features
