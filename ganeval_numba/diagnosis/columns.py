"""Which columns are wrong, worst first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.counts import excess_pvalue, excess_strength
from ganeval_numba.data.geometry import bin_column
from ganeval_numba.data.table import Column, Table, present
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import (
    COUNTS_LEVEL,
    FOREIGN_LEVEL,
    LEAST_PVALUE,
    PermutationTest,
)
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.diagnosis.signs import ColumnSigns

#: What about a column can be wrong. "foreign" values are those that no real row has.
Aspect = Literal["gaps", "values", "foreign"]

_CUTS = np.linspace(0, 1, 21)[1:-1]
# A level with fewer rows is rare. A column with no such real level has probably shown them all.
_RARE = 5


class Alarm(NamedTuple):
    """An aspect in which a column is wrong beyond chance, and by how many standard errors."""

    aspect: Aspect
    strength: float
    pvalue: float


class Oddity(NamedTuple):
    """Foreign values in too few rows to prove a fault. If ``is_glaring``, they bar an all-clear."""

    place: int
    text: str
    is_glaring: bool


class _Group(NamedTuple):
    """Rows that stand apart for a reason that takes no account of which set they are from."""

    aspect: Aspect
    real: int
    fake: int
    text: str = ""
    glaring_from: int = 0


def take_census(
    real: Table, fake: Table, train: Table | None, places: Sequence[int], rivals: int = 0
) -> tuple[dict[int, list[Alarm]], list[Oddity]]:
    """Count in the columns at ``places``, however those were picked from all, or from ``rivals``.

    What the training rows have is not foreign, although the real rows may lack it.
    """
    width = rivals or len(real.columns)
    alarms: dict[int, list[Alarm]] = {}
    groups: list[tuple[int, _Group]] = []
    for place in places:
        column = real.columns[place]
        ours, theirs = (np.sort(present(side.cells[place])).astype(float) for side in (real, fake))
        sides, seen = (ours, theirs), seen_values(real, train, place)
        alarms[place] = list(_unequal_shares(column, *sides, seen, (len(real), len(fake)), width))
        if train is None or not np.isnan(train.cells[place]).any():
            gaps = len(real) - len(sides[0]), len(fake) - len(sides[1])
            groups.append((place, _Group("gaps", *gaps)))
        if len(sides[0]) and len(sides[1]):
            apart = _levels_apart if column.is_category else _numbers_apart
            groups += [(place, group) for group in apart(column, *sides, seen)]

    # The chance that a group is all generated follows from its size. Only groups that are as
    # unlikely to be so count against it (Tarone's correction), and large ones add next to nothing.
    sizes = np.array([group.real + group.fake for _, group in groups])
    possible = np.minimum(sizes, len(fake))
    ways = special.gammaln(len(fake) + 1) - special.gammaln(len(fake) - possible + 1)
    total = len(real) + len(fake)
    all_ways = special.gammaln(total + 1) - special.gammaln(total - possible + 1)
    chances = np.exp(ways - all_ways) * (sizes <= len(fake))
    unseen = width - len(places)
    oddities = []
    for (place, group), chance in zip(groups, chances, strict=True):
        if group.real or not group.fake:
            continue
        pvalue = chances[sizes >= group.fake].sum() + 4 * unseen * chance
        if pvalue <= FOREIGN_LEVEL:
            strength = excess_strength(np.array(group.fake), len(fake), np.array(0), len(real))
            alarms[place].append(Alarm(group.aspect, float(strength), float(pvalue)))
        elif group.text:
            text = f"{group.text} in {words.rows(group.fake, len(fake), 'generated')}"
            oddities.append(Oddity(place, text, group.fake >= group.glaring_from))
    return alarms, oddities


def seen_values(real: Table, train: Table | None, place: int) -> FloatArray:
    """Return a column's real and training values, sorted."""
    sides = [table.cells[place] for table in (real, train) if table is not None]
    return np.sort(present(np.concatenate(sides))).astype(float)


