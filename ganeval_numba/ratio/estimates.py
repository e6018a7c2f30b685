"""From two aligned tables to their three divergences, by one of the methods."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import rel_entr, stdtrit

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, Note
from ganeval_numba.data.rules import learn_rules
from ganeval_numba.data.table import Table
from ganeval_numba.ratio.auto import read_with_checked_mixtures
from ganeval_numba.ratio.cells import is_smooth
from ganeval_numba.ratio.chain import Chain
from ganeval_numba.ratio.classifier import read_with_classifier
from ganeval_numba.ratio.directions import as_numbers_only, project
from ganeval_numba.ratio.foreign import find_foreign
from ganeval_numba.ratio.local import read_with_kernels, read_with_neighbours
from ganeval_numba.ratio.mixtures import read_with_mixtures
from ganeval_numba.ratio.readings import LOG_2, js_estimate, js_terms, kl_estimate
from ganeval_numba.ratio.rows import FOLDS, Side, independent_columns, prepare
from ganeval_numba.ratio.tables import SUREST, Ratio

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
TRUSTED_ROWS, _ROWS_PER_FEATURE, _ROWS_PER_PARAMETER = 200, 3, 3
# Local methods need rows that grow exponentially with the features, and fitted ones quadratically.
_LOCAL_METHODS, _LOCAL_ROWS_PER_AXIS = ("knn", "kde"), 8
#: Past this, the networks' noise would drown what they read.
MAX_CONDITIONAL_COLUMNS = 200
# The truth may lie further above by what was put back, by the first share of what was read or the
# second of what was read in relations, and by what columns read beyond the last, where a few real
# rows decide the term.
_UNLEARNT, _UNRELATED, _STEEP = 0.2, 0.8, 3.5
_OVERREAD = 0.1
# The mixtures' tails may add so many nats to the log of the rows. Holding back more than the second
# makes a lower bound, as does this share of rows beyond the other side's range.
_EXTRAPOLATED, _MOST_WITHHELD, _MOST_IN_TAILS = 6.0, 0.05, 0.05

#: The reverse KL, forward KL and JS divergence, and ``log(p_g / p_r)`` at each sample's rows.
_Found: TypeAlias = tuple[list[Estimate], tuple[FloatArray, FloatArray]]


class Found(NamedTuple):
    """The three divergences, and the sources of the reverse KL.

    Attributes
    ----------
    terms
        The log ratio at each generated row, whose mean is the reverse KL.
    nats
        Each column's part of it, if that is known already.
    impossible, possible
        The share of generated rows that the real law does not produce, and the KL of the others.
    ceiling
        For a lower bound that charges those rows, how high the charged value may be.
    """

    estimates: list[Estimate]
    terms: FloatArray
    nats: FloatArray | None = None
    impossible: float = 0.0
    possible: Estimate | None = None
    ceiling: float = math.inf


def estimate(
    real: Table,
    fake: Table,
    method: str,
    rng: np.random.Generator,
    memory: dict[bytes, Any],
    given: Sequence[int] = (),
    units: IntArray | None = None,
) -> Found:
    """Estimate the divergences of aligned tables. ``memory`` keeps the real rows' mixtures."""
    rows, width = min(len(real), len(fake)), len(real.columns)
    if given and method != "auto":
        raise InputError(f'given and sequence need method="auto", not {method!r}.')
    if given and width > MAX_CONDITIONAL_COLUMNS:
        raise InputError(f"A conditional KL takes at most {MAX_CONDITIONAL_COLUMNS} columns.")
    if given or (method == "auto" and _needs_the_chain_rule(real, fake)):
        found = _by_chain_rule(Ratio(real, fake, rng, given, units))
        if rows >= TRUSTED_ROWS:
            return found
        note = _too_few(rows, width, method)
        return found._replace(
            estimates=[e.noted(note, status="unreliable") for e in found.estimates]
        )
    first, second = (
        t.cells.T if t.is_plain else np.nan_to_num(t.cells.T, nan=np.inf) for t in (real, fake)
    )
    categories = np.array([column.is_category for column in real.columns])
    estimates, (_, terms) = _by_densities(first, second, categories, method, rng, memory)
    return Found(estimates, terms)


