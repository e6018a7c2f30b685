"""Choosing a Gaussian kernel's shape and size from the samples."""

import warnings

import numpy as np
from scipy.optimize import minimize_scalar

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.density.kernel_sums import KernelSum

RULES = ("scott", "silverman", "cv")

# Variances, relative to the columns' own: what counts as none, and what is used in its place.
_NO_SPREAD = 1e-12
_MINIMUM = 1e-6

_FOLDS = 5
_HELD_OUT_PER_FOLD = 1000
_SEARCH_RANGE = (1e-4, 10.0)  # multiples of Scott's factor


def covariance_roots(centred: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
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


def bandwidth_factor(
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
            log_sums = KernelSum(np.delete(scaled, fold, axis=0), kept / kept.sum())
            held_out = fold[:_HELD_OUT_PER_FOLD]
            loss += weights[held_out] @ (features * log_factor - log_sums(scaled[held_out]))
        return loss

    bounds = np.log(scott * np.array(_SEARCH_RANGE))
    best = minimize_scalar(held_out_loss, bounds=bounds, method="bounded", options={"xatol": 0.02})
    # The final estimate has more rows than a fold's had, so it can afford a narrower kernel.
    return float(np.exp(best.x)) * (1 - 1 / _FOLDS) ** (1 / (features + 4))
