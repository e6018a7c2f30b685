"""An invertible map that subtracts from a column what a smooth formula of the others predicts.

A column such as a price times a quantity, or a weight over a squared height, puts the rows on a
thin curved sheet. No mixture of a few ellipses can resolve its thickness, and so none notices a
model that gets the formula only roughly right. The formula's residual is an ordinary column.
"""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.stats import median_abs_deviation

from ganeval_numba.base.checks import FloatArray, IntArray

_FEWEST_FEATURES = 3  # in the plane, a mixture can follow a curve itself
_MOST_FORMULAS, _COLUMNS_TRIED, _MOST_PAIRS, _HIGHEST_DEGREE = 8, 4, 4, 5
_ROWS_PER_TERM, _MOST_ROWS = 20, 5000
# A formula must leave at most this share of the variance that a linear one leaves.
_MOST_LEFT = 0.25
# It is sought only where one product of two columns explains this share of that.
_FAINTEST = 0.1
# Detail finer than this share of a column's spread is the rounding of its numbers.
_FINEST = 1e-5
# The residual's spread is measured between these quantiles of the prediction.
_BANDS = (0.02, 0.1, 0.3, 0.7, 0.9, 0.98)
_ROWS_PER_BAND = 30


class _Formula(NamedTuple):
    """A polynomial that predicts one column from the others, and how far off it tends to be.

    ``powers`` has a row for each term. The error's ``log_spreads`` go with the predictions
    ``levels``, and ``left`` is its spread over all rows.
    """

    column: int
    powers: IntArray
    coefficients: FloatArray
    reach: FloatArray
    levels: FloatArray
    log_spreads: FloatArray
    left: float

    def errors(self, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each row's error, and the prediction."""
        predicted = _terms(rows.clip(-self.reach, self.reach), self.powers) @ self.coefficients
        return rows[:, self.column] - predicted, predicted

    def residuals(self, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the errors in units of their spread, and the log of the growth in volume."""
        errors, predicted = self.errors(rows)
        if self.left < _FINEST:  # blurred, so that float32 cannot be told from float64
            errors += np.random.default_rng(self.column).normal(0, _FINEST, len(rows))
        log_spreads = np.interp(predicted, self.levels, self.log_spreads)
        return errors / np.exp(log_spreads), -log_spreads


@dataclass(frozen=True, eq=False)
class Formulas:
    """Replaces some columns, one after another, by their residuals. The rows are standardised."""

    steps: list[_Formula]

    @classmethod
    def learn(cls, rows: FloatArray, kept: int = 0) -> "Formulas":
        """Find the columns, other than the first ``kept``, that lie near a curved sheet."""
        rows = rows[:: -(-len(rows) // _MOST_ROWS)].copy()
        steps: list[_Formula] = []
        free = list(range(kept, rows.shape[1])) if rows.shape[1] >= _FEWEST_FEATURES else []
        while free and len(steps) < _MOST_FORMULAS:
            # Each column's part that no linear formula of the others explains.
            centred = rows - rows.mean(axis=0)
            precision = np.linalg.pinv(centred.T @ centred, hermitian=True)
            left = centred @ precision / precision.diagonal().clip(np.finfo(float).tiny)
            pairs = _Products(rows)
            clues = {column: pairs.clues(left[:, column], column).max() for column in free}
            likeliest = sorted(free, key=clues.__getitem__, reverse=True)[:_COLUMNS_TRIED]
            fits = [
                _fitted(rows, column, pairs) for column in likeliest if clues[column] > _FAINTEST
            ]
            shares = [_share_left(fit, rows, left[:, fit.column]) for fit in fits]
            if not fits or min(shares) > _MOST_LEFT:
                break
            steps.append(best := fits[int(np.argmin(shares))])
            rows[:, best.column] = best.residuals(rows)[0]
            free.remove(best.column)
        return cls(steps)

    @property
    def parameters(self) -> int:
        """How many numbers were learnt."""
        return sum(len(step.coefficients) + len(step.levels) for step in self.steps)

    def __call__(self, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the mapped rows, and the log of the factor by which volume grows at each."""
        rows, log_volumes = rows.copy(), np.zeros(len(rows))
        for step in self.steps:
            rows[:, step.column], more = step.residuals(rows)
            log_volumes += more
        return rows, log_volumes


def _share_left(formula: _Formula, rows: FloatArray, linear_errors: FloatArray) -> float:
    """Return what a formula leaves of the variance: over all rows, or if more, in a typical one."""
    errors, column = formula.errors(rows)[0], rows[:, formula.column]
    typical, *before = (median_abs_deviation(each) for each in (errors, linear_errors, column))
    return max(formula.left / linear_errors.std(), typical / max(min(before), _FINEST)) ** 2


class _Products:
    """The products of every two columns, as clues to a formula."""

    def __init__(self, rows: FloatArray) -> None:
        self._centred = centred = (rows - rows.mean(axis=0)).astype(np.float32)
        squares = centred**2
        variances = squares.T @ squares / len(rows) - (centred.T @ centred / len(rows)) ** 2
        self._variances = variances.clip(1e-12)

    def clues(self, left: FloatArray, column: int) -> FloatArray:
        """Return the share of ``left`` that each product of two other columns explains."""
        centred, left = self._centred, (left / (left.std() or 1)).astype(np.float32)
        shares = (centred.T @ (centred * left[:, np.newaxis]) / len(left)) ** 2 / self._variances
        shares[column], shares[:, column] = 0, 0
        return shares


def _fitted(rows: FloatArray, column: int, pairs: _Products) -> _Formula:
    """Start from a linear formula, and add the products of two or three columns at a time."""
    (count, features), target = rows.shape, rows[:, column]
    linear = np.delete(np.eye(features + 1, features, dtype=int), column, axis=0)

    def solved(powers: IntArray) -> tuple[float, IntArray, FloatArray, FloatArray]:
        terms = _terms(rows, powers)
        inverse = np.linalg.pinv(terms)
        coefficients, leverages = inverse @ target, np.vecdot(terms, inverse.T)
        # Each row's error without that row, or a high power would be spent on every outlier.
        left = (target - terms @ coefficients) / (1 - leverages).clip(1e-9)
        schwarz = count * math.log(max(left.std(), _FINEST)) + len(powers) * math.log(count)
        return schwarz, powers, coefficients, left

    best, involved = solved(linear), set[int]()
    for _ in range(_MOST_PAIRS):
        start = best
        pair = set(divmod(int(pairs.clues(best[3], column).argmax()), features)) - {column}
        involved = involved | pair if len(involved | pair) <= 3 else pair
        for degree in range(2, _HIGHEST_DEGREE + 1):
            products = combinations_with_replacement(sorted(involved), degree)
            added = [np.bincount(factors, minlength=features) for factors in products]
            powers = np.unique(np.vstack([best[1], *added]), axis=0)
            if len(powers) * _ROWS_PER_TERM <= count:
                best = min(best, solved(powers), key=lambda fit: fit[0])
        if best is start:
            break
    _, powers, coefficients, left = best
    predicted = _terms(rows, powers) @ coefficients
    cuts = [
        round(share * count) for share in _BANDS if min(share, 1 - share) * count > _ROWS_PER_BAND
    ]
    bands = np.split(np.argsort(predicted), cuts)
    levels = np.array([predicted[band].mean() for band in bands])
    spreads = np.array([np.sqrt(np.mean(left[band] ** 2)) for band in bands]).clip(_FINEST)
    reach = 2 * np.abs(rows).max(axis=0)  # far beyond the rows, a high power must not overflow
    return _Formula(column, powers, coefficients, reach, levels, np.log(spreads), left.std())


def _terms(rows: FloatArray, powers: IntArray) -> FloatArray:
    terms = np.ones((len(powers), len(rows)))
    for term, axis in np.argwhere(powers):
        for _ in range(powers[term, axis]):
            terms[term] *= rows[:, axis]
    return terms.T
