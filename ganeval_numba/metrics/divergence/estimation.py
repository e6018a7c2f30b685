"""From two checked samples to their three divergences, by one of the methods."""

import math
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy.special import rel_entr

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate
from ganeval_numba.ratio.auto import read_with_checked_mixtures
from ganeval_numba.ratio.classifier import read_with_classifier
from ganeval_numba.ratio.directions import as_numbers_only, project
from ganeval_numba.ratio.local import read_with_kernels, read_with_neighbours
from ganeval_numba.ratio.mixtures import read_with_mixtures
from ganeval_numba.ratio.readings import LOG_2, js_estimate, kl_estimate
from ganeval_numba.ratio.rows import Side, independent_columns, prepare

# With one row heavier than this, fewer than 50 rows' worth of information is left.
_HEAVIEST_SHARE = 0.15
_FEWEST_DISTINCT = 20


def _bounds_if_collapsed(
    real: Side, fake: Side, drawn: tuple[int, int]
) -> tuple[Estimate, Estimate, Estimate] | None:
    """Return the reverse KL, forward KL and JS divergence, or None if both samples are spread out.

    The values are those of a coarser question, which can only lower a divergence: is a row in the
    set to which one sample has collapsed, or not? ``drawn`` counts the real and the fake rows.
    """
    if not real.rows.shape[1] and real.codes.size:  # categories need no density
        return None
    if not real.rows.shape[1]:  # both samples are one and the same point
        zero = Estimate(0, (0, 0))
        return zero, zero, zero
    for index, name, side in ((1, "generated", fake), (0, "real", real)):
        if collapse := _collapse(side):
            share, cause = collapse
            inside = np.where(np.arange(2) == index, share, 0)
            return _bounds(inside, np.array(drawn), f"the {name} set {cause}")
    return None


def _collapse(side: Side) -> tuple[float, str] | None:
    """Return the share of a sample that lies in a set of no volume, and what that set is."""
    distinct, features = side.rows.shape
    if distinct < _FEWEST_DISTINCT:
        return 1, f"has too few distinct rows ({distinct}) to estimate a density"
    if (spanned := len(independent_columns(side.rows))) < features:
        return 1, f"varies in only {spanned} of the {features} directions"
    if (share := side.weights.max() / side.size) > _HEAVIEST_SHARE:
        return share, f"repeats one row, which makes up {share:.0%} of it"
    return None


def _bounds(inside: FloatArray, drawn: IntArray, cause: str) -> tuple[Estimate, Estimate, Estimate]:
    # No sample can confirm a share below one of its rows.
    inside = np.clip(inside, 1 / drawn, 1 - 1 / drawn)
    real, fake = np.column_stack([inside, 1 - inside])
    middle = (real + fake) / 2
    reverse, forward = rel_entr(fake, real).sum(), rel_entr(real, fake).sum()
    js = (rel_entr(real, middle) + rel_entr(fake, middle)).sum() / 2
    notes = (
        f"Lower bound: {cause}. If more samples would look the same, the true value may be far "
        "higher.",
    )
    return (
        Estimate(reverse, (reverse, math.inf), notes, status="lower bound"),
        Estimate(forward, (forward, math.inf), notes, status="lower bound"),
        Estimate(js, (js, LOG_2), notes, status="lower bound"),
    )


METHODS = {
    "auto": read_with_checked_mixtures,
    "mixture": read_with_mixtures,
    "knn": read_with_neighbours,
    "kde": read_with_kernels,
    "classifier": read_with_classifier,
}
MIN_ROWS = 50
#: Wider samples are projected, and so are those of half as many features if their rows are few.
MAX_FEATURES = 64
_TRUSTED_ROWS, _ROWS_PER_FEATURE, _ROWS_PER_PARAMETER = 200, 3, 3
# Local methods need rows that grow exponentially with the features, and fitted ones quadratically.
_LOCAL_METHODS, _LOCAL_ROWS_PER_AXIS = ("knn", "kde"), 8
_READ_CATEGORIES = ("auto", "classifier")