def column_nats(real: Table, fake: Table, rng: np.random.Generator) -> FloatArray:
    """Return each column's term of the reverse KL by the networks alone."""
    folds = np.concatenate([rng.permutation(len(side)) % FOLDS for side in (real, fake)])
    chain = Chain(real, fake, folds, 0, rng)
    return chain.by_fold()[folds, np.arange(len(folds))][len(real) :].mean(axis=0, dtype=float)


def _needs_the_chain_rule(real: Table, fake: Table) -> bool:
    """Whether tables have levels, heaps, gaps or broken rules, which a density cannot show."""
    if _is_wide(min(len(real), len(fake)), len(real.columns)):
        return False
    smooth = [n for n, (column, cells) in enumerate(real.items()) if is_smooth(column, cells)]
    steady = [n for n, cells in enumerate(real.joined(fake).cells) if np.ptp(cells) == 0]
    if len(smooth) + len(steady) < len(real.columns) or np.isnan(fake.cells).any():
        return True
    found = find_foreign(real, fake, learn_rules(real), 0)
    return any(each.role in ("detail", "overlap") and each.real_share < 0.01 for each in found)


def _by_chain_rule(ratio: Ratio) -> Found:
    reverse, forward = (_one_way(ratio, of_fake=of_fake) for of_fake in (True, False))
    is_fake, calibrated = ratio.is_fake, ratio.calibrated(ratio.held_out)
    halves = [
        _mean(js_terms(sign * calibrated[side]).clip(-math.log(side.sum())), ratio.units[side])
        for sign, side in ((1, is_fake), (-1, ~is_fake))
    ]
    read, margin = (
        np.mean([each[0] for each in halves]),
        math.hypot(*(each[1] for each in halves)) / 2,
    )
    margin = max(margin, 2 * len(ratio.order) / min(is_fake.sum(), (~is_fake).sum()))
    # What is left of log 2 shrinks as the KL grows, so it is corrected by the same factor.
    boost = 2 - ratio.mixtures_share * ratio.smooth.mean()
    value, high = (
        LOG_2 * (1 - (1 - np.clip(js / LOG_2, 0, 1)) ** power)
        for js, power in ((read, boost), (read + margin, 2 * boost))
    )
    js = Estimate(value, (max(read - margin, 0), high))
    return reverse._replace(estimates=[reverse.estimates[0], forward.estimates[0], js])


