"""Sequences: reading them, and seeing them as a table of steps or as one row for each sequence.

The steps, each beside those before it, make the KL a conditional one. The rows that describe whole
sequences are independent, so every interval, split and test that is made on them holds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ganeval_numba.base.checks import FloatArray, IntArray, as_array, as_numbers
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.chains import looks_like_a_chain
from ganeval_numba.data.geometry import commonest, row_hashes
from ganeval_numba.data.samples import Numbered, Samples
from ganeval_numba.data.table import Column, Table, is_frame, present

_TIME_NAME = re.compile(
    r"(?i)t|(.*[ _])?(time|step|timestep|day|week|month|year|visit|period|wave)"
)
# Months differ in length by a ninth, so steps that differ by less count as even.
_UNEVENNESS = 0.12
_FEWEST_STEPS, _FEWEST_SERIES, _CANDIDATES = 3, 2, 4
# Fewer sequences than the first are cut into about as many pieces as the second, of at least so
# many steps.
_ENOUGH_SEQUENCES, _PIECES, _SHORTEST_PIECE = 20, 40, 24
# Earlier steps that each step is scored beside, and the most columns that they may take.
_LAGS, _LAG_COLUMNS = 3, 12
#: The two traits that give the phase of a season.
WAVES = ("(cosine)", "(sine)")
_LEVELS_DESCRIBED, _MOST_LINKS, _OUTLINE_STEPS = 3, 28, 32
# A season has this many times the power of the frequencies around it, or the mean profile holds
# this share of the variance.
_PEAK, _PROFILE_SHARE = 3.0, 0.15


# Reading


def steps_of(source: Any, name: str) -> tuple[Any, IntArray]:
    """Return all the steps of an array or a list of sequences, and the sequence that each is in."""
    parts = list(source) if isinstance(source, list | tuple) else as_array(source, name)
    if not len(parts) or (isinstance(parts, np.ndarray) and parts.ndim not in (1, 2, 3)):
        raise InputError(f"{name} must be (sequences, steps, channels), or a list of sequences.")
    if not is_frame(parts[0]):
        parts = [as_array(part, name) for part in (parts if np.ndim(parts[0]) else [parts])]
        parts = [
            _without_padding(part.reshape(len(part), -1)) if len(part) else part for part in parts
        ]
    lengths = list(map(len, parts))
    if 0 in lengths:
        raise InputError(f"Sequence {lengths.index(0)} of {name} (counted from 0) has no steps.")
    if len(widths := {part.shape[1] for part in parts}) > 1:
        raise InputError(
            f"The sequences of {name} have {sorted(widths)[:3]} channels, not one number."
        )
    import pandas as pd  # slow to import

    groups = np.repeat(np.arange(len(parts)), lengths)
    if is_frame(parts[0]):
        return pd.concat(parts, ignore_index=True), groups
    return pd.DataFrame(np.concatenate(parts)), groups


def from_long_table(samples: Samples, keys: tuple[str, str] | None) -> Samples:
    """Return a long table's steps, sequence by sequence, without its id and its time column."""
    if (found := keys or find_keys(samples)) is None:
        return replace(samples, groups=np.zeros(len(samples.cells), np.intp))
    columns = {name.casefold(): each for name, each in _every_column(samples).items()}
    (_, ids), (column, times) = (
        columns[key.casefold()] if key else (None, np.zeros(len(samples.cells))) for key in found
    )
    for key, cells in zip(found, (ids, times), strict=True):
        if np.isnan(cells).any():
            row = samples.row_name(int(np.isnan(cells).argmax()))
            raise InputError(f"{samples.name}, {row}: {key!r} is missing. Fill or drop that row.")
    if column is None or column.is_category:
        raise InputError(
            f"The time column {found[1]!r} of {samples.name} must hold numbers or dates."
        )
    order = np.argsort(ids, kind="stable")
    groups = np.unique(ids, return_inverse=True)[1][order]
    if fault := _fault_in_times(times[order], groups):
        raise InputError(f"{samples.name}, {samples.row_name(int(order[fault[0]]))}: {fault[1]}")
    unused = {key.casefold() for key in found}
    kept = [n for n, heading in enumerate(samples.headings) if heading.casefold() not in unused]
    if not kept:
        raise InputError(f"{samples.name} has no column to score beside its id and its time.")
    return replace(samples.take_columns(kept).take_rows(order), groups=groups, unscored={})


