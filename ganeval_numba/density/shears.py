"""Straightening a curved cloud of rows by shears, which are found by projection pursuit.

A shear moves each row along one direction, by a function of its position along another. It keeps
volumes, and costs only two directions' worth of parameters, so it stays affordable in dozens of
dimensions, where following each bend with more components of a mixture does not.
"""

from dataclasses import dataclass

import numpy as np

from ganeval_numba.base.checks import FloatArray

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
