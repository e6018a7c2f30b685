"""The exact density of a one-hidden-layer ReLU generator from the plane to the plane."""

from collections.abc import Iterator

import numpy as np
from scipy.special import owens_t

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.kernels.piecewise import piecewise_log_density
from ganeval_numba.models.mlp import MLP

MAX_UNITS = 256
MAX_FLAT_MASS = 1e-6
_ROUNDING = 1e-12
# Masses are measured from a point just off the prior's centre, since every line of an untrained
# network may pass through the centre itself.
_VIEWPOINT = np.array([np.pi, np.e]) * 1e-9


class AffinePieces:
    """The pieces of the latent plane on which a generator is affine.

    Each hidden unit switches on along a line, and the lines cut the plane into convex pieces.
    Latents are standardised here, so the prior is a standard normal.

    Attributes
    ----------
    active : (pieces, units)
        Which units are on in each piece.
    masses : (pieces,)
        The prior probability of each piece.
    """

    def __init__(self, generator: MLP, latent_mean: float, latent_std: float) -> None:
        _check_architecture(generator)
        (first, second), (first_bias, second_bias) = generator.weights, generator.biases
        self._slopes = first * latent_std
        self._offsets = first.sum(axis=1) * latent_mean + first_bias
        self.active, self.masses = _enumerate_pieces(self._slopes, self._offsets)
        per_unit = np.einsum("ou,ui->uoi", second, self._slopes)
        self._jacobians = np.tensordot(self.active, per_unit, axes=1)
        self._shifts = (self.active * self._offsets) @ second.T + second_bias

    def log_density(self, points: FloatArray) -> FloatArray:
        """Return ``log p_g`` at each of the (rows, 2) points."""
        volumes = np.abs(np.linalg.det(self._jacobians))
        row_lengths = np.linalg.norm(self._jacobians, axis=2)
        solid = volumes > _ROUNDING * row_lengths.prod(axis=1)
        if (flat_mass := self.masses[~solid].sum()) > MAX_FLAT_MASS:
            raise InputError(
                f"This generator has no density: its flat pieces squeeze {100 * flat_mass:.3g} % "
                "of the prior onto lines or points, so its reverse KL is infinite."
            )
        return piecewise_log_density(
            points,
            np.linalg.inv(self._jacobians[solid]),
            self._shifts[solid],
            -np.log(2 * np.pi * volumes[solid]),
            self.active[solid],
            self._slopes,
            self._offsets,
        )


def _check_architecture(generator: MLP) -> None:
    sizes = generator.sizes
    activations = (generator.activation, generator.output_activation)
    if len(sizes) != 3 or sizes[::2] != (2, 2) or activations != ("relu", "identity"):
        raise InputError(
            "The exact density needs a generator from the plane to the plane with one hidden ReLU "
            f"layer and a linear output, not {generator}. Estimate from samples instead, with "
            "reverse_kl or GaussianKDE."
        )
    if sizes[1] > MAX_UNITS:
        raise InputError(f"The exact density takes up to {MAX_UNITS} hidden units, not {sizes[1]}.")


def _enumerate_pieces(slopes: FloatArray, offsets: FloatArray) -> tuple[BoolArray, FloatArray]:
    """Find every piece by stepping off both sides of every edge, and add up its prior mass.

    Seen from inside it, a convex piece is everything but the shadows behind its edges. Seen from
    outside, it is the shadows of its near edges less the shadows of its far ones.
    """
    offsets = offsets + slopes @ _VIEWPOINT
    patterns = [offsets[np.newaxis] > 0]
    masses: list[FloatArray] = [np.ones(1)]
    for near_side, far_side, shadows in _edges(slopes, offsets):
        patterns += [near_side, far_side]
        masses += [-shadows, shadows]
    found = np.concatenate(patterns)
    _, first, piece = np.unique(
        np.packbits(found, axis=1), axis=0, return_index=True, return_inverse=True
    )
    return found[first], np.bincount(piece.ravel(), np.concatenate(masses)).clip(0, 1)


def _edges(
    slopes: FloatArray, offsets: FloatArray
) -> Iterator[tuple[BoolArray, BoolArray, FloatArray]]:
    """Yield, per line, the units active on each side of its edges, and the mass behind them."""
    lengths = np.linalg.norm(slopes, axis=1)
    for unit in np.flatnonzero(lengths):
        outward = slopes[unit] / lengths[unit] * (-1 if offsets[unit] > 0 else 1)
        distance = abs(offsets[unit]) / lengths[unit]
        # At position t along this line, the units' inputs are heights + t * rates.
        climbs, rates = slopes @ outward, slopes @ (-outward[1], outward[0])
        heights = offsets + distance * climbs
        crossing = np.abs(rates) > _ROUNDING * lengths
        same_line = ~crossing & (np.abs(heights) < _ROUNDING * (lengths + np.abs(offsets)))
        if same_line[:unit].any():
            continue
        corners = np.full(len(slopes), np.inf)
        corners[crossing] = -heights[crossing] / rates[crossing]
        ends = np.concatenate([[-np.inf], np.unique(corners[crossing]), [np.inf]])
        passed = corners <= ends[:-1, np.newaxis]
        along = np.where(crossing, passed == (rates > 0), heights > 0)
        yield (
            np.where(same_line, climbs < 0, along),
            np.where(same_line, climbs > 0, along),
            np.diff(owens_t(distance, ends / distance)),
        )
