"""What is wrong with a column that is known to be wrong, and by how much, in its own terms."""

from typing import NamedTuple

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.data.table import Column
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.census import Aspect
from ganeval_numba.diagnosis.chance import excess_strength
from ganeval_numba.diagnosis.embedding import present
from ganeval_numba.diagnosis.quantile_fit import QuantileFit, fit_quantiles

# Numbers with no more distinct values than this read like categories.
_FEW_VALUES = 12
# A level or a stretch of values counts as lost or invented from this many standard errors.
_CLEAR = 3.0
# The share of the rows that a heap on one value, or an empty stretch, must hold to be named.
_NOTABLE = 0.08


class Description(NamedTuple):
    """A key of ``HEADLINES``, and the evidence."""

    fault: str
    evidence: str


def describe_gaps(column: Column, real: FloatArray, fake: FloatArray) -> Description:
    """Compare the numbers of gaps."""
    gaps = np.isnan(real), np.isnan(fake)
    amount = "many" if gaps[1].mean() > gaps[0].mean() else "few"
    text = f"{words.name(column)} has too {amount} gaps: it is empty in {_both(*gaps)}"
    return Description("gaps", words.sentence(text))


def describe_values(
    column: Column, real: FloatArray, fake: FloatArray, aspects: set[Aspect]
) -> Description:
    """Give the simplest account of how the generated values differ from the real ones."""
    real, fake = (np.sort(present(side)).astype(float) for side in (real, fake))
    levels = np.unique(real)
    if column.kind == "category":
        fault, text = _levels(column, real, fake)
    elif fake[0] == fake[-1] and len(levels) > 1:
        only = words.value(column, fake[0], beside=np.ptp(real))
        fault = "constant"
        text = f"is {only} in every generated row, while real values run {_range(column, real)}"
    elif len(levels) <= _FEW_VALUES and np.isin(fake, levels).all():
        fault, text = _levels(column, real, fake)
    else:
        fault, text = _numbers(column, real, fake, aspects)
    return Description(fault, words.sentence(f"{words.name(column)} {text}"))


def _levels(column: Column, real: FloatArray, fake: FloatArray) -> tuple[str, str]:
    levels = np.union1d(real, fake)
    had, has = (s.searchsorted(levels, "right") - s.searchsorted(levels) for s in (real, fake))
    strengths = excess_strength(has, len(fake), had, len(real))
    order = np.argsort(-np.abs(strengths), kind="stable")

    def named(places: IntArray) -> str:
        return words.listed([words.value(column, level, beside=1) for level in levels[places]])

    lost, invented = order[has[order] == 0], order[had[order] == 0]
    # Among many rare levels, each set lacks some of the other's by chance. Good and Turing's
    # estimate of how many is the share of the rows that are alone in their level.
    by_chance = [
        np.sum(own == 1) / own.sum() * other.sum() for own, other in ((has, had), (had, has))
    ]
    accounts = []
    if has[invented].sum() > 2 * by_chance[1] + 4:
        count = words.rows(has[invented].sum(), len(fake), "generated")
        text = f"has {named(invented)}, which no real row has, in {count}"
        accounts.append((np.sum(strengths[invented] ** 2), "invented category", text))
    if had[lost].sum() > 2 * by_chance[0] + 4 and np.sum(strengths[lost] ** 2) > _CLEAR**2:
        text = f"lacks {named(lost)}, found in {words.rows(had[lost].sum(), len(real), 'real')}"
        if np.count_nonzero(has) == 1 and not len(invented):
            text = f"is {named(np.flatnonzero(has))} in every generated row. It {text}"
        accounts.append((np.sum(strengths[lost] ** 2), "lost category", text))
    accounts.sort(reverse=True)
    if accounts and (accounts[0][0] > strengths[order[0]] ** 2 / 4 or not has.all()):
        return accounts[0][1], ". It ".join(text for _, _, text in accounts)
    shares = [
        f"{named(place[np.newaxis])} in {words.percent(has[place] / len(fake))} of generated rows "
        f"and {words.percent(had[place] / len(real))} of real ones"
        for place in dict.fromkeys(order[: 1 if len(levels) == 2 else 2])
    ]
    return "shares", ". It ".join([f"is {', and '.join(shares)}", *(text for *_, text in accounts)])


