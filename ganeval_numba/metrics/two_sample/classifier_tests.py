"""Two-sample tests that try to tell real rows from generated ones."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import hypergeom
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ganeval_numba.base.checks import Seed, as_rng, as_sample_pair
from ganeval_numba.base.concurrency import fork_safe, ignoring
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import HypothesisTest
from ganeval_numba.pairwise.neighbours import nearest_others
from ganeval_numba.pairwise.permutation import permutation_pvalue, relabellings, repeat_notes
from ganeval_numba.pairwise.tiles import PointSet


@dataclass(frozen=True)
class AccuracyTest(HypothesisTest):
    """A test whose statistic is the mean of two accuracies; ½ means the sets look alike.

    Attributes
    ----------
    real_accuracy, fake_accuracy
        The share of real rows taken for real, and of generated rows taken for generated.
    """

    real_accuracy: float = field(kw_only=True)
    fake_accuracy: float = field(kw_only=True)


def classifier_test(
    real: ArrayLike, fake: ArrayLike, *, classifier: Any = None, rng: Seed = 0
) -> AccuracyTest:
    """Test whether a classifier can tell two samples apart (C2ST).

    It learns from equally many rows of each, half of the smaller set, and labels the rest. The
    statistic is its balanced accuracy there, from 0 to 1; ½ is ideal. The p-value is Fisher's exact
    one, which holds for any classifier and any sizes. It sees only what the classifier can learn,
    and it does not see copying.

    Parameters
    ----------
    real, fake
        Independent samples of shape (rows, features).
    classifier
        A scikit-learn classifier, which is cloned; give it its own ``random_state``. By default a
        network with 32 hidden units, on standardised features.

    References
    ----------
    Lopez-Paz and Oquab (2017), Revisiting classifier two-sample tests.
    """
    real, fake = as_sample_pair(real, fake, min_rows=4, keep_float32=True)
    generator = as_rng(rng)
    if classifier is None:
        seed = generator.integers(2**31)
        network = MLPClassifier((32,), solver="lbfgs", alpha=1.0, max_iter=100, random_state=seed)
        classifier = make_pipeline(StandardScaler(), network)
    elif isinstance(classifier, type) or not (
        hasattr(classifier, "get_params") and is_classifier(classifier)
    ):
        raise InputError(f"classifier must be a scikit-learn classifier, not {classifier!r:.60}.")
    pooled = PointSet.of(np.vstack([real, fake]))
    is_real = np.arange(len(pooled.points)) < len(real)
    half = min(len(real), len(fake)) // 2
    sides = np.flatnonzero(is_real), np.flatnonzero(~is_real)
    training = generator.permutation(
        np.concatenate([generator.choice(side, half, replace=False) for side in sides])
    )
    with fork_safe(), ignoring(ConvergenceWarning):
        model = clone(classifier).fit(pooled.points[training], is_real[training].astype(int))
        says_real = np.delete(model.predict(pooled.points) == 1, training)
    is_real = np.delete(is_real, training)
    hits = np.count_nonzero(says_real & is_real)
    pvalue = hypergeom.sf(hits - 1, len(is_real), is_real.sum(), says_real.sum())
    accuracies = says_real[is_real].mean(), 1 - says_real[~is_real].mean()
    return _accuracy_test(*accuracies, pvalue, repeat_notes(pooled, len(real)))


def nearest_neighbour_test(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    permutations: int = 999,
    rng: Seed = 0,
    progress: bool = False,
) -> AccuracyTest:
    """Test whether a row's nearest neighbour gives away which sample it came from.

    The statistic is the balanced leave-one-out accuracy of the 1-NN rule on the pooled rows, from
    0 to 1. ½ is ideal, more means that the sets differ and less that one copies the other, so the
    p-value is two-sided. Copies of a row share one vote. It sees fine structure well, and small
    shifts of the whole distribution poorly.

    Parameters
    ----------
    real, fake
        Independent samples of shape (rows, features).
    permutations
        The number of random relabellings. The votes are dependent, so a binomial test would not do.

    References
    ----------
    Schilling (1986), Multivariate two-sample tests based on nearest neighbors.
    """
    real, fake = as_sample_pair(real, fake, keep_float32=True)
    n, m, generator = len(real), len(fake), as_rng(rng)
    labellings = relabellings(n, m, permutations, generator)
    pooled = PointSet.of(np.vstack([real, fake]))
    # Each distinct row asks its own copies, if it has any, and otherwise the nearest other row's.
    copies, repeated = pooled.counts, pooled.counts > 1
    asked = np.arange(len(copies))
    if not repeated.all():
        order = generator.permutation(len(copies))  # or equal distances would favour real rows
        neighbours = nearest_others(pooled.points[pooled.rows[order]], progress=progress)[1][:, 0]
        asked[order] = np.where(repeated[order], order, order[neighbours])
    voters = copies[asked] - repeated
    accuracies = np.empty((len(labellings), 2))
    for accuracy, is_real in zip(accuracies, labellings, strict=True):
        real_copies = np.bincount(pooled.groups, weights=is_real)
        real_votes = (real_copies[asked] - repeated) / voters
        fake_votes = (copies[asked] - real_copies[asked] - repeated) / voters
        accuracy[:] = real_copies @ real_votes / n, (copies - real_copies) @ fake_votes / m
    statistics, chance = accuracies.mean(axis=1), (n + m - 2) / (n + m - 1) / 2
    pvalue = permutation_pvalue(np.abs(statistics - chance), tolerance=1e-12)
    return _accuracy_test(accuracies[0, 0], accuracies[0, 1], pvalue, repeat_notes(pooled, n))


def _accuracy_test(real: float, fake: float, pvalue: float, notes: tuple[str, ...]) -> AccuracyTest:
    return AccuracyTest(
        (real + fake) / 2, pvalue, notes, real_accuracy=float(real), fake_accuracy=float(fake)
    )
