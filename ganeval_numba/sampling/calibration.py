"""Turn a discriminator's logits into log density ratios, and test whether they already are.

A logit l is *calibrated* when, among rows that score l, real data are exp(l) times as dense as
generated data. Sample sizes play no part in that, so the two sets may differ in size throughout.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from ganeval_numba.base.checks import FloatArray, as_choice, as_count, as_numbers, as_vector
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import HypothesisTest, ShowsAsText

CalibrationMethod: TypeAlias = Literal["logistic", "isotonic"]

# A statistic beyond this has a two-sided p-value under 0.01.
_Z_LIMIT = 2.576
# How many interquartile ranges beyond the quartiles a logit may lie in the logistic fit.
_FENCE = 20


@dataclass(frozen=True, eq=False)
class Calibration(ShowsAsText):
    """A piecewise linear map from raw logits to log density ratios. Call it on raw logits.

    Attributes
    ----------
    method
        How it was fitted.
    knots, log_ratios
        Increasing raw logits, and the value of the map at each. A logistic map has one knot, at 0.
    slope
        The slope beyond the outer knots: 0 for an isotonic map.
    notes
        Caveats about the fit.
    """

    method: CalibrationMethod
    knots: FloatArray
    log_ratios: FloatArray
    slope: float
    notes: tuple[str, ...] = ()

    def __call__(self, logits: ArrayLike) -> FloatArray:
        """Return the calibrated logits, ln(p_real / p_fake), of shape (n,)."""
        raw = as_vector(logits, "logits")
        overshoot = raw - np.clip(raw, self.knots[0], self.knots[-1])
        return np.interp(raw, self.knots, self.log_ratios) + self.slope * overshoot

    def __str__(self) -> str:
        lowest, highest = self.log_ratios[[0, -1]]
        shape = (
            f"{self.slope:.3g} × logit {lowest:+.3g}"
            if self.method == "logistic"
            else f"{len(np.unique(self.log_ratios))} levels from {lowest:.3g} to {highest:.3g}"
        )
        notes = (f"Note: {note}" for note in self.notes)
        return "\n".join([f"{self.method.capitalize()} calibration: {shape}", *notes])


@dataclass(frozen=True, eq=False)
class ReliabilityCurve:
    """Claimed and observed shares of real rows, in bins of equal weight, classes weighted equally.

    Attributes
    ----------
    claimed
        Each bin's mean of sigmoid(logit).
    observed
        Each bin's share of real rows.
    low, high
        A 95 % Wilson interval for ``observed``.
    """

    claimed: FloatArray
    observed: FloatArray
    low: FloatArray
    high: FloatArray


def calibrate(
    real_logits: ArrayLike, fake_logits: ArrayLike, *, method: CalibrationMethod = "logistic"
) -> Calibration:
    """Fit the map from a discriminator's logits to ln(p_real / p_fake).

    Calibration corrects how sure the discriminator is. It cannot make it tell apart two rows that
    it scores alike; more training with the generator frozen can.

    Parameters
    ----------
    real_logits, fake_logits
        Logits of real and of generated rows that the discriminator was not trained on. Higher
        means more real.
    method
        ``"logistic"`` fits a slope and an intercept, with Platt's (1999) smoothed targets.
        ``"isotonic"`` fits any rising map, constant beyond the logits seen, and wants a thousand
        rows or more. Both stay finite when the classes do not overlap.
    """
    fit = {"logistic": _fit_logistic, "isotonic": _fit_isotonic}
    as_choice(method, "method", fit)
    real, fake = as_logit_pair(real_logits, fake_logits)
    return Calibration(method, *fit[method](real, fake), notes=logit_notes(real, fake))


def calibration_z(real_logits: ArrayLike, fake_logits: ArrayLike) -> HypothesisTest:
    """Test the hypothesis that logits are calibrated, on rows that no fit has seen.

    The statistic is Z = Σ(y − D) / √ΣD(1 − D), with y = 1 for a real row and D the claimed chance
    of that, as used by Turner et al. (2019). Positive Z means logits that are too low.

    Z alone cannot see logits that are too extreme, or too timid, for both classes alike: the errors
    cancel. So a second statistic, the score test of the logits' scale, is computed too. The p-value
    is that of the larger of the two, allowing for there being two, and a note names the fault. The
    test is conservative, because the class sizes are fixed and not drawn.

    Passing does not show that the logits are the true density ratio: a constant 0 is calibrated.
    """
    real, fake = as_logit_pair(real_logits, fake_logits)
    logits = np.concatenate([real, fake])
    log_odds = logits + math.log(len(real) / len(fake))
    residuals = np.concatenate([expit(-log_odds[: len(real)]), -expit(log_odds[len(real) :])])
    # The minimum keeps both statistics defined when every probability rounds to 0 or 1.
    variances = np.maximum(expit(log_odds) * expit(-log_odds), 1e-200)

    level_z = residuals.sum() / math.sqrt(variances.sum())
    # Centred, the logits ask about scale alone, and the two statistics are uncorrelated.
    centred = logits - np.average(logits, weights=variances)
    scale_variance = variances @ centred**2
    varies = np.ptp(logits) > 0 and scale_variance > 0
    scale_z = residuals @ centred / math.sqrt(scale_variance) if varies else 0.0

    smaller_pvalue = 2 * ndtr(-max(abs(level_z), abs(scale_z)))
    notes = []
    if abs(level_z) > _Z_LIMIT:
        notes.append(f"The logits are too {'low' if level_z > 0 else 'high'} on the whole.")
    if abs(scale_z) > _Z_LIMIT:
        fault = "timid" if scale_z > 0 else "extreme"
        notes.append(
            f"The logits are too {fault}: their scale is off by {abs(scale_z):.3g} standard errors."
        )
    return HypothesisTest(
        level_z, smaller_pvalue * (2 - smaller_pvalue), (*notes, *logit_notes(real, fake))
    )


def reliability_curve(
    real_logits: ArrayLike, fake_logits: ArrayLike, *, bins: int = 10
) -> ReliabilityCurve:
    """Compare the claimed with the observed share of real rows; equal logits share a bin."""
    real, fake = as_logit_pair(real_logits, fake_logits)
    logits, is_real, weights = _pooled(real, fake)
    shares = np.arange(1, as_count(bins, "bins", maximum=len(logits))) / bins
    edges = np.quantile(logits, shares, weights=weights, method="inverted_cdf")
    _, bin_of_row = np.unique(np.searchsorted(edges, logits), return_inverse=True)

    mass = np.bincount(bin_of_row, weights)
    claimed = np.bincount(bin_of_row, weights * expit(logits)) / mass
    # The interval is for a share of rows, which is binomial; only then are the classes balanced.
    rows = np.bincount(bin_of_row)
    share = np.bincount(bin_of_row, is_real) / rows
    pull = 1.96**2 / rows
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    observed, low, high = (
        expit(logit(np.clip(value, 0, 1)) - math.log(len(real) / len(fake)))
        for value in (share, np.minimum(centre - reach, share), np.maximum(centre + reach, share))
    )
    return ReliabilityCurve(claimed, observed, low, high)


def as_logit_pair(
    real_logits: ArrayLike, fake_logits: ArrayLike, *, min_rows: int = 10
) -> tuple[FloatArray, FloatArray]:
    """Return finite logits of both classes, each of shape (n,)."""
    pair = []
    for name, values in (("real_logits", real_logits), ("fake_logits", fake_logits)):
        array = as_numbers(values, name)
        if array.size == 0:
            raise InputError(
                f"{name} is empty, and one class alone says nothing about a density ratio. "
                "Pass logits of both real and generated rows."
            )
        pair.append(as_vector(array, name, min_size=min_rows))
    return pair[0], pair[1]


def logit_notes(real: FloatArray, fake: FloatArray) -> tuple[str, ...]:
    """Point out checked logits that look like probabilities, swapped classes or no overlap."""
    notes = []
    lowest, highest = min(real.min(), fake.min()), max(real.max(), fake.max())
    if 0 <= lowest < highest <= 1:
        notes.append(
            "Every logit lies between 0 and 1. If these are probabilities, pass "
            "scipy.special.logit of them."
        )
    noise = math.sqrt(real.var() / len(real) + fake.var() / len(fake))
    if fake.mean() - real.mean() > _Z_LIMIT * noise and lowest < highest:
        notes.append(
            "Generated rows score higher than real ones. A higher logit must mean more real, and "
            "the real logits come first."
        )
    if real.min() > fake.max():
        notes.append(
            "The classes do not overlap, so these rows show only that the density ratio is "
            "extreme, not how extreme."
        )
    return tuple(notes)


def _pooled(real: FloatArray, fake: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return all logits, their labels, and weights under which the classes count equally."""
    sizes = np.array([len(real), len(fake)])
    weights = np.repeat(np.mean(sizes) / sizes, sizes)
    return np.concatenate([real, fake]), np.repeat([1.0, 0.0], sizes), weights


