"""FLD's density model: a round Gaussian on each centre, with variances fitted to real rows."""

import itertools
import math
from collections.abc import Callable, Iterable

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.models.mlp import Adam

# The fit stops short of its optimum, so the value depends on each of these, the authors' settings.
_BATCH_ROWS, _EPOCHS, _LEARNING_RATE = 10_000, 50, 0.5
_FEWEST_EPOCHS, _PATIENCE, _TOLERANCE = 7, 4, 5e-4
_FIRST_OFFSET, _MAX_LOG_VARIANCE, _BACKGROUND_SHRINK = 1e-3, 40, 0.9

#: Distances are kept between epochs up to this size, which holds 50,000 × 10,000 in float32.
KEPT_BYTES = 2 << 30

_ROWS_PER_BLOCK, _VALUES_PER_STRIP = 512, 1 << 17
# Smaller terms change no sum, and would be slow as subnormal numbers.
_LEAST_EXPONENT = -80
_JACKKNIFE_GROUPS = 20


class Mixture:
    """Round Gaussians of equal weight, each with its own variance, on centres in random order."""

    def __init__(self, centres: FloatArray) -> None:
        self._centres, self._norms = centres, np.vecdot(centres, centres)
        self._count, self._width = centres.shape
        self._log_variances = np.zeros(self._count)

    def fit(
        self, read: Callable[[slice], FloatArray], rows: int, dtype: np.dtype, progress: bool
    ) -> None:
        """Fit the variances to the rows that ``read`` gives, by Adam.

        During the fit, one more Gaussian at the rows' mean takes up those far from every centre.
        """
        starts = range(0, rows, _BATCH_ROWS)
        batches = [row_spans(start, min(start + _BATCH_ROWS, rows)) for start in starts]
        spans = list(itertools.chain(*batches))
        mean = sum(read(span).sum(axis=0) for span in spans) / rows
        kept: dict[int, FloatArray] = {}

        def squares(span: slice) -> FloatArray:
            if span.start in kept:
                return kept[span.start]
            block = read(span)
            to_mean = np.square(_BACKGROUND_SHRINK * (block - mean)).sum(axis=1)
            found = np.column_stack([self._squares(block), to_mean]).astype(dtype, copy=False)
            if span.stop * found[0].nbytes <= KEPT_BYTES:
                kept[span.start] = found
            return found

        nearest = np.full(self._count + 1, math.inf)
        for span in progress_bar(spans, label="FLD distances", enabled=progress):
            np.minimum(nearest, squares(span).min(axis=0), out=nearest)
        log_variances = np.append(np.log((nearest[:-1] + _FIRST_OFFSET) / self._width), 0)
        self._log_variances = log_variances[:-1]
        optimiser, history = Adam(log_variances, _LEARNING_RATE), list[float]()
        for _ in progress_bar(range(_EPOCHS), label="FLD fit", enabled=progress):
            losses = []
            for batch in batches:
                loss, gradient = self._loss_and_gradient(map(squares, batch), log_variances)
                optimiser.step(gradient)
                self._log_variances.clip(
                    -_MAX_LOG_VARIANCE, _MAX_LOG_VARIANCE, out=self._log_variances
                )
                losses.append(loss)
            history.append(float(np.mean(losses)))
            change = np.abs(np.subtract(history[-1 - _PATIENCE :], history[-1])).max()
            if len(history) >= _FEWEST_EPOCHS and change < _TOLERANCE:
                break

    def log_densities(self, rows: FloatArray) -> FloatArray:
        """Return each row's log density, and beside it the same without each group of centres."""
        terms = self._squares(rows)
        terms *= -np.exp(-self._log_variances) / 2
        terms += self._log_heights(self._log_variances)
        groups = np.array_split(terms, min(_JACKKNIFE_GROUPS, self._count), axis=1)
        sums = np.column_stack([_log_sum(group) for group in groups])
        sizes = np.array([group.shape[1] for group in groups])
        # The first choice leaves out no group.
        choices = ~np.eye(len(groups) + 1, len(groups), k=-1, dtype=bool)
        return np.column_stack([_log_sum(sums[:, on]) - np.log(sizes @ on) for on in choices])

    def _loss_and_gradient(
        self, blocks: Iterable[FloatArray], log_variances: FloatArray
    ) -> tuple[float, FloatArray]:
        """Return a batch's NLL for each feature, and its slope in each log variance."""
        slopes, heights = -np.exp(-log_variances) / 2, self._log_heights(log_variances)
        heights[:-1] -= math.log(self._count)
        shares, weighted_squares = np.zeros((2, len(slopes)))
        total, rows, step = 0.0, 0, max(1, _VALUES_PER_STRIP // len(slopes))
        for block in blocks:
            rows += len(block)
            own_slopes, own_heights = slopes.astype(block.dtype), heights.astype(block.dtype)
            for strip in np.split(block, range(step, len(block), step)):  # these stay in the cache
                terms = strip * own_slopes
                terms += own_heights
                largest = _exponentiate(terms)
                sums = terms.sum(axis=1)
                total += float(np.sum(largest + np.log(sums), dtype=np.float64))
                shares += (1 / sums) @ terms
                terms *= strip
                weighted_squares += (1 / sums) @ terms
        gradient = shares * self._width / 2 + weighted_squares * slopes
        return -total / (rows * self._width), gradient / (rows * self._width)

    def _squares(self, rows: FloatArray) -> FloatArray:
        """Return squared distances to the centres, in float64, since near copies matter most."""
        squares = (-2 * rows) @ self._centres.T
        squares += np.vecdot(rows, rows)[:, np.newaxis]
        squares += self._norms
        return squares.clip(min=0, out=squares)

    def _log_heights(self, log_variances: FloatArray) -> FloatArray:
        return -self._width / 2 * (log_variances + math.log(2 * math.pi))


def _exponentiate(terms: FloatArray) -> FloatArray:
    """Replace each term by exp(term − its row's largest), and return those largest ones."""
    largest = terms.max(axis=1)
    terms -= largest[:, np.newaxis]
    np.exp(np.maximum(terms, _LEAST_EXPONENT, out=terms), out=terms)
    return largest


def _log_sum(terms: FloatArray) -> FloatArray:
    terms = terms.copy()
    return _exponentiate(terms) + np.log(terms.sum(axis=1))


def row_spans(start: int, stop: int) -> list[slice]:
    """Divide a run of rows into blocks whose distances to every centre fit in memory."""
    return [
        slice(at, min(at + _ROWS_PER_BLOCK, stop)) for at in range(start, stop, _ROWS_PER_BLOCK)
    ]
