"""Models of ``log p_real − log p_fake``, each fitted once a fold without that fold's rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.density.student_mixture import grow_mixtures
from ganeval_numba.ratio.classifier import train_network
from ganeval_numba.ratio.rows import FOLDS, independent_columns
from ganeval_numba.refinement.coding import Coded

#: ``predict(rows, fold)`` gives the log ratios by the model that never saw that fold.
Predictor: TypeAlias = Callable[[Coded, int], FloatArray]

_FARTHEST = 8.0  # spreads from the centre
_KNOTS = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)  # quantiles of a column
_EDGE_SHARE = 0.002  # of the generated rows, those of lowest density
_THINNEST = 1e-4  # of the largest variance; whitening magnifies no direction beyond that
_PATIENCE = 10


@dataclass(frozen=True)
class Lesson:
    """Real and generated rows to learn from, and the fold of each."""

    rows: Coded
    is_real: BoolArray
    folds: IntArray

    @cached_property
    def weights(self) -> FloatArray:
        """Weights under which both sets count as the smaller, so a logit is a log ratio."""
        sizes = np.bincount(self.is_real)
        return (sizes.min() / sizes)[self.is_real.astype(int)]


def fit_mixtures(lesson: Lesson, _: np.random.Generator) -> Predictor:
    """Fit a mixture to each set. Of all the candidates, only this knows how tails fall away."""
    smooth = np.flatnonzero(lesson.rows.smooth)
    if len(smooth):
        smooth = smooth[independent_columns(lesson.rows.numbers[:, smooth])]
    if not len(smooth):
        return lambda rows, _: np.zeros(len(rows))
    values = lesson.rows.numbers[:, smooth]
    of_real, of_fake = (
        grow_mixtures(values[side], np.ones(side.sum()), lesson.folds[side])
        for side in (lesson.is_real, ~lesson.is_real)
    )
    # A wild row is improbable under both fits, yet the generator made it: it must not pass as real.
    fakes = np.ascontiguousarray(values[~lesson.is_real].T)
    floors = [np.quantile(mixture.log_density(fakes), _EDGE_SHARE) for mixture in of_fake]

    def predict(rows: Coded, fold: int) -> FloatArray:
        columns = np.ascontiguousarray(rows.numbers[:, smooth].T)
        log_fake = np.maximum(of_fake[fold].log_density(columns), floors[fold])
        return of_real[fold].log_density(columns) - log_fake

    return predict


def fit_shares(lesson: Lesson, _: np.random.Generator) -> Predictor:
    """Fit a step for each category, which is what the mixtures leave out."""
    if not lesson.rows.levels:
        return lambda rows, _: np.zeros(len(rows))
    return _fit_linear(lesson, Coded.indicators, variance=3.0)


def fit_broken_lines(lesson: Lesson, _: np.random.Generator) -> Predictor:
    """Fit a broken line to each column, which needs few rows however many columns there are."""
    knots = np.quantile(_tamed(lesson.rows), _KNOTS, axis=0)
    signs = np.where(np.array(_KNOTS) < 0.5, -1, 1)

    def features(rows: Coded) -> FloatArray:
        values = _tamed(rows)
        bends = [np.maximum(sign * (values - at), 0) for sign, at in zip(signs, knots, strict=True)]
        # Larger features are penalised less.
        return np.hstack([3 * values, *bends, 3 * rows.indicators()])

    return _fit_linear(lesson, features, variance=0.3)


def fit_network(lesson: Lesson, rng: np.random.Generator) -> Predictor:
    """Fit a small network to whitened columns, which finds relations in any direction."""
    values = _tamed(lesson.rows)
    centre = values.mean(axis=0)
    variances, axes = np.linalg.eigh((values - centre).T @ (values - centre) / len(values))
    whitener = axes / np.sqrt(variances + _THINNEST * variances.max(initial=1)) @ axes.T

    def features(rows: Coded) -> FloatArray:
        return np.hstack([(_tamed(rows) - centre) @ whitener, 2 * rows.indicators() - 1])

    inputs = features(lesson.rows)
    networks = []
    for fold in range(FOLDS):
        seen = lesson.folds != fold
        stopping = _stopping_rows(lesson.is_real[seen])
        networks.append(
            train_network(inputs[seen], ~lesson.is_real[seen], lesson.weights[seen], stopping, rng)
        )
    return lambda rows, fold: -networks[fold](features(rows))[:, 0]


def fit_trees(lesson: Lesson, rng: np.random.Generator) -> Predictor:
    """Fit boosted trees, which find sharp edges, spikes and rules among categories."""
    inputs, weights = lesson.rows.compact(), lesson.weights / lesson.weights.mean()
    forests = [
        HistGradientBoostingClassifier(
            learning_rate=0.2,
            max_leaf_nodes=8,
            l2_regularization=5.0,
            early_stopping=True,
            validation_fraction=0.15,
            n_iter_no_change=_PATIENCE,
            random_state=rng.integers(2**31),
        ).fit(inputs[seen], lesson.is_real[seen], weights[seen])
        for seen in lesson.folds != np.arange(FOLDS)[:, np.newaxis]
    ]
    return lambda rows, fold: forests[fold].decision_function(rows.compact())


CANDIDATES = {
    "mixtures": fit_mixtures,
    "category shares": fit_shares,
    "broken lines": fit_broken_lines,
    "a network": fit_network,
    "boosted trees": fit_trees,
}


def _fit_linear(
    lesson: Lesson, features: Callable[[Coded], FloatArray], variance: float
) -> Predictor:
    inputs = features(lesson.rows)
    models = [
        LogisticRegression(C=variance, solver="newton-cholesky", tol=1e-3).fit(
            inputs[seen], lesson.is_real[seen], lesson.weights[seen]
        )
        for seen in lesson.folds != np.arange(FOLDS)[:, np.newaxis]
    ]
    return lambda rows, fold: models[fold].decision_function(features(rows))


def _tamed(rows: Coded) -> FloatArray:
    return np.clip(rows.numbers, -_FARTHEST, _FARTHEST)


def _stopping_rows(is_real: BoolArray) -> BoolArray:
    """Set every fifth row of each set aside, so that the fold itself never decides when to stop."""
    return np.where(is_real, np.cumsum(is_real), np.cumsum(~is_real)) % 5 == 0
