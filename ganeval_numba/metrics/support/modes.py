"""Which modes of a known mixture a generator reaches, and how cleanly."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri, rel_entr

from ganeval_numba.base.checks import IntArray, as_number, as_positive, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import share_estimate
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.models.mixture import GaussianMixture

# The mass of a Gaussian in the plane beyond four standard deviations.
_TAIL_MASS = math.exp(-8)
_DISTANCES_PER_BLOCK = 1 << 20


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
