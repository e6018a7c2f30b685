"""Divergences read from the logits of a user's own discriminator."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, stdtrit

from ganeval_numba.base.checks import FloatArray, Seed, as_choice, as_rng
from ganeval_numba.base.results import Estimate, HypothesisTest, ShowsAsText, Status
from ganeval_numba.sampling.calibration import (
    CalibrationMethod,
    as_logit_pair,
    calibrate,
    calibration_z,
    logit_notes,
)

_FOLDS = 20
_MISCALIBRATED_BELOW = 0.01
# Gaussians one nat apart, which are easily measured, already put 1 to 3 % past the other's extreme.
_UNREACHED_SHARE = 0.05
_LOWER_BOUND = (
    "Lower bound: a discriminator measures only the differences that it has learnt, so the true "
    "value may be much higher."
)


@dataclass(frozen=True)
class LogitDivergences(ShowsAsText):
    """Three divergences in nats, as far as one discriminator can see them.

    Attributes
    ----------
    reverse_kl, forward_kl, js_divergence
        KL(p_fake ‖ p_real), KL(p_real ‖ p_fake), and the Jensen-Shannon divergence.
    check
        :func:`~ganeval_numba.sampling.calibration_z` of the logits as they were given.
    calibration
        The calibration behind the values: ``"logistic"``, ``"isotonic"`` or ``"none"``.
    """

    reverse_kl: Estimate
    forward_kl: Estimate
    js_divergence: Estimate
    check: HypothesisTest
    calibration: str

    def __str__(self) -> str:
        notes = self.reverse_kl.notes + self.forward_kl.notes + self.js_divergence.notes
        return "\n".join(
            [
                f"Reverse KL: {self.reverse_kl:.4g}",
                f"Forward KL: {self.forward_kl:.4g}",
                f"Jensen-Shannon: {self.js_divergence:.4g}",
                f"Logits as given: Z = {self.check.statistic:.3g}, p = {self.check.pvalue:.3g}. "
                f"Calibration applied: {self.calibration}",
                *(f"Note: {note}" for note in dict.fromkeys(notes)),
            ]
        )


def divergences_from_logits(
    real_logits: ArrayLike,
    fake_logits: ArrayLike,
    *,
    calibration: Literal["auto", "logistic", "isotonic", "none"] = "auto",
    rng: Seed = 0,
) -> LogitDivergences:
    """Estimate reverse KL, forward KL and JS divergence from a discriminator's logits.

    If l = ln(p_real / p_fake), reverse KL is −E_fake[l], forward KL is E_real[l], and JS is
    ln 2 + (E_real[ln σ(l)] + E_fake[ln σ(−l)]) / 2. Lower is better and 0 means equal; noise can
    take an estimate below 0, and JS is at most ln 2. That the optimal discriminator gives this
    ratio is from Goodfellow et al. (2014).

    With calibrated logits these are the divergences between the two distributions *of the logit*,
    which cannot exceed those between the distributions of the samples. The intervals are for the
    former. A GAN's own discriminator often sees a small part of the latter: train it on with the
    generator frozen, or use :func:`~ganeval_numba.reverse_kl` on the samples.

    Parameters
    ----------
    real_logits, fake_logits
        Logits of at least 20 real and 20 generated rows that the discriminator was not trained on.
    calibration
        Each row is calibrated by a map fitted without it, in 20 folds. ``"auto"`` takes whichever
        of ``"logistic"`` and ``"isotonic"`` predicts the held-out rows better. ``"none"`` trusts
        the logits, and says so in a note if they fail the check.
    rng
        The seed or Generator that deals the rows into folds.
    """
    as_choice(calibration, "calibration", ("auto", "logistic", "isotonic", "none"))
    real, fake = as_logit_pair(real_logits, fake_logits, min_rows=_FOLDS)
    generator = as_rng(rng)
    check = calibration_z(real, fake)
    notes = [_LOWER_BOUND, *logit_notes(real, fake)]
    status: Status = "lower bound"

    if calibration == "none":
        used = "none"
        values, margins = _as_given(real, fake)
        if check.pvalue < _MISCALIBRATED_BELOW:
            status = "unreliable"
            notes = [
                f"Unreliable: the logits are not calibrated (p = {check.pvalue:.2g}). "
                'Use calibration="auto".',
                _LOWER_BOUND,
                *check.notes,
            ]
    else:
        real, fake = generator.permutation(real), generator.permutation(fake)
        methods: list[CalibrationMethod] = (
            ["logistic", "isotonic"] if calibration == "auto" else [calibration]
        )
        fits = {method: _cross_fitted(real, fake, method) for method in methods}
        # The held-out JS is ln 2 less the held-out log loss, so the higher marks the better fit.
        used = best = max(fits, key=lambda method: fits[method][0][2])
        values, margins = fits[best]

    own_notes: tuple[list[str], ...] = (
        _reach_notes(-fake, -real, "generated rows score below every real row"),
        _reach_notes(real, fake, "real rows score above every generated row"),
        [],
    )
    reverse, forward, jensen_shannon = (
        # Held-out values run below zero when the sets are equal, but no divergence does.
        Estimate(
            value,
            (value - margin, np.clip(value + margin, 0, ceiling)),
            (*notes, *own),
            status="unreliable" if own else status,
        )
        for value, margin, ceiling, own in zip(
            values, margins, (math.inf, math.inf, math.log(2)), own_notes, strict=True
        )
    )
    return LogitDivergences(reverse, forward, jensen_shannon, check, used)


def _terms(real: FloatArray, fake: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each row's contribution to reverse KL, forward KL and JS, as (3, rows) per class."""
    return (
        np.stack([np.zeros_like(real), real, (math.log(2) + log_expit(real)) / 2]),
        np.stack([-fake, np.zeros_like(fake), (math.log(2) + log_expit(-fake)) / 2]),
    )


