"""The default estimator: fitted mixtures, then whichever check on them the dimension allows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtr

from ganeval_numba.core.checks import BoolArray, FloatArray
from ganeval_numba.metrics.divergence.estimator.classifier import CrossFittedClassifier
from ganeval_numba.metrics.divergence.estimator.densities import (
    MixtureFit,
    compare_mixtures,
    fit_mixtures,
)
from ganeval_numba.metrics.divergence.estimator.neighbours import (
    is_thin,
    model_error,
    variance_from_members,
)
from ganeval_numba.metrics.divergence.estimator.readings import Reading, Terms
from ganeval_numba.metrics.divergence.estimator.rows import Side

MAX_FEATURES_FOR_NEIGHBOURS = 3
_HOPELESS = -2.0  # standard errors by which a first classifier trails the mixtures


def read_with_checked_mixtures(
    real: Side, fake: Side, rng: np.random.Generator
) -> tuple[Reading, Reading]:
    """Read the log ratio at the real rows and at the fake rows."""
    of_real, of_fake = fit_mixtures(real, fake)
    at_real, at_fake = compare_mixtures(of_real, of_fake), compare_mixtures(of_fake, of_real)
    # On a curve or sheet that both samples share, neither has a density, but their ratio exists.
    if real.rows.shape[1] <= MAX_FEATURES_FOR_NEIGHBOURS and not (is_thin(real) and is_thin(fake)):
        like_real, like_fake = _simulate(of_real, rng), _simulate(of_fake, rng)
        return (
            _correct(at_real, of_real, of_fake, like_real, like_fake),
            _correct(at_fake, of_fake, of_real, like_fake, like_real),
        )
    sides, by_mixtures = (of_real.side, of_fake.side), (at_real.js.values, at_fake.js.values)
    classifier = CrossFittedClassifier(*sides, rng)
    first_folds = [side.in_fold[0] for side in sides]
    if _lead(classifier.preview(), by_mixtures, sides, first_folds) < _HOPELESS:
        return at_real, at_fake
    rivals = classifier.read()
    all_rows = [side.folds >= 0 for side in sides]
    share = float(ndtr(_lead([rival.js.values for rival in rivals], by_mixtures, sides, all_rows)))
    return _blend(at_real, rivals[0], share, real), _blend(at_fake, rivals[1], share, fake)


def _lead(
    challenger: Sequence[FloatArray],
    holder: Sequence[FloatArray],
    sides: Sequence[Side],
    chosen: Sequence[BoolArray],
) -> float:
    """Return by how many standard errors one log ratio tells the chosen rows apart better.

    The mean JS term is log 2 less the log loss, so it peaks at the true ratio.
    """
    lead, variance = 0.0, np.finfo(float).tiny
    for new, old, side, rows in zip(challenger, holder, sides, chosen, strict=True):
        part = Side(side.rows[rows], side.weights[rows], side.folds[rows])
        floor = -math.log(side.size)
        gains = np.maximum(new[rows], floor) - np.maximum(old[rows], floor)
        lead += part.mean(gains)
        variance += part.variance_of_mean(gains)
    return lead / math.sqrt(variance)


def _blend(mixtures: Reading, classifier: Reading, share: float, side: Side) -> Reading:
    """Give the classifier its share, and widen the interval by the disagreement that remains."""

    def mix(first: Any, second: Any) -> Any:
        return (1 - share) * np.asarray(first) + share * np.asarray(second)

    parts = []
    for first, second in ((mixtures.kl, classifier.kl), (mixtures.js, classifier.js)):
        disagreement = share * (1 - share) * side.mean(first.values - second.values) ** 2
        parts.append(
            Terms(
                mix(first.values, second.values),
                mix(first.by_fold, second.by_fold),
                disagreement,
                tuple(mix(first.slack, second.slack)),
            )
        )
    return Reading(parts[0], parts[1], mixtures.depth)


def _simulate(fit: MixtureFit, rng: np.random.Generator) -> KDTree:
    rows = len(fit.side.rows)
    return KDTree(np.concatenate([mixture.sample(rows, rng) for mixture in fit.mixtures]))


def _correct(
    reading: Reading, own: MixtureFit, other: MixtureFit, like_own: KDTree, like_other: KDTree
) -> Reading:
    """Add what neighbours show each mixture to have missed, as far as it stands out from noise."""
    side, shares = own.side, own.side.weights / own.side.size
    # The simulated rows come from the average of the folds' mixtures.
    errors, _ = model_error(side, like_own, side.rows)
    fitted = (side.seen(own.at_own) + side.held_out(own.at_own)) / 2
    errors += _log_mean_exp(own.at_own) - fitted
    own_variance = side.variance_of_mean(errors)
    own_error = side.mean(errors)

    errors, members = model_error(other.side, like_other, side.rows)
    fitted = side.held_out(other.at_other) + other.shortfall_at_other
    errors += _log_mean_exp(other.at_other) - fitted
    shares = np.where(reading.depth > 0, 0, shares)  # past the last rows, neighbours see nothing
    other_variance = side.variance_of_mean(np.where(shares > 0, errors, 0))
    other_variance += variance_from_members(other.side, members, shares)
    other_error = float(shares @ errors)

    own_trust, other_trust = _trust(own_error, own_variance), _trust(other_error, other_variance)
    shift = own_trust * own_error - other_trust * other_error
    variance = own_trust * own_variance + other_trust * other_variance
    # Detail that a mixture missed usually goes on below the scale that neighbours resolve.
    missed = max(own_trust * own_error, 0)
    kl, js = reading.kl, reading.js
    overlap = side.mean(1 - np.exp(js.values) / 2)  # how much of a missed nat reaches JS
    return replace(
        reading,
        kl=Terms(kl.values + shift, kl.by_fold, variance, (kl.slack[0], kl.slack[1] + missed / 2)),
        js=replace(js, slack=(js.slack[0], js.slack[1] + missed * overlap)),
    )


def _trust(error: float, variance: float) -> float:
    """Return 0 for an error within two standard errors of nothing, and nearly 1 for a clear one."""
    return 1 - 4 * variance / error**2 if error**2 > 4 * variance else 0.0


def _log_mean_exp(by_fold: FloatArray) -> FloatArray:
    return np.logaddexp.reduce(by_fold, axis=0) - math.log(len(by_fold))
