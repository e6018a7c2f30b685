"""The Generative Adversarial Metric: two GANs swap discriminators."""

import math
from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ganeval_numba.base.checks import BoolArray, as_number, as_vector, check_functions
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, ShowsAsText

Discriminator = Callable[[Any], ArrayLike]


@dataclass(frozen=True)
class AdversarialContest(ShowsAsText):
    """The outcome of the Generative Adversarial Metric.

    Attributes
    ----------
    sample_ratio
        The share of the second model's samples that the first discriminator rejects, over the
        share of the first model's that the second rejects. Above 1 favours the first model.
    test_ratio
        The share of real samples that the first discriminator accepts, over the second's share.
        The contest is fair only if this is near 1.
    winner
        ``"first"``, ``"second"``, or ``"tie"``.
    reason
        Why, in a sentence.
    """

    sample_ratio: Estimate
    test_ratio: Estimate
    winner: Literal["first", "second", "tie"]
    reason: str

    def __str__(self) -> str:
        return f"{self.reason}\nSample ratio: {self.sample_ratio}\nTest ratio: {self.test_ratio}"


def generative_adversarial_metric(
    real: Sized,
    first_fake: Sized,
    second_fake: Sized,
    first_discriminator: Discriminator,
    second_discriminator: Discriminator,
    *,
    threshold: float = 0.0,
    tolerance: float = 0.1,
) -> AdversarialContest:
    """Let each of two GANs try to fool the other's discriminator.

    ::

        sample ratio = accuracy of D1 on G2's samples / accuracy of D2 on G1's samples
        test ratio   = accuracy of D1 on real samples / accuracy of D2 on real samples

    Both run from 0 up, and a sample ratio above 1 favours the first model.

    A model wins when the sample ratio's interval lies on its side of 1 and the test ratio is near
    1; without the second condition a discriminator that rejects everything would win. The verdict
    ranks one pair only, is blind to lost variety, and judges the discriminators as much as the
    generators. Origin: Im, Kim, Jiang and Memisevic (2016), whose code uses these accuracies.

    Parameters
    ----------
    real
        Real samples that neither model was trained on, in any form that the discriminators take.
    first_fake, second_fake
        Each model's samples, in the same form.
    first_discriminator, second_discriminator
        Map samples to one score each; a score above ``threshold`` means "real".
    threshold
        0 for logits, 0.5 for probabilities.
    tolerance
        The contest is a tie if one discriminator's accuracy on real samples exceeds the other's
        by more than this share.
    """
    check_functions(
        first_discriminator=first_discriminator, second_discriminator=second_discriminator
    )
    if not all(isinstance(samples, Sized) for samples in (real, first_fake, second_fake)):
        raise InputError("real, first_fake and second_fake must be samples, such as arrays.")
    threshold = as_number(threshold, "threshold")
    tolerance = as_number(tolerance, "tolerance", minimum=0)
    first_accepts, first_fooled = _verdicts(
        first_discriminator, "first_discriminator", real, second_fake, threshold
    )
    second_accepts, second_fooled = _verdicts(
        second_discriminator, "second_discriminator", real, first_fake, threshold
    )
    sample_ratio = _ratio(~first_fooled, ~second_fooled, paired=False)
    test_ratio = _ratio(first_accepts, second_accepts, paired=True)

    winner: Literal["first", "second", "tie"] = "tie"
    low, high = sample_ratio.interval or (0, math.inf)
    if not 1 / (1 + tolerance) <= test_ratio.value <= 1 + tolerance:
        reason = (
            f"A tie: the discriminators accept {first_accepts.mean():.0%} and "
            f"{second_accepts.mean():.0%} of the real samples, so the contest is not fair."
        )
    elif low <= 1 <= high:
        reason = "A tie: the sample ratio cannot be told from 1."
    else:
        winner = "first" if low > 1 else "second"
        reason = f"The {winner} model wins."
    return AdversarialContest(sample_ratio, test_ratio, winner, reason)


def _verdicts(
    discriminator: Discriminator, name: str, real: Sized, fake: Sized, threshold: float
) -> tuple[BoolArray, BoolArray]:
    """Return which real and which generated samples the discriminator takes for real."""
    on_real, on_fake = (
        as_vector(discriminator(samples), f"The output of {name}", size=len(samples))
        for samples in (real, fake)
    )
    scores = np.concatenate([on_real, on_fake])
    if threshold == 0 and scores.min() >= 0 and scores.max() <= 1:
        raise InputError(
            f"Every output of {name} lies between 0 and 1. If they are probabilities, pass "
            "threshold=0.5; if they are logits, it rejects nothing and cannot judge a contest."
        )
    return on_real > threshold, on_fake > threshold


def _ratio(first: BoolArray, second: BoolArray, *, paired: bool) -> Estimate:
    """Return the ratio of two shares, with a normal interval for its logarithm."""
    if not first.any() and not second.any():
        return Estimate(math.nan, notes=("Both accuracies are 0, so they have no ratio.",))
    value = first.mean() / second.mean() if second.any() else math.inf
    # Half an observation in each count keeps the interval finite where a count is zero.
    hits = np.array([first.sum(), second.sum()]) + 0.5
    sizes = np.array([len(first), len(second)]) + 0.5
    if paired:
        variance = (np.count_nonzero(first != second) + 1) / hits.prod()
    else:
        variance = np.sum(1 / hits - 1 / (sizes + 0.5))
    centre = (hits[0] / sizes[0]) / (hits[1] / sizes[1])
    factor = np.exp(stats.norm.ppf(0.975) * np.sqrt(variance))
    return Estimate(value, (min(centre / factor, value), max(centre * factor, value)))
