"""Cutting a table's columns into cells, and arranging those for the chain-rule network.

The cuts use the pooled rows, so they favour neither side. Cutting can only lower a divergence.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.data.table import Column, Table, present

# Bins for a column of numbers grow as the cube root of the rows, up to the most.
_BINS_PER_ROOT, _MOST_BINS = 1.2, 32
# A tail is cut again and again, at a quarter of its share, while it holds so many rows.
_TAIL_ROWS = 20
# Rarer levels share a cell, as do those past the most.
_LEVEL_ROWS, _MOST_LEVELS = 4, 500
# A coarse value is a cell's first choices down its tree.
_COARSE_DEPTH = 3
#: Each column has tables for so many related ones, and for the pairs among the closest of those.
PARENTS, _PAIRED = 6, 3
_ROWS_FOR_PARENTS, _BLOCK = 4000, 256
# A column is cut along what its parents leave of it, if that is under this share of its spread.
_LEFT_SHARE = 0.4
_KNOTS, _ROWS_PER_TERM = (0.1, 0.3, 0.5, 0.7, 0.9), 20
# A column has a density if it has more values than this, and none holds this share of the rows.
_FEW_VALUES, _HEAP = 10, 0.06
# Nor may a chasm of so many of its usual ranges part a few wild values from those within so many.
_CHASM, _BULK = 100, 3


@dataclass(frozen=True)
class Cut:
    """One column's cells, the last of which is for gaps.

    Attributes
    ----------
    edges
        For numbers, the upper end of each cell but the last two. For levels, each one's cell.
    paths
        For each cell, twice each node of a balanced tree on the way to it, plus the choice there.
    coarse, scores
        Each cell's group of neighbours, and its normal score.
    """

    is_category: bool
    edges: FloatArray
    paths: list[list[int]]
    coarse: IntArray
    scores: FloatArray

    @classmethod
    def of(cls, column: Column, values: FloatArray) -> "Cut":
        """Cut the pooled values of a column."""
        known = present(values)
        if column.is_category:
            counts = np.bincount(known.astype(np.intp), minlength=len(column.levels))
            ranks = np.argsort(np.argsort(-counts, kind="stable"))
            edges = np.minimum(ranks, min(_MOST_LEVELS, int(np.sum(counts >= _LEVEL_ROWS))))
            size = int(edges.max(initial=0)) + 2
        else:
            edges = _edges(np.sort(known))
            size = len(edges) + 2
        counts = np.bincount(_cells(column.is_category, edges, size, values), minlength=size)
        paths = _tree(counts)
        prefixes = [hash(tuple(path[:_COARSE_DEPTH])) for path in paths]
        shares = (np.cumsum(counts[:-1]) - counts[:-1] / 2 + 0.5) / (len(known) + 1)
        scores = np.append(special.ndtri(shares), 0) * (not column.is_category)
        return cls(column.is_category, edges, paths, np.unique(prefixes, False, True)[1], scores)

    def __len__(self) -> int:
        return len(self.paths)

    def __call__(self, values: FloatArray) -> IntArray:
        """Return each value's cell."""
        return _cells(self.is_category, self.edges, len(self), values)


class Coded(NamedTuple):
    """Rows as ``kernels.autoregressive.run_rows`` takes them, which explains the parts."""

    cells: NDArray[np.int32]
    inputs: NDArray[np.int32]
    scores: NDArray[np.float32]
    contexts: NDArray[np.int32]


class _Trend(NamedTuple):
    """A broken line in each parent, or a step for each of its common levels."""

    parents: list[int]
    knots: list[FloatArray]
    slopes: FloatArray

    def terms(self, table: Table) -> FloatArray:
        parts: list[FloatArray] = [np.ones((1, len(table)))]
        for parent, knots in zip(self.parents, self.knots, strict=True):
            values, column = table.cells[parent], knots[:, np.newaxis]
            if table.columns[parent].is_category:
                parts.append(1.0 * (values == column))
            else:
                bends = np.maximum(values - column[2:], 0)
                parts.append(np.nan_to_num(np.vstack([values - column[0], bends])) / knots[1])
        return np.vstack(parts).T

    def left(self, table: Table, place: int) -> FloatArray:
        return table.cells[place] - self.terms(table) @ self.slopes


