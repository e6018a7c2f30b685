"""The log ratio of two tables' laws by the chain rule: a sum over columns, each given the earlier.

Each term is small even where the whole is far beyond what one classifier can read. A network is
first fitted to both sides together, and a copy of it then to each side. Both copies see equally
many rows, so for equal laws their errors cancel exactly, however much they overfit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.data.table import Table
from ganeval_numba.kernels.autoregressive import run_rows
from ganeval_numba.kernels.lanes import UNITS
from ganeval_numba.kernels.threads import in_threads
from ganeval_numba.ratio.cells import Coded, Coder
from ganeval_numba.ratio.rows import FOLDS

# Passes over the rows, and the steps of the nodes' vectors, the inputs' vectors and the tables.
# The copies overfit on purpose: what held them back would make every difference read low.
_SHARED_PASSES, _SHARED_RATES = 2, (0.5, 1.0, 0.03)
_OWN_PASSES, _OWN_RATES = 5, (1.0, 1.5, 0.06)
# The spread of the first vectors, and the squared gradient that each parameter starts with.
_START, _FIRST_SQUARE = 0.05, 1.0


@dataclass
class _Network:
    """The parameters of ``run_rows``."""

    coder: Coder
    vectors: FloatArray
    squares: FloatArray
    tables: FloatArray

    @classmethod
    def random(cls, coder: Coder, rng: np.random.Generator) -> "_Network":
        vectors = rng.normal(0, _START, coder.vector_count * UNITS).astype(np.float32)
        tables = np.tile(np.array([0, _FIRST_SQUARE], np.float32), (coder.table_size, 1))
        return cls(coder, vectors, np.full(coder.vector_count, _FIRST_SQUARE, np.float32), tables)

    def restarted(self) -> "_Network":
        """Return a copy whose steps are long again."""
        copy = _Network(self.coder, self.vectors.copy(), self.squares.copy(), self.tables.copy())
        for squares in (copy.squares, copy.tables[:, 1]):
            squares[:] = _FIRST_SQUARE
        return copy

    def learn(
        self,
        coded: Coded,
        rows: IntArray,
        passes: int,
        rates: tuple[float, ...],
        rng: np.random.Generator,
    ) -> None:
        order = np.concatenate([rng.permutation(rows) for _ in range(passes)])
        self._run(coded, order, np.outer([1, 0], rates), np.empty((0, 0), np.float32))

    def log_chances(self, coded: Coded, rows: IntArray) -> FloatArray:
        found = np.empty((len(rows), coded.cells.shape[1]), np.float32)
        self._run(coded, rows, np.zeros((2, 3)), found)
        return found

    def _run(self, coded: Coded, rows: IntArray, rates: FloatArray, found: FloatArray) -> None:
        coder, scratch = self.coder, np.empty(coded.cells.shape[1] * UNITS, np.float32)
        shape = coder.layout, coder.parents, coder.paths
        parameters = self.vectors, self.squares, self.tables
        run_rows(
            rows.astype(np.int32),
            *coded,
            *shape,
            *parameters,
            rates.astype(np.float32),
            scratch,
            found,
        )


class Chain:
    """A pair of networks for each fold, fitted without that fold.

    Parameters
    ----------
    real, fake
        Aligned tables, whose first ``given`` columns are conditions.
    folds
        The fold of each real and then each generated row.
    """

    def __init__(
        self,
        real: Table,
        fake: Table,
        folds: IntArray,
        given: int,
        rng: np.random.Generator,
    ) -> None:
        self._coder = coder = Coder(real, fake, given)
        self._coded = coded = coder(real.joined(fake))
        is_fake, streams = np.arange(len(folds)) >= len(real), rng.spawn(FOLDS)
        self._pairs: dict[int, list[_Network]] = {}
        #: Whether the networks of each fold learnt from each row, as (folds, rows).
        self.has_seen = np.zeros((FOLDS, len(folds)), bool)

        def fit(some: slice) -> None:
            for fold in range(FOLDS)[some]:
                stream = streams[fold]
                sides = [np.flatnonzero((folds != fold) & side) for side in (~is_fake, is_fake)]
                sides = [stream.permutation(side)[: min(map(len, sides))] for side in sides]
                self.has_seen[fold, np.concatenate(sides)] = True
                self._pairs[fold] = _fit_pair(coder, coded, sides, stream)

        in_threads(fit, FOLDS, steps_each=coded.cells.size * 100)

    def by_fold(self) -> FloatArray:
        """Return each fold's terms at the rows that it was given, as (folds, rows, columns)."""
        rows = np.arange(len(self._coded.cells))
        found = np.empty((FOLDS, *self._coded.cells.shape), np.float32)

        def read(some: slice) -> None:
            for fold in range(FOLDS)[some]:
                found[fold] = _terms(self._pairs[fold], self._coded, rows)

        in_threads(read, FOLDS, steps_each=self._coded.cells.size * 20)
        return found

    def alone(self, is_own: BoolArray) -> FloatArray:
        """Return the terms at one side's rows, as (rows, columns), with no column given."""
        cells, size = self._coded.cells + 1, len(self._coder.paths) + 1
        own, other = (
            np.bincount(cells[side].ravel(), minlength=size) for side in (is_own, ~is_own)
        )
        shares = (own - 0.5).clip(0.5) / (is_own.sum() - 1), (other + 0.5) / (~is_own).sum()
        return np.append(0, np.log(shares[0] / shares[1])[1:])[cells[is_own]]

    def at(self, table: Table, folds: IntArray) -> FloatArray:
        """Return the (rows, columns) terms of other rows, each by the networks of its fold."""
        coded, found = self._coder(table), np.empty(table.cells.shape[::-1], np.float32)

        def read(some: slice) -> None:
            for fold in range(FOLDS)[some]:
                rows = np.flatnonzero(folds == fold)
                found[rows] = _terms(self._pairs[fold], coded, rows)

        in_threads(read, FOLDS, steps_each=found.size * 5)
        return found


def _fit_pair(
    coder: Coder, coded: Coded, sides: Sequence[IntArray], rng: np.random.Generator
) -> list[_Network]:
    shared = _Network.random(coder, rng)
    shared.learn(coded, np.concatenate(sides), _SHARED_PASSES, _SHARED_RATES, rng)
    pair = [shared.restarted(), shared.restarted()]
    for network, rows in zip(pair, sides, strict=True):
        network.learn(coded, rows, _OWN_PASSES, _OWN_RATES, rng)
    return pair


def _terms(pair: list[_Network], coded: Coded, rows: IntArray) -> FloatArray:
    return pair[1].log_chances(coded, rows) - pair[0].log_chances(coded, rows)