def _divergences(real: FloatArray, fake: FloatArray) -> FloatArray:
    real_terms, fake_terms = _terms(real, fake)
    return real_terms.mean(axis=1) + fake_terms.mean(axis=1)


def _as_given(real: FloatArray, fake: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the three divergences and the half-widths of their intervals."""
    variance = sum(terms.var(axis=1, ddof=1) / terms.shape[1] for terms in _terms(real, fake))
    quantile = stdtrit(min(len(real), len(fake)) - 1, 0.975)
    return _divergences(real, fake), quantile * np.sqrt(variance)


def _cross_fitted(
    real: FloatArray, fake: FloatArray, method: CalibrationMethod
) -> tuple[FloatArray, FloatArray]:
    """Return the same for shuffled logits that each fold calibrates with the other folds' map."""
    held_real, held_fake, without_fold = [], [], []
    for fold in range(_FOLDS):
        inside = slice(fold, None, _FOLDS)
        other_real, other_fake = np.delete(real, inside), np.delete(fake, inside)
        fitted = calibrate(other_real, other_fake, method=method)
        held_real.append(fitted(real[inside]))
        held_fake.append(fitted(fake[inside]))
        without_fold.append(_divergences(fitted(other_real), fitted(other_fake)))
    # A jackknife over the folds, since most of the uncertainty is in the fitted map.
    error = np.sqrt((_FOLDS - 1) * np.var(without_fold, axis=0))
    values = _divergences(np.concatenate(held_real), np.concatenate(held_fake))
    return values, stdtrit(_FOLDS - 1, 0.975) * error


def _reach_notes(logits: FloatArray, others: FloatArray, what: str) -> list[str]:
    """Warn when more logits lie beyond all the others than equal distributions would put there."""
    share = np.mean(logits > others.max())
    if share <= max(_UNREACHED_SHARE, 5 / len(others)):
        return []
    return [
        f"Unreliable: {share:.0%} of {what}, so nothing shows how large the density ratio is there."
    ]
