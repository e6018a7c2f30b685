"""Gaussian kernel density estimation: the sums, the choice of a bandwidth, and the estimate."""

import warnings
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_choice,
    as_positive,
    as_rng,
    as_samples,
    as_weights,
)
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.data.matching import in_order_of, outline
from ganeval_numba.data.sets import read_source
from ganeval_numba.data.table import is_frame
from ganeval_numba.kernels.blocks import Blocks
from ganeval_numba.kernels.kde import CENTRE_BLOCK, QUERY_BLOCK, SKIPPED_SHARE, log2_kernel_sums
from ganeval_numba.kernels.lattice import MOST_LEFT_OUT, lattice_sums

# exp(−r² / 2) = 2 ** −(_TO_BASE_TWO * r)²
_TO_BASE_TWO = np.sqrt(0.5 / np.log(2))
# A point costs as much on the lattice as about this many pairs do in tiles.
_PAIRS_PER_LATTICE_POINT = 500


class _KernelSum:
    """The function ``log Σ_j w_j exp(−‖x − c_j‖² / 2)``, for positive weights that sum to 1."""

    def __init__(self, centres: FloatArray, weights: FloatArray) -> None:
        self._centres, self._weights = centres, weights

    def __call__(self, points: FloatArray) -> FloatArray:
        """Evaluate at each row: on a lattice where that is exact and quicker, and else by tiles."""
        (rows, features), centres = points.shape, len(self._centres)
        result, pending = np.empty(rows), np.ones(rows, dtype=bool)
        if features <= 2 and rows * centres > _PAIRS_PER_LATTICE_POINT * (rows + centres):
            sums = lattice_sums(points, self._centres, self._weights)
            pending = SKIPPED_SHARE * sums <= MOST_LEFT_OUT
            np.log(sums, out=result, where=~pending)
        if len(left := np.flatnonzero(pending)):
            queries = Blocks(_TO_BASE_TWO * points[left], np.ones(len(left)), QUERY_BLOCK)
            log_sums = log2_kernel_sums(queries, self._blocks).ravel()
            result[left[queries.order]] = np.log(2) * log_sums[: len(left)]
        return result

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(_TO_BASE_TWO * self._centres, self._weights, CENTRE_BLOCK)


_RULES = ("scott", "silverman", "cv")

# Variances, relative to the columns' own: what counts as none, and what is used in its place.
_NO_SPREAD = 1e-12
_MINIMUM = 1e-6

_FOLDS = 5
_HELD_OUT_PER_FOLD = 1000
_SEARCH_RANGE = (1e-4, 10.0)  # multiples of Scott's factor