def find_keys(samples: Samples) -> tuple[str, str] | None:
    """Return the id and the time column of what is plainly a long table. One series has no id."""
    if not samples.is_table or samples.extractor or len(samples.cells) < 10 * _FEWEST_STEPS:
        return None
    columns = _every_column(samples)
    whole = {
        name: cells
        for name, (column, cells) in columns.items()
        if not np.isnan(cells).any() and (column.kind != "number" or _is_coarse(cells))
    }
    clocks = [
        name
        for name, cells in whole.items()
        if not columns[name][0].is_category
        if columns[name][0].kind == "date" or _TIME_NAME.fullmatch(name) or _mostly_steps(cells)
    ]
    for time in clocks[:_CANDIDATES]:
        for name, cells in whole.items():
            ids, groups = np.unique(cells, return_inverse=True)
            if name != time and _FEWEST_SERIES <= len(ids) <= len(cells) / _FEWEST_STEPS:
                order = np.lexsort((whole[time], groups))
                times = whole[time][order]
                # A running count is even within blocks of any kind, and never starts again.
                if len(np.unique(times)) < len(times) and not _fault_in_times(times, groups[order]):
                    return name, time
    for time in clocks[:1]:
        is_clock = columns[time][0].kind == "date" or _TIME_NAME.fullmatch(time)
        is_even = not _fault_in_times(whole[time], np.zeros(len(whole[time]), np.intp))
        if is_clock and is_even and looks_like_a_chain(samples):
            return "", time
    return None


def check_not_a_long_table(samples: Samples) -> None:
    """Refuse undeclared sequences. As independent rows, their order would not be scored."""
    if keys := find_keys(samples):
        declare = f"sequence={keys!r} (--sequence {','.join(keys)})"
        raise InputError(
            f"{samples.name} holds sequences: its rows follow one another in {keys[1]!r}"
            f"{f' for each {keys[0]!r}' * bool(keys[0])}. To score them as such, pass "
            f"{declare if keys[0] else 'sequence=True (--sequence yes)'}. To score them as "
            "independent rows, pass sequence=False (--sequence no)."
        )


