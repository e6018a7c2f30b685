"""Repeating a test or a score on fresh samples, to learn how it behaves."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.stats import binomtest

from ganeval_numba.base.checks import FloatArray, Seed, as_count, as_number, as_rng
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.results import Estimate, HypothesisTest

DrawPair = Callable[[np.random.Generator], tuple[FloatArray, FloatArray]]


def rejection_rates(
    draw: DrawPair,
    tests: Mapping[str, Callable[..., HypothesisTest]],
    *,
    repeats: int,
    level: float,
    rng: Seed = 0,
) -> dict[str, Estimate]:
    """Return how often each test gives p ≤ ``level``, with an exact binomial interval.

    All tests see the same pairs, from ``draw(generator)``, and are called with ``rng=``.
    """
    level = as_number(level, "level", minimum=0, maximum=1)
    rejections = dict.fromkeys(tests, 0)
    for generator in as_rng(rng).spawn(as_count(repeats, "repeats")):
        real, fake = draw(generator)
        for name, test in tests.items():
            rejections[name] += test(real, fake, rng=generator).pvalue <= level
    return {
        name: Estimate(count / repeats, binomtest(count, repeats).proportion_ci())
        for name, count in rejections.items()
    }


def mean_scores(
    draw: DrawPair,
    scores: Mapping[str, Callable[[FloatArray, FloatArray], Estimate]],
    *,
    repeats: int,
    rng: Seed = 0,
) -> dict[str, Estimate]:
    """Return each score's mean over the same pairs from ``draw(generator)``, with its interval."""
    pairs = map(draw, as_rng(rng).spawn(as_count(repeats, "repeats")))
    values = np.array([[score(*pair).value for score in scores.values()] for pair in pairs])
    return dict(zip(scores, map(mean_estimate, values.T), strict=True))