def _numbers(
    column: Column, real: FloatArray, fake: FloatArray, aspects: set[Aspect]
) -> tuple[str, str]:
    outside = (fake < real[0]) | (fake > real[-1])
    foreign = ""
    if outside.any() and (
        "foreign" in aspects
        or excess_strength(outside.sum(), len(fake), np.array(0), len(real)) > _CLEAR
    ):
        foreign = (
            f"lies outside the real range ({_range(column, real)}) in "
            f"{words.rows(outside.sum(), len(fake), 'generated')}"
        )
        ends = [("down", fake[0])] * int(fake[0] < real[0]) + [("up", fake[-1])] * int(
            fake[-1] > real[-1]
        )
        reach = [f"{way} to {words.value(column, end, beside=np.ptp(real))}" for way, end in ends]
        foreign += f", {' and '.join(reach)}"
    fit = fit_quantiles(real, fake, has_zero=column.kind == "number")
    heap = _heap(column, real, fake)
    is_plain = fit.is_clear or (fit.is_large and not foreign)
    if fit.is_good and is_plain and not heap:
        fault, text = _moved(column, real, fake, fit)
    elif foreign and (fit.size < 0.1 or _is_mostly_outside(real, fake, outside)):
        is_unrounded = not outside.all() and _rounding(real, fake[~outside])
        rounding = _rounding(real, fake) if is_unrounded else ""
        return "out of range", f"{foreign}. It {rounding}" if rounding else foreign
    elif heap:
        fault, text = "shape", heap
    elif text := _hole(column, real, fake):
        fault = "missing"
    elif not fit.is_large and (text := _rounding(real, fake)):
        fault = "shape"
    elif not 2 / 3 < fit.slope < 3 / 2:
        fault, text = _spread(column, real, fake)
    else:
        fault, text = "shape", _largest_gap(column, real, fake)
    return fault, f"{text}. It {foreign}" if foreign else text


def _is_mostly_outside(real: FloatArray, fake: FloatArray, outside: BoolArray) -> bool:
    """Say whether the values outside the range account for most of the difference."""
    if outside.mean() > 0.5:
        return True
    left = np.abs(_excess_below(real, fake[~outside])[1]).max()
    by_chance = 1.6 * np.sqrt(1 / len(real) + 1 / len(fake))  # Kolmogorov's, at about 1 %
    return bool(left < by_chance + outside.mean() / 2)


def _moved(column: Column, real: FloatArray, fake: FloatArray, fit: QuantileFit) -> tuple[str, str]:
    if fit.kind == "spread":
        return _spread(column, real, fake)
    change = fake.mean() - real.mean()
    means = [words.value(column, side.mean(), beside=change) for side in (fake, real)]
    both = f"its mean is {means[0]} in generated rows and {means[1]} in real ones"
    if fit.kind == "scale":
        factor = words.number(fit.amount, 2 if abs(np.log(fit.amount)) > 0.2 else 3)
        return "scaled", f"is about {factor} times what it should be: {both}"
    ways = ("early", "late") if column.kind == "date" else ("low", "high")
    amount = words.length(column, abs(fit.amount))
    deviations = words.number(abs(fit.amount) / real.std(), 2)
    way = ways[int(fit.amount > 0)]
    return "shifted", f"is too {way} by about {amount} ({deviations} standard deviations): {both}"