class Coder:
    """Turns aligned tables into the network's input. The first ``given`` columns are not predicted.

    Attributes
    ----------
    layout, parents, paths
        As ``run_rows`` takes them.
    vector_count, table_size
        How many parameters the network needs.
    """

    def __init__(self, real: Table, fake: Table, given: int = 0) -> None:
        pool, self._given = real.joined(fake), given
        self._inputs = [Cut.of(*each) for each in pool.items()]
        related = _related(self._inputs, pool, np.arange(len(pool)) >= len(real))
        self._related = [own if place >= given else [] for place, own in enumerate(related)]
        self._trends = {
            place: trend
            for place, own in enumerate(self._related)
            if own and is_smooth(real.columns[place], real.cells[place])
            if (trend := _trend(real, place, own))
        }
        self._outputs = [
            Cut.of(pool.columns[n], self._trends[n].left(pool, n)) if n in self._trends else cut
            for n, cut in enumerate(self._inputs)
        ]
        self._lay_out()

    def _lay_out(self) -> None:
        width, depth = len(self._inputs), max(len(p) for cut in self._outputs for p in cut.paths)
        self.layout = np.zeros((width, 5), np.int32)
        self.parents = np.full((width, PARENTS), -1, np.int32)
        paths = [path for cut in self._outputs for path in cut.paths]
        self.paths = np.array([path + [-1] * (depth + 1 - len(path)) for path in paths], np.int32)
        self._first_inputs, self._lookups = [], list[tuple[int, int, tuple[int, ...], bool]]()
        vectors = entries = 0
        for place, (own, cut) in enumerate(zip(self._related, self._outputs, strict=True)):
            nodes, first = max(len(cut) - 1, 1), len(self._lookups)
            keys = [((), True), *(((n,), True) for n in own)]
            keys += [((n,), False) for n in own if not self._inputs[n].is_category]
            keys += [(pair, False) for pair in combinations(own[:_PAIRED], 2)]
            for key, is_fine in keys:
                self._lookups.append((entries, nodes, key, is_fine))
                entries += nodes * int(np.prod([self._size(n, is_fine) for n in key]))
            sloped = [n for n in own if not self._inputs[n].is_category]
            self.parents[place, : len(sloped)] = sloped
            self.layout[place] = first, len(self._lookups), vectors + 2, entries, vectors
            self._first_inputs.append(vectors + 2 + nodes)
            vectors += 2 + nodes + self._size(place, True) + self._size(place, False)
            entries += nodes * PARENTS
        self.vector_count, self.table_size = vectors, entries

    def _size(self, place: int, is_fine: bool) -> int:
        cut = self._inputs[place]
        return len(cut) if is_fine else int(cut.coarse.max()) + 1

    def __call__(self, table: Table) -> Coded:
        """Code some rows."""
        fine = [cut(values) for cut, values in zip(self._inputs, table.cells, strict=True)]
        coarse = [cut.coarse[cells] for cut, cells in zip(self._inputs, fine, strict=True)]
        shape = len(table), len(fine)
        coded = Coded(
            np.empty(shape, np.int32),
            np.empty((*shape, 2), np.int32),
            np.empty(shape, np.float32),
            np.empty((len(table), len(self._lookups)), np.int32),
        )
        first_path = 0
        for n, (cut, first) in enumerate(zip(self._outputs, self._first_inputs, strict=True)):
            cells = cut(self._trends[n].left(table, n)) if n in self._trends else fine[n]
            coded.cells[:, n] = -1 if n < self._given else first_path + cells
            coded.inputs[:, n, 0] = first + fine[n]
            coded.inputs[:, n, 1] = first + len(self._inputs[n]) + coarse[n]
            coded.scores[:, n] = self._inputs[n].scores[fine[n]]
            first_path += len(cut)
        for n, (start, nodes, key, is_fine) in enumerate(self._lookups):
            value: IntArray | int = 0
            for parent in key:
                value = value * self._size(parent, is_fine) + (fine if is_fine else coarse)[parent]
            coded.contexts[:, n] = start + nodes * value
        return coded


def is_smooth(column: Column, values: FloatArray) -> bool:
    """Whether a column has a density, but for any rounding: many values, no gap, heap or chasm."""
    if column.is_category or np.isnan(values).any():
        return False
    found, counts = np.unique(values, return_counts=True)
    if len(found) <= _FEW_VALUES or counts.max() >= _HEAP * len(values) + 5:
        return False
    low, high = np.quantile(values, [0.05, 0.95])
    bulk = found[(found >= low - _BULK * (high - low)) & (found <= high + _BULK * (high - low))]
    beyond = np.r_[bulk[0] - found[found < bulk[0]][-1:], found[found > bulk[-1]][:1] - bulk[-1]]
    return not np.any(beyond > _CHASM * (high - low))


def _cells(is_category: bool, edges: FloatArray, size: int, values: FloatArray) -> IntArray:
    gaps = np.isnan(values)
    if is_category:
        return np.append(edges, size - 1)[np.where(gaps, -1, values).astype(np.intp)]
    return np.where(gaps, size - 1, np.searchsorted(edges, values))


