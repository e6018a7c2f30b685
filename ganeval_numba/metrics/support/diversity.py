"""How varied one set of samples is, with no reference to real data."""

import math

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from scipy.special import digamma, entr
from sklearn.metrics.pairwise import euclidean_distances

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_choice,
    as_count,
    as_positive,
    as_rng,
    as_samples,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, MethodNote
from ganeval_numba.data.matching import match_sets
from ganeval_numba.data.moments import centred_blocks
from ganeval_numba.metrics.support.grids import unrounded
from ganeval_numba.pairwise.neighbours import nearest_others
from ganeval_numba.pairwise.tiles import PointSet

#: The side of the largest matrix whose eigenvalues ``vendi_score`` takes: 800 MB, and a minute.
MAX_VENDI_SIZE = 10_000

_TRUSTED_FEATURES = 10


def knn_entropy(
    samples: ArrayLike, *, k: int = 5, rng: Seed = 0, progress: bool = False
) -> Estimate:
    """Differential entropy in nats, from distances to the k-th nearest neighbour.

    H = ψ(n) − ψ(k) + ln V + d · mean ln r_k, where V is the volume of the unit ball in d
    dimensions. Any real number; higher is more varied, and the figure to match is the real data's.
    Noise raises it, it depends on the features' units, and in many dimensions it is so biased that
    it only ranks samples of equal size. Rows that repeat because they were rounded to a grid are
    spread at random over their cells, and any other repeated row counts once. A note says which.

    References
    ----------
    Kozachenko and Leonenko (1987), Sample estimate of the entropy of a random vector.
    """
    k = as_count(k, "k")
    (samples,) = match_sets(("samples", samples))
    samples = as_samples(samples, "samples", min_rows=k + 1, keep_float32=True)
    distinct, generator = PointSet.of(samples).rows, as_rng(rng)
    notes: list[str] = []
    if len(distinct) < len(samples) and (spread := unrounded(samples, generator)) is not None:
        samples, distinct = spread, PointSet.of(spread).rows
        notes.append(
            MethodNote("The values are rounded, so each was spread evenly over its rounding step.")
        )
    rows, features = len(distinct), samples.shape[1]
    if rows <= k:
        raise InputError(
            f"samples has only {rows} distinct rows, and k = {k} needs {k + 1}. Such a sample has "
            "no differential entropy: use vendi_score."
        )
    if rows < len(samples):
        notes.append(
            f"Only {rows:,} of the {len(samples):,} rows are distinct. This is their entropy, "
            "which does not count the variety lost to repeats."
        )
        samples = samples[distinct]
    if features > _TRUSTED_FEATURES:
        notes.append(
            f"With {features:,} features the estimate depends strongly on the number of rows. "
            "Compare only sets of equal size."
        )
    radii = nearest_others(samples, k, progress=progress)[0][:, -1]
    log_ball = features / 2 * math.log(math.pi) - math.lgamma(features / 2 + 1)
    entropy = digamma(rows) - digamma(k) + log_ball + features * np.log(radii).mean()
    return Estimate(entropy, notes=tuple(notes))


def vendi_score(
    samples: ArrayLike, *, kernel: str = "cosine", bandwidth: float | None = None
) -> Estimate:
    """Count how many dissimilar samples there are, in effect.

    Vendi = exp(−Σ λ ln λ) over the eigenvalues of K / n, where K holds the rows' similarities. From
    1 to the number of rows; higher is more varied, and the figure to match is the real data's. It
    does not see quality, so noise raises it, and it grows with the sample size.

    Parameters
    ----------
    samples
        Shape (rows, features).
    kernel
        ``"cosine"`` suits learnt features: it sees only directions from the origin, and the score
        cannot exceed the number of features. It needs at most 10,000 rows *or* features.
        ``"gaussian"``, exp(−distance² / 2σ²), suits coordinates, and takes at most 10,000 rows.
    bandwidth
        σ, which ``"gaussian"`` needs. Use one value for all the samples that you compare.

    References
    ----------
    Friedman and Dieng (2023), The Vendi Score: a diversity evaluation metric for machine learning.
    """
    (samples,) = match_sets(("samples", samples))
    samples = as_samples(samples, "samples", keep_float32=True)
    is_cosine = as_choice(kernel, "kernel", ("cosine", "gaussian")) == "cosine"
    if is_cosine != (bandwidth is None):
        raise InputError('bandwidth is needed with kernel="gaussian", and only with it.')
    size = min(samples.shape) if is_cosine else len(samples)
    if size > MAX_VENDI_SIZE:
        raise InputError(
            f"samples needs the eigenvalues of a matrix of side {size:,}, and the limit is "
            f"{MAX_VENDI_SIZE:,}. Pass a random subset of that many rows."
        )
    if is_cosine:
        similarities = _cosine_spectrum_matrix(samples)
    else:
        scaled = (samples - samples.mean(axis=0, dtype=np.float64)) / as_positive(
            bandwidth, "bandwidth"
        )
        similarities = euclidean_distances(scaled, squared=True)
        similarities *= -0.5
        np.exp(similarities, out=similarities)
    eigenvalues = scipy.linalg.eigvalsh(similarities.T, overwrite_a=True).clip(min=0)
    return Estimate(np.exp(entr(eigenvalues / eigenvalues.sum()).sum()))


def _cosine_spectrum_matrix(samples: FloatArray) -> FloatArray:
    """Return the smaller of U Uᵀ and UᵀU for unit rows U: both have the same spectrum."""
    rows, features = samples.shape
    if len(zero_rows := np.flatnonzero(~samples.any(axis=1))):
        raise InputError(
            f"Row {zero_rows[0]} of samples (counted from 0) is all zeros, so it has no direction. "
            'Drop it, or use kernel="gaussian".'
        )
    if rows <= features:
        units = _unit_rows(samples.astype(np.float64))
        return units @ units.T
    scatter = np.zeros((features, features))
    for units in map(_unit_rows, centred_blocks(samples, np.arange(rows), np.zeros(features))):
        scatter += units.T @ units
    return scatter


def _unit_rows(rows: FloatArray) -> FloatArray:
    rows = rows / np.abs(rows).max(axis=1, keepdims=True)  # so that no square overflows
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