def check_not_windows(first: NDArray[Any], shape: tuple[int, ...], name: str) -> None:
    """Refuse an array of three axes whose ``first`` items are series, and no grey images."""
    steps, channels = shape[1:]
    if first.dtype.kind != "f" or not first.size:
        return
    # Neighbouring pixels are alike along both axes. The order of channels means nothing.
    near, far = (
        [
            np.nanmean(np.abs(first - np.roll(first, lag(size), axis)))
            for axis, size in ((1, steps), (2, channels))
        ]
        for lag in (lambda _: 1, lambda size: size // 2)
    )
    runs_along_steps = near[0] < 0.7 * far[0] and near[1] > 0.9 * far[1] and steps != channels
    is_narrow = max(steps, channels) >= 4 * min(steps, channels) and min(steps, channels) < 16
    if is_narrow or runs_along_steps or np.isnan(first).any():
        raise InputError(
            f"{name} has shape {shape}, which looks like series, and not like grey images. For "
            "(sequences, steps, channels), pass sequence=True (--sequence yes). For a sampler's "
            "(chains, draws, features), pass chain=True (--chain). For images, add a last axis of "
            "length 1, as in images[..., None]."
        )


def _every_column(samples: Samples) -> dict[str, tuple[Column, FloatArray]]:
    aside = {name: (each.column, each.cells) for name, each in samples.unscored.items()}
    return aside | dict(zip(samples.headings, samples.cells.items(), strict=True))


def _without_padding(steps: NDArray[Any]) -> NDArray[Any]:
    """Drop the steps of nothing but NaN with which a short sequence is filled up."""
    if steps.dtype.kind != "f":
        return steps
    filled = np.flatnonzero(~np.isnan(as_numbers(steps, "steps", keep_float32=True)).all(axis=1))
    return steps[: filled[-1] + 1 if len(filled) else 0]


def _is_coarse(cells: FloatArray) -> bool:
    return not np.any(cells[:100] % 1) or len(np.unique(cells)) <= len(cells) / _FEWEST_SERIES


def _mostly_steps(cells: FloatArray) -> bool:
    steps = np.diff(cells)
    return bool(np.median(steps) > 0 and np.mean(np.isclose(steps, np.median(steps))) > 0.6)


def _fault_in_times(times: FloatArray, groups: IntArray) -> tuple[int, str] | None:
    """Return the first row whose time is out of order or out of step, and what to say of it."""
    rows = np.flatnonzero(np.diff(groups) == 0) + 1
    steps = times[rows] - times[rows - 1]
    if np.any(steps <= 0):
        fault = "repeats" if steps[np.argmax(steps <= 0)] == 0 else "is earlier than"
        remedy = "Sort the rows by time, with one row for each time in a sequence."
        return int(rows[np.argmax(steps <= 0)]), f"the time {fault} the one before. {remedy}"
    if len(steps) and (odd := np.abs(steps / np.median(steps) - 1) > _UNEVENNESS).any():
        return int(rows[odd.argmax()]), (
            "the times are not evenly spaced. Fill in the missing steps, or number the steps of "
            "each sequence and keep the time between them as a column."
        )
    return None


# Whole sequences as independent units


def independent_sequences(steps: Samples, piece: int | None) -> Samples:
    """Cut long series into pieces of ``piece`` steps, and drop windows that overlap others."""
    assert steps.groups is not None
    groups, places = steps.groups, _positions(steps.groups)
    if piece and places.max() >= 2 * piece - 1:
        rows = np.flatnonzero(places < np.bincount(groups)[groups] // piece * piece)
        text = f"{steps.name} was cut into pieces of {piece:,} steps, as there are few series."
        cut = replace(steps.take_rows(rows), groups=np.arange(len(rows)) // piece)
        return cut.noted(Note(text, "cut_into_pieces"))
    kept = _without_overlap(row_hashes(steps.cells), groups)
    if len(kept) > groups[-1]:
        return steps
    text = (
        f"The windows of {steps.name} overlap, so only {len(kept):,} of the {groups[-1] + 1:,} "
        "were used, which share no steps."
    )
    apart = steps.take_rows(np.flatnonzero(np.isin(groups, kept)))
    renumbered = np.searchsorted(kept, groups[np.isin(groups, kept)])
    return replace(apart, groups=renumbered).noted(Note(text, "overlapping_windows"))


def piece_length(real: Samples) -> int | None:
    """Return the length of the pieces that too few series are cut into, if they are too few."""
    assert real.groups is not None
    is_few = real.groups[-1] + 1 < _ENOUGH_SEQUENCES
    return max(len(real.groups) // _PIECES, _SHORTEST_PIECE) if is_few else None


def _without_overlap(hashes: IntArray, groups: IntArray) -> IntArray:
    """Return sequences that share no run of steps, where some open in the middle of others."""
    places, everyone = _positions(groups), np.arange(groups[-1] + 1)
    lengths = np.bincount(groups)
    run = 1
    while True:  # twice the length at which openings no longer agree by chance
        if 2 * run >= lengths.min():
            return everyone
        runs = _run_hashes(hashes, run)
        if len(np.unique(runs[places == 0])) >= 0.9 * len(everyone):
            break
        run *= 2
    whole = np.flatnonzero(places <= lengths[groups] - 2 * run)
    runs, owners, opens = _run_hashes(hashes, 2 * run)[whole], groups[whole], places[whole] == 0
    # A resting stretch, such as one of zeros, recurs without any overlap.
    are_varied = _run_hashes(hashes, run)[whole] != _run_hashes(hashes, run)[whole + run]
    if np.isin(runs[opens & are_varied], runs[~opens]).sum() < len(everyone) / 2:
        return everyone
    seen, kept = set[int](), []
    for owner, own in enumerate(np.split(runs * are_varied, np.searchsorted(owners, everyone[1:]))):
        if seen.isdisjoint(own.tolist()):
            seen.update(own[own != 0].tolist())
            kept.append(owner)
    return np.array(kept)


def _run_hashes(hashes: IntArray, run: int) -> IntArray:
    padded = np.append(hashes, np.zeros(run - 1, hashes.dtype))
    return sliding_window_view(padded, run) @ np.arange(1, 2 * run, 2, dtype=hashes.dtype)


def _positions(groups: IntArray) -> IntArray:
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


class Trait(NamedTuple):
    """What one column of a description measures: an aspect, in one channel or between two."""

    aspect: str
    channels: tuple[str, ...] = ()
    detail: str = ""

    def __str__(self) -> str:
        subject = " and ".join(self.channels)
        return " ".join(filter(None, [self.aspect, self.detail, subject and f"of {subject}"]))


@dataclass(frozen=True)
class Layout:
    """What the real sequences settle for every set.

    Attributes
    ----------
    levels
        For each channel of categories, the levels whose shares are described.
    periods
        Each channel's season in steps, or 0.
    has_profile
        Whether a step's place in its sequence says much about its value.
    links
        The pairs of channels whose relation is described.
    """

    levels: dict[int, list[Any]]
    periods: tuple[float, ...]
    has_profile: bool
    links: tuple[tuple[int, int], ...]
    lags: tuple[int, ...]

    @classmethod
    def of(cls, real: Samples) -> "Layout":
        """Find the seasons and the closest relations of real steps."""
        assert real.groups is not None
        table, groups = real.cells, real.groups
        levels = {
            n: [column.levels[int(code)] for code in commonest(cells, _LEVELS_DESCRIBED)]
            for n, (column, cells) in enumerate(table.items())
            if column.is_category
        }
        signals = [_centred(each, groups) for each in _signals(table, levels)]
        periods, profiles = zip(*(_season(each, groups) for each in signals), strict=True)
        closeness = {
            (a, b): abs(np.nansum(_correlation(signals[a], signals[b], groups)))
            for a, b in combinations(range(len(signals)), 2)
        }
        links = tuple(sorted(sorted(closeness, key=lambda pair: -closeness[pair])[:_MOST_LINKS]))
        length = int(np.median(np.bincount(groups)))
        recent = max(1, min(_LAGS, length // 4, _LAG_COLUMNS // len(signals)))
        seasonal = [round(period) for period in periods if recent < period <= length / 2][:1]
        return cls(levels, periods, any(profiles), links, (*range(1, recent + 1), *seasonal))

    def described(self, steps: Samples, like: Samples | None) -> Samples:
        """Return one row for each sequence, with the traits that the real set ``like`` has."""
        assert steps.groups is not None
        traits = {trait: (column, cells) for trait, column, cells in self._traits(steps)}
        if like is None:
            wanted = [trait for trait, (_, cells) in traits.items() if not np.isnan(cells).all()]
        else:
            wanted = [trait for trait in traits if str(trait) in like.headings]
        table = Table.of_columns(traits[trait] for trait in wanted).renamed(list(map(str, wanted)))
        note = (
            "Each sequence counts as one sample. The reverse KL is in nats a step, given the steps "
            "before. The other scores compare traits of whole sequences, such as their level, "
            "spread and autocorrelation."
        )
        return Samples(
            steps.name,
            table,
            column_names=tuple(map(str, wanted)),
            row_names=Numbered("sequence {}", np.arange(len(table))),
            notes=(*steps.notes, Note(note, "sequences")),
            is_table=True,
            groups=np.arange(len(table)),
            source=replace(steps, notes=()),
        )

    def traits(self, steps: Samples) -> dict[str, Trait]:
        """Return what each column of a description measures, by its name."""
        return {str(trait): trait for trait, _, _ in self._traits(steps)}

    def lagged(self, steps: Samples) -> tuple[Table, IntArray, list[int]]:
        """Return each step beside earlier ones, its sequence, and the earlier ones' places."""
        assert steps.groups is not None
        table, places = steps.cells, _positions(steps.groups)
        rows = np.flatnonzero(places >= max(self.lags))
        earlier = [
            (replace(column, name=f"{column.name}, {lag} before"), cells[rows - lag])
            for lag in self.lags[::-1]
            for column, cells in table.items()
        ]
        earlier += [(Column("step"), places[rows].astype(float))] * self.has_profile
        lagged = Table.of_columns([*earlier, *table.take_rows(rows).items()])
        return lagged, steps.groups[rows], list(range(len(earlier)))

    def _traits(self, steps: Samples) -> Iterator[tuple[Trait, Column, FloatArray]]:
        assert steps.groups is not None
        table, groups, number = steps.cells, steps.groups, Column("")
        names = [f"channel {name}" if name.isdecimal() else name for name in steps.headings]
        raw, places = _signals(table, self.levels), _positions(groups)
        signals = [_centred(each, groups) for each in raw]
        yield Trait("length"), number, np.bincount(groups).astype(float)
        for n, (column, cells) in enumerate(table.items()):
            own, signal = (names[n],), signals[n]
            yield Trait("first value", own), column, cells[places == 0]
            yield Trait("gaps", own), number, _mean(1.0 * np.isnan(cells), groups)
            if column.is_category:
                for level in self.levels[n]:
                    shares = _mean(_indicator(column, cells, level), groups)
                    yield Trait("share", own, f"of {level!r}"), number, shares
                stays = np.where(places > 0, cells == np.roll(cells, 1), np.nan)
                yield Trait("persistence", own), number, _mean(stays, groups)
            else:
                yield Trait("level", own), number, _mean(raw[n], groups)
                yield Trait("spread", own), number, np.sqrt(_mean(signal**2, groups))
                yield (
                    Trait("trend", own),
                    number,
                    _correlation(signal, _centred(1.0 * places, groups), groups),
                )
                changes = _centred(signal - _earlier(signal, 1, places), groups)
                yield Trait("smoothness", own), number, _autocorrelation(changes, 1, groups)
            for lag in (1, 2, 4):
                found = _autocorrelation(signal, lag, groups)
                yield Trait("autocorrelation", own, f"at lag {lag}"), number, found
            if period := self.periods[n]:
                waves = (wave(2 * np.pi * places / period) for wave in (np.cos, np.sin))
                parts = [_correlation(signal, _centred(each, groups), groups) for each in waves]
                detail = f"of {period:.3g} steps"
                yield Trait("season", own, detail), number, parts[0] ** 2 + parts[1] ** 2
                for part, wave in zip(parts, WAVES, strict=True):
                    yield Trait("phase", own, wave), number, part
        for a, b in self.links:
            found = _correlation(signals[a], signals[b], groups)
            yield Trait("correlation", (names[a], names[b])), number, found


def steps_behind(described: Samples) -> Samples:
    """Return the steps of just those sequences that a description still has."""
    steps = described.source
    assert steps is not None
    assert steps.groups is not None
    assert described.groups is not None
    rows = np.flatnonzero(np.isin(steps.groups, described.groups))
    if len(rows) == len(steps.groups):
        return steps
    return replace(steps.take_rows(rows), groups=np.unique(steps.groups[rows], False, True)[1])


def outlines(steps: Samples) -> Table:
    """Return a row for each sequence, with its values at evenly spread steps, to seek copies in."""
    assert steps.groups is not None
    lengths = np.bincount(steps.groups)
    shares = np.linspace(0, 1, _OUTLINE_STEPS)[:, np.newaxis]
    rows = np.cumsum(lengths) - lengths + np.round(shares * (lengths - 1)).astype(np.intp)
    return Table.of_columns(
        (replace(column, name=f"{column.name} {place}"), cells[at])
        for column, cells in steps.cells.items()
        for place, at in enumerate(rows)
    )


def autocorrelations(steps: Samples, place: int, lags: Sequence[int]) -> FloatArray:
    """Return one channel's mean autocorrelation within sequences. Levels count by the commonest."""
    assert steps.groups is not None
    column, cells = steps.cells.columns[place], steps.cells.cells[place]
    values = 1.0 * (cells == commonest(cells, 1)) if column.is_category else cells
    signal = _centred(values, steps.groups)
    found = [present(_autocorrelation(signal, lag, steps.groups)) for lag in lags]
    return np.array([each.mean() if len(each) else np.nan for each in found])


def _signals(table: Table, levels: dict[int, list[Any]]) -> list[FloatArray]:
    """Return each channel as numbers. A category says whether it is at its commonest level."""
    return [
        _indicator(column, cells, levels[n][0]) if levels.get(n) else cells.astype(float)
        for n, (column, cells) in enumerate(table.items())
    ]


def _indicator(column: Column, cells: FloatArray, level: Any) -> FloatArray:
    return 1.0 * (cells == (column.levels.index(level) if level in column.levels else -1))


def _mean(values: FloatArray, groups: IntArray) -> FloatArray:
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, np.where(known, values, 0)) / np.bincount(groups, known)


def _centred(values: FloatArray, groups: IntArray) -> FloatArray:
    """Subtract each sequence's mean. A constant one becomes exactly 0."""
    shifted = values - np.nan_to_num(values[np.searchsorted(groups, groups)])
    return shifted - _mean(shifted, groups)[groups]


def _earlier(values: FloatArray, lag: int, places: IntArray) -> FloatArray:
    return np.where(places >= lag, np.roll(values, lag), np.nan)


def _correlation(first: FloatArray, second: FloatArray, groups: IntArray) -> FloatArray:
    """Return the correlation of centred values in each sequence, or NaN where one is constant."""
    both = 0 * first * second
    with np.errstate(invalid="ignore", divide="ignore"):
        scale = np.sqrt(_mean(first**2 + both, groups) * _mean(second**2 + both, groups))
        return np.where(scale > 0, _mean(first * second, groups) / scale, np.nan).round(12)


def _autocorrelation(signal: FloatArray, lag: int, groups: IntArray) -> FloatArray:
    return _correlation(signal, _earlier(signal, lag, _positions(groups)), groups)


def _season(signal: FloatArray, groups: IntArray) -> tuple[float, bool]:
    """Return a channel's period, or 0, and whether all sequences follow one profile."""
    lengths, places = np.bincount(groups), _positions(groups)
    length = int(np.median(lengths))
    rows = np.nan_to_num(signal[(places < length) & (lengths[groups] >= length)]).reshape(
        -1, length
    )
    rows = rows - rows.mean(axis=1, keepdims=True)
    if length < 8 or not rows.any():
        return 0.0, False
    profile = rows.mean(axis=0)
    has_profile = bool(profile.var() / rows.var() > _PROFILE_SHARE + 5 / len(rows))
    # A trend, and the dependence on the last step, make every slow wave strong. So both go first.
    ramp = np.arange(length) - (length - 1) / 2
    rows = rows - np.outer(rows @ ramp / (ramp @ ramp), ramp)
    power = np.mean(np.abs(np.fft.rfft(rows, 8 * length)) ** 2, axis=0)
    carry = np.sum(rows[:, 1:] * rows[:, :-1]) / max(np.sum(rows**2), 1e-300)
    white = power * np.abs(1 - carry * np.exp(-1j * np.linspace(0, np.pi, len(power)))) ** 2
    around = np.median(sliding_window_view(np.pad(white, 32, "reflect"), 65), axis=1)
    is_peak = white > (_PEAK + 8 / np.sqrt(len(rows))) * around
    is_peak[:12] = False  # under one and a half cycles
    strongest = 1 + int(np.argmax(np.abs(np.fft.rfft(profile))[1:]))
    peak = int(np.argmax(power * is_peak))
    # One shared cycle is too slow to be a peak, and its overtones must not take its place.
    shared = abs(np.fft.rfft(rows.mean(axis=0))[strongest]) ** 2 * has_profile
    if is_peak.any() and power[peak] >= shared:
        return 8 * length / peak, has_profile
    return length / strongest * has_profile, has_profile
