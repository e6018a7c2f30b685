"""Disentanglement: does each known property of the data have a place of its own in the latents.

``codes`` are latent vectors, (rows, dimensions). ``factors`` are the properties of the same rows,
(rows, factors), each a whole number that names a level. For a GAN, draw the latents, generate, and
measure or classify the outputs. None of these scores says whether the samples are any good.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.svm import LinearSVC

from ganeval_numba.core.checks import (
    FloatArray,
    IntArray,
    Seed,
    as_count,
    as_number,
    as_rng,
    as_samples,
)
from ganeval_numba.core.concurrency import fork_safe
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.intervals import mean_estimate
from ganeval_numba.core.progress import progress_bar
from ganeval_numba.core.results import Estimate, ShowsAsText
from ganeval_numba.metrics.conditional.labelled import check_classifier

_MIN_ROWS = 10
_MAX_BINS = 1000
_RESAMPLES = 200
_ROWS_PER_DIMENSION = 10


@dataclass(frozen=True, eq=False)
class DCI(ShowsAsText):
    """Disentanglement, completeness and informativeness. Each runs from 0 to 1 (best).

    Attributes
    ----------
    disentanglement
        How far each code matters to one factor only.
    completeness
        How far each factor depends on one code only.
    informativeness
        The classifiers' mean accuracy on held-out rows.
    importance
        Shape (codes, factors): how much each code matters to each factor's classifier.
    """

    disentanglement: Estimate
    completeness: Estimate
    informativeness: Estimate
    importance: FloatArray

    def __str__(self) -> str:
        return (
            f"Disentanglement: {self.disentanglement}\nCompleteness: {self.completeness}\n"
            f"Informativeness: {self.informativeness}"
        )


def mig(
    codes: ArrayLike, factors: ArrayLike, *, bins: int = 20, rng: Seed = 0, progress: bool = False
) -> Estimate:
    """Mutual information gap: the mean over factors of (best code's MI - second's) / entropy.

    From 0 to 1; higher is better. Each code is cut into ``bins`` bins of equal width. A factor
    that lies along a slanted direction scores low however simple it is, and one code that holds
    several factors is not penalised. The interval, a bootstrap over rows drawn with ``rng``, errs
    on the wide side. Origin: Chen, Li, Grosse and Duvenaud (2018).
    """
    points, levels = _as_codes_and_factors(codes, factors)
    bins = as_count(bins, "bins", minimum=2, maximum=_MAX_BINS)
    generator = as_rng(rng)
    binned = np.array(
        [np.digitize(code, np.histogram_bin_edges(code, bins)[1:-1]) for code in points.T]
    )
    rows = len(points)
    information = _relative_information(binned, levels, np.ones(rows))
    second, best = np.sort(information, axis=1)[:, -2:].T
    value = min(float(np.mean(best - second)), 1.0)

    # Resampling the gap itself misses the truth where two codes nearly tie. Whichever two lead,
    # their gap errs by no more than the spread of the codes' errors.
    spreads = []
    for _ in progress_bar(range(_RESAMPLES), label="MIG", enabled=progress):
        times = np.bincount(generator.integers(rows, size=rows), minlength=rows)
        errors = _relative_information(binned, levels, times) - information
        spreads.append(np.ptp(errors, axis=1).mean())
    margin = float(np.quantile(spreads, 0.95))
    return Estimate(value, (max(value - margin, 0), min(value + margin, 1)))


@fork_safe()
def dci(
    codes: ArrayLike,
    factors: ArrayLike,
    *,
    classifier: Any = None,
    rng: Seed = 0,
    progress: bool = False,
) -> DCI:
    """Fit a classifier per factor, and read disentanglement from the codes that it relies on.

    With R the matrix of importances, disentanglement is 1 minus the entropy of each code's row,
    and completeness 1 minus the entropy of each factor's column, as shares of the largest possible
    entropy and weighted by the row's or column's total. From 0 to 1; higher is better. Both are
    blind to slanted directions and depend on the classifier; they have no interval, which would
    need many refits. Origin: Eastwood and Williams (2018).

    Parameters
    ----------
    codes, factors
        At least two of each. Two thirds of the rows train the classifiers.
    classifier
        A scikit-learn classifier with ``feature_importances_``. The default is gradient boosting,
        as in disentanglement_lib; a random forest is much faster on factors of many levels.
    rng
        For the split, and for the default classifier.
    progress
        Show a progress bar.
    """
    points, levels = _as_codes_and_factors(codes, factors)
    if len(levels) < 2:
        raise InputError("factors needs at least two columns: one factor cannot be entangled.")
    generator = as_rng(rng)
    held_out, training = np.split(generator.permutation(len(points)), [len(points) // 3])
    if classifier is None:
        classifier = GradientBoostingClassifier(random_state=int(generator.integers(2**32)))
    check_classifier(classifier)

    importances, right = [], []
    for column, factor in enumerate(progress_bar(levels, label="DCI", enabled=progress)):
        if np.ptp(factor[training]) == 0:
            raise InputError(f"Column {column} of factors varies too rarely. Pass more rows.")
        model = clone(classifier).fit(points[training], factor[training])
        if not hasattr(model, "feature_importances_"):
            raise InputError("classifier must have feature_importances_, as tree ensembles do.")
        importances.append(np.abs(model.feature_importances_))
        right.append(model.predict(points[held_out]) == factor[held_out])
    importance = np.transpose(importances)
    return DCI(
        disentanglement=Estimate(_concentration(importance)),
        completeness=Estimate(_concentration(importance.T)),
        informativeness=mean_estimate(np.mean(right, axis=0), bounds=(0, 1)),
        importance=importance,
    )


def linear_separability(
    codes: ArrayLike, logits: ArrayLike, *, keep: float = 0.5, rng: Seed = 0, progress: bool = False
) -> Estimate:
    """Measure how well a hyperplane in the latents separates each yes-or-no attribute.

    The score is 2 to the power of Σ H(attribute | side of the hyperplane), in bits. It runs from 1
    (best) to 2 to the number of attributes. Unlike MIG and DCI it accepts slanted directions. An
    attribute that never varies is free, so a collapsed generator scores 1. As in the paper's code
    the hyperplane is scored on the rows it was fitted to, so there is no interval. Origin: Karras,
    Laine and Aila (2019).

    Parameters
    ----------
    codes
        Latents, (rows, dimensions).
    logits
        Shape (rows, attributes): a classifier's log-odds of each attribute in each latent's
        output. Above 0 means yes, and the size gives the confidence.
    keep
        The share of rows, the most confident, that is used for each attribute.
    rng
        Breaks ties in confidence.
    progress
        Show a progress bar.
    """
    points = as_samples(codes, "codes", min_rows=_MIN_ROWS)
    odds = _as_columns_for(points, logits, "logits")
    if odds.min() >= 0 and odds.max() <= 1:
        raise InputError(
            "logits all lie between 0 and 1, like probabilities or labels. Pass log-odds, or for "
            "labels of 0 and 1 pass 2 * labels - 1 with keep=1."
        )
    kept = max(2, round(as_number(keep, "keep", minimum=0.01, maximum=1) * len(points)))
    shuffled = as_rng(rng).permutation(len(points))

    nats, constant = 0.0, []
    for column, attribute in enumerate(
        progress_bar(odds.T, label="Separability", enabled=progress)
    ):
        rows = shuffled[np.argsort(-np.abs(attribute[shuffled]), kind="stable")[:kept]]
        present = attribute[rows] > 0
        if present.all() or not present.any():
            constant.append(column)
            continue
        side = LinearSVC(dual=False).fit(points[rows], present).predict(points[rows])
        shares = np.bincount(2 * side + present, minlength=4).reshape(2, 2) / kept
        nats += entr(shares).sum() - entr(shares.sum(axis=1)).sum()

    notes = []
    if constant:
        notes.append(
            f"Attributes {constant} (counted from 0) have one answer in all the rows kept, which "
            "flatters the score. Raise keep."
        )
    if kept < _ROWS_PER_DIMENSION * points.shape[1]:
        notes.append(
            f"With {kept} rows in {points.shape[1]} dimensions a hyperplane can fit noise, which "
            "flatters the score. Pass more rows."
        )
    return Estimate(np.exp(nats), notes=tuple(notes))


def _as_columns_for(points: FloatArray, values: ArrayLike, name: str) -> FloatArray:
    columns = as_samples(values, name)
    if len(columns) != len(points):
        raise InputError(
            f"codes has {len(points)} rows but {name} has {len(columns)}. "
            "Both need one row per sample."
        )
    return columns


def _as_codes_and_factors(codes: ArrayLike, factors: ArrayLike) -> tuple[FloatArray, IntArray]:
    """Return the codes, and each factor's levels numbered from 0, as (factors, rows)."""
    points = as_samples(codes, "codes", min_rows=_MIN_ROWS)
    if points.shape[1] < 2:
        raise InputError("codes needs at least two dimensions: one code cannot be entangled.")
    columns = _as_columns_for(points, factors, "factors").T
    levels = np.array([np.unique(column, return_inverse=True)[1] for column in columns])
    for column, count in enumerate(levels.max(axis=1) + 1):
        if not 2 <= count <= min(len(points) // 2, _MAX_BINS):
            remedy = "Drop it." if count == 1 else "Cut it into a few levels, as pandas.qcut does."
            raise InputError(
                f"Column {column} of factors has {count} level(s) in {len(points)} rows. {remedy}"
            )
    return points, levels


def _relative_information(binned: IntArray, levels: IntArray, weights: ArrayLike) -> FloatArray:
    """Return each factor's mutual information with each code, as a share of its entropy."""
    shares = np.divide(weights, np.sum(weights))

    def entropy(symbols: IntArray) -> float:
        return entr(np.bincount(symbols, shares)).sum()

    code_entropies = np.array([entropy(code) for code in binned])
    information = np.zeros((len(levels), len(binned)))
    for row, factor in enumerate(levels):
        if (whole := entropy(factor)) > 1e-12:  # a resample can leave a rare factor one level
            joint = [entropy(pairs) for pairs in binned * (factor.max() + 1) + factor]
            information[row] = (whole + code_entropies - joint) / whole
    return information


def _concentration(importance: FloatArray) -> float:
    """Return the mean over rows, weighted by their totals, of 1 - the row's relative entropy."""
    rows = importance[importance.any(axis=1)]
    if not len(rows):
        return 0.0
    totals = rows.sum(axis=1)
    entropies = entr(rows / totals[:, np.newaxis]).sum(axis=1) / np.log(rows.shape[1])
    return max(float(np.average(1 - entropies, weights=totals)), 0.0)
