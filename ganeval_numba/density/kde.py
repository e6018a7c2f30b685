"""Gaussian kernel density estimation."""

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_choice,
    as_positive,
    as_rng,
    as_samples,
    as_weights,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.matching import in_order_of, outline
from ganeval_numba.density.bandwidth import RULES, bandwidth_factor, covariance_roots
from ganeval_numba.density.kernel_sums import KernelSum


class GaussianKDE:
    """The density ``p(x) = Σ_j w_j N(x; x_j, H)``.

    Log-densities agree with a brute-force log-sum-exp to 1e-9, however far into the tails.
    Time grows at most as samples × queries × features, and memory as their sum.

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
        rows = as_samples(samples, "samples")
        self._header = outline(samples, "samples")
        given = np.ones(len(rows)) if weights is None else weights
        shares = as_weights(given, "weights", size=len(rows))
        if not shares.all():
            rows, shares = rows[shares > 0], shares[shares > 0]
        # Averaging offsets from a row leaves a constant column exactly zero once centred.
        self._mean = rows[0] + shares @ (rows - rows[0])
        self._features = rows.shape[1]
        self._root: FloatArray | None = None
        self._whitening: FloatArray | None = None
        self._width = 1.0
        log_volume = 0.0
        if isinstance(bandwidth, str):
            rule = as_choice(bandwidth, "bandwidth, unless a number,", RULES)
            self._root, self._whitening = covariance_roots(rows - self._mean, shares)
            self._width = bandwidth_factor(rule, rows, self._standardise(rows), shares, as_rng(rng))
            log_volume = np.linalg.slogdet(self._root).logabsdet
        else:
            self._width = as_positive(bandwidth, "bandwidth")
        self._log_norm = log_volume + self._features * np.log(self._width * np.sqrt(2 * np.pi))
        self._log_sums = KernelSum(self._standardise(rows), shares)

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
            scaled = rows - self._mean
            if self._whitening is not None:
                scaled = scaled @ self._whitening
            scaled /= self._width
        if not np.isfinite(scaled).all():
            raise InputError("Distances overflow when measured in bandwidths. Rescale the data.")
        return scaled
