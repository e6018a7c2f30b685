"""A calibrated discriminator whose verdict on a row never rests on that row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.ratio.rows import FOLDS
from ganeval_numba.refinement.candidates import CANDIDATES, Lesson
from ganeval_numba.refinement.coding import Coded
from ganeval_numba.sampling.calibration import CalibrationMethod, calibrate, logit_notes

_SUREST = 12.0  # in nats; no sample that we could hold confirms a larger ratio
_ROWS_PER_BLOCK = 20_000
# What a candidate must add to the held-out log-likelihood of all rows together, in nats.
_ADMISSION = 1.5
_STEEPEST = 4.0
# From half a range beyond the real rows, the ratio falls as this power of the distance.
_FENCE, _FENCE_POWER = 0.5, 4.0


@dataclass(frozen=True)
class Scored:
    """Coded rows, their folds, and the logits of the user's critic if there is one."""

    rows: Coded
    folds: IntArray
    logits: FloatArray | None

    def __getitem__(self, chosen: IntArray | BoolArray) -> "Scored":
        logits = None if self.logits is None else self.logits[chosen]
        return Scored(self.rows[chosen], self.folds[chosen], logits)

    def join(self, other: "Scored") -> "Scored":
        """Return these rows followed by the other's."""
        logits = None
        if self.logits is not None and other.logits is not None:
            logits = np.append(self.logits, other.logits)
        return Scored(self.rows.join(other.rows), np.append(self.folds, other.folds), logits)


class Discriminator(Protocol):
    """Estimates ``log p_real − log p_fake``, for each row by a fit that left its fold out."""

    description: str
    notes: tuple[str, ...]

    def __call__(self, scored: Scored) -> FloatArray:
        """Return the log ratio of each row."""


class CalibratedCritic:
    """The user's critic, under whichever calibration has the lower held-out log loss."""

    def __init__(self, lesson: Lesson, logits: FloatArray) -> None:
        def fit(method: CalibrationMethod) -> list[Callable[[FloatArray], FloatArray]]:
            return [
                calibrate(
                    logits[seen & lesson.is_real], logits[seen & ~lesson.is_real], method=method
                )
                for seen in lesson.folds != np.arange(FOLDS)[:, np.newaxis]
            ]

        options = {"logistic": fit("logistic"), "isotonic": fit("isotonic")}
        losses = {
            name: _log_loss(_apply(maps, logits, lesson.folds), lesson)
            for name, maps in options.items()
        }
        method = min(losses, key=losses.__getitem__)
        self._maps = options[method]
        self.description = f"your critic, with {method} calibration"
        self.notes = logit_notes(logits[lesson.is_real], logits[~lesson.is_real])

    def __call__(self, scored: Scored) -> FloatArray:
        """Return the log ratio of each row."""
        assert scored.logits is not None
        return _apply(self._maps, scored.logits, scored.folds)


class FittedDiscriminator:
    """A weighted sum of candidate models, chosen and calibrated by their held-out log loss.

    Log loss hardly cares whether a wild row is kept one time in twenty or never, but the reverse KL
    does, so a fence round the real rows' range is added to whatever is chosen.
    """

    def __init__(self, lesson: Lesson, rng: np.random.Generator) -> None:
        self._predictors = {name: fit(lesson, rng) for name, fit in CANDIDATES.items()}
        names, scored = list(CANDIDATES), Scored(lesson.rows, lesson.folds, None)
        opinions = np.column_stack([self._opinion(name, scored) for name in names])
        chosen, coefficients = _select(opinions, lesson)
        self._slopes = {names[k]: slope for k, slope in zip(chosen, coefficients[1:], strict=True)}
        self._intercept = coefficients[0]
        seen = [lesson.rows.numbers[lesson.is_real & (lesson.folds != k)] for k in range(FOLDS)]
        self._ranges = np.array([[rows.min(axis=0), rows.max(axis=0)] for rows in seen])
        self.description = f"fitted: {', '.join(self._slopes) or 'no candidate beat guessing'}"
        self.notes: tuple[str, ...] = ()

    def __call__(self, scored: Scored) -> FloatArray:
        """Return the log ratio of each row."""
        total = self._intercept - self._penalty(scored)
        for name, slope in self._slopes.items():
            total += slope * self._opinion(name, scored)
        return np.clip(total, -_SUREST, _SUREST)

    def _penalty(self, scored: Scored) -> FloatArray:
        farthest = np.full(len(scored.rows), _FENCE)
        for column in np.flatnonzero(scored.rows.smooth):
            low, high = self._ranges[scored.folds, :, column].T
            values = scored.rows.numbers[:, column]
            beyond = np.maximum(low - values, values - high) / np.where(high > low, high - low, 1)
            farthest = np.maximum(farthest, beyond)
        return _FENCE_POWER * np.log(farthest / _FENCE)

    def _opinion(self, name: str, scored: Scored) -> FloatArray:
        opinion = np.empty(len(scored.rows))
        for fold in range(FOLDS):
            members = np.flatnonzero(scored.folds == fold)
            for start in range(0, len(members), _ROWS_PER_BLOCK):
                block = members[start : start + _ROWS_PER_BLOCK]
                opinion[block] = self._predictors[name](scored.rows[block], fold)
        return np.clip(opinion, -_SUREST, _SUREST)


def _apply(
    maps: list[Callable[[FloatArray], FloatArray]], logits: FloatArray, folds: IntArray
) -> FloatArray:
    by_fold = np.array([calibration(logits) for calibration in maps])
    return np.clip(by_fold[folds, np.arange(len(logits))], -_SUREST, _SUREST)


def _log_loss(log_ratios: FloatArray, lesson: Lesson) -> float:
    signed = np.where(lesson.is_real, -log_ratios, log_ratios)
    return float(lesson.weights @ np.logaddexp(0, signed))


def _select(opinions: FloatArray, lesson: Lesson) -> tuple[list[int], FloatArray]:
    """Admit candidates, best first, while they help; return them, an intercept and their slopes."""
    chosen: list[int] = []
    best: FloatArray = np.zeros(1)
    best_loss = _log_loss(np.zeros(len(opinions)), lesson)
    while others := [k for k in range(opinions.shape[1]) if k not in chosen]:
        trials = {k: _combine(opinions[:, [*chosen, k]], lesson) for k in others}
        winner = min(others, key=lambda k: trials[k][0])
        if trials[winner][0] > best_loss - _ADMISSION:
            break
        chosen.append(winner)
        best_loss, best = trials[winner]
    return chosen, best


def _combine(opinions: FloatArray, lesson: Lesson) -> tuple[float, FloatArray]:
    """Fit a logistic regression with no negative slope, which could only be noise."""
    design = np.column_stack([np.ones(len(opinions)), opinions])

    def loss_and_gradient(coefficients: FloatArray) -> tuple[float, FloatArray]:
        log_ratios = design @ coefficients
        errors = lesson.weights * (expit(log_ratios) - lesson.is_real)
        return _log_loss(log_ratios, lesson), errors @ design

    count = opinions.shape[1]
    start, bounds = [0, *[1 / count] * count], [(None, None), *[(0, _STEEPEST)] * count]
    found = minimize(loss_and_gradient, start, jac=True, bounds=bounds, method="L-BFGS-B")
    return float(found.fun), found.x