def _edges(ordered: FloatArray) -> FloatArray:
    """Give each common value a cell, and cut the rest into equally full bins with finer tails."""
    values, counts = np.unique(ordered.astype(np.float64), return_counts=True)
    bins = int(min(_BINS_PER_ROOT * len(ordered) ** (1 / 3), _MOST_BINS))
    if len(values) <= bins:
        return values[:-1]
    is_common = counts >= len(ordered) / bins / 2
    rest = np.repeat(values[~is_common], counts[~is_common])
    # A thin remainder beside a heap, such as incomes beside many zeros, keeps some bins of its own.
    count = int(min(max(bins * len(rest) / len(ordered), bins / 3), len(rest) / _TAIL_ROWS)) + 1
    tails = [share for k in (1, 2, 3) if (share := 1 / count / 4**k) * len(rest) >= _TAIL_ROWS]
    shares = np.r_[tails, np.arange(1, count) / count, 1 - np.array(tails)]
    cuts = np.r_[
        rest[(shares * len(rest)).astype(int)], values[is_common], values[:-1][is_common[1:]]
    ]
    return np.unique(cuts[cuts < values[-1]])


def _tree(counts: IntArray) -> list[list[int]]:
    """Part the gaps from the rest, and then halve the rows again and again."""
    paths: list[list[int]] = [[] for _ in counts]
    ends, nodes = np.append(0, np.cumsum(counts + 0.5)), 0
    pending = [(0, len(counts) - (counts[-1] == 0))]
    while pending:
        low, high = pending.pop()
        if high - low > 1:
            halves = np.abs(ends[low + 1 : high] - (ends[low] + ends[high]) / 2)
            middle = high - 1 if high == len(counts) else low + 1 + int(halves.argmin())
            for cell in range(low, high):
                paths[cell].append(2 * nodes + (cell >= middle))
            pending += [(low, middle), (middle, high)]
            nodes += 1
    return paths


def _related(cuts: list[Cut], pool: Table, is_fake: BoolArray) -> list[list[int]]:
    """Return for each column the earlier ones that say most about it, on either side."""
    width = len(cuts)
    if width > _BLOCK:  # pairs would outgrow the columns, so only nearby ones are held together
        blocks = [range(start, min(start + _BLOCK, width)) for start in range(0, width, _BLOCK)]
        found = ((b, _related([cuts[n] for n in b], pool.take_columns(b), is_fake)) for b in blocks)
        return [[block[n] for n in own] for block, related in found for own in related]
    coarse = np.array(
        [cut.coarse[cut(values)] for cut, values in zip(cuts, pool.cells, strict=True)]
    )
    starts = np.append(0, np.cumsum(coarse.max(axis=1) + 1))
    shared = np.zeros((width, width))
    for side in (is_fake, ~is_fake):
        codes = coarse[:, np.flatnonzero(side)[:_ROWS_FOR_PARENTS]].T + starts[:-1]
        flags = np.zeros((len(codes), starts[-1]), np.float32)
        np.put_along_axis(flags, codes, 1, axis=1)
        joint = flags.T @ flags
        apart = np.outer(*2 * [joint.diagonal().clip(1)]) / len(codes)
        # Each filled cell adds about a half by chance.
        terms = special.xlogy(joint, joint / apart) - (joint > 0) / 2
        shared += np.add.reduceat(np.add.reduceat(terms, starts[:-1], 0), starts[:-1], 1) / len(
            codes
        )
    return [
        np.argsort(-shared[n, :n].round(6), kind="stable")[:PARENTS].tolist() for n in range(width)
    ]


def _trend(real: Table, place: int, parents: list[int]) -> _Trend | None:
    """Return what the parents predict of a column, if that is most of it."""
    has_bends = len(real) >= _ROWS_PER_TERM * len(parents) * (len(_KNOTS) + 1)
    knots = []
    for parent in parents:
        values = present(real.cells[parent]).astype(np.float64)
        if real.columns[parent].is_category or not len(values):
            levels, counts = np.unique(values, return_counts=True)
            knots.append(
                levels[counts >= 2 * _ROWS_PER_TERM] if len(values) else np.array([0, 1.0])
            )
        else:
            bends = np.unique(np.quantile(values, _KNOTS)) if has_bends else np.empty(0)
            knots.append(np.r_[np.median(values), np.ptp(values) or 1, bends])
    trend, values = _Trend(parents, knots, np.empty(0)), real.cells[place].astype(np.float64)
    terms = trend.terms(real)
    if len(real) < _ROWS_PER_TERM * terms.shape[1] / 2:
        return None
    trend = trend._replace(
        slopes=np.linalg.lstsq(terms.T @ terms, terms.T @ values, rcond=1e-12)[0]
    )
    left, whole = (
        np.ptp(np.quantile(each, [0.05, 0.95])) for each in (trend.left(real, place), values)
    )
    # What an exact formula leaves is rounding error. The rules see a broken one.
    return trend if 1e-6 * whole < left < _LEFT_SHARE * whole else None