def _spread(column: Column, real: FloatArray, fake: FloatArray) -> tuple[str, str]:
    middles = [np.quantile(side, [0.05, 0.95]) for side in (fake, real)]
    if np.ptp(middles[0]) == np.ptp(middles[1]) or not np.ptp(middles[1]):
        middles, part = [fake, real], "its values run"
    else:
        part = "the middle 90 % of its values run"
    is_narrow = np.ptp(middles[0]) < np.ptp(middles[1])
    return "narrow" if is_narrow else "wide", (
        f"is too {'narrow' if is_narrow else 'wide'}: {part} {_range(column, middles[0])} in "
        f"generated rows, and {_range(column, middles[1])} in real ones"
    )


def _heap(column: Column, real: FloatArray, fake: FloatArray) -> str:
    """Describe the value on which one set is heaped far more than the other, if there is one."""
    levels = np.union1d(real, fake)
    had, has = (s.searchsorted(levels, "right") - s.searchsorted(levels) for s in (real, fake))
    excess = has / len(fake) - had / len(real)
    # A heap that has merely moved, or that comes of rounding, leaves the largest one as large.
    growth = has.max() / len(fake) - had.max() / len(real)
    if abs(growth) < _NOTABLE or (growth < 0 and had.max() < len(real) / 4):
        return ""
    place = np.argmax(excess * growth)
    strength = excess_strength(has[place], len(fake), had[place], len(real))
    if abs(excess[place]) < _NOTABLE or abs(strength) < _CLEAR + 1:
        return ""
    heap = levels[place]
    shown = words.value(column, heap, beside=np.ptp(real) / 100)
    return f"is exactly {shown} in {_both(real == heap, fake == heap)}"


def _rounding(real: FloatArray, fake: FloatArray) -> str:
    """Describe generated values that fall between the rounded real ones, if they do."""
    if not np.any(real % 1) and np.any(fake % 1):
        count = words.rows(int(np.count_nonzero(fake % 1)), len(fake), "generated")
        return f"is a whole number in every real row, but has a fraction in {count}"
    shared = np.isin(fake, real).mean()
    if shared > 0.5 or len(np.unique(real)) > len(real) / 4:
        return ""
    return f"is not rounded like the real values: {words.percent(1 - shared)} of its values are new"


def _hole(column: Column, real: FloatArray, fake: FloatArray) -> str:
    """Describe the stretch with most real values and no generated one, if it is notable."""
    starts = np.concatenate([[0], real.searchsorted(fake, "right")])
    stops = np.concatenate([real.searchsorted(fake), [len(real)]])
    widest = np.argmax(stops - starts)
    lost = real[starts[widest] : stops[widest]]
    if len(lost) < max(len(real) * _NOTABLE / 2, 12 * len(real) / len(fake)) or lost[0] == lost[-1]:
        return ""
    count = words.rows(len(lost), len(real), "real")
    return f"has no generated value {_range(column, lost)}, the stretch that holds {count}"


def _largest_gap(column: Column, real: FloatArray, fake: FloatArray) -> str:
    """Describe the stretch of values whose share differs most between the sets."""
    levels, excess = _excess_below(real, fake)
    first, last = sorted([excess.argmin(), excess.argmax()])
    ends = levels[[min(first + 1, last), last]]
    inside = [(side >= ends[0]) & (side <= ends[1]) for side in (real, fake)]
    return f"lies in the stretch {_range(column, ends)} in {_both(*inside)}"


def _excess_below(real: FloatArray, fake: FloatArray) -> tuple[FloatArray, FloatArray]:
    levels = np.concatenate([[-np.inf], np.union1d(real, fake)])
    shares = [side.searchsorted(levels, "right") / len(side) for side in (real, fake)]
    return levels, shares[1] - shares[0]


def _range(column: Column, ascending: FloatArray) -> str:
    low, high = (words.value(column, end, beside=np.ptp(ascending)) for end in ascending[[0, -1]])
    return f"from {low} to {high}"


def _both(real: BoolArray, fake: BoolArray) -> str:
    shares = [words.percent(float(np.mean(side))) for side in (fake, real)]
    return f"{shares[0]} of generated rows and {shares[1]} of real ones"
