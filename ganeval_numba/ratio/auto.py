"""The default estimator: mixtures under a learnt map, with a classifier as their rival."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.ratio.classifier import UNLEARNT, CrossFittedClassifier
from ganeval_numba.ratio.mixtures import compare_fits, fit_both, mapped
from ganeval_numba.ratio.readings import Reading, Terms
from ganeval_numba.ratio.rows import Side

_PROMISING = 0.5  # standard errors by which a first classifier must lead for the rest to be trained
#: Mixtures of so few components in so few features leave a classifier nothing to find.
_PLAIN = 3


def read_with_checked_mixtures(
    real: Side, fake: Side, rng: np.random.Generator
) -> tuple[Reading, Reading]:
    """Read the log ratio at the real rows and at the fake rows."""
    fits = fit_both(real, fake)
    at_real, at_fake = compare_fits(real, fake, *fits)
    sizes = [len(fit.mixtures[0].weights) for fit in fits]
    if max(real.rows.shape[1], *sizes) <= _PLAIN:
        return at_real, at_fake
    sides = fits[0].side, mapped(fake, fits[0].maps)[0]
    classifier = CrossFittedClassifier(*sides, rng)
    by_mixtures = at_real.js.values, at_fake.js.values
    first_folds = [side.in_fold[0] for side in sides]
    lead, error = _lead(classifier.preview(), by_mixtures, sides, first_folds)
    if lead < _PROMISING * error:
        return at_real, at_fake
    rivals = classifier.read()
    all_rows = [side.folds >= 0 for side in sides]
    lead, error = _lead([rival.js.values for rival in rivals], by_mixtures, sides, all_rows)
    share = float(ndtr(lead / error))
    ours, theirs = (fake.mean(each.kl.values) for each in (at_fake, rivals[1]))
    if theirs < ours and lead > 0:
        # Noise in the mixtures loses them the contest but averages out, while a classifier always
        # reads low. So each is weighed by how far off it is likely to be.
        share /= 1 + (UNLEARNT * max(theirs, 0) / lead) ** 2
    return _blend(at_real, rivals[0], share, real), _blend(at_fake, rivals[1], share, fake)


def _lead(
    challenger: Sequence[FloatArray],
    holder: Sequence[FloatArray],
    sides: Sequence[Side],
    chosen: Sequence[BoolArray],
) -> tuple[float, float]:
    """Return how much better one log ratio tells the chosen rows apart, and the standard error.

    The mean JS term is log 2 less the log loss, so it peaks at the true ratio.
    """
    lead, variance = 0.0, np.finfo(float).tiny
    for new, old, side, rows in zip(challenger, holder, sides, chosen, strict=True):
        part = Side(side.rows[rows], side.weights[rows], side.folds[rows])
        floor = -math.log(side.size)
        gains = np.maximum(new[rows], floor) - np.maximum(old[rows], floor)
        lead += part.mean(gains)
        variance += part.variance_of_mean(gains)
    return lead, math.sqrt(variance)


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
