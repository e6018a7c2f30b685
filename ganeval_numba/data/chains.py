"""Successive draws of a Markov chain: reading them, and thinning them to independent rows."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import fft, special

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    IntArray,
    as_array,
    as_numbers,
    as_samples,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.matching import match_sets
from ganeval_numba.data.samples import Samples, is_frame
from ganeval_numba.data.streams import gathered, is_stream

# How often independent rows are taken for a chain, if they are declared one and if not.
_DECLARED_LEVEL, _UNDECLARED_LEVEL = 1e-3, 1e-5
_FEWEST_ROWS = 30
# Dependence is sought in the first rows and measured in more, in the columns that show it most.
_SOUGHT_ROWS, _MEASURED_ROWS, _COLUMNS = 5000, 200_000, 16
# A direct call may be one of thousands, so it looks at fewer.
_GLANCED_ROWS = 1000
# A chain's autocorrelation has begun to fall by this lag, and that of sorted classes has not.
_LATER = 4
# Classes have this many rows on average, or more. So few runs may have equal means by chance.
_ROWS_PER_CLASS, _FEW_RUNS = 10, 32
# Short runs can mimic a short chain, so in a declared one they may leave only this many standard
# errors of dependence.
_LONG_RUN, _LEFT_BY_CUTS = 40, 2
# Thinning may leave this share of rows equal to the one before, beyond chance.
_REPEATS_LEFT = 0.002


def is_serial(values: FloatArray, *, is_declared: bool) -> bool:
    """Say whether the order of the rows is a chain's. A declared chain needs less evidence."""
    level = _DECLARED_LEVEL if is_declared else _UNDECLARED_LEVEL
    values = values[:_SOUGHT_ROWS]
    if len(values) < _FEWEST_ROWS:
        return False
    is_free, groups = _unsorted(values)
    if not is_free.any():
        return False
    limit = -special.ndtri(level / (2 * is_free.sum() + 2))
    near, later = _repeats(values, 1).sum(), _repeats(values, 2 * _LATER).sum()
    scores = _scores(values[:, _slowest(values, is_free)])
    for column in scores.T:
        column -= (np.bincount(groups, column) / np.bincount(groups))[groups]
    is_sticky = near - later > max(limit * math.sqrt(near + later), 2 * _LATER)
    return is_sticky or (
        _evidence(scores[1:] * scores[:-1]) > limit
        and not _is_cyclic(scores)
        and not _is_in_runs(scores, _LEFT_BY_CUTS if is_declared else limit, limit)
    )


def moves_are_serial(values: FloatArray) -> bool:
    """Say whether the first rows still look like a chain's once immediate repeats are left out."""
    values = values[:_GLANCED_ROWS]
    return is_serial(values[np.append(True, ~_repeats(values, 1))], is_declared=False)


