"""From estimated log density ratios to divergences, with their intervals and warnings."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.results import Estimate, MethodNote
from ganeval_numba.ratio.rows import FOLDS, Side

LOG_2 = math.log(2)
# How much the fitted tails may add to a value where the other sample has no rows, in nats.
_CREDIT_PER_ROW, _CREDIT_IN_ALL = 6.0, 0.3
# Past these, in nats and as a share of the rows, the value is called a lower bound.
_MOST_WITHHELD, _MOST_OUT_OF_REACH = 0.05, 0.15
_ALWAYS_IN_REACH = 1.0  # a log ratio that even the fewest rows can confirm
_WORTH_A_NOTE = 0.3  # of the value, as an allowance for what the fits have missed
_EDGE_SHARE = 0.005  # of a sample's rows, those of lowest density


@dataclass(frozen=True)
class Terms:
    """Numbers, one per row of a sample, whose mean estimates a divergence.

    Attributes
    ----------
    values : (rows,)
    by_fold : (folds, rows)
        The same under each cross-fitted model; their spread measures the noise of fitting.
    variance
        Any further variance of the mean, which neither of those shows.
    slack
        How far the truth may lie below and above the mean, through a bias that was detected.
    """

    values: FloatArray
    by_fold: FloatArray | None = None
    variance: float = 0.0
    slack: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Reading:
    """What a method reads at the rows of one sample, "own", about it and the "other".

    Attributes
    ----------
    kl
        ``log(p_own / p_other)``.
    js
        ``log(2 p_own / (p_own + p_other))``.
    depth
        How far the fitted ``log p_other`` is below that of the other sample's outermost rows.
        A method that fits no density cannot tell, and leaves it infinite.
    """

    kl: Terms
    js: Terms
    depth: FloatArray | float = math.inf


def js_terms(log_ratios: FloatArray) -> FloatArray:
    """Turn ``log(p_own / p_other)`` into ``log(2 p_own / (p_own + p_other))``."""
    return LOG_2 - np.logaddexp(0, -log_ratios)


def depth_below_edge(at_own_rows: FloatArray, at_other_rows: FloatArray) -> FloatArray:
    """Return ``Reading.depth`` from held-out values of ``log p_other``."""
    return np.quantile(at_other_rows, _EDGE_SHARE) - at_own_rows


def kl_estimate(
    reading: Reading, own: Side, other: Side, names: tuple[str, str]
) -> tuple[Estimate, FloatArray]:
    """Average the log ratio, holding back what rests on the other density's unseen tails.

    A row is out of reach when its ratio is higher than ``other`` has rows to confirm, and it also
    lies beyond the outermost of those rows. Also returns what was averaged.
    """
    terms = reading.kl
    reach = max(_highest_ratio_in_reach(terms.values, own, other), _ALWAYS_IN_REACH)
    excess = np.maximum(np.minimum(terms.values - reach, reading.depth), 0)
    credit = np.minimum(excess, _CREDIT_PER_ROW)
    credit *= _CREDIT_IN_ALL / max(own.mean(credit), _CREDIT_IN_ALL)
    values = terms.values - excess + credit
    value, credited, withheld = own.mean(values), own.mean(credit), own.mean(excess - credit)

    # A row whose value is capped does not move with the fit.
    by_fold = None if terms.by_fold is None else np.where(excess > credit, 0, terms.by_fold)
    margin = _margin(own.variance_of_mean(values) + terms.variance, _fold_means(by_fold, own))
    low = value - margin - terms.slack[0] - credited
    # A fit that finds no difference has no spread either, but it could have missed a small one.
    unseen = 2 * own.rows.shape[1] / min(own.size, other.size)
    high = max(value, 0) + max(margin, unseen) + terms.slack[1] + credited + withheld
    # Nor can it find a bend among more pairs of features than its rows can survey.
    high += max(value, 0) * min(math.comb(own.rows.shape[1], 2) / min(own.size, other.size), 0.5)
    beyond = f"{100 * own.mean(excess > 0):.3g} % of the {names[0]} rows lie where"
    notes = []
    is_bound = withheld > _MOST_WITHHELD or own.mean(excess > 0) > _MOST_OUT_OF_REACH
    if own.spike:
        notes.append(
            f"Lower bound: in one column, {100 * own.spike:.3g} % of the {names[0]} rows share a "
            f"value (or a gap) that no {names[1]} row has, so the true value is probably infinite. "
            "If that comes from clipping or rounding, clip or round both sets alike."
        )
    elif is_bound:
        notes.append(
            f"Lower bound: {beyond} there are too few {names[1]} rows to measure how unlikely "
            "they are. The true value may be far higher, or infinite."
        )
    elif credited > max(0.02, 0.05 * value):
        notes.append(
            MethodNote(
                f"About {credited:.2g} of this value is extrapolated, because {beyond} the "
                f"{names[1]} rows run out. The interval allows for that."
            )
        )
    if own.spike or is_bound:
        return Estimate(
            max(value, 0), (max(low, 0), math.inf), tuple(notes), status="lower bound"
        ), values
    if terms.slack[1] > max(_MOST_WITHHELD, _WORTH_A_NOTE * value):
        notes.append(
            MethodNote(
                "The densities that were fitted to estimate this do not quite match the rows, so "
                "the value may read low. The interval allows for that."
            )
        )
    return Estimate(max(value, 0), (max(low, 0), high), tuple(notes)), values


def js_estimate(readings: tuple[Reading, Reading], sides: tuple[Side, Side]) -> Estimate:
    """Average the two samples' terms. They are bounded above, so tails hardly matter."""
    value = variance = 0.0
    slack, fold_means = np.zeros(2), np.zeros(FOLDS)
    for reading, side in zip(readings, sides, strict=True):
        terms = reading.js
        # A model that calls one row impossible has erred: the row is there.
        floor = -math.log(side.size)
        values = np.maximum(terms.values, floor)
        value += side.mean(values) / 2
        # Even samples that never overlap leave room for one row that would.
        variance += (side.variance_of_mean(values) + terms.variance + (floor / side.size) ** 2) / 4
        slack += np.array(terms.slack) / 2
        if terms.by_fold is not None:
            fold_means += _fold_means(np.maximum(terms.by_fold, floor), side) / 2
    margin = _margin(variance, fold_means)
    value, low, high = np.clip(
        [value, value - margin - slack[0], value + margin + slack[1]], 0, LOG_2
    )
    return Estimate(value, (low, high))


def _highest_ratio_in_reach(log_ratios: FloatArray, own: Side, other: Side) -> float:
    """Return the level to which one unseen row of ``other``, best placed, could cut the ratios.

    Capping the log ratio at c takes extra mass ``E_own max(0, e^−c − p_other/p_own)``.
    """
    order = np.argsort(-log_ratios)
    shares = own.weights[order] / own.size
    masses = shares * np.exp(-np.clip(log_ratios[order], -50, 50))
    return float(np.max(np.log(np.cumsum(shares) / (np.cumsum(masses) + 1 / other.size))))


def _fold_means(by_fold: FloatArray | None, side: Side) -> FloatArray:
    return np.zeros(FOLDS) if by_fold is None else by_fold @ side.weights / side.size


def _margin(variance: float, fold_means: FloatArray) -> float:
    """Return half a 95 % interval, adding the jackknife variance of the fits."""
    of_fits = (FOLDS - 1) * float(fold_means.var())
    total = variance + of_fits
    # Welch and Satterthwaite: so few folds measure their part poorly.
    freedom = (FOLDS - 1) * (total / of_fits) ** 2 if of_fits > 1e-6 * total else 1e12
    return float(stdtrit(freedom, 0.975)) * math.sqrt(total)