def _one_way(ratio: Ratio, *, of_fake: bool) -> Found:
    """Average the log ratio over one side, and put back what the networks lose.

    A fit that shrinks its noise as well as it can reads the share R / (R + G) of a difference,
    where R is what it reads and G is how far it flatters the rows that it saw. Adding R G / (R + G)
    undoes that to first order, and adds nothing where nothing is read.
    """
    rows, sign = np.flatnonzero(ratio.is_fake == of_fake), 1 if of_fake else -1
    held_out, share = ratio.held_out, ratio.mixtures_share
    kept = np.where(ratio.smooth, 1 - share, 1)  # of each column's term by the networks
    learnt = sign * ratio.by_fold[:, rows]
    own = learnt[ratio.folds[rows], np.arange(len(rows))]
    reads = own.mean(axis=0, dtype=float)
    flattery = (learnt[ratio.chain.has_seen[:, rows]].mean(axis=0, dtype=float) - reads).clip(1e-12)
    # A column's own shares are learnt in full. It is what depends on the others that gets lost.
    alone = ratio.chain.alone(ratio.is_fake == of_fake) * ~held_out.foreign.hidden[rows]
    related = reads - np.clip(alone.mean(axis=0), 0, reads.clip(0))
    by_column = related * flattery / (np.abs(related) + flattery)
    read, restored = (max(float(each @ kept), 0) for each in (reads, by_column))

    reach = math.log(len(ratio.is_fake) - len(rows)) + _EXTRAPOLATED
    withheld = share * np.maximum(sign * held_out.mixtures[rows] - reach, 0)
    withheld -= share * np.maximum(-sign * held_out.mixtures[rows] - SUREST, 0)
    terms = sign * ratio.total(held_out)[rows] - withheld
    mean, margin = _mean(terms, ratio.units[rows])
    # The other side's rows bring as much noise to the fits as these do to the mean.
    margin = math.hypot(margin, margin * math.sqrt(len(rows) / (len(ratio.is_fake) - len(rows))))
    # Mixtures may tell rows apart better and still miss a sharp edge, which the networks have read.
    by_networks, own_margin = _mean(sign * held_out.networks[rows].sum(axis=1), ratio.units[rows])
    lead = max(by_networks - math.sqrt(2) * own_margin - mean, 0)
    # The further they lead, the more of what they lose is put back.
    restored += min(2 * lead, max(float(by_column.sum()) - restored, 0))
    value = max(mean + lead + restored, 0)
    by_mixtures = share * max(float(np.mean(sign * held_out.mixtures[rows] - withheld)), 0)
    # Where this side has many rows and the other few, the other's fit is the noisier and loses.
    noisier = min(_OVERREAD * float(flattery @ kept), read / 2)
    low = mean - margin - noisier - _OVERREAD * (read + 2 * by_mixtures)
    steep = float(np.maximum(own * kept - _STEEP, 0).sum(axis=1).mean())
    in_tails = sum(
        kept[each.place] * max(sign * (each.fake_share - each.real_share), 0)
        for each in ratio.foreign
        if each.role == "tail"
    )
    unlearnt = max(_UNLEARNT * (read + by_mixtures), _UNRELATED * float(related @ kept))
    high = max(value, by_networks + float(by_column.sum())) + unlearnt
    high += (1 + kept.mean()) * margin + restored + steep + 2 * in_tails
    high += max(float(withheld.mean()), 0)

    columns = ((sign * held_out.networks[rows]).mean(axis=0) + by_column).clip(0)
    nats = np.empty(len(columns))
    nats[ratio.order] = columns
    found = Found([Estimate(value, (max(low, 0), high))], terms + value - mean, nats)
    names = ("generated", "real")[::sign]
    is_impossible = held_out.foreign.impossible[int(not of_fake), rows]
    if is_impossible.any():
        return _with_impossible(found, is_impossible, ratio, rows, names)
    if in_tails > _MOST_IN_TAILS or withheld.mean() > _MOST_WITHHELD:
        text = (
            f"Lower bound: some {names[0]} rows lie where there are too few {names[1]} rows to "
            "measure how unlikely they are. The true value may be far higher, or infinite."
        )
        bound = Estimate(
            value, (max(low, 0), math.inf), (Note(text, "out_of_reach"),), status="lower bound"
        )
        return found._replace(estimates=[bound], ceiling=high)
    return found


def _with_impossible(
    found: Found, is_impossible: BoolArray, ratio: Ratio, rows: IntArray, names: Sequence[str]
) -> Found:
    """Make a lower bound of a value that charges impossible rows, and give the KL of the rest."""
    (whole,), share = found.estimates, float(is_impossible.mean())
    assert whole.interval is not None
    possible, text = None, ""
    if np.count_nonzero(~is_impossible) >= MIN_ROWS:
        mean, margin = _mean(found.terms[~is_impossible], ratio.units[rows][~is_impossible])
        value = max(mean - math.log(1 - share), 0)
        arms = np.hypot(np.abs(np.subtract(whole.interval, whole.value)), margin)
        possible = Estimate(value, (max(value - arms[0], 0), value + arms[1]))
        text = f" The KL of the other rows is {possible:.3g}."
    # Rows that are impossible in several ways may be so for one reason, and then count once.
    once = math.log(2 * (len(ratio.is_fake) - len(rows)))
    beyond = float(np.mean(np.maximum(found.terms - once, 0) * is_impossible))
    note = Note(
        f"Lower bound: {100 * share:.3g} % of the {names[0]} rows have a value that {names[1]} "
        "rows never have, or break a rule that they keep, so the true value may be "
        f"infinite.{text}",
        "impossible_rows",
    )
    # Asking only whether a row is impossible can but lower a divergence, and needs no fit.
    least_share = max(share - 2 * math.sqrt(share / len(rows)), 0)
    counted, least = (
        float(rel_entr([each, 1 - each], [math.exp(-once), 1]).sum())
        for each in (share, least_share)
    )
    interval = max(whole.interval[0] - beyond, least / 2, 0), math.inf
    bound = Estimate(max(whole.value, counted), interval, (note,), status="lower bound")
    return found._replace(
        estimates=[bound],
        impossible=share,
        possible=possible,
        ceiling=max(whole.interval[1], bound.value),
    )


