"""Invertible maps that make a cloud of rows easy for a mixture of ellipses to fit.

A column map gives each column a bell shape. A shear moves each row along one direction, by a
function of its position along another. It keeps volumes, and costs only two directions' worth of
parameters, so it stays affordable in dozens of dimensions, where following each bend with more
components of a mixture does not. Shears are found by projection pursuit.
"""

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


_STARTS, _CLIMB, _MOST_ROUNDS = 24, 8, 12
_KNOTS = np.linspace(-2.4, 2.4, 9)  # in standard deviations
# A search of Gaussian rows finds a share of about 4.5 features / rows of some variance explained.
_EVIDENCE = 9.0
_NEARLY_BEST = 0.75


@dataclass(frozen=True, eq=False)
class Shears:
    """Shears of whitened rows, each as its two directions and its shift at each knot."""

    centre: FloatArray
    whitener: FloatArray
    steps: list[tuple[FloatArray, FloatArray, FloatArray]]

    @classmethod
    def learn(cls, rows: FloatArray, rng: np.random.Generator) -> "Shears":
        """Remove the strongest bends, until those that remain could be chance."""
        (count, features), centre = rows.shape, rows.mean(axis=0)
        whitener = _whitener(rows - centre)
        current, steps = (rows - centre) @ whitener, []
        directions: FloatArray = rng.normal(size=(features, _STARTS))
        threshold = _EVIDENCE * max(features, len(_KNOTS)) / count
        for _ in range(_MOST_ROUNDS):
            again = _whitener(current)
            white, undo = current @ again, np.linalg.inv(again)
            directions, strengths, evidence = _climb(white.astype(np.float32), directions)
            strengths[evidence <= threshold] = 0
            if not strengths.any():
                break
            taken = np.zeros((features, 0))
            strong = np.flatnonzero(strengths > _NEARLY_BEST * strengths.max())
            for along in directions.T[strong[np.argsort(-strengths[strong])]]:
                if np.linalg.norm(along @ taken) < 0.5:  # several starts find the same bend
                    across, shifts = _bend(white, along)
                    white = _sheared(white, along, across, shifts)
                    steps.append((again @ along, undo @ across, shifts))
                    taken = np.column_stack([taken, along, across])
            current = white @ undo
            directions[:, strong] = rng.normal(size=(features, len(strong)))
        return cls(centre, whitener, steps)

    @property
    def parameters(self) -> int:
        """How many numbers were learnt."""
        return sum(sum(map(len, step)) for step in self.steps)

    def __call__(self, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the mapped rows, and the log of the factor by which volume grows at each."""
        rows = (rows - self.centre) @ self.whitener
        for step in self.steps:
            rows = _sheared(rows, *step)
        return rows, np.full(len(rows), np.linalg.slogdet(self.whitener)[1])


def _whitener(centred: FloatArray) -> FloatArray:
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return axes / np.sqrt(np.maximum(variances, 1e-12 * variances[-1])) @ axes.T


def _climb(white: FloatArray, starts: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Turn each direction towards one along which a wave best predicts the other coordinates.

    Half the waves are even and half are odd. Also returns the share of variance that each explains,
    and the same against the noise of its own terms, which a few wild rows cannot raise.
    """
    along, count = _unit(starts.astype(np.float32)), len(white)
    is_odd = np.arange(along.shape[1]) % 2
    pitch, phase = np.array([1 + is_odd / 2, is_odd * np.pi / 2], np.float32)
    for _ in range(_CLIMB):
        places = white @ along
        angles = places * pitch - phase
        waves, slopes = np.cos(angles), np.sin(angles) * -pitch
        linear = slopes.mean(axis=0)  # which whitening has taken care of
        waves -= linear * places
        across = _off(white.T @ waves / count, along)
        predicted = white @ _unit(across)
        pull = (slopes - linear) * predicted
        gradient = _off(_off(white.T @ pull / count, _unit(across)), along)
        # A damped Newton step, of at most a radian.
        curvature = np.abs((pull * places).mean(axis=0))
        longest = np.maximum(np.linalg.norm(gradient, axis=0), 1e-9)
        along = _unit(along + 0.6 * gradient / np.maximum(curvature, longest))
    products = (waves - waves.mean(axis=0)) * predicted
    noises = [waves.var(axis=0), np.mean(products**2, axis=0)]
    strengths, evidence = products.mean(axis=0) ** 2 / np.maximum(noises, 1e-9)
    return _unit(along.astype(np.float64)), strengths, evidence


def _bend(white: FloatArray, along: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the direction in which the rows' mean bends most along another, and the bend."""
    hats = _hats(white @ along)
    gram = hats.T @ hats + np.eye(len(_KNOTS))
    means = np.linalg.solve(gram, hats.T @ white)
    means -= np.outer(means @ along, along)
    across = np.linalg.eigh(means.T @ gram @ means)[1][:, -1]
    return across, means @ across


def _hats(places: FloatArray) -> FloatArray:
    """Return each knot's weight in a broken line at each place, which runs on past the ends."""
    position = (np.clip(places, -5, 5) - _KNOTS[0]) / (_KNOTS[1] - _KNOTS[0])
    piece = np.clip(position.astype(int), 0, len(_KNOTS) - 2)
    hats, rows = np.zeros((len(places), len(_KNOTS))), np.arange(len(places))
    hats[rows, piece], hats[rows, piece + 1] = piece + 1 - position, position - piece
    return hats


def _sheared(
    rows: FloatArray, along: FloatArray, across: FloatArray, shifts: FloatArray
) -> FloatArray:
    return rows - np.outer(_hats(rows @ along) @ shifts, across)


def _off(vectors: FloatArray, units: FloatArray) -> FloatArray:
    return vectors - units * (units * vectors).sum(axis=0)


def _unit(vectors: FloatArray) -> FloatArray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=0), 1e-20)