def independent_stride(values: FloatArray) -> int:
    """Return twice the longest autocorrelation time, or more if rows would still repeat.

    Of an autocorrelation that falls geometrically, that leaves e⁻⁴, or 2 %.
    """
    values = values[:_MEASURED_ROWS]
    correlations = _autocorrelations(_scores(values[:, _slowest(values, _unsorted(values)[0])]))
    # Geyer's initial monotone sequence: pairs of lags count while they are positive and falling.
    pairs = correlations[: len(values) // 2 * 2].reshape(-1, 2, correlations.shape[1]).sum(axis=1)
    times = 2 * np.minimum.accumulate(pairs.clip(min=0)).sum(axis=0) - 1
    stride = max(2, math.ceil(2 * times.max()))
    by_chance = _repeats(values, len(values) // 2).mean()
    allowed = by_chance + _REPEATS_LEFT + 4 * math.sqrt(by_chance / len(values))
    while stride < len(values) // 2 and _repeats(values, stride).mean() > allowed:
        stride = math.ceil(1.2 * stride)
    return stride


def _unsorted(values: FloatArray) -> tuple[BoolArray, IntArray]:
    """Return the columns that the rows are not sorted by, and the rows' runs in the others."""
    rises, falls = values[1:] > values[:-1], values[1:] < values[:-1]
    is_free, is_tie = np.ones(values.shape[1], bool), np.ones(len(rises), bool)
    while True:
        ups, downs = rises[is_tie].sum(axis=0), falls[is_tie].sum(axis=0)
        # A chain goes down as often as up. Rows sorted within each class turn back only rarely.
        is_sorted = is_free & (np.minimum(ups, downs) <= (ups + downs) // 20)
        if not is_sorted.any():
            return is_free, np.append(0, np.cumsum(~is_tie))
        is_free &= ~is_sorted
        is_tie &= ~(rises | falls)[:, is_sorted].any(axis=1)


def _slowest(values: FloatArray, is_free: BoolArray) -> IntArray:
    """Return the free columns whose steps are shortest beside those between distant rows."""
    places, first = np.flatnonzero(is_free), values[:_SOUGHT_ROWS]
    if len(places) <= _COLUMNS:
        return places
    half = len(first) // 2
    with np.errstate(all="ignore"):
        steps, leaps = (np.nansum(np.abs(first[k:] - first[:-k]), axis=0) for k in (1, half))
        return places[np.argsort((steps / leaps)[places], kind="stable")[:_COLUMNS]]


def _scores(values: FloatArray) -> FloatArray:
    """Return each column's normal scores and their sizes, standardised. Gaps rank last."""
    scores = np.empty(values.shape)
    for place, column in enumerate(values.T):
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        scores[:, place] = special.ndtri((np.cumsum(counts) - counts / 2) / len(column))[codes]
    scores = np.hstack([scores, np.abs(scores)])
    return (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-6)


def _repeats(values: FloatArray, lag: int) -> BoolArray:
    """Mark the rows that equal the row ``lag`` before them, apart from gaps."""
    differ = (values[lag:] > values[:-lag]) | (values[lag:] < values[:-lag])
    return np.count_nonzero(differ, axis=1) == 0


def _evidence(products: FloatArray) -> float:
    """Return the largest sum of a column, in standard errors."""
    return float(np.max(products.sum(axis=0) / np.maximum(np.linalg.norm(products, axis=0), 1e-6)))


def _autocorrelations(scores: FloatArray) -> FloatArray:
    """Return each column's autocorrelation at every lag, shape (lags, columns)."""
    size = fft.next_fast_len(2 * len(scores), real=True)
    power = np.abs(fft.rfft(scores, size, axis=0)) ** 2
    return fft.irfft(power, size, axis=0)[: len(scores)] / len(scores)


def _is_cyclic(scores: FloatArray) -> bool:
    """Whether some distant rows are as alike as neighbours, as when classes take turns."""
    rows, correlations = len(scores), _autocorrelations(scores).sum(axis=1)
    lags = np.arange(rows // 4, rows // 2 + 1)
    distant = np.max(correlations[lags] * rows / (rows - lags))
    return bool(distant > max(0.95 * correlations[1], 8 * correlations[0] / math.sqrt(rows)))


def _is_in_runs(scores: FloatArray, left: float, limit: float) -> bool:
    """Cut the rows where their mean changes most, and say whether that removes the dependence."""
    rows, rest = len(scores), scores.copy()
    cuts = {(0, rows): _best_cut(rest)}
    while len(cuts) < rows // _ROWS_PER_CLASS:
        for _ in range(1 + len(cuts) // 8):
            start, end = max(cuts, key=cuts.__getitem__)
            middle = start + cuts.pop((start, end))[1]
            for low, high in ((start, middle), (middle, end)):
                rest[low:high] -= rest[low:high].mean(axis=0)
                cuts[low, high] = _best_cut(rest[low:high])
        # A cut lowers the covariance at all short lags alike, so it cannot hide a chain's fall.
        fall = rest[:-_LATER] * (rest[1 : 1 - _LATER] - rest[_LATER:])
        allowed = limit if rows >= _LONG_RUN * len(cuts) else left
        if _evidence(rest[1:] * rest[:-1]) <= allowed and _evidence(fall) <= limit:
            edges = [*sorted(start for start, _ in cuts), rows]
            return len(cuts) <= _FEW_RUNS or not _runs_recur(scores, rest, edges)
    return False


def _best_cut(centred: FloatArray) -> tuple[float, int]:
    """Return how much of the sum of squares the best cut removes, and the rows before it."""
    if len(centred) < 2:
        return -1, 0
    before = np.arange(1, len(centred))
    sums = np.cumsum(centred[:-1], axis=0)
    gains = np.vecdot(sums, sums) * len(centred) / (before * before[::-1])
    return float(gains.max()), int(gains.argmax()) + 1


def _runs_recur(scores: FloatArray, rest: FloatArray, edges: list[int]) -> bool:
    """Whether most rows are in a run like another one. A chain returns to its modes."""
    means = np.array([scores[start:end].mean(axis=0) for start, end in pairwise(edges)])
    sizes, noise = np.diff(edges), np.sum(rest**2) / len(rest)
    gaps = np.array([np.sum((means - mean) ** 2, axis=1) for mean in means])
    are_alike = gaps <= noise * np.add.outer(1 / sizes, 1 / sizes)
    np.fill_diagonal(are_alike, False)
    return bool(sizes @ are_alike.any(axis=1) > len(rest) / 2)


# No fewer rows than this are kept.
_FEWEST_KEPT = 10
# The axes of an array are judged from this many steps along each.
_STEPS_TO_JUDGE = 200

LOOKS_LIKE_A_CHAIN = (
    "Each generated row resembles the one before it, as in a Markov chain. Intervals, tests and "
    "the reading assume independent rows, so they can accuse a correct sampler. If these rows "
    "are a chain, pass chain=True (--chain)."
)


def end_to_end(draws: Any, name: str) -> Any:
    """Join the chains of an array shaped (chains, draws, features); return anything else as is."""
    draws = gathered(draws, name).values if is_stream(draws) else draws
    if isinstance(draws, Samples) or is_frame(draws) or as_array(draws, name).ndim != 3:
        return draws
    chains = as_numbers(draws, name, keep_float32=True)
    count, length, width = chains.shape
    rows = as_samples(chains.reshape(count * length, width), name, keep_float32=True)
    if min((count - 1) * length, count * (length - 1)) >= _STEPS_TO_JUDGE:
        corner = chains[:_STEPS_TO_JUDGE, :_STEPS_TO_JUDGE, :16]
        across, along = (np.abs(np.diff(corner, axis=axis)).mean(axis=(0, 1)) for axis in (0, 1))
        if np.any(across < 0.75 * along):
            raise InputError(
                f"{name} has shape {chains.shape}, and its draws seem to follow one another along "
                "the first axis. Chains need (chains, draws, features): swap the first two axes."
            )
    return rows


def looks_like_a_chain(samples: Samples) -> bool:
    """Whether rows depend on those before them, in a way that sorting does not explain."""
    return samples.statistics is None and is_serial(_as_numbers(samples), is_declared=False)


def order_notes(fake: Samples | FloatArray) -> tuple[str, ...]:
    """Warn a direct call of a chain that was not declared. Repeats have a note of their own."""
    if not moves_are_serial(_as_numbers(fake) if isinstance(fake, Samples) else fake):
        return ()
    return (
        "Each generated row resembles the one before it, as in a Markov chain. This result assumes "
        "independent rows, so it can accuse a correct sampler. If these rows are a chain, thin it, "
        "as chain=True does.",
    )


def chain_rows(samples: Samples, *, min_rows: int = 0) -> tuple[IntArray, tuple[str, ...]]:
    """Return the draws that lie far enough apart to count as independent, and a note on that."""
    values = _as_numbers(samples)
    rows = len(values)
    if not is_serial(values, is_declared=True):
        return np.arange(rows), (
            f"The rows of {samples.name} show no dependence, or only that of sorted rows, so all "
            "were used.",
        )
    wanted = independent_stride(values)
    stride = min(wanted, rows // _FEWEST_KEPT)
    kept = np.arange((rows - 1) % stride, rows, stride)
    note = (
        f"{samples.name} is a chain, so one draw in {stride:,} was used, to make the rows nearly "
        f"independent: {len(kept):,} of its {rows:,}."
    )
    if len(kept) < min_rows:
        raise InputError(f"{note} At least {min_rows} are needed, so run the chain longer.")
    if stride < wanted:
        note += (
            " Even those depend on one another, so trust no interval or test. Run the chain longer."
        )
    return kept, (note,)


def thinned_chain(samples: Samples) -> Samples:
    """Return the independent draws of a chain, with a note. Statistics have none to choose from."""
    if samples.statistics is not None:
        return samples
    kept, notes = chain_rows(samples)
    return (samples if len(kept) == samples.rows else samples.take_rows(kept)).noted(*notes)


def independent_draws(real: Any, fake: Any, chain: bool) -> tuple[Any, Any, tuple[str, ...]]:
    """Apply the ``chain`` argument of a direct call, and return both sets and any note."""
    if not chain:
        return real, fake, ()
    real, fake = match_sets(("real", real), ("fake", end_to_end(fake, "fake")), encode=False)
    kept, notes = chain_rows(fake)
    return real, fake.take_rows(kept), notes


def _as_numbers(samples: Samples) -> FloatArray:
    """Return the rows with categories, and any labels, numbered in the order of appearance."""
    if samples.table is None and samples.labels is None:
        return np.asarray(samples)
    import pandas as pd  # slow to import

    def numbers(column: Any) -> Any:
        if column.dtype.kind == "M":
            return (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
        return (
            column if column.dtype.kind == "f" else pd.factorize(column, use_na_sentinel=False)[0]
        )

    labels = [] if samples.labels is None else [numbers(samples.labels).astype(np.float32)]
    if samples.table is None:
        return np.column_stack([*labels, np.asarray(samples)])
    return np.column_stack([*labels, *(numbers(each) for _, each in samples.table.items())])
