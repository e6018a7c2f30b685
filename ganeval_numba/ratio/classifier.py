"""Log density ratios from a cross-fitted, calibrated classifier."""

import math

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.models.mlp import MLP, Adam
from ganeval_numba.ratio.readings import Reading, Terms, js_terms
from ganeval_numba.ratio.rows import FOLDS, Side

_HIDDEN = (48,)
_BATCH = 128  # rows of each sample
_LEARNING_RATE = 0.01
_DECAY = 0.1
_AVERAGING = 0.03
_STEPS_PER_CHECK, _MOST_CHECKS, _PATIENCE = 40, 50, 4
_PROGRESS = 5e-5  # nats a held-out row
_KNOTS = (0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97)  # quantiles of a column
_BEND_VARIANCE = 0.1  # of the prior on a change of slope
_SLOPE_SCALE = 10.0  # leaves straight lines all but unpenalised
UNLEARNT = 0.15  # the share of its reading by which a classifier commonly falls short
_FARTHEST = 8.0  # standard deviations


def read_with_classifier(
    real: Side, fake: Side, rng: np.random.Generator
) -> tuple[Reading, Reading]:
    """Read the log ratio off a classifier's held-out logits, at the real and at the fake rows."""
    return CrossFittedClassifier(real, fake, rng).read()


class CrossFittedClassifier:
    """A network and an additive model per fold; only the first fold's are trained at once.

    The network finds curved structure in any direction. The additive model, a broken line per
    column, finds the many small differences of shape that tables have and the network overlooks.
    """

    def __init__(self, real: Side, fake: Side, rng: np.random.Generator) -> None:
        self._real, self._fake, self._rng = real, fake, rng
        rows = np.clip(np.concatenate([real.rows, fake.rows]), -_FARTHEST, _FARTHEST)
        self._whitened, self._hinges = _whiten(rows), _hinges(rows)
        self._is_fake = np.arange(len(rows)) >= len(real.rows)
        # Both samples weigh as much as the smaller, so that a logit is a log density ratio.
        self._weights = np.concatenate([real.weights / real.size, fake.weights / fake.size])
        self._weights *= min(real.size, fake.size)
        self._folds = np.concatenate([real.folds, fake.folds])
        self._first = self._logits(0)

    def preview(self) -> tuple[FloatArray, FloatArray]:
        """Return the JS terms of the real and fake rows; only the first fold's are held out."""
        held = self._folds == 0
        logits = self._calibrate(self._first, self._first[held], held)
        return js_terms(-logits[~self._is_fake]), js_terms(logits[self._is_fake])

    def read(self) -> tuple[Reading, Reading]:
        """Train the other folds, calibrate on held-out logits, and read both samples."""
        both = np.array([self._first, *(self._logits(fold) for fold in range(1, FOLDS))])
        every_row = np.arange(len(self._folds))
        logits = self._calibrate(both, both[self._folds, every_row], every_row)
        at_real, at_fake = np.hsplit(logits, [len(self._real.rows)])
        return _read(self._real, -at_real), _read(self._fake, at_fake)

    def _logits(self, fold: int) -> FloatArray:
        """Return (rows, models) logits, of the models trained without this fold."""
        held = self._folds == fold
        network = _train_network(self._whitened, self._is_fake, self._weights, held, self._rng)
        additive = LogisticRegression(C=_BEND_VARIANCE, solver="newton-cholesky", tol=1e-3)
        additive.fit(self._hinges[~held], self._is_fake[~held], self._weights[~held])
        own = network(self._whitened), additive.decision_function(self._hinges)
        return np.column_stack(own)

    def _calibrate(
        self, logits: FloatArray, held_out: FloatArray, rows: BoolArray | IntArray
    ) -> FloatArray:
        """Combine the models' logits, by a logistic regression on those of held-out rows."""
        # The slight penalty keeps the slopes finite when the samples do not overlap.
        regression, used = LogisticRegression(), np.ones(held_out.shape[1])
        for _ in range(2):  # a negative slope is noise: fit again without that model
            regression.fit(held_out * used, self._is_fake[rows], self._weights[rows])
            used = regression.coef_[0] > 0
        return logits @ (regression.coef_[0] * used) + regression.intercept_.item()


def _read(side: Side, by_fold: FloatArray) -> Reading:
    """Read halfway between seen and held-out rows, which cancels the noise of the fit.

    Whatever a classifier has not learnt lowers its reading, so the slack is mostly upward.
    """
    parts = []
    for terms in (by_fold, js_terms(by_fold)):
        held_out = side.held_out(terms)
        overfit = max(side.mean(side.seen(terms) - held_out), 0)
        unlearnt = overfit + UNLEARNT * max(side.mean(held_out), 0)
        parts.append(Terms(held_out + overfit / 2, terms, slack=(overfit / 2, unlearnt)))
    return Reading(parts[0], parts[1])


def _hinges(rows: FloatArray) -> FloatArray:
    """Return each column, and how far it lies beyond each knot, away from its median."""
    knots = np.quantile(rows, _KNOTS, axis=0)
    bends = [
        np.maximum(rows - knot if level >= 0.5 else knot - rows, 0)
        for level, knot in zip(_KNOTS, knots, strict=True)
    ]
    return np.hstack([rows * _SLOPE_SCALE, *bends])


def _whiten(rows: FloatArray) -> FloatArray:
    directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    # Turning back keeps each new column close to an old one, where sparse structure lies.
    return directions.U @ directions.Vh * math.sqrt(len(rows))


def _train_network(
    rows: FloatArray,
    is_fake: BoolArray,
    weights: FloatArray,
    held: BoolArray,
    rng: np.random.Generator,
) -> MLP:
    """Train a network's logit to mean "fake", without the held rows, until they stop gaining."""
    network = MLP.random((rows.shape[1], *_HIDDEN, 1), rng=rng)
    # A running average of the weights is steadier than the weights themselves.
    average = MLP(network.sizes, parameters=network.parameters)
    best = MLP(network.sizes)
    passes, optimiser = network.backprop(2 * _BATCH), Adam(network.parameters, _LEARNING_RATE)
    pools = [np.flatnonzero(~held & (is_fake == label)) for label in (False, True)]
    chances = [weights[pool] / weights[pool].sum() for pool in pools]
    labels = np.repeat([[0.0], [1.0]], _BATCH, axis=0)
    test_rows, test_signs = rows[held], np.where(is_fake[held], 1, -1)
    best_score, best_check = -math.inf, 0
    for check in range(_MOST_CHECKS):
        draws = [
            rng.choice(pool, (_STEPS_PER_CHECK, _BATCH), p=chance)
            for pool, chance in zip(pools, chances, strict=True)
        ]
        for batch in np.hstack(draws):
            errors = (expit(passes.forward(rows[batch])) - labels) / len(batch)
            optimiser.step(passes.parameter_gradient(errors))
            network.parameters *= 1 - _LEARNING_RATE * _DECAY
            average.parameters += _AVERAGING * (network.parameters - average.parameters)
        terms = js_terms(test_signs * average(test_rows)[:, 0])
        score = float(np.average(terms, weights=weights[held]))
        if score > best_score + _PROGRESS:
            best.parameters[:], best_score, best_check = average.parameters, score, check
        elif check >= best_check + _PATIENCE:
            break
    return best