def _covariance_roots(centred: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return ``R``, where ``R.T @ R`` is the samples' covariance, and its inverse.

    Directions without spread get a minimum bandwidth and a warning. The minimum is set on the
    correlation matrix, so the units of a column do not matter.
    """
    correction = 1 - weights @ weights  # Bessel's, for weighted samples
    # Each column in a power of two near its size, so that no square overflows or vanishes.
    units = np.ldexp(1.0, np.frexp(np.abs(centred).max(axis=0))[1] - 1)
    centred = centred / units
    covariance = (centred.T * weights) @ centred / (correction if correction > 0 else 1)
    if not np.isfinite(covariance).all():
        raise InputError("The variance of samples overflows. Rescale them.")
    deviations = np.sqrt(np.diag(covariance))
    scales = deviations * units
    scales = np.where(scales > 0, scales, scales.max() or 1.0)
    deviations = np.where(deviations > 0, deviations, 1.0)
    variances, axes = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    if (flat := variances < _NO_SPREAD).any():
        warnings.warn(
            f"The samples have no spread in {flat.sum()} of {len(flat)} directions, so the "
            f"kernel gets a minimum bandwidth there, {_MINIMUM**0.5:g} of its usual one, and the "
            "density's height is arbitrary. Pass a numeric bandwidth to choose it yourself.",
            GanevalWarning,
            stacklevel=3,
        )
    spreads = np.sqrt(np.where(flat, _MINIMUM, variances))
    return (axes * spreads).T * scales, axes / spreads / scales[:, np.newaxis]


def _bandwidth_factor(
    rule: str,
    samples: FloatArray,
    whitened: FloatArray,
    weights: FloatArray,
    rng: np.random.Generator,
) -> float:
    """Return the kernel's standard deviation for ``whitened``, the samples at unit covariance."""
    features = whitened.shape[1]
    scott = float(weights @ weights) ** (1 / (features + 4))
    if rule == "scott":
        return scott
    if rule == "silverman":
        return scott * (4 / (features + 2)) ** (1 / (features + 4))
    # Copies of a row stay together: held out from its twin, a row would ask for zero width.
    # The samples set the order, since rounding can mirror a whitened axis and so change the folds.
    _, first, copies = np.unique(samples, axis=0, return_index=True, return_inverse=True)
    merged = np.bincount(copies.ravel(), weights).astype(float)
    return _cross_validated_factor(whitened[first], merged, scott, rng)


def _cross_validated_factor(
    rows: FloatArray, weights: FloatArray, scott: float, rng: np.random.Generator
) -> float:
    if len(rows) < _FOLDS:
        raise InputError(
            f"bandwidth='cv' needs at least {_FOLDS} distinct rows, and samples has {len(rows)}."
        )
    folds = np.array_split(rng.permutation(len(rows)), _FOLDS)
    features = rows.shape[1]

    def held_out_loss(log_factor: float) -> float:
        scaled, loss = rows / np.exp(log_factor), 0.0
        for fold in folds:
            kept = np.delete(weights, fold)
            log_sums = _KernelSum(np.delete(scaled, fold, axis=0), kept / kept.sum())
            held_out = fold[:_HELD_OUT_PER_FOLD]
            loss += weights[held_out] @ (features * log_factor - log_sums(scaled[held_out]))
        return loss

    bounds = np.log(scott * np.array(_SEARCH_RANGE))
    best = minimize_scalar(held_out_loss, bounds=bounds, method="bounded", options={"xatol": 0.02})
    # The final estimate has more rows than a fold's had, so it can afford a narrower kernel.
    return float(np.exp(best.x)) * (1 - 1 / _FOLDS) ** (1 / (features + 4))


class GaussianKDE:
    """The density ``p(x) = Σ_j w_j N(x; x_j, H)``.

    Log-densities agree with a brute-force log-sum-exp to 1e-9, however far into the tails.
    Time grows at most as samples × queries × features, and memory as their sum. With one or two
    features and a usual bandwidth, time too grows only as the sum.

    Parameters
    ----------
    samples : (rows, features)
        If this and the points are DataFrames, their columns are matched by name.
    bandwidth
        A number is the kernel's standard deviation in data units, the same in every direction.
        A rule scales the samples' own covariance: ``"scott"`` and ``"silverman"`` as SciPy's
        ``gaussian_kde`` does, ``"cv"`` to maximise the five-fold held-out likelihood. If the
        samples have no spread in some direction, a rule applies a minimum bandwidth and warns.
    weights : (rows,)
        Non-negative; equal by default.
    rng
        Chooses the folds of ``"cv"``.

    Attributes
    ----------
    covariance : (features, features)
        The kernel's covariance H.
    """

    def __init__(
        self,
        samples: ArrayLike,
        bandwidth: float | str = "scott",
        *,
        weights: ArrayLike | None = None,
        rng: Seed = 0,
    ) -> None:
        samples = samples if is_frame(samples) else read_source(samples, "samples")
        rows = as_samples(samples, "samples")
        self._header = outline(samples, "samples")
        given = np.ones(len(rows)) if weights is None else weights
        shares = as_weights(given, "weights", size=len(rows))
        if not shares.all():
            rows, shares = rows[shares > 0], shares[shares > 0]
        # About a median, one far outlier costs the other rows no digits.
        self._origin = np.quantile(rows[:: 1 + len(rows) // 256], 0.5, axis=0, method="lower")
        self._features = rows.shape[1]
        self._root: FloatArray | None = None
        self._whitening: FloatArray | None = None
        self._width = 1.0
        log_volume = 0.0
        if isinstance(bandwidth, str):
            rule = as_choice(bandwidth, "bandwidth, unless a number,", _RULES)
            offsets = rows - self._origin  # exactly zero in a constant column
            self._root, self._whitening = _covariance_roots(offsets - shares @ offsets, shares)
            self._width = _bandwidth_factor(
                rule, rows, self._standardise(rows), shares, as_rng(rng)
            )
            log_volume = np.linalg.slogdet(self._root).logabsdet
        else:
            self._width = as_positive(bandwidth, "bandwidth")
        self._log_norm = log_volume + self._features * np.log(self._width * np.sqrt(2 * np.pi))
        self._log_sums = _KernelSum(self._standardise(rows), shares)

    @property
    def covariance(self) -> FloatArray:
        """The kernel's covariance H."""
        shape = np.eye(self._features) if self._root is None else self._root.T @ self._root
        return self._width**2 * shape

    def log_density(self, points: ArrayLike) -> FloatArray:
        """Return ``log p(x)`` for each row of ``points``."""
        points = in_order_of(self._header, points, ("samples", "points"))
        rows = as_samples(points, "points", min_rows=0, width=self._features)
        return self._log_sums(self._standardise(rows)) - self._log_norm

    logpdf = log_density  # as SciPy spells it

    def pdf(self, points: ArrayLike) -> FloatArray:
        """Return ``p(x)`` for each row of ``points``."""
        return np.exp(self.log_density(points))

    def _standardise(self, rows: FloatArray) -> FloatArray:
        """Move to the coordinates in which the kernel is a standard normal."""
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = rows - self._origin
            if self._whitening is not None:
                scaled = scaled @ self._whitening
            scaled /= self._width
        if not np.isfinite(scaled).all():
            raise InputError("Distances overflow when measured in bandwidths. Rescale the data.")
        return scaled
