"""Straightening skewed columns, by one increasing map for both samples."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from ganeval_numba.core.checks import BoolArray, FloatArray
from ganeval_numba.density.mixture_growth import scout
from ganeval_numba.metrics.divergence.estimator.rows import Side

_LOPSIDED = 2.0  # one tail's length over the other's
_ROWS_PER_TAIL = 5
_TRIAL_SIZE = 3
_WORTHWHILE = 0.02  # nats a row and column; the map is fitted on all rows, which flatters it


def straighten(real: Side, fake: Side) -> tuple[Side, Side]:
    """Make the columns that are skewed in both samples Gaussian, if held-out rows favour that."""
    skewed = _is_skewed(real.rows) & _is_skewed(fake.rows)
    if not skewed.any():
        return real, fake
    pooled = np.concatenate([real.rows, fake.rows])
    log_slopes = np.zeros(len(pooled))
    for column in np.flatnonzero(skewed):
        pooled[:, column], slopes = _to_normal(pooled[:, column])
        log_slopes += np.log(slopes)
    gain, straight = 0.0, []
    for side, part in ((real, slice(len(real.rows))), (fake, slice(len(real.rows), None))):
        straight.append(replace(side, rows=pooled[part]))
        held = side.in_fold[0]
        gain += np.average(log_slopes[part][held], weights=side.weights[held])
        gain += scout(pooled[part], side.weights, held, _TRIAL_SIZE)[2]
        gain -= scout(side.rows, side.weights, held, _TRIAL_SIZE)[2]
    return (straight[0], straight[1]) if gain / 2 > _WORTHWHILE * skewed.sum() else (real, fake)


def _is_skewed(rows: FloatArray) -> BoolArray:
    tails = np.diff(np.quantile(rows, [0.02, 0.5, 0.98], axis=0), axis=0)
    return tails.max(axis=0) > _LOPSIDED * tails.min(axis=0)


def _to_normal(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Map piecewise linearly from quantiles to normal scores; return the images and the slopes."""
    scores = np.arange(-4, 4.1, 1 / 3)
    scores = scores[ndtr(-np.abs(scores)) * len(values) >= _ROWS_PER_TAIL]
    knots, first = np.unique(np.quantile(values, ndtr(scores)), return_index=True)
    if len(knots) < 2:
        return values, np.ones_like(values)
    piece = np.clip(np.searchsorted(knots, values) - 1, 0, len(knots) - 2)
    slopes = (np.diff(scores[first]) / np.diff(knots))[piece]
    return scores[first][piece] + slopes * (values - knots[piece]), slopes