#: The reverse KL, forward KL and JS divergence, and ``log(p_g / p_r)`` at each sample's rows.
_Found: TypeAlias = tuple[list[Estimate], tuple[FloatArray, FloatArray]]


def estimate(
    real: FloatArray,
    fake: FloatArray,
    categories: BoolArray,
    method: str,
    rng: np.random.Generator,
    memory: dict[bytes, Any],
) -> _Found:
    """Estimate the divergences. A gap is infinite, and ``memory`` keeps the real rows' fit."""
    rows, features = min(len(real), len(fake)), real.shape[1]
    if _is_wide(rows, features):
        return _bounds_from_directions(real, fake, categories, method, rng)
    if rows < _ROWS_PER_FEATURE * features:
        raise InputError(
            f"real and fake each need at least {_ROWS_PER_FEATURE * features} rows for {features} "
            f"features, and one has {rows}. Use more rows or fewer columns, or use kid or prdc."
        )
    keep_codes = method in _READ_CATEGORIES
    real_side, fake_side, notes = prepare(real, fake, rng, categories, keep_codes=keep_codes)
    if bounds := _bounds_if_collapsed(real_side, fake_side, (len(real), len(fake))):
        evenly = np.full(len(real), -bounds[1].value), np.full(len(fake), bounds[0].value)
        return [bound.noted(*notes) for bound in bounds], evenly
    at_real, at_fake = METHODS[method](replace(real_side, memory=memory), fake_side, rng)
    reverse, fake_terms = kl_estimate(at_fake, fake_side, real_side, ("generated", "real"))
    forward, real_terms = kl_estimate(at_real, real_side, fake_side, ("real", "generated"))
    found = [reverse, forward, js_estimate((at_real, at_fake), (real_side, fake_side))]
    size = min(real_side.size, fake_side.size)
    if size < rows_needed(rows, real_side.rows.shape[1], method):
        found = [
            each.noted(_too_few(size, features, method), status="unreliable") for each in found
        ]
    log_ratios = -real_terms[real_side.origins], fake_terms[fake_side.origins]
    return [each.noted(*notes) for each in found], log_ratios


def rows_needed(rows: int, features: int, method: str) -> int:
    """Return how many independent rows a side make a method's result reliable."""
    if _is_wide(rows, features):
        return _TRUSTED_ROWS
    local = _LOCAL_ROWS_PER_AXIS**features if method in _LOCAL_METHODS else 0
    return max(_TRUSTED_ROWS, _rows_to_fit(features), local)


def _rows_to_fit(features: int) -> int:
    return _ROWS_PER_PARAMETER * features * (features + 3) // 2


def _is_wide(rows: int, features: int) -> bool:
    return features > MAX_FEATURES or (
        2 * features > MAX_FEATURES and rows < _rows_to_fit(features)
    )


def _too_few(rows: float, features: int, method: str) -> str:
    local = method in _LOCAL_METHODS and features > 2
    remedy = 'Use method="auto", or many more rows.' if local else "Use more rows."
    return (
        f"Unreliable: {rows:,.0f} independent rows are too few to estimate a density of "
        f"{features} features. {remedy}"
    )


def _bounds_from_directions(
    real: FloatArray, fake: FloatArray, categories: BoolArray, method: str, rng: np.random.Generator
) -> _Found:
    features = real.shape[1]
    real, fake = project(*as_numbers_only(real, fake, categories), rng)
    found, log_ratios = estimate(real, fake, np.zeros(real.shape[1], bool), method, rng, {})
    note = (
        f"Lower bound: {features:,} features are too many to estimate this, so it was measured "
        f"along the {real.shape[1]} directions in which the sets differ most. A small value does "
        "not clear the model."
    )
    bounds = [
        replace(each, interval=(each.interval[0], top), notes=(note, *each.notes))
        for each, top in zip(found, (math.inf, math.inf, LOG_2), strict=True)
        if each.interval
    ]
    return [bound.noted(status="lower bound") for bound in bounds], log_ratios
