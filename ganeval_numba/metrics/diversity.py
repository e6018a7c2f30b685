"""How varied one set of samples is: its entropy, its Vendi score, and the modes that it reaches."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from scipy.special import chdtri, digamma, entr, rel_entr
from sklearn.metrics.pairwise import euclidean_distances

from ganeval_numba.base.checks import (
    FloatArray,
    IntArray,
    Seed,
    as_choice,
    as_count,
    as_number,
    as_positive,
    as_rng,
    as_samples,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import share_estimate
from ganeval_numba.base.results import Estimate, MethodNote, Note, ShowsAsText
from ganeval_numba.data.moments import centred_blocks
from ganeval_numba.data.sets import read_sets
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.pairwise.neighbours import nearest_others
from ganeval_numba.pairwise.tiles import PointSet

#: The side of the largest matrix whose eigenvalues ``vendi_score`` takes: 800 MB, and a minute.
MAX_VENDI_SIZE = 10_000

_TRUSTED_FEATURES = 10

# Only gaps of a few steps can be checked, since the step is itself known only roughly.
_CHECKED_STEPS, _SLACK = 10, 0.05
# Rounding puts about twice as many ordered pairs in one cell as it puts one step apart, or fewer.
_MOST_TIED_PER_ADJACENT = 4

# The mass of a Gaussian in the plane beyond four standard deviations.
_TAIL_MASS = math.exp(-8)
_DISTANCES_PER_BLOCK = 1 << 20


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
    (samples,) = read_sets(samples=samples)
    samples = as_samples(samples, "samples", min_rows=k + 1, keep_float32=True)
    distinct, generator = PointSet.of(samples).rows, as_rng(rng)
    notes: list[str] = []
    if len(distinct) < len(samples) and (spread := _unrounded(samples, generator)) is not None:
        samples, distinct = spread, PointSet.of(spread).rows
        notes.append(
            MethodNote(
                "The values are rounded, so each was spread evenly over its rounding step.",
                "rounded",
            )
        )
    rows, features = len(distinct), samples.shape[1]
    if rows <= k:
        raise InputError(
            f"samples has only {rows} distinct rows, and k = {k} needs {k + 1}. Such a sample has "
            "no differential entropy: use vendi_score."
        )
    if rows < len(samples):
        notes.append(
            Note(
                f"Only {rows:,} of the {len(samples):,} rows are distinct. This is their entropy, "
                "which does not count the variety lost to repeats.",
                "repeated_rows",
            )
        )
        samples = samples[distinct]
    if features > _TRUSTED_FEATURES:
        notes.append(
            Note(
                f"With {features:,} features the estimate depends strongly on the number of rows. "
                "Compare only sets of equal size.",
                "many_features",
            )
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
    (samples,) = read_sets(samples=samples)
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


def _unrounded(samples: FloatArray, generator: np.random.Generator) -> FloatArray | None:
    """Spread each row evenly over its cell, or return None if rounding cannot explain the repeats.

    It can if every column lies on a grid, and neighbouring cells are about as often occupied.
    """
    steps, codes = np.zeros(samples.shape[1]), np.zeros(samples.shape)
    for place, column in enumerate(samples.T):
        levels, positions = np.unique(column.astype(np.float64), return_inverse=True)
        if len(gaps := np.diff(levels)):
            steps[place] = gaps[gaps < 1.5 * gaps.min()].mean()
            multiples = gaps / steps[place]
            if np.any(np.abs(multiples - multiples.round())[multiples < _CHECKED_STEPS] > _SLACK):
                return None
            codes[:, place] = np.append(0, np.cumsum(multiples.round().clip(max=2)))[positions]
    moved = codes.copy()
    moved[:, codes.max(axis=0).argmax()] += 1
    cells = PointSet.of(np.vstack([codes, moved]))
    here, beside = (
        np.bincount(half, minlength=len(cells.rows)) for half in cells.groups.reshape(2, -1)
    )
    if here @ (here - 1) > _MOST_TIED_PER_ADJACENT * (here @ beside):
        return None
    return samples + steps * generator.uniform(-0.5, 0.5, samples.shape)


@dataclass(frozen=True, eq=False)
class ModeCoverage(ShowsAsText):
    """How generated rows fall among the modes of a mixture.

    Attributes
    ----------
    covered
        How many modes were recovered.
    high_quality
        The share of rows that lie near a mode.
    js_divergence
        In nats, between the mixture's weights and the rows' shares, with one more bin for the rows
        near no mode.
    counts
        The high-quality rows of each mode.
    """

    covered: int
    high_quality: Estimate
    js_divergence: float
    counts: IntArray

    def __str__(self) -> str:
        return (
            f"{self.covered} of {len(self.counts)} modes covered\n"
            f"High-quality share: {self.high_quality:.4g}\n"
            f"JS divergence of the mode shares: {self.js_divergence:.3g}"
        )


def mode_coverage(
    modes: GaussianMixture,
    fake: ArrayLike,
    *,
    radius: float | None = None,
    min_share: float = 0.0,
) -> ModeCoverage:
    """Count the modes that a generator recovers and the share of its rows that lie near one.

    A row is *high quality* if it lies within ``radius`` standard deviations of a mode, and belongs
    to the nearest such mode. More modes and a higher share are better; samples of the mixture
    itself score 1 − e⁻⁸. Both are blind to the spread within a mode: one point at each centre is
    perfect. They are the measures of the 25-Gaussians test of Azadi et al. (2018); the divergence
    of the shares is from Turner et al. (2019).

    Parameters
    ----------
    modes
        The real distribution, with well-separated components.
    fake : (rows, features)
    radius
        A Mahalanobis distance. The default is 4 in two dimensions, and in any other the distance
        that holds as much of a Gaussian.
    min_share
        A mode is recovered if it has a high-quality row, and at least this fraction of the rows
        that its weight calls for. At 0, a stray row is enough, so the count grows with the rows.
    """
    if not isinstance(modes, GaussianMixture):
        raise InputError(
            f"modes must be a GaussianMixture, not {type(modes).__name__}. Describe the real "
            "modes as GaussianMixture(weights, centres, variance)."
        )
    components, features = modes.means.shape
    rows = as_samples(fake, "fake", width=features)
    min_share = as_number(min_share, "min_share", minimum=0, maximum=1)
    reach = chdtri(features, _TAIL_MASS) ** 0.5 if radius is None else as_positive(radius, "radius")

    counts = np.zeros(components, dtype=np.int64)
    block_rows = max(1, _DISTANCES_PER_BLOCK // components)
    for start in range(0, len(rows), block_rows):
        distances = modes.mahalanobis(rows[start : start + block_rows])
        near = distances[distances.min(axis=1) <= reach]
        counts += np.bincount(near.argmin(axis=1), minlength=components)

    shares = np.append(counts, len(rows) - counts.sum()) / len(rows)
    weights = np.append(modes.weights, 0.0)
    middle = (shares + weights) / 2
    return ModeCoverage(
        covered=int(np.sum((counts > 0) & (shares[:-1] >= min_share * modes.weights))),
        high_quality=share_estimate(counts.sum(), len(rows)),
        js_divergence=max(0.0, float(np.sum(rel_entr([shares, weights], middle)) / 2)),
        counts=counts,
    )
