"""Catching a fit that has smoothed away a sharp edge, by counting the rows beyond it."""

import numpy as np
from scipy.special import betaincinv, rel_entr

from ganeval_numba.core.results import Estimate
from ganeval_numba.metrics.divergence.estimator.rows import Side

_RISK = 1e-3  # that either share in the bound is misjudged


def missed_edge_notes(real: Side, fake: Side, reverse: Estimate, forward: Estimate) -> list[str]:
    """Warn if the rows outside the other sample's range imply more than a KL's interval allows."""
    for own, other, estimate, (own_name, other_name, direction) in (
        (fake, real, reverse, ("fake", "real", "reverse")),
        (real, fake, forward, ("real", "fake", "forward")),
    ):
        beyond = (own.rows < other.rows.min(axis=0)) | (own.rows > other.rows.max(axis=0))
        share = own.mean(beyond.any(axis=1))
        bound = _least_kl(share, own, other)
        if estimate.interval and bound > estimate.interval[1]:
            return [
                f"Unreliable: {share:.0%} of the {own_name} rows lie outside the range of the "
                f"{other_name} rows, which alone puts the {direction} KL above {bound:.2g}. The "
                "fits miss that sharp edge, so every divergence may read low."
            ]
    return []


def _least_kl(share: float, own: Side, other: Side) -> float:
    """Return the KL of the coarser question "inside the range or not?", which is never higher."""
    # Whatever its distribution, a sample leaves at most a beta share outside its 2 d extremes.
    extremes, outside = 2 * other.rows.shape[1], share * own.size
    if outside < 1 or other.size <= extremes:
        return 0.0
    theirs = betaincinv(extremes, other.size + 1 - extremes, 1 - _RISK)
    ours = betaincinv(outside, own.size + 1 - outside, _RISK)
    return float(np.sum(rel_entr([ours, 1 - ours], [theirs, 1 - theirs]))) if ours > theirs else 0.0
