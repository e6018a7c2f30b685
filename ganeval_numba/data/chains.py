"""Successive draws of a Markov chain: reading them, and thinning them to independent rows."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special, stats

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    IntArray,
    as_numbers,
    as_samples,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import Table

# How often independent rows are taken for a chain, if they are declared one and if not.
_DECLARED_LEVEL, _UNDECLARED_LEVEL = 1e-3, 1e-5
_FEWEST_ROWS = 30
# Dependence is sought in the first rows and measured in more, in the columns that show it most.
_SOUGHT_ROWS, _MEASURED_ROWS, _COLUMNS = 5000, 200_000, 16
# No fewer rows than this are kept.
_FEWEST_KEPT = 10
# The axes of an array are judged from this many steps along each.
_STEPS_TO_JUDGE = 200
# A chain's autocorrelation has begun to fall by this lag, and that of sorted classes has not.
_LATER = 4
# Classes have this many rows on average, or more. So few runs may have equal means by chance.
_ROWS_PER_CLASS, _FEW_RUNS = 10, 32
# Short runs can mimic a short chain, so in a declared one they may leave only this many standard
# errors of dependence.
_LONG_RUN, _LEFT_BY_CUTS = 40, 2
# Thinning may leave this share of rows equal to the one before, beyond chance.
_REPEATS_LEFT = 0.002
# A synthesiser that writes row after row may echo the last one faintly. A mixed table is taken for
# a chain only if successive values correlate by more than this.
_STRONG = 0.5


def from_chains(draws: NDArray[Any], name: str) -> Samples:
    """Put the chains of an array shaped (chains, draws, features) end to end."""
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
    return Samples.of_array(name, rows, groups=np.repeat(np.arange(count), length))


def looks_like_a_chain(samples: Samples) -> bool:
    """Whether rows depend on those before them, in a way that sorting does not explain."""
    return samples.table is not None and is_serial(_as_numbers(samples), is_declared=False)


def moves_like_a_chain(samples: Samples) -> bool:
    """Whether rows still look like a chain's once immediate repeats, or weights, are left out."""
    if samples.table is None:
        return False
    values = _as_numbers(samples)[:_SOUGHT_ROWS]
    values = values[np.append(True, ~_repeats(values, 1))]
    if samples.is_mixed:
        scores = _scores(values)
        if np.all((scores[1:] * scores[:-1]).sum(axis=0) <= _STRONG * (scores**2).sum(axis=0)):
            return False
    return is_serial(values, is_declared=False)


