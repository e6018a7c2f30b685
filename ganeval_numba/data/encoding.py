"""Rows as points for the metrics that measure distances, by rules that the real side fixes.

Numbers, booleans and dates are standardised. A category or a gap is a point at distance √2 from
any other value, which is the root mean square distance between two rows of a standardised column.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note, listed
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import Column, Table, present, whole_codes

# The features that one category may take, and that all of them share if there are many.
_WIDEST, _NARROWEST, _SHARED_WIDTH = 16, 4, 128
# A gap where the real column has none lies this many deviations below the least real value.
_GAP_DISTANCE = 3

# So many columns with one stem and a number, such as pixel0 to pixel783, are an array's features.
_ENUMERATED_FEATURES = 48
# What pandas and R call columns that have no names, and what we call a vector's entries.
_NO_NAME = re.compile(r"[VX]?\d+|.*\[\d+\]")

# Columns swamp the rest if they hold this share of the variance, and the median of the others has
# so many times less spread than the widest.
_SWAMPING_SHARE, _SWAMPING_RATIO = 0.99, 20
# Pixels also differ widely in spread, but there it takes dozens of them to make up that share.
_FEW, _MOST = 5, 20
_VALUES_SCREENED = 4_000_000


@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns sets that were matched to ``real`` into features of one width.

    Real data that are all numbers, without gaps, keep their units unless ``standard`` is set.
    ``train`` only adds its categories and gaps, so that a copy of its rows stays a copy.
    """

    real: Samples
    train: Samples | None = None
    standard: bool = False

    @property
    def scales(self) -> bool:
        """Whether the features are free of the columns' units."""
        return self.standard or self.real.is_mixed

    def apply(self, samples: Samples) -> Samples:
        """Return the set with finite ``features``. Its table stays as it is."""
        if self.real.is_mixed or samples.is_mixed:
            return self._encode_columns(samples)
        if not self.scales:
            return samples
        centre, spread = self._standards
        if (saved := samples.statistics) is not None:
            mean, covariance = (saved.mean - centre) / spread, saved.covariance / spread
            saved = replace(saved, mean=mean, covariance=covariance / spread[:, np.newaxis])
            return replace(samples, statistics=saved)
        points = np.ascontiguousarray((samples.cells.cells.T - centre) / spread)
        return replace(samples, encoded=points, whole_set=None)

    @cached_property
    def _standards(self) -> tuple[FloatArray, FloatArray]:
        """Each real column's mean and deviation; the latter is infinite for one without values."""
        if (saved := self.real.statistics) is not None:
            shrink = 1 - 1 / saved.rows if saved.rows else 1
            centre, spread = saved.mean, np.sqrt(saved.covariance.diagonal() * shrink)
        else:
            filled = (present(_amounts(*each)) for each in self.real.cells.items())
            pairs = [(each.mean(), each.std()) if len(each) else (0, np.inf) for each in filled]
            centre, spread = np.transpose(pairs)
        # A constant column has no scale but its own size, and a deviation of rounding error.
        constant = spread <= 1e-14 * np.abs(centre)
        return centre, np.where(constant, np.abs(centre) + (centre == 0), spread)

    @cached_property
    def _known(self) -> list[Table]:
        return [side.table for side in (self.real, self.train) if side and side.table is not None]

    @cached_property
    def _levels(self) -> dict[int, list[Any]]:
        """The known levels of each category, None being a gap."""
        places = [n for n, each in enumerate(self._known[0].columns) if each.kind == "category"]
        keyed = [(table, self._row_keys(table)) for table in self._known if places]
        return {
            n: list(dict.fromkeys(level for pair in keyed for level in _by_count(n, *pair)))
            for n in places
        }

    def _encode_columns(self, samples: Samples) -> Samples:
        if self.real.statistics is not None or samples.statistics is not None:
            mixed, saved = (self.real, samples) if self.real.is_mixed else (samples, self.real)
            raise InputError(
                f"{mixed.name} has categories, dates or gaps in {mixed.mixed_columns[:5]}, but "
                f"{saved.name} holds only a mean and a covariance. Give its rows instead."
            )
        table = samples.cells
        keys = self._row_keys(table) if self._levels else np.empty(0)
        books = {n: self._codebook(n, table, keys) for n in self._levels}
        gappy = np.any([np.isnan(each.cells).any(axis=1) for each in self._known], 0) & self.scales
        widths = [books[n].shape[1] if n in books else 1 + flag for n, flag in enumerate(gappy)]
        points: FloatArray = np.empty(
            (len(table), sum(widths)), np.float32 if books else np.float64
        )
        strays = []
        for n, ((column, values), end) in enumerate(
            zip(table.items(), np.cumsum(widths), strict=True)
        ):
            block = points[:, end - widths[n] : end]
            if n in books:
                block[:] = books[n][whole_codes(values)]
                continue
            gaps, (centre, spread) = np.isnan(values), (each[n] for each in self._standards)
            if gappy[n]:
                values, block[:, 1] = np.where(gaps, centre, values), np.sqrt(2) * gaps
            elif gaps.any():
                least = self._known[0].cells[n].min()
                values = np.where(gaps, least - _GAP_DISTANCE * spread, values)
                strays.append(repr(column.name))
            block[:, 0] = (values - centre) / spread if self.scales else values
        encoded = replace(samples, encoded=points)
        if not strays:
            return encoded
        note = (
            f"{samples.name} has gaps in {listed(strays)}, where {self.real.name} has none. When "
            "distances between rows are measured, a gap counts as a value below the real range."
        )
        return encoded.noted(Note(note, "gaps_in_distances"))

    def _codebook(self, place: int, table: Table, keys: FloatArray) -> FloatArray:
        """Return a point for each of a column's levels, and last one for its gaps."""
        known = self._levels[place]
        ranked = dict.fromkeys([*known, *_by_count(place, table, keys)])
        rank = {level: n for n, level in enumerate(ranked)}
        ranks = np.array([rank.get(level, 0) for level in [*table.columns[place].levels, None]])
        width = int(np.clip(_SHARED_WIDTH // len(self._levels), _NARROWEST, _WIDEST))
        if len(known) <= width:  # one-hot, and all unknown levels at the simplex's next corner
            corner = np.full(len(known), (1 - np.sqrt(len(known) + 1)) / len(known))
            return np.vstack([np.eye(len(known)), corner])[ranks.clip(max=len(known))]
        # Random directions treat known and unknown levels alike. To keep only the commonest real
        # levels would set even fresh real rows apart, since some are common by chance.
        points = np.random.default_rng(place).normal(size=(len(rank), width))
        return (points / np.linalg.norm(points, axis=1, keepdims=True))[ranks]

    def _row_keys(self, table: Table) -> FloatArray:
        """Return a number for each row that depends on neither units nor spellings."""
        keys = np.zeros(len(table))
        for each, centre, spread in zip(table.items(), *self._standards, strict=True):
            keys += np.nan_to_num((_amounts(*each) - centre) / spread)
        return keys.round(9)


def names_its_columns(samples: Samples) -> bool:
    """Whether the columns have names that a person gave them, and so may each have their unit."""
    names = samples.column_names or ()
    if samples.is_embedding or all(map(_NO_NAME.fullmatch, names)):
        return False
    stems = {re.sub(r"\d+", "", name) for name in names}
    return len(names) <= _ENUMERATED_FEATURES or len(stems) > 1


def swamping_note(real: Samples) -> str:
    """Name the columns that by their units alone make up nearly all of every distance, if any."""
    if real.is_embedding or real.encoded is not None or real.is_mixed:
        return ""
    if real.statistics is not None:
        variances = real.statistics.covariance.diagonal()
    else:
        values = np.asarray(real)
        values = values[:: 1 + values.size // _VALUES_SCREENED]
        with np.errstate(over="ignore", invalid="ignore"):
            variances = np.nan_to_num((values - values[:1]).var(axis=0, dtype=np.float64))
    order = np.argsort(-variances, kind="stable")[: np.count_nonzero(variances)]
    shares = np.cumsum(variances[order] / variances.max())
    count = 1 + int(np.sum(shares < _SWAMPING_SHARE * shares.max(initial=0)))
    if count >= len(order) or count > np.clip(len(order) // 2, _FEW, _MOST):
        return ""
    if np.median(np.sqrt(variances[order[count:]])) * _SWAMPING_RATIO > np.sqrt(variances.max()):
        return ""
    names = listed([f"{real.headings[n]!r:.40}" for n in order[:count]], count)
    return Note(
        f"Over 99 % of the variance lies in {'column' if count == 1 else 'columns'} {names}, so "
        'distances all but ignore the other columns. Pass scale="standard" to evaluate or compare '
        "(--scale standard) to weigh them alike.",
        "swamped",
    )


def _by_count(place: int, table: Table, keys: FloatArray) -> list[Any]:
    """Return the levels that occur, commonest first; ties go by their rows, never by spelling."""
    levels = [*table.columns[place].levels, None]
    codes = whole_codes(table.cells[place]) % len(levels)
    counts = np.bincount(codes, minlength=len(levels))
    least, first = np.full((2, len(levels)), np.inf)
    np.minimum.at(least, codes, keys)
    np.minimum.at(first, codes, np.arange(len(codes), dtype=float))
    return [levels[n] for n in np.lexsort((first, least, -counts)) if counts[n]]


def _amounts(column: Column, cells: FloatArray) -> FloatArray:
    """Return a column as float64, with NaN for gaps and for categories."""
    return np.full(len(cells), np.nan) if column.kind == "category" else cells.astype(np.float64)
