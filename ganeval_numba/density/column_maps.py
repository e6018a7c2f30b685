"""Increasing maps that give each column a bell shape, which a mixture of ellipses can fit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri, stdtrit

from ganeval_numba.base.checks import FloatArray

_FREEDOMS = (4.0, 2.0, 1.0)
_STEPS_PER_PIECE = 4


@dataclass(frozen=True, eq=False)
class ColumnMaps:
    """For some of the columns, a broken line through increasing ``places`` and their ``images``.

    ``parameters`` counts the numbers that were learnt, besides each column's centre and scale.
    """

    places: dict[int, FloatArray]
    images: FloatArray
    parameters: int

    def __call__(self, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the mapped rows, and the log of the factor by which volume grows at each."""
        mapped, log_volumes = rows.copy(), np.zeros(len(rows))
        for column, places in self.places.items():
            mapped[:, column], log_slopes = _broken_line(rows[:, column], places, self.images)
            log_volumes += log_slopes
        return mapped, log_volumes


def column_maps(rows: FloatArray, weights: FloatArray) -> Iterator[ColumnMaps]:
    """Yield maps to the normal shape, and then to Student shapes with ever longer tails.

    The first leaves alone the columns that are normal already. The others suit columns that tend
    to be extreme together.
    """
    size = weights.sum()
    # The outermost pieces hold about five rows, and more rows allow more pieces.
    reach, edge = -ndtri([min(5 / size, 0.25), 0.5 / size])
    knots = np.array([-edge, *np.linspace(-reach, reach, 2 * round(0.9 * size**0.25) + 1), edge])
    steps = np.arange(_STEPS_PER_PIECE * (len(knots) - 1) + 1) / _STEPS_PER_PIECE
    scores = np.interp(steps, np.arange(len(knots)), knots)
    quantiles = np.array([_quantiles(values, weights, ndtr(knots)) for values in rows.T])
    places = dict(enumerate(PchipInterpolator(knots, quantiles, axis=1)(scores)))

    def gain(column: int) -> float:
        images, log_slopes = _broken_line(rows[:, column], places[column], scores)
        normal = -(1 + math.log(np.cov(rows[:, column], aweights=weights))) / 2
        return float(weights @ (log_slopes - images**2 / 2 - normal))

    learnt = len(knots) - 2
    uneven = {column: places[column] for column in places if gain(column) > learnt}
    yield ColumnMaps(uneven, scores, learnt * len(uneven))
    for freedom in _FREEDOMS:
        yield ColumnMaps(places, stdtrit(freedom, ndtr(scores)), learnt * len(places))


def _quantiles(values: FloatArray, weights: FloatArray, levels: FloatArray) -> FloatArray:
    order = np.argsort(values)
    ranks = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    return np.interp(levels, ranks, values[order])


def _broken_line(
    values: FloatArray, places: FloatArray, images: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the values' images and log slopes."""
    slopes = np.diff(images) / np.maximum(np.diff(places), 1e-12)
    piece = np.searchsorted(places[1:-1], values)
    line = images[piece] + slopes[piece] * (values - places[piece])
    # Past the ends, a steep last piece must not throw rows so far that their squares swamp a sum.
    inside = np.clip(line, images[0], images[-1])
    growth = np.log1p(np.abs(line - inside) / images[-1])
    return inside * (1 + growth), np.log(slopes)[piece] - growth