def most_suspect(real: Table, fake: Table, count: int) -> list[int]:
    """Return the columns of a wide matrix whose mean, spread or range differ most."""
    ends = [(table.cells.min(axis=1), table.cells.max(axis=1)) for table in (real, fake)]
    beyond = [
        np.count_nonzero((low > table.cells.T) | (high < table.cells.T), axis=0)
        for table, (low, high) in zip((fake, real), ends, strict=True)
    ]
    span = np.maximum(ends[0][1], ends[1][1]) - np.minimum(ends[0][0], ends[1][0])
    rows = min(len(real), len(fake), 2000)
    scaled = [
        (table.cells[:, :: len(table) // rows].T - ends[0][0]) / np.where(span > 0, span, 1)
        for table in (real, fake)
    ]
    means, variances = ([moment(side, axis=0) for side in scaled] for moment in (np.mean, np.var))
    variance = variances[0] + variances[1] + 1e-30
    # Each term is about a squared number of standard errors.
    suspicion = np.max(
        [
            rows * (means[0] - means[1]) ** 2 / variance,
            rows * ((variances[0] - variances[1]) / variance) ** 2 / 4,
            2 * beyond[0] * np.log1p(len(real) / len(fake)),
            2 * beyond[1] * np.log1p(len(fake) / len(real)),
        ],
        axis=0,
    )
    return np.argsort(-suspicion, kind="stable")[:count].tolist()


def _unequal_shares(
    column: Column,
    real: FloatArray,
    fake: FloatArray,
    seen: FloatArray,
    rows: tuple[int, int],
    width: int,
) -> Iterator[Alarm]:
    """Test the gaps, the ends of the range, and each level or quantile of the sorted values."""

    def test(aspect: Aspect, counts: Sequence[IntArray], totals: Sequence[int]) -> list[Alarm]:
        strengths = excess_strength(counts[1], totals[1], counts[0], totals[0])
        best = np.abs(strengths).argmax()
        if abs(strengths[best]) < 3:  # spares the exact test, which cannot pass
            return []
        more = int(strengths[best] > 0)
        least = excess_pvalue(
            counts[more][best], totals[more], counts[1 - more][best], totals[1 - more]
        )
        pvalue = least * 2 * len(strengths) * 4 * width  # two sides, four tests a column
        return [Alarm(aspect, abs(strengths[best]), pvalue)] if pvalue <= COUNTS_LEVEL else []

    totals = len(real), len(fake)
    yield from test("gaps", [np.array([n - m]) for n, m in zip(rows, totals, strict=True)], rows)
    if not all(totals):
        return
    if column.is_category:
        counts = [np.bincount(s.astype(int), minlength=len(column.levels)) for s in (real, fake)]
        yield from test("values", counts, totals)
        return
    cuts = np.quantile(np.concatenate([real, fake]), _CUTS, method="lower")
    below = [
        np.concatenate([side.searchsorted(cuts, "left"), side.searchsorted(cuts, "right")])
        for side in (real, fake)
    ]
    yield from test("values", below, totals)
    # The ends of the real range that the model overshoots, and then those that it does not reach.
    over, short = (
        np.array([np.sum(one < other[0]), np.sum(one > other[-1])])
        for one, other in ((fake, seen), (real, fake))
    )
    yield from test("foreign", [np.zeros(2, int), over], totals)
    yield from test("values", [short, np.zeros(2, int)], totals)


def _levels_apart(
    column: Column, real: FloatArray, fake: FloatArray, seen: FloatArray
) -> Iterator[_Group]:
    counts = [np.bincount(s.astype(int), minlength=len(column.levels)) for s in (real, fake)]
    is_closed = counts[0][counts[0] > 0].min() >= _RARE
    counts[1] *= (counts[0] > 0) | ~np.isin(np.arange(len(column.levels)), seen)
    rare = counts[0] + counts[1] < _RARE
    for level in np.flatnonzero(~rare):
        text = f"{words.name(column)} is {words.value(column, level)}" if is_closed else ""
        yield _Group("foreign", counts[0][level], counts[1][level], text, _RARE)
    invented = [
        words.value(column, level)
        for level in np.flatnonzero(rare & (counts[0] == 0) & (counts[1] > 0))[:3]
    ]
    text = f"{words.name(column)} is {' or '.join(invented)}" if is_closed else ""
    yield _Group("foreign", counts[0][rare].sum(), counts[1][rare].sum(), text, 3)


def _numbers_apart(
    column: Column, real: FloatArray, fake: FloatArray, seen: FloatArray
) -> Iterator[_Group]:
    real = np.unique(seen[[0, -1]]) if len(real) < 2 else np.r_[seen[0], real[1:-1], seen[-1]]
    pooled, name = np.sort(np.concatenate([real, fake]), kind="stable"), words.name(column)
    # Zero is a wall if the real values crowd against their least one, rather than thin out.
    is_wall = column.kind == "number" and real[0] - fake[0] > real[len(real) // 10] - real[0]
    text = f"{name} is negative, down to {words.number(fake[0])}," if is_wall else ""
    negative = _Group("foreign", int(real.searchsorted(0)), int(fake.searchsorted(0)), text, 1)
    yield negative
    low, middle, high = np.quantile(pooled, [0.05, 0.5, 0.95])
    chasms = np.flatnonzero(np.diff(pooled) > (high - low) / 4) if high > low else np.array([], int)
    for chasm in chasms[pooled[chasms] < middle][-1:]:
        counts = [side.searchsorted(pooled[chasm], "right") for side in (real, fake)]
        if counts != [negative.real, negative.fake]:
            text = f"{name} is as low as {words.value(column, fake[0], beside=high - low)}"
            yield _far_group(counts, text, real[0] - fake[0], real[-1] - real[0])
    for chasm in chasms[pooled[chasms] >= middle][:1]:
        counts = [np.sum(side > pooled[chasm]) for side in (real, fake)]
        text = f"{name} is as high as {words.value(column, fake[-1], beside=high - low)}"
        yield _far_group(counts, text, fake[-1] - real[-1], real[-1] - real[0])


def _far_group(counts: Sequence[int], text: str, beyond: float, span: float) -> _Group:
    """Real tables have stray values too, so the fewer the rows, the farther out they must lie."""
    glaring_from = 1 if beyond > 100 * span else 3 if beyond > 3 * span else _RARE
    is_worth_a_word = beyond > 10 * span or counts[1] >= glaring_from
    return _Group("foreign", counts[0], counts[1], text if is_worth_a_word else "", glaring_from)


_SHARES = special.ndtr(np.linspace(-2, 2, 21))
# In squared standard errors a quantile: the misfit that chance explains, and a clear change.
_NOISE, _CLEAR_FIT = 2.0, 3.0
# The share of the whole difference that a good account may leave unexplained.
_UNEXPLAINED = 0.1


class QuantileFit(NamedTuple):
    """The simplest straight line through the generated quantiles against the real ones.

    Attributes
    ----------
    amount
        The shift, or the factor.
    slope
        That of the best line of any kind.
    is_good, is_clear
        Whether the line leaves little unexplained, and whether it explains more than chance would.
    is_large
        Whether the shift or the change of spread is more than slight.
    size
        The root mean square difference of the quantiles, as a share of the real ones' deviation.
    """

    kind: Literal["shift", "scale", "spread"]
    amount: float
    slope: float
    is_good: bool
    is_clear: bool
    is_large: bool
    size: float


def fit_quantiles(real: FloatArray, fake: FloatArray, *, has_zero: bool) -> QuantileFit:
    """Fit sorted values. Only for those that have a zero does a factor mean anything."""
    before, after = (np.quantile(side, _SHARES) for side in (real, fake))
    unit = np.ptp(before)
    if not unit:
        return QuantileFit("spread", 1, 1, is_good=False, is_clear=False, is_large=False, size=0)
    before, after = before / unit, after / unit
    errors = np.hypot(_errors(real), _errors(fake)) / unit
    # Rounded values give a quantile no error or a whole step, so each borrows from the others.
    weights = 1 / (
        errors**2 + np.mean(np.minimum(errors, np.median(errors) + 0.01) ** 2) / 2 + 1e-8
    )

    def mean(values: FloatArray) -> float:
        return float(np.average(values, weights=weights))

    def misfit(line: FloatArray) -> float:
        return float(np.mean(weights * (after - line) ** 2))

    centred = before - mean(before)
    shift, factor = mean(after - before), mean(after * before) / mean(before**2)
    slope = mean(centred * after) / mean(centred**2)
    whole, best = misfit(before), misfit(mean(after) + slope * centred)
    by_shift = misfit(before + shift)
    by_factor = misfit(factor * before) if has_zero and factor > 0 and before[0] >= 0 else np.inf
    enough = best + min(_NOISE, (whole - best) / 3) + (whole - best) * 0.02
    own = misfit(np.full_like(after, mean(after)))
    is_large = bool(abs(shift) > 0.1 * before.std() or not 0.85 < slope < 1 / 0.85)
    kind: Literal["shift", "scale", "spread"] = "spread"
    if by_shift <= enough and by_shift <= by_factor + _NOISE / 2:
        kind = "shift"
    elif by_factor <= enough:
        kind = "scale"
    return QuantileFit(
        kind,
        shift * unit if kind == "shift" else factor,
        slope,
        is_good=best <= _NOISE or (is_large and best <= _NOISE + _UNEXPLAINED * min(whole, own)),
        is_clear=whole - best > _CLEAR_FIT,
        is_large=is_large,
        size=float(np.sqrt(np.mean((after - before) ** 2)) / before.std()),
    )


def _errors(ascending: FloatArray) -> FloatArray:
    """Return each quantile's standard error, from the values two standard errors of rank away."""
    step = 2 * np.sqrt(_SHARES * (1 - _SHARES) / len(ascending))
    low, high = np.quantile(ascending, np.clip([_SHARES - step, _SHARES + step], 0, 1))
    return (high - low) / 4


# Numbers with no more distinct values than this read like categories.
_FEW_VALUES = 12
# A level or a stretch of values counts as lost or invented from this many standard errors.
_CLEAR = 3.0
# The share of the rows that a heap on one value, or an empty stretch, must hold to be named.
_NOTABLE = 0.08
_NAMED = 5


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
    column: Column, real: FloatArray, fake: FloatArray, seen: FloatArray, aspects: set[Aspect]
) -> Description:
    """Give the simplest account of how the generated values differ from the real ones."""
    real, fake = (np.sort(present(side)).astype(float) for side in (real, fake))
    levels = np.unique(real)
    if column.is_category:
        fault, text = _levels(column, real, fake, seen)
    elif fake[0] == fake[-1] and len(levels) > 1:
        only = words.value(column, fake[0], beside=np.ptp(real))
        fault = "constant"
        usual = _range(column, np.quantile(real, [0.05, 0.95]))
        text = f"is {only} in every generated row, while nine in ten real values run {usual}"
    elif len(levels) <= _FEW_VALUES and np.isin(fake, seen).all():
        fault, text = _levels(column, real, fake, seen)
    else:
        fault, text = _numbers(column, real, fake, seen, aspects)
    return Description(fault, words.sentence(f"{words.name(column)} {text}"))


def _levels(
    column: Column, real: FloatArray, fake: FloatArray, seen: FloatArray
) -> tuple[str, str]:
    """Tell of the levels whose shares differ most, then of lost and of invented ones, by size."""
    levels = np.union1d(real, fake)
    had, has, held = (
        s.searchsorted(levels, "right") - s.searchsorted(levels) for s in (real, fake, seen)
    )
    strengths, excess = (
        excess_strength(has, len(fake), had, len(real)),
        has / len(fake) - had / len(real),
    )
    order = np.argsort(
        -np.abs(excess) * (np.abs(strengths) > _CLEAR) - 1e-9 * np.abs(strengths), kind="stable"
    )
    is_public = (
        (held == 0) | (held >= words.FEWEST_HOLDERS) | (has >= max(_NOTABLE * len(fake), 20))
    )

    def named(places: IntArray) -> str:
        shown = [
            words.value(column, level, beside=1) for level in levels[places[is_public[places]]]
        ]
        hidden = len(places) - len(shown) + max(len(shown) - _NAMED, 0)
        rest = f"{hidden:,} {'other' if shown else 'rare'} value{'s' * (hidden > 1)}"
        return words.listed(shown[:_NAMED] + [rest] * bool(hidden), _NAMED + 1)

    lost, invented = order[has[order] == 0], order[held[order] == 0]
    # Among many rare levels, each set lacks some of the other's by chance. Good and Turing's
    # estimate of how many is the share of the rows that are alone in their level.
    by_chance = [
        np.sum(own == 1) / own.sum() * other.sum() for own, other in ((has, had), (held, has))
    ]
    accounts = []
    if has[invented].sum() > 2 * by_chance[1] + 4:
        count = words.rows(has[invented].sum(), len(fake), "generated")
        text = f"has {named(invented)}, which no real row has, in {count}"
        accounts.append((excess[invented].sum(), "invented category", text))
    if had[lost].sum() > 2 * by_chance[0] + 4 and np.sum(strengths[lost] ** 2) > _CLEAR**2:
        text = f"lacks {named(lost)}, found in {words.rows(had[lost].sum(), len(real), 'real')}"
        if np.count_nonzero(has) == 1 and not len(invented):
            text = f"is {named(np.flatnonzero(has))} in every generated row. It {text}"
        accounts.append((-excess[lost].sum(), "lost category", text))
    accounts.sort(reverse=True)
    # One level's rows go to the others, so losing it may move another's share just as far.
    noise = _CLEAR * np.sqrt((1 / len(real) + 1 / len(fake)) / 4)
    largest = abs(excess[order[0]]) * (abs(strengths[order[0]]) > _CLEAR)
    if accounts and accounts[0][0] + min(noise, largest / 2) >= largest:
        return accounts[0][1], ". It ".join(text for _, _, text in accounts)
    shares = [
        f"{named(place[np.newaxis])} in {words.percent(has[place] / len(fake))} of generated rows "
        f"and {words.percent(had[place] / len(real))} of real ones"
        for place in order[: 1 if len(levels) == 2 else 2]
    ]
    return "shares", ". It ".join([f"is {', and '.join(shares)}", *(text for *_, text in accounts)])


def _numbers(
    column: Column, real: FloatArray, fake: FloatArray, seen: FloatArray, aspects: set[Aspect]
) -> tuple[str, str]:
    outside = (fake < seen[0]) | (fake > seen[-1])
    foreign = ""
    if outside.any() and (
        "foreign" in aspects
        or excess_strength(outside.sum(), len(fake), np.array(0), len(real)) > _CLEAR
    ):
        foreign = (
            f"lies outside the real range{_ends(column, seen)} in "
            f"{words.rows(outside.sum(), len(fake), 'generated')}"
        )
        ends = [("down", fake[0])] * int(fake[0] < seen[0]) + [("up", fake[-1])] * int(
            fake[-1] > seen[-1]
        )
        reach = [f"{way} to {words.value(column, end, beside=np.ptp(real))}" for way, end in ends]
        foreign += f", {' and '.join(reach)}"
    fit = fit_quantiles(real, fake, has_zero=column.kind == "number")
    heap = _heap(column, real, fake)
    is_plain = fit.is_clear or (fit.is_large and not foreign)
    if fit.is_good and is_plain and not heap:
        fault, text = _moved(column, real, fake, fit)
    elif foreign and _is_mostly_outside(real, fake, outside):
        return "out of range", foreign
    elif heap:
        fault, text = "shape", heap
    elif text := _hole(column, real, fake):
        fault = "missing"
    elif (text := _one_value(column, real, fake)) or (
        not fit.is_large and (text := _new_values(seen, fake))
    ):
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
    # A few far values can pull the means against the bulk, and the medians then tell it truly.
    means = real.mean(), fake.mean()
    seen = means[1] - means[0] if fit.kind == "shift" else means[1] / (means[0] or np.nan) - 1
    expected = fit.amount - (fit.kind == "scale")
    spread = np.subtract(*np.quantile(real, [0.84, 0.16])) / 2
    are_sound = abs(seen - expected) <= abs(expected) / 4 and real.std() < 2 * spread
    had, has = (
        means if are_sound or np.median(real) == np.median(fake) else map(np.median, (real, fake))
    )
    shown = [words.value(column, centre, beside=has - had) for centre in (has, had)]
    middle = "mean" if (had, has) == means else "median"
    both = f"its {middle} is {shown[0]} in generated rows and {shown[1]} in real ones"
    if fit.kind == "scale":
        factor = has / had if had else fit.amount
        factor = words.number(float(factor), 2 if abs(np.log(fit.amount)) > 0.2 else 3)
        return "scaled", f"is about {factor} times what it should be: {both}"
    way = (("low", "high") if column.kind == "number" else ("early", "late"))[int(has > had)]
    deviations = f" ({words.number(abs(has - had) / real.std(), 2)} standard deviations)"
    amount = words.length(column, float(abs(has - had))) + deviations * bool(are_sound)
    return "shifted", f"is too {way} by about {amount}: {both}"


def _spread(column: Column, real: FloatArray, fake: FloatArray) -> tuple[str, str]:
    middles = [np.quantile(side, [0.05, 0.95]) for side in (fake, real)]
    if np.ptp(middles[0]) == np.ptp(middles[1]) or not np.ptp(middles[1]):
        middles = [np.quantile(side, [0.01, 0.99]) for side in (fake, real)]
        part = "the middle 98 % of its values run"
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


def _one_value(column: Column, real: FloatArray, fake: FloatArray) -> str:
    """Describe the one value whose share is most of what is wrong, if there is one."""
    levels = np.union1d(real, fake)
    had, has = (s.searchsorted(levels, "right") - s.searchsorted(levels) for s in (real, fake))
    excess = np.abs(has / len(fake) - had / len(real))
    place, below = excess.argmax(), _excess_below(real, fake)[1]
    strength = excess_strength(has[place], len(fake), had[place], len(real))
    if abs(strength) < _CLEAR + 1 or excess[place] < 0.6 * np.ptp(below):
        return ""
    shown = words.value(column, levels[place], beside=np.ptp(real) / 100)
    return f"is exactly {shown} in {_both(real == levels[place], fake == levels[place])}"


def _new_values(seen: FloatArray, fake: FloatArray) -> str:
    """Describe generated values that fall between the few that real rows have, if they do."""
    shared = np.isin(fake, seen).mean()
    if shared > 0.5 or len(np.unique(seen)) > len(seen) / 4:
        return ""
    return f"takes few values in real rows, but {words.percent(1 - shared)} of its values are new"


def _ends(column: Column, seen: FloatArray) -> str:
    """Give the real range, unless one of its ends is one person's value."""
    holders = min(np.sum(seen == seen[0]), np.sum(seen == seen[-1]))
    return f" ({_range(column, seen)})" * bool(holders >= words.FEWEST_HOLDERS)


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


# Below this root mean square difference of quantiles, in standard deviations, a fault is slight.
_SLIGHT = 0.2
_SIZE_BINS = 10


class Suspect(NamedTuple):
    """The alarms about one column's gaps, or those about its values.

    ``alike`` are the places of other columns that have their gaps in the same rows.
    """

    place: int
    alarms: tuple[Alarm, ...]
    alike: tuple[int, ...] = ()

    @property
    def is_about_gaps(self) -> bool:
        """Whether it is about the gaps."""
        return self.alarms[0].aspect == "gaps"

    @property
    def strength(self) -> float:
        """That of the strongest alarm."""
        return max(alarm.strength for alarm in self.alarms)

    def size(self, real: Table, fake: Table, train: Table | None = None) -> float:
        """Return the share of the rows that would have to change."""
        sides = real.cells[self.place], fake.cells[self.place]
        if self.is_about_gaps:
            return float(abs(np.isnan(sides[0]).mean() - np.isnan(sides[1]).mean()))
        seen, column = seen_values(real, train, self.place), real.columns[self.place]
        foreign = (
            ~np.isin(sides[1], seen)
            if column.is_category
            else (sides[1] < seen[0]) | (sides[1] > seen[-1])
        )
        least = np.mean(foreign & ~np.isnan(sides[1])) * any(
            a.aspect == "foreign" for a in self.alarms
        )
        return max(distance(column, *sides), float(least), 1 / len(fake))

    def finding(self, real: Table, fake: Table, train: Table | None = None) -> Finding:
        """Say what is wrong."""
        column, sides = real.columns[self.place], (real.cells[self.place], fake.cells[self.place])
        if self.is_about_gaps:
            fault, evidence = describe_gaps(column, *sides)
            if self.alike:
                names = words.listed([words.name(real.columns[place]) for place in self.alike])
                is_all = len(self.alike) == len(real.columns) - 1
                evidence += f" The same rows are empty in {'every column' if is_all else names}."
        else:
            fault, evidence = describe_values(
                column,
                *sides,
                seen_values(real, train, self.place),
                {a.aspect for a in self.alarms},
            )
        pvalue = max(min(alarm.pvalue for alarm in self.alarms), LEAST_PVALUE)
        return Finding(fault, evidence, pvalue, (str(column.name),), self.size(real, fake, train))

    def is_slight(self, real: Table, fake: Table) -> bool:
        """Whether the values have hardly moved, as when faint noise is added to them."""
        if self.is_about_gaps or real.columns[self.place].is_category:
            return False
        sides = [present(table.cells[self.place]) for table in (real, fake)]
        before, after = (np.quantile(side, np.linspace(0.02, 0.98, 97)) for side in sides)
        beyond = max(sides[0].min() - sides[1].min(), 0) * any(
            a.aspect == "foreign" for a in self.alarms
        )
        moved = np.sqrt(np.mean((after - before) ** 2))
        return bool(moved < _SLIGHT * before.std() and beyond < before.std() / 2)


def suspects(
    counted: Mapping[int, list[Alarm]], signs: Sequence[ColumnSigns], test: PermutationTest
) -> list[Suspect]:
    """Put the census's alarms together with the permutation test's, the strongest first."""
    alarms = {place: list(found) for place, found in counted.items()}
    for place, own in enumerate(signs):
        alarms[place] += [
            Alarm("gaps" if sign is own.gaps else "values", sign.strengths[0], test.pvalue(sign))
            for sign in (own.gaps, own.location, own.spread, own.bins)
            if test.shows(sign)
        ]
    return _as_suspects(alarms)


def suspects_by_count(real: Table, fake: Table, train: Table | None, rivals: int) -> list[Suspect]:
    """Return what the census alone finds in some of a table's ``rivals`` columns."""
    return _as_suspects(take_census(real, fake, train, range(len(real.columns)), rivals)[0])


def _as_suspects(alarms: Mapping[int, list[Alarm]]) -> list[Suspect]:
    found = [
        Suspect(place, chosen)
        for place, own in alarms.items()
        for about_gaps in (True, False)
        if (chosen := tuple(alarm for alarm in own if (alarm.aspect == "gaps") == about_gaps))
    ]
    return sorted(found, key=lambda suspect: -suspect.strength)


def with_gaps_joined(found: Sequence[Suspect], real: Table, fake: Table) -> list[Suspect]:
    """Make one suspect of the columns whose gaps are wrong and lie in the same rows."""
    groups: dict[bytes | int, list[Suspect]] = {}
    for each in found:
        gaps = np.isnan(np.append(real.cells[each.place], fake.cells[each.place]))
        groups.setdefault(gaps.tobytes() if each.is_about_gaps else each.place, []).append(each)
    return [
        first._replace(alike=tuple(each.place for each in others))
        for first, *others in groups.values()
    ]


def likeliest(signs: Sequence[ColumnSigns], places: Sequence[int], pvalue: float) -> Suspect:
    """Return the one of ``places`` to blame for a sign that any of them could have raised."""
    own = {place: own_strength(signs[place]) for place in places}
    place = max(places, key=lambda p: np.hypot(own[p], signs[p].offset.strengths[0]))
    return Suspect(place, (Alarm("values", own[place], pvalue),))


def own_strength(signs: ColumnSigns) -> float:
    """Return the strength of what a column's values show by themselves."""
    return float(max(signs.location.strengths[0], signs.spread.strengths[0]))


def distance(column: Column, real: FloatArray, fake: FloatArray) -> float:
    """Return the share of the rows whose value must change, beyond what chance would ask."""
    real, fake, filled = present(real), present(fake), float(np.mean(~np.isnan(fake)))
    if not len(real) or not len(fake):
        return 0.0
    codes = bin_column(
        column, np.concatenate([real, fake]), bins=_SIZE_BINS, levels=len(column.levels)
    )
    had, has = (
        np.bincount(side, minlength=codes.max() + 1) for side in np.split(codes, [len(real)])
    )
    variation = beyond_chance(had, has)
    if column.is_category:
        return filled * variation
    below = _excess_below(np.sort(real), np.sort(fake))[1]
    by_chance = 0.87 * np.sqrt(1 / len(real) + 1 / len(fake))  # the mean of Kolmogorov's law
    return filled * max(variation, float(np.sqrt(max(np.abs(below).max() ** 2 - by_chance**2, 0))))


def beyond_chance(had: FloatArray | IntArray, has: FloatArray | IntArray) -> float:
    """Return the total variation between two sets of counts, less its noise, cell by cell."""
    n, m = had.sum(), has.sum()
    noise = (had + has) / (n * m)
    gaps = np.abs(has / m - had / n)
    return float(np.sum(gaps * (gaps**2 > 4 * noise)) / 2)
