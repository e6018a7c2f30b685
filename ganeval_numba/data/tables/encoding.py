"""From columns of any kind to a finite matrix, by rules that the real side fixes for every model.

Numbers, booleans and dates are standardised. A category or a gap is a point at distance √2 from
any other value, which is the root mean square distance between two rows of a standardised column.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import listed
from ganeval_numba.data.samples import Samples

# The features that one category may take, and that all of them share if there are many.
_WIDEST, _NARROWEST, _SHARED_WIDTH = 16, 4, 128
# A gap where the real column has none lies this many deviations below the least real value.
_GAP_DISTANCE = 3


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
        """Return the set with finite ``features``; ``to_frame`` still gives its own values."""
        if not (self.scales or samples.is_mixed):
            return samples
        if self.real.is_mixed or samples.is_mixed:
            return self._encode_columns(samples)
        centre, spread = self._standards
        if (saved := samples.statistics) is not None:
            mean, covariance = (saved.mean - centre) / spread, saved.covariance / spread
            saved = replace(saved, mean=mean, covariance=covariance / spread[:, np.newaxis])
            return replace(samples, statistics=saved)
        features = (np.asarray(samples) - centre) / spread
        table = samples.to_frame()
        return replace(samples, features=features, table=table, is_encoded=True, whole_set=None)

    @cached_property
    def _standards(self) -> tuple[FloatArray, FloatArray]:
        """Each real column's mean and deviation; the latter is infinite for one without values."""
        if (saved := self.real.statistics) is not None:
            shrink = 1 - 1 / saved.rows if saved.rows else 1
            centre, spread = saved.mean, np.sqrt(saved.covariance.diagonal() * shrink)
        elif not self.real.is_mixed:
            values = np.asarray(self.real)
            centre, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
        else:
            filled = (each[~np.isnan(each)] for each in map(_numbers, _columns(self.real)))
            pairs = [(each.mean(), each.std()) if len(each) else (0, np.inf) for each in filled]
            centre, spread = np.transpose(pairs)
        # A constant column has no scale but its own size, and a deviation of rounding error.
        constant = spread <= 1e-14 * np.abs(centre)
        return centre, np.where(constant, np.abs(centre) + (centre == 0), spread)

    @cached_property
    def _known(self) -> list[tuple[Any, ...]]:
        """Each column of the real side, with that of the training rows."""
        sides = [side for side in (self.real, self.train) if side and side.statistics is None]
        return list(zip(*map(_columns, sides), strict=True))

    @cached_property
    def _levels(self) -> dict[int, list[str | None]]:
        """The known levels of each category, None being a gap."""
        places = [n for n, sides in enumerate(self._known) if sides[0].dtype == "category"]
        if not places:
            return {}
        keys = [
            self._row_keys([sides[n] for sides in self._known]) for n in range(len(self._known[0]))
        ]
        return {
            n: list(
                dict.fromkeys(
                    level
                    for pair in zip(self._known[n], keys, strict=True)
                    for level in _ranked(*pair)
                )
            )
            for n in places
        }

    def _encode_columns(self, samples: Samples) -> Samples:
        if self.real.statistics is not None or samples.statistics is not None:
            mixed, saved = (self.real, samples) if self.real.is_mixed else (samples, self.real)
            raise InputError(
                f"{mixed.name} has categories, dates or gaps in {mixed.mixed_columns[:5]}, but "
                f"{saved.name} holds only a mean and a covariance. Give its rows instead."
            )
        columns = _columns(samples)
        keys = self._row_keys(columns) if self._levels else np.empty(0)
        books = {n: self._codebook(n, columns[n], keys) for n in self._levels}
        gappy = [self.scales and any(side.hasnans for side in sides) for sides in self._known]
        widths = [books[n].shape[1] if n in books else 1 + flag for n, flag in enumerate(gappy)]
        features = np.empty((len(columns[0]), sum(widths)), np.float32 if books else np.float64)
        notes = []
        for n, (column, end) in enumerate(zip(columns, np.cumsum(widths), strict=True)):
            block = features[:, end - widths[n] : end]
            if n in books:
                block[:] = books[n][column.cat.codes]
                continue
            values, (centre, spread) = _numbers(column), (each[n] for each in self._standards)
            gaps = np.isnan(values)
            if gappy[n]:
                values, block[:, 1] = np.where(gaps, centre, values), np.sqrt(2) * gaps
            elif gaps.any():
                least = _numbers(self._known[n][0]).min()
                values = np.where(gaps, least - _GAP_DISTANCE * spread, values)
                notes.append(column.name)
            block[:, 0] = (values - centre) / spread if self.scales else values
        encoded = replace(samples, features=features, table=samples.to_frame(), is_encoded=True)
        if not notes:
            return encoded
        note = (
            f"{samples.name} has gaps in {listed([*map(repr, notes)])}, where "
            f"{self.real.name} has none. When distances between rows are measured, a gap counts "
            "as a value below the real range."
        )
        return encoded.noted(note)

    def _codebook(self, place: int, column: Any, keys: FloatArray) -> FloatArray:
        """Return a point for each of a column's levels, and last one for its gaps."""
        known = self._levels[place]
        rank = {level: n for n, level in enumerate(dict.fromkeys([*known, *_ranked(column, keys)]))}
        ranks = np.array([rank.get(level, 0) for level in [*column.cat.categories, None]])
        width = int(np.clip(_SHARED_WIDTH // len(self._levels), _NARROWEST, _WIDEST))
        if len(known) <= width:  # one-hot, and all unknown levels at the simplex's next corner
            corner = np.full(len(known), (1 - np.sqrt(len(known) + 1)) / len(known))
            return np.vstack([np.eye(len(known)), corner])[ranks.clip(max=len(known))]
        # Random directions treat known and unknown levels alike. To keep only the commonest real
        # levels would set even fresh real rows apart, since some are common by chance.
        points = np.random.default_rng(place).normal(size=(len(rank), width))
        return (points / np.linalg.norm(points, axis=1, keepdims=True))[ranks]

    def _row_keys(self, columns: list[Any]) -> FloatArray:
        """Return a number for each row that depends on neither units nor spellings."""
        keys = np.zeros(len(columns[0]))
        for column, centre, spread in zip(columns, *self._standards, strict=True):
            keys += np.nan_to_num((_numbers(column) - centre) / spread)
        return keys.round(9)


def _ranked(column: Any, keys: FloatArray) -> list[str | None]:
    """Return the levels that occur, commonest first; ties go by their rows, never by spelling."""
    levels = [*column.cat.categories, None]
    codes: IntArray = column.cat.codes.to_numpy(np.intp) % len(levels)
    counts = np.bincount(codes, minlength=len(levels))
    least, first = np.full((2, len(levels)), np.inf)
    np.minimum.at(least, codes, keys)
    np.minimum.at(first, codes, np.arange(len(codes), dtype=float))
    return [levels[n] for n in np.lexsort((first, least, -counts)) if counts[n]]


def _columns(samples: Samples) -> list[Any]:
    return [column for _, column in samples.to_frame().items()]


def _numbers(column: Any) -> FloatArray:
    """Return a column as floats: dates in days, and NaN for gaps and for categories."""
    if column.dtype == "category":
        return np.full(len(column), np.nan)
    if column.dtype.kind == "M":
        return (column.to_numpy() - np.datetime64(0, "ns")) / np.timedelta64(1, "D")
    return column.to_numpy(np.float64, na_value=np.nan)