def _fit_logistic(real: FloatArray, fake: FloatArray) -> tuple[FloatArray, FloatArray, float]:
    logits, is_real, weights = _pooled(real, fake)
    if np.ptp(logits) == 0:
        return np.zeros(1), np.zeros(1), 0.0
    # A soft target gives one wild logit, even on the right side, the leverage to flatten the fit.
    low, high = np.percentile(logits, (25, 75))
    if high > low:
        logits = np.clip(logits, low - _FENCE * (high - low), high + _FENCE * (high - low))
    centre, spread = logits.mean(), logits.std()
    targets = np.where(is_real, 1 - 1 / (len(real) + 2), 1 / (len(fake) + 2))
    # A soft target is the row once in each class, with weights that add up to its own.
    model = LogisticRegression(C=1e12, tol=1e-10, max_iter=1000).fit(
        np.tile((logits - centre) / spread, 2)[:, np.newaxis],
        np.repeat([1, 0], len(logits)),
        sample_weight=np.concatenate([weights * targets, weights * (1 - targets)]),
    )
    slope = float(model.coef_.item() / spread)
    return np.zeros(1), model.intercept_ - slope * centre, slope


def _fit_isotonic(real: FloatArray, fake: FloatArray) -> tuple[FloatArray, FloatArray, float]:
    logits, is_real, weights = _pooled(real, fake)
    # One contrary row at each end keeps the end levels off 0 and 1, whose logits are infinite.
    # Both have the lighter class's weight, so that neither outweighs the evidence beside it.
    model = IsotonicRegression().fit(
        np.append(logits, [logits.min(), logits.max()]),
        np.append(is_real, [1.0, 0.0]),
        sample_weight=np.append(weights, [weights.min()] * 2),
    )
    return model.X_thresholds_, logit(model.y_thresholds_), 0.0
