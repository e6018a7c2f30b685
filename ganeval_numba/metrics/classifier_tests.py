"""Two-sample tests that sort rows: by a classifier, by neighbours, by bins, or by a rival GAN."""

import math
from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import rel_entr
from scipy.stats import hypergeom
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    IntArray,
    Seed,
    as_count,
    as_number,
    as_rng,
    as_vector,
    check_functions,
)
from ganeval_numba.base.concurrency import fork_safe, ignoring
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, HypothesisTest, Note, ShowsAsText
from ganeval_numba.data.sets import as_sample_pair
from ganeval_numba.pairwise.cells import cell_counts, fit_cells
from ganeval_numba.pairwise.neighbours import nearest_others
from ganeval_numba.pairwise.permutation import (
    as_permutations,
    permutation_pvalue,
    relabellings,
    repeat_notes,
)
from ganeval_numba.pairwise.tiles import PointSet

_CRITICAL_Z = 1.959964
_PUBLISHED_BINS = 100
_ROWS_PER_BIN = 10
_MAX_BINS = 1000

Discriminator = Callable[[Any], ArrayLike]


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


@dataclass(frozen=True, eq=False)
class BinTest(HypothesisTest):
    """The NDB test, whose statistic is the share of bins that differ.

    Attributes
    ----------
    centres
        The bins' centres, shape (bins, features).
    real_shares, fake_shares
        The share of each sample in each bin.
    different
        Whether each bin's two shares differ at the 5 % level.
    js_divergence
        The Jensen-Shannon divergence of the two histograms, in nats.
    """

    centres: FloatArray = field(kw_only=True, repr=False)
    real_shares: FloatArray = field(kw_only=True, repr=False)
    fake_shares: FloatArray = field(kw_only=True, repr=False)
    different: BoolArray = field(kw_only=True, repr=False)
    js_divergence: float = field(kw_only=True)


def ndb_test(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    bins: int | None = None,
    permutations: int = 999,
    rng: Seed = 0,
) -> BinTest:
    """Test whether two samples fill k-means bins alike, and find the bins where they do not.

    A bin differs if z = (p − q) / √(s (1 − s) (1/n + 1/m)) exceeds 1.96 in size, where p and q are
    the two shares and s the pooled one. The statistic NDB/K is the share of such bins, from 0 to 1;
    about 0.05 is ideal, and it grows with the sample sizes. Nothing inside a bin is seen.

    The bins are fitted on a random half of ``real`` and only the other half is counted: bins fit
    the rows that made them too well, and counting those would reject a perfect model too often.

    Parameters
    ----------
    real, fake
        Independent samples of shape (rows, features).
    bins
        By default 100, or as many as leave ten counted real rows in each.
    permutations
        The number of random relabellings. Those with as many different bins are ranked by Σ z².

    References
    ----------
    Richardson and Weiss (2018), On GANs and GMMs.
    """
    real, fake = as_sample_pair(real, fake, min_rows=4, keep_float32=True)
    permutations, generator = as_permutations(permutations), as_rng(rng)
    half = len(real) // 2
    if bins is None:
        bins = min(_PUBLISHED_BINS, max(2, half // _ROWS_PER_BIN))
    bins = as_count(bins, "bins", minimum=2, maximum=min(half, _MAX_BINS))
    order = generator.permutation(len(real))
    centres = fit_cells(real[order[:half]], bins, generator)
    real_counts, fake_counts = cell_counts(real[order[half:]], centres), cell_counts(fake, centres)
    totals = real_counts + fake_counts
    # Relabelling rows at random deals each bin's rows out by this law.
    dealt = generator.multivariate_hypergeometric(totals, real_counts.sum(), size=permutations)
    squares = _squared_z(np.vstack([real_counts, dealt]), totals)
    different, spread = squares > _CRITICAL_Z**2, squares.sum(axis=1)
    pvalue = permutation_pvalue(different.sum(axis=1) + spread / (1 + spread.max()), 1e-12)
    shares = np.array([real_counts / real_counts.sum(), fake_counts / len(fake)])
    notes = repeat_notes(PointSet.of(np.vstack([real, fake])), len(real))
    if len(centres) < bins:
        notes += (
            Note(
                f"The real set has too few distinct rows for {bins} bins, so {len(centres)} were "
                "used.",
                "few_bins",
            ),
        )
    return BinTest(
        different[0].mean(),
        pvalue,
        notes,
        centres=centres,
        real_shares=shares[0],
        fake_shares=shares[1],
        different=different[0],
        js_divergence=float(rel_entr(shares, shares.mean(axis=0)).sum() / 2),
    )


def _squared_z(real_counts: IntArray, totals: IntArray) -> FloatArray:
    """Return z² for each row of counts; a bin that holds no rows, or all of them, has 0."""
    n = real_counts[0].sum()
    m, pooled = totals.sum() - n, totals / totals.sum()
    variances = pooled * (1 - pooled) * (1 / n + 1 / m)
    gaps = real_counts / n - (totals - real_counts) / m
    return gaps**2 / np.where(variances > 0, variances, np.inf)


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
