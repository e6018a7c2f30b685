"""``log p_real − log p_fake`` at every row, by a fit that never saw that row."""

from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.concurrency import one_thread
from ganeval_numba.base.counts import excess_pvalue
from ganeval_numba.data.geometry import identities, tree_inputs
from ganeval_numba.data.rules import learn_rules
from ganeval_numba.data.table import Table
from ganeval_numba.ratio.rows import FOLDS
from ganeval_numba.ratio.tables import SUREST, Ratio, balanced_weights, deal, fit_slopes
from ganeval_numba.sampling.calibration import CalibrationMethod, calibrate, logit_notes

# From half a range beyond the real rows, the ratio falls as this power of the distance.
_FENCE, _FENCE_POWER = 0.5, 4.0
# The chance that rows are marked down for a rule which the model keeps as well as real rows do.
_RULE_LEVEL = 1e-4
_TREE_LEVELS = 60


class Judged(NamedTuple):
    """Each row's log ratio, whether it is impossible among real rows, and what judged it."""

    log_ratios: FloatArray
    impossible: BoolArray
    description: str
    notes: tuple[str, ...] = ()


def by_the_ratio(rows: Table, real: IntArray, fake: IntArray, rng: np.random.Generator) -> Judged:
    """Learn from the rows at ``real`` and ``fake``, and judge all the rows."""
    ours, theirs = rows.take_rows(real), rows.take_rows(fake)
    ratio = Ratio(ours, theirs, rng, is_for_means=False)
    log_ratios: FloatArray = np.empty(len(rows))
    impossible = np.empty(len(rows), bool)
    others = np.setdiff1d(np.arange(len(rows)), np.r_[real, fake])
    for places, terms in (
        (np.r_[real, fake], ratio.held_out),
        (others, ratio.at(rows.take_rows(others), rng)),
    ):
        log_ratios[places] = -ratio.calibrated(terms)
        impossible[places] = terms.foreign.impossible[0]
    if not ratio.smooth.all():
        log_ratios = _sharpened(log_ratios, rows, np.r_[real, fake], ratio, rng)
    for broken in (rule.broken(rows) for rule in learn_rules(ours)):
        counts = int(broken[fake].sum()), len(fake), int(broken[real].sum()), len(real)
        impossible |= broken & (excess_pvalue(*counts) < _RULE_LEVEL)
    parts = "mixtures" if ratio.mixtures_share > 0.5 else "the chain rule"
    return Judged(log_ratios - _fence(rows, ours), impossible, f"the fitted ratio, by {parts}")


def _sharpened(
    log_ratios: FloatArray, rows: Table, taught: IntArray, ratio: Ratio, rng: np.random.Generator
) -> FloatArray:
    """Add the view of boosted trees, as far as held-out rows favour it.

    The chain rule is built to be right on average. Trees read low, but are steadier row by row.
    """
    inputs, halves = tree_inputs(rows, levels=_TREE_LEVELS), rng.integers(2, size=len(rows))
    halves[taught], weights = ratio.folds % 2, balanced_weights(ratio.is_fake)
    trees = HistGradientBoostingClassifier(
        learning_rate=0.2,
        max_iter=int(np.clip(weights.sum() // 200, 20, 80)),
        l2_regularization=5.0,
        categorical_features=[column.is_category for column in rows.columns],
        early_stopping=False,
        random_state=0,
    )
    opinions = np.column_stack([np.ones(len(rows)), -log_ratios, np.empty(len(rows))])
    with one_thread():
        for half in (0, 1):
            seen = halves[taught] != half
            trees.fit(inputs[taught[seen]], ratio.is_fake[seen], weights[seen] / weights.mean())
            opinions[halves == half, 2] = trees.decision_function(inputs[halves == half])
    return -opinions @ fit_slopes(opinions[taught], ratio.is_fake)


def by_the_critic(
    logits: FloatArray, rows: Table, real: IntArray, fake: IntArray, rng: np.random.Generator
) -> Judged:
    """Calibrate a critic's logits, in whichever way has the lower held-out log loss."""
    taught = np.r_[real, fake]
    is_fake = np.arange(len(taught)) >= len(real)
    folds = rng.integers(FOLDS, size=len(rows))
    folds[taught] = deal(identities(rows.take_rows(taught)), is_fake, rng)

    def calibrated(method: CalibrationMethod) -> FloatArray:
        found = np.empty(len(rows))
        for fold in range(FOLDS):
            seen = (logits[side[folds[side] != fold]] for side in (real, fake))
            found[folds == fold] = calibrate(*seen, method=method)(logits[folds == fold])
        return found.clip(-SUREST, SUREST)

    def loss(log_ratios: FloatArray) -> float:
        signed = np.where(is_fake, 1, -1) * log_ratios[taught]
        return float(balanced_weights(is_fake) @ np.logaddexp(0, signed))

    options = {"logistic": calibrated("logistic"), "isotonic": calibrated("isotonic")}
    method = min(options, key=lambda name: loss(options[name]))
    description = f"your critic, with {method} calibration"
    notes = logit_notes(logits[real], logits[fake])
    return Judged(options[method], np.zeros(len(rows), bool), description, notes)


def _fence(rows: Table, real: Table) -> FloatArray:
    """Mark down wild rows. Log loss hardly cares how seldom they are kept, but the KL does."""
    farthest = np.full(len(rows), _FENCE)
    for (column, values), known in zip(rows.items(), real.cells, strict=True):
        low, high = np.fmin.reduce(known), np.fmax.reduce(known)
        if high > low and not column.is_category:
            farthest = np.fmax(farthest, np.maximum(low - values, values - high) / (high - low))
    return _FENCE_POWER * np.log(farthest / _FENCE)
