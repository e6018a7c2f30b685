"""The mean and covariance of a set of samples: all that the Fréchet distance needs of it."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, issymmetric, lapack

from ganeval_numba.base.checks import (
    FloatArray,
    IntArray,
    as_count,
    as_samples,
    as_vector,
    check_squares,
)
from ganeval_numba.base.errors import InputError

#: A covariance of this width takes 800 MB, and a distance holds about six such matrices.
MAX_FEATURES = 10_000

_VALUES_PER_BLOCK = 1 << 21
_STRIP = 64
# Relative slack for a covariance that was stored, or computed, in single precision.
_STORAGE_TOLERANCE = 1e-4
# A feature with a smaller share of its variance left unexplained by the others may be rounding.
_LEAST_PIVOT = 1e-8
_NEAR_UNDERFLOW = 1e-280


@dataclass(frozen=True, eq=False)
class Moments:
    """A mean and a covariance, accepted by ``fid`` in place of samples.

    The covariance is factorised on first use and the factor kept, so one ``Moments`` of the real
    samples serves any number of models.

    Attributes
    ----------
    mean
        Shape (features,); ``mu`` in other tools' files.
    covariance
        Shape (features, features), with divisor rows − 1; ``sigma`` in other tools' files.
    rows
        The number of samples behind them, or None where it is not known.
    column_names, extractor, fingerprint
        Those of the samples, by which ``fid`` matches the columns and checks the extractor.
    """

    mean: FloatArray
    covariance: FloatArray
    rows: int | None = None
    _: KW_ONLY
    column_names: tuple[str, ...] | None = None
    extractor: str | None = None
    fingerprint: str | None = None

    def __post_init__(self) -> None:
        mean = as_vector(self.mean, "mean")
        _check_width(len(mean), "mean")
        # np.cov of a single feature has no dimensions at all.
        covariance = as_samples(np.atleast_1d(self.covariance), "covariance")
        if covariance.shape != (len(mean), len(mean)):
            raise InputError(
                f"covariance must have shape {(len(mean), len(mean))} to go with the mean, "
                f"not {covariance.shape}."
            )
        slack = _STORAGE_TOLERANCE * np.abs(covariance.diagonal()).max()
        if not issymmetric(covariance) and np.abs(covariance - covariance.T).max() > slack:
            raise InputError("covariance is not symmetric. Pass np.cov(samples, rowvar=False).")
        if self.column_names is not None and len(self.column_names) != len(mean):
            raise InputError(f"column_names must hold {len(mean)} names, to go with the mean.")
        object.__setattr__(self, "mean", mean)
        object.__setattr__(self, "covariance", covariance)
        if self.rows is not None:
            object.__setattr__(self, "rows", as_count(self.rows, "rows", minimum=2))

    @classmethod
    def of(cls, samples: ArrayLike, name: str = "samples") -> "Moments":
        """Compute the moments of an array or a loaded set in float64, a block of rows at a time."""
        array = as_samples(samples, name, min_rows=2, keep_float32=True)
        return replace(
            next(growing_moments(array, np.arange(len(array)), [len(array)], name)),
            column_names=column_names_of(samples),
            extractor=getattr(samples, "extractor", None),
            fingerprint=getattr(samples, "fingerprint", None),
        )

    @cached_property
    def cholesky(self) -> FloatArray | None:
        """The lower Cholesky factor, or None if the covariance is singular or nearly so."""
        triangle, failure = lapack.dpotrf(self.covariance.T, lower=True)
        if failure or np.any(triangle.diagonal() ** 2 < _LEAST_PIVOT * self.covariance.diagonal()):
            return None
        return triangle

    @cached_property
    def factor(self) -> FloatArray:
        """A matrix F of shape (features, rank) such that F Fᵀ is the covariance."""
        if self.cholesky is not None:
            return self.cholesky
        variances = self.covariance.diagonal()
        # On the correlation scale the rank does not depend on the features' units.
        scales = np.sqrt(np.where(variances > 0, variances, 1.0))
        correlation = self.covariance / scales / scales[:, np.newaxis]
        triangle, pivots, rank, _ = lapack.dpstrf(correlation.T, lower=True, overwrite_a=True)
        # Transposed, LAPACK's result is in the order in which NumPy works fastest.
        factor = np.triu(triangle.T[:rank]).take(np.argsort(pivots), axis=1).T
        factor *= scales[:, np.newaxis]
        left_over = np.sort(pivots[rank:] - 1)
        residual = self.covariance[np.ix_(left_over, left_over)]
        residual -= factor[left_over] @ factor[left_over].T
        if np.abs(residual).max(initial=0) > 100 * _STORAGE_TOLERANCE * np.abs(variances).max():
            raise InputError(
                "covariance is not positive semi-definite, so no samples have it. "
                "Pass np.cov(samples, rowvar=False)."
            )
        return factor


def growing_moments(
    samples: FloatArray, order: IntArray, sizes: Iterable[int], name: str
) -> Iterator[Moments]:
    """Yield the moments of ``samples[order[:size]]`` for rising sizes, reading each row once."""
    width = samples.shape[1]
    _check_width(width, name)
    # About the mean of just these rows, or a part far from the rest would lose all its digits.
    last = max(sizes := list(sizes))
    is_whole = last == len(samples)
    centre = (samples if is_whole else samples[order[:last]]).mean(axis=0, dtype=np.float64)
    total, scatter, done = np.zeros(width), np.zeros((width, width), order="F"), 0
    for size in sizes:
        for block in centred_blocks(samples, order[done:size], centre):
            total += block.sum(axis=0)
            scatter = blas.dsyrk(1.0, block.T, beta=1.0, c=scatter, overwrite_c=True)
        if not np.isfinite(scatter.diagonal().max()):
            raise InputError(f"{name} holds values whose squares overflow. Rescale the features.")
        if scatter.diagonal().max() < _NEAR_UNDERFLOW:
            check_squares(samples)
        done = size
        upper = blas.dsyr(-1 / size, total, a=scatter)
        upper /= size - 1
        yield Moments(centre + total / size, _mirrored(upper.T), size)


def centred_blocks(samples: FloatArray, rows: IntArray, centre: FloatArray) -> Iterator[FloatArray]:
    """Yield ``samples[rows] - centre`` in float64 blocks, so that no full copy is made."""
    step = max(1, _VALUES_PER_BLOCK // samples.shape[1])
    for start in range(0, len(rows), step):
        yield samples[rows[start : start + step]] - centre


def _mirrored(lower: FloatArray) -> FloatArray:
    """Fill in a symmetric matrix from its lower triangle, in strips that stay in the cache."""
    for start in range(0, len(lower), _STRIP):
        strip, below = slice(start, start + _STRIP), slice(start + _STRIP, None)
        lower[strip, strip] += np.tril(lower[strip, strip], -1).T
        lower[strip, below] = lower[below, strip].T
    return lower


def _check_width(width: int, name: str) -> None:
    if width > MAX_FEATURES:
        raise InputError(
            f"{name} has {width:,} features, and a covariance is limited to {MAX_FEATURES:,}. "
            "Extract fewer features, or use kid."
        )


def column_names_of(source: Any) -> tuple[str, ...] | None:
    """Return the names that a DataFrame or a loaded set gives its columns, if any."""
    columns = getattr(source, "column_names", None) or getattr(source, "columns", ())
    return tuple(str(column).strip() for column in columns) or None