def thinned(samples: Samples, *, is_declared: bool = True) -> Samples:
    """Return the draws that lie far enough apart to count as independent, with a note on that."""
    if samples.table is None:
        return samples
    rows, whole = len(samples.table), replace(samples, notes=())
    wanted = _stride(_as_numbers(samples), samples.groups)
    if wanted == 1:
        text = f"The rows of {samples.name} show no dependence, or only that of sorted rows"
        return replace(samples, source=whole).noted(Note(f"{text}, so all were used.", "no_chain"))
    stride = max(1, min(wanted, rows // _FEWEST_KEPT))
    kept = np.arange((rows - 1) % stride, rows, stride)
    text = (
        f"{samples.name} {'is' if is_declared else 'looks like'} a Markov chain, so one draw in "
        f"{stride:,} was used, to make the rows nearly independent: {len(kept):,} of its {rows:,}."
    )
    if stride < wanted:
        text += " Even those depend on one another, so trust no interval or test. Run it longer."
    if not is_declared:
        text += " If its rows are independent, pass chain=False (--no-chain)."
    return replace(samples.take_rows(kept), source=whole).noted(Note(text, "chain"))


def independent_cells(draws: Samples, place: int) -> Table:
    """Return one column of a chain, thinned only as far as that column needs."""
    column = draws.cells.take_columns([place])
    stride = _stride(column.cells.T, draws.groups)
    return column.take_rows(np.arange((len(column) - 1) % stride, len(column), stride))


def effective_size(draws: FloatArray) -> float:
    """Return the bulk effective size of (chains, draws), as Vehtari et al. (2021) define it."""
    halves = _normal_scores(_halves(draws))
    count, length = halves.shape
    if not np.ptp(halves):
        return float(halves.size)
    centred = halves - halves.mean(axis=1, keepdims=True)
    covariances = _autocorrelations(centred.T).mean(axis=1)
    within = covariances[0] * length / (length - 1)
    total = covariances[0] + halves.mean(axis=1).var(ddof=1)
    correlations = np.append(1, 1 - (within - covariances[1:]) / total)
    # Geyer's initial monotone sequence: pairs of lags count while they are positive and falling.
    pairs = correlations[: (length - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    end = int(np.argmax(np.append(pairs[:-1], 0) <= 0))
    time = 2 * np.minimum.accumulate(pairs[:end]).sum() - 1 + max(correlations[2 * end], 0)
    return float(count * length / max(time, 1 / math.log10(count * length)))


def r_hat(draws: FloatArray) -> float:
    """Return the rank-normalised split R-hat of (chains, draws), the worse of bulk and tails."""
    halves = _halves(draws)
    ratios = []
    for values in (halves, np.abs(halves - np.median(halves))):
        scores = _normal_scores(values)
        between, within = scores.mean(axis=1).var(ddof=1), scores.var(axis=1, ddof=1).mean()
        ratios.append(between / within if within > 1e-20 else math.inf if between > 1e-20 else 0)
    return math.sqrt(max(ratios) + 1 - 1 / halves.shape[1])


def by_chain(draws: Samples, place: int) -> FloatArray:
    """Return one column as (chains, draws). Gaps rank last."""
    count = 1 if draws.groups is None else int(draws.groups[-1]) + 1
    return np.nan_to_num(draws.cells.cells[place], nan=1e38).reshape(count, -1)


def _halves(draws: FloatArray) -> FloatArray:
    half = draws.shape[1] // 2
    return np.vstack([draws[:, :half], draws[:, -half:]])


def _normal_scores(values: FloatArray) -> FloatArray:
    ranks = stats.rankdata(values, axis=None).reshape(values.shape)
    return special.ndtri((ranks - 3 / 8) / (values.size + 1 / 4))


def _stride(values: FloatArray, groups: IntArray | None) -> int:
    """Return the step between independent draws. Chains that disagree do not make it longer."""
    if groups is not None:
        shaped = values.reshape(int(groups[-1]) + 1, -1, values.shape[1])
        values = (shaped - shaped.mean(axis=1, keepdims=True)).reshape(values.shape)
    is_dependent = is_serial(values, is_declared=True, may_be_sorted=groups is None)
    return independent_stride(values) if is_dependent else 1


def _as_numbers(samples: Samples) -> FloatArray:
    """Return the rows, after any labels, with levels numbered in the order of their appearance."""
    table = samples.cells
    if samples.labels is None and not any(column.is_category for column in table.columns):
        return table.cells.T

    def numbered(values: NDArray[Any]) -> FloatArray:
        _, first, codes = np.unique(values, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first))[codes].astype(np.float32)

    labels = [] if samples.labels is None else [numbered(samples.labels)]
    if not samples.is_table:
        return np.column_stack([*labels, table.cells.T])
    return np.column_stack(
        [*labels, *(numbered(v) if c.is_category else v for c, v in table.items())]
    )


def is_serial(values: FloatArray, *, is_declared: bool, may_be_sorted: bool = True) -> bool:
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
    if is_sticky or _evidence(scores[1:] * scores[:-1]) <= limit:
        return bool(is_sticky)
    left = _LEFT_BY_CUTS if is_declared else limit
    return not may_be_sorted or not (_is_cyclic(scores) or _is_in_runs(scores, left, limit))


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
