"""Checks of the codes and factors that the disentanglement scores take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from scipy.special import entr
from sklearn.base import clone, is_regressor
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.svm import LinearSVC

from ganeval_numba.base.checks import (
    FloatArray,
    IntArray,
    Seed,
    as_choice,
    as_count,
    as_number,
    as_numbers,
    as_rng,
    as_samples,
    as_vector,
    check_functions,
    check_squares,
)
from ganeval_numba.base.concurrency import fork_safe
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import deviation, mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.metrics.conditional import check_classifier

MIN_ROWS = 10
MAX_LEVELS = 1000

# Grids of scales or angles have a few dozen values. More fractions than this are measurements.
_MAX_FRACTIONAL_LEVELS = 100
_ORDINARY_SPANS = 1e-3, 1e4


class Factor(NamedTuple):
    """One property of every row: its levels numbered from 0, or its measurements."""

    values: NDArray[Any]
    is_continuous: bool


def as_codes_and_factors(codes: ArrayLike, factors: ArrayLike) -> tuple[FloatArray, list[Factor]]:
    """Return the codes and the factors. One whose values seldom repeat is continuous."""
    points = as_samples(codes, "codes", min_rows=MIN_ROWS)
    if points.shape[1] < 2:
        raise InputError("codes needs at least two dimensions: one code cannot be entangled.")
    checked = []
    for column, values in enumerate(as_columns_for(points, factors, "factors").T):
        distinct, levels = np.unique(values, return_inverse=True)
        if len(distinct) == 1:
            raise InputError(f"Column {column} of factors never varies. Drop it.")
        most = _MAX_FRACTIONAL_LEVELS if np.any(distinct % 1) else MAX_LEVELS
        is_continuous = len(distinct) > min(len(points) // 2, most)
        checked.append(Factor(_to_unit_span(values) if is_continuous else levels, is_continuous))
    return in_ordinary_units(points), checked


def as_columns_for(points: FloatArray, values: ArrayLike, name: str) -> FloatArray:
    """Check a table that has one row for each of the codes."""
    columns = as_samples(values, name)
    if len(columns) != len(points):
        raise InputError(
            f"codes has {len(points)} rows but {name} has {len(columns)}. "
            "Both need one row per sample."
        )
    return columns


def in_ordinary_units(points: FloatArray) -> FloatArray:
    """Rescale codes so large or small that single precision, or a penalty, would hide them."""
    low, high = _ORDINARY_SPANS
    spans = np.ptp(points, axis=0)
    unusual = (spans > high) | ((spans > 0) & (spans < low))
    points = points.copy()
    points[:, unusual] = _to_unit_span(points[:, unusual])
    return points


def _to_unit_span(values: FloatArray) -> FloatArray:
    return (values - np.median(values, axis=0)) / np.ptp(values, axis=0)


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
        The mean over factors, on held-out rows, of accuracy or, for a continuous factor, R².
    importance
        Shape (codes, factors): how much each code matters to each factor's model.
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

    From 0 to 1; higher is better. Each code is cut into ``bins`` bins of equal width. For a
    continuous factor, both it and the codes are cut into bins of equal count instead, so that a
    code which only rises with the factor holds all of it. A factor
    that lies along a slanted direction scores low however simple it is, and one code that holds
    several factors is not penalised. The interval, a bootstrap over rows drawn with ``rng``, errs
    on the wide side. Origin: Chen, Li, Grosse and Duvenaud (2018).
    """
    points, columns = as_codes_and_factors(codes, factors)
    bins = as_count(bins, "bins", minimum=2, maximum=MAX_LEVELS)
    generator = as_rng(rng)
    rows = len(points)
    by_width = [np.digitize(code, np.histogram_bin_edges(code, bins)[1:-1]) for code in points.T]
    by_count = [_equal_counts(code, bins) for code in points.T]
    levels = [factor.values for factor in columns if not factor.is_continuous]
    ranks = [_equal_counts(factor.values, bins) for factor in columns if factor.is_continuous]
    tables = [(np.array(a), np.array(b)) for a, b in ((by_width, levels), (by_count, ranks)) if b]

    def measure(weights: ArrayLike) -> FloatArray:
        return np.concatenate([_relative_information(*table, weights) for table in tables])

    information = measure(np.ones(rows))
    second, best = np.sort(information, axis=1)[:, -2:].T
    value = min(float(np.mean(best - second)), 1.0)

    # Resampling the gap itself misses the truth where two codes nearly tie. Whichever two lead,
    # their gap errs by no more than the spread of the codes' errors.
    spreads = []
    for _ in progress_bar(range(_RESAMPLES), label="MIG", enabled=progress):
        times = np.bincount(generator.integers(rows, size=rows), minlength=rows)
        errors = measure(times) - information
        spreads.append(np.ptp(errors, axis=1).mean())
    margin = float(np.quantile(spreads, 0.95))
    notes = _continuous_notes(columns, f"cut into {bins} bins, and the score falls with more")
    return Estimate(value, (max(value - margin, 0), min(value + margin, 1)), notes)