def _mean(values: FloatArray, units: IntArray) -> tuple[float, float]:
    """Return a mean and half its 95 % interval, where the rows of a unit are not independent."""
    sums = np.bincount(np.unique(units, return_inverse=True)[1], values - values.mean())
    quantile = stdtrit(max(len(sums) - 1, 1), 0.975)
    return float(values.mean()), float(quantile * np.linalg.norm(sums) / len(values))


def _by_densities(
    real: FloatArray,
    fake: FloatArray,
    categories: BoolArray,
    method: str,
    rng: np.random.Generator,
    memory: dict[bytes, Any],
) -> _Found:
    """Estimate the divergences from rows of numbers, in which a gap is infinite."""
    rows, features = min(len(real), len(fake)), real.shape[1]
    if _is_wide(rows, features):
        return _bounds_from_directions(real, fake, categories, method, rng)
    if rows < _ROWS_PER_FEATURE * features:
        raise InputError(
            f"real and fake each need at least {_ROWS_PER_FEATURE * features} rows for {features} "
            f"features, and one has {rows}. Use more rows or fewer columns, or use kid or prdc."
        )
    real_side, fake_side, notes = prepare(real, fake, rng, categories)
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
    """Return how many independent rows a side make a density method's result reliable."""
    if _is_wide(rows, features):
        return TRUSTED_ROWS
    local = _LOCAL_ROWS_PER_AXIS**features if method in _LOCAL_METHODS else 0
    return max(TRUSTED_ROWS, _rows_to_fit(features), local)


def _rows_to_fit(features: int) -> int:
    return _ROWS_PER_PARAMETER * features * (features + 3) // 2


def _is_wide(rows: int, features: int) -> bool:
    return features > MAX_FEATURES or (
        2 * features > MAX_FEATURES and rows < _rows_to_fit(features)
    )


def _too_few(rows: float, features: int, method: str) -> str:
    local = method in _LOCAL_METHODS and features > 2
    remedy = 'Use method="auto", or many more rows.' if local else "Use more rows."
    return Note(
        f"Unreliable: {rows:,.0f} independent rows are too few to estimate a density of "
        f"{features} features. {remedy}",
        "too_few_rows",
    )


def _bounds_from_directions(
    real: FloatArray, fake: FloatArray, categories: BoolArray, method: str, rng: np.random.Generator
) -> _Found:
    features = real.shape[1]
    real, fake = project(*as_numbers_only(real, fake, categories), rng)
    found, log_ratios = _by_densities(real, fake, np.zeros(real.shape[1], bool), method, rng, {})
    note = Note(
        f"Lower bound: {features:,} features are too many to estimate this, so it was measured "
        f"along the {real.shape[1]} directions in which the sets differ most. A small value does "
        "not clear the model.",
        "projected",
    )
    bounds = [
        replace(each, interval=(each.interval[0], top), notes=(note, *each.notes))
        for each, top in zip(found, (math.inf, math.inf, LOG_2), strict=True)
        if each.interval
    ]
    return [bound.noted(status="lower bound") for bound in bounds], log_ratios