@fork_safe()
def dci(
    codes: ArrayLike,
    factors: ArrayLike,
    *,
    classifier: Any = None,
    regressor: Any = None,
    rng: Seed = 0,
    progress: bool = False,
) -> DCI:
    """Fit a model per factor, and read disentanglement from the codes that it relies on.

    With R the matrix of importances, disentanglement is 1 minus the entropy of each code's row,
    and completeness 1 minus the entropy of each factor's column, as shares of the largest possible
    entropy and weighted by the row's or column's total. From 0 to 1; higher is better. Both are
    blind to slanted directions and depend on the classifier; they have no interval, which would
    need many refits. Origin: Eastwood and Williams (2018).

    Parameters
    ----------
    codes, factors
        At least two of each. Two thirds of the rows train the models.
    classifier
        A scikit-learn classifier with ``feature_importances_``. The default is gradient boosting,
        as in disentanglement_lib; a random forest is much faster on factors of many levels.
    regressor
        The same for continuous factors, and by default also gradient boosting.
    rng
        For the split, and for the default models.
    progress
        Show a progress bar.
    """
    points, columns = as_codes_and_factors(codes, factors)
    if len(columns) < 2:
        raise InputError("factors needs at least two columns: one factor cannot be entangled.")
    generator = as_rng(rng)
    held_out, training = np.split(generator.permutation(len(points)), [len(points) // 3])
    seed = int(generator.integers(2**32))
    classifier = GradientBoostingClassifier(random_state=seed) if classifier is None else classifier
    regressor = GradientBoostingRegressor(random_state=seed) if regressor is None else regressor
    check_classifier(classifier)
    if not (hasattr(regressor, "__sklearn_tags__") and is_regressor(regressor)):
        raise InputError(f"regressor must be a scikit-learn regressor, not {regressor!r:.60}.")

    importances, right = [], []
    for column, factor in enumerate(progress_bar(columns, label="DCI", enabled=progress)):
        values, is_continuous = factor
        if np.ptp(values[training]) == 0:
            raise InputError(f"Column {column} of factors varies too rarely. Pass more rows.")
        kind, model = ("regressor", regressor) if is_continuous else ("classifier", classifier)
        model = clone(model).fit(points[training], values[training])
        if not hasattr(model, "feature_importances_"):
            raise InputError(f"{kind} must have feature_importances_, as tree ensembles do.")
        importances.append(np.abs(model.feature_importances_))
        found, truth = model.predict(points[held_out]), values[held_out]
        right.append(_explained(found, truth, values.var()) if is_continuous else found == truth)
    notes = _continuous_notes(columns, "R² stands in for accuracy")
    importance = np.transpose(importances)
    return DCI(
        disentanglement=Estimate(_concentration(importance)),
        completeness=Estimate(_concentration(importance.T)),
        informativeness=mean_estimate(np.mean(right, axis=0), bounds=(0, 1), notes=notes),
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
    points = in_ordinary_units(as_samples(codes, "codes", min_rows=MIN_ROWS))
    odds = as_columns_for(points, logits, "logits")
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
    return Estimate(np.clip(np.exp(nats), 1, 2.0 ** min(odds.shape[1], 1023)), notes=tuple(notes))


def _equal_counts(values: FloatArray, bins: int) -> IntArray:
    """Return each value's bin by its rank; equal values share a bin."""
    return np.searchsorted(np.sort(values), values) * bins // len(values)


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


def _explained(predicted: FloatArray, truth: FloatArray, variance: float) -> FloatArray:
    """Return a term for each row, such that their mean is R², or 0 if that is negative."""
    terms = 1 - (predicted - truth) ** 2 / variance
    return terms - min(terms.mean(), 0)


def _continuous_notes(factors: list[Factor], treatment: str) -> tuple[str, ...]:
    columns = [column for column, factor in enumerate(factors) if factor.is_continuous]
    return (f"Factors {columns} (counted from 0) are continuous: {treatment}.",) if columns else ()


def _concentration(importance: FloatArray) -> float:
    """Return the mean over rows, weighted by their totals, of 1 - the row's relative entropy."""
    rows = importance[importance.any(axis=1)]
    if not len(rows):
        return 0.0
    totals = rows.sum(axis=1)
    entropies = entr(rows / totals[:, np.newaxis]).sum(axis=1) / np.log(rows.shape[1])
    return float(np.clip(np.average(1 - entropies, weights=totals), 0, 1))


Distance = Callable[[Any, Any], ArrayLike]

# A repeat that differs by this share of a whole step is noise, not rounding.
_REPEAT_TOLERANCE = 0.1


def perceptual_path_length(
    generate: Callable[[FloatArray], Any],
    latents: ArrayLike,
    *,
    distance: Distance | None = None,
    interpolation: str = "slerp",
    sampling: str = "full",
    epsilon: float = 1e-4,
    trim: float = 0.01,
    batch_size: int = 256,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Mean of d(G(z(t)), G(z(t + ε))) / ε² along paths z(t) between pairs of latents.

    From 0 up; lower is smoother. It never sees real data, and a generator that has collapsed to
    one output scores 0, so read it beside a measure of variety. Values compare only under one
    distance. Origin: Karras, Laine and Aila (2019), who use LPIPS.

    Parameters
    ----------
    generate
        Maps a float64 array of latents, (rows, dimensions), to one output per row. It must be
        deterministic: fix any noise inputs and switch dropout off.
    latents
        Draws from the prior. Row i of the first half is paired with row i of the second; an odd
        last row is unused.
    distance
        Maps two batches of outputs to one *squared* distance per row, as LPIPS does. The default
        is the squared Euclidean distance, which is perceptual if ``generate`` returns features.
    interpolation
        ``"slerp"`` for a prior that is round about the origin, ``"lerp"`` for any other space.
    sampling
        ``"full"`` draws t uniformly; ``"end"`` stays at t = 0, where z is a draw from the prior.
    epsilon
        The step in t.
    trim
        The share of pairs dropped from each extreme, as in the paper's code.
    batch_size
        Pairs per call; ``generate`` receives twice as many rows.
    rng
        For the positions t.
    progress
        Show a progress bar.
    """
    measure = _squared_euclidean if distance is None else distance
    check_functions(generate=generate, distance=measure)
    points = as_samples(latents, "latents", min_rows=2)
    pairs = len(points) // 2
    starts, ends = points[:pairs], points[pairs : 2 * pairs]
    epsilon = as_number(epsilon, "epsilon", minimum=1e-12, maximum=1)
    trim = as_number(trim, "trim", minimum=0, maximum=0.25)
    batch_size = as_count(batch_size, "batch_size")
    positions = as_rng(rng).random(pairs)
    if as_choice(sampling, "sampling", ("full", "end")) == "end":
        positions[:] = 0

    steps = np.empty(pairs)
    for start in progress_bar(range(0, pairs, batch_size), label="Path length", enabled=progress):
        batch = slice(start, start + batch_size)
        here, there = (
            interpolate(starts[batch], ends[batch], positions[batch] + step, interpolation)
            for step in (0, epsilon)
        )
        steps[batch] = _output_distances(generate, measure, here, there)
        if start == 0:
            repeats = _output_distances(generate, measure, here, here)
            if repeats.mean() > _REPEAT_TOLERANCE * steps[batch].mean():
                raise InputError(
                    "generate gave different outputs for the same latents, which would swamp a "
                    f"step of {epsilon:g}. Fix its noise inputs and switch dropout off."
                )
    return _trimmed_mean(steps / epsilon**2, trim)


def interpolate(
    starts: FloatArray, ends: FloatArray, positions: FloatArray, interpolation: str
) -> FloatArray:
    """Return the point at ``positions[i]``, from 0 to 1, between ``starts[i]`` and ``ends[i]``.

    ``"lerp"`` is the straight line. ``"slerp"`` turns at a steady rate while the length changes
    steadily, so that its midpoints are as long as draws from the prior.
    """
    share = positions[:, np.newaxis]
    if as_choice(interpolation, "interpolation", ("slerp", "lerp")) == "lerp":
        return starts + share * (ends - starts)
    start_length, end_length = (np.linalg.norm(z, axis=1, keepdims=True) for z in (starts, ends))
    if not (start_length.all() and end_length.all()):
        raise InputError('A latent at the origin has no direction. Pass interpolation="lerp".')
    first, last = starts / start_length, ends / end_length
    cosine = np.sum(first * last, axis=1, keepdims=True)
    across = last - cosine * first
    sine = np.linalg.norm(across, axis=1, keepdims=True)
    if np.any((sine < 1e-12) & (cosine < 0)):
        raise InputError('No one arc joins two opposite latents. Pass interpolation="lerp".')
    across = np.divide(across, sine, out=np.zeros_like(across), where=sine > 0)
    angle = share * np.arctan2(sine, cosine)
    length = start_length + share * (end_length - start_length)
    return length * (np.cos(angle) * first + np.sin(angle) * across)


def _output_distances(
    generate: Callable[[FloatArray], Any], measure: Distance, here: FloatArray, there: FloatArray
) -> FloatArray:
    # One call, so that noise which a generator shares across a batch is the same at both points.
    pairs = len(here)
    outputs = generate(np.concatenate([here, there]))
    if not hasattr(outputs, "__len__") or len(outputs) != 2 * pairs:
        raise InputError(f"generate must return one output for each of the {2 * pairs} latents.")
    distances = as_numbers(measure(outputs[:pairs], outputs[pairs:]), "The distance's result")
    return as_vector(distances.ravel(), "The distance between generate's outputs", size=pairs)


def _squared_euclidean(first: ArrayLike, second: ArrayLike) -> FloatArray:
    if str(getattr(first, "dtype", "")).endswith(("int8", "int16", "float16")):
        raise InputError(
            "generate's outputs are rounded too coarsely to show a small step. "
            "Return float32 or float64 values, before any rounding."
        )
    gaps = as_numbers(first, "generate's output") - as_numbers(second, "generate's output")
    if np.isfinite(gaps).all():  # the caller names a NaN
        check_squares(gaps)
    return np.sum(gaps.reshape(len(gaps), -1) ** 2, axis=1)


def _trimmed_mean(values: FloatArray, trim: float) -> Estimate:
    """Average the values between two percentiles, with Tukey and McLaughlin's interval."""
    low = np.quantile(values, trim, method="lower")
    high = np.quantile(values, 1 - trim, method="higher")
    kept = values[(values >= low) & (values <= high)]
    mean = kept.mean()
    if len(kept) < 2:
        return Estimate(mean)
    error = deviation(np.clip(values, low, high), ddof=1) * len(values) ** 0.5 / len(kept)
    margin = stats.t.ppf(0.975, len(kept) - 1) * error
    return Estimate(mean, (max(mean - margin, 0), mean + margin))
