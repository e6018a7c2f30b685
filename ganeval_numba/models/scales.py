"""A table between its own units and the uncorrelated codes on which networks learn well."""

import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.rules import Order, grid_step, learn_rules
from ganeval_numba.data.table import Table

# A bend must make the column this much more normal, in nats per row. Bending without need would
# curve the straight relations between columns.
_LEAST_GAIN = 0.05
_VALUES_FOR_BEND = 4000
# A column is discrete if a new row is this unlikely to bring a new value (the Good-Turing rate).
_NEW_VALUE_RATE = 0.1
_MOST_LEVELS = 1000
# In any other column, a value is a level if this share of the rows have it, as zeros often do.
_LEVEL_SHARE = 0.05
_JITTER = 0.25
_TAIL_ROWS = 5


# A relation is exact if it holds to this fraction of a column's spread, as float32 can manage.
_EXACT = 1e-6
_ROWS_FOR_SCREENING = 2000


@dataclass(frozen=True)
class ColumnScale:
    """An increasing map of one column, and the values that the column can take.

    Attributes
    ----------
    centre, width, bent
        The map is ``(x − centre) / width``, followed by ``asinh`` if ``bent``. That is Johnson's
        family, which acts as a logarithm on a skewed column and draws in heavy tails.
    low, high
        The range of generated values, a little wider than the data's.
    step
        What generated values are multiples of, such as 0.01 for cents; 0 if they are not rounded.
    levels, floors, ceilings
        Values that repeat. Anything generated between a level's two limits becomes that level.
    """

    centre: float
    width: float
    bent: bool = False
    low: float = -np.inf
    high: float = np.inf
    step: float = 0.0
    levels: tuple[float, ...] = ()
    floors: tuple[float, ...] = ()
    ceilings: tuple[float, ...] = ()

    @classmethod
    def fit(cls, values: FloatArray) -> "ColumnScale":
        """Choose the scale for finite values that are not all equal."""
        ordered = np.sort(values)
        distinct, counts = np.unique(ordered, return_counts=True)
        discrete = len(distinct) <= _MOST_LEVELS and (
            (counts == 1).sum() < _NEW_VALUE_RATE * len(values)
        )
        repeats = discrete | (counts >= max(_LEVEL_SHARE * len(values), 10))
        borders = np.r_[-np.inf, distinct[:-1] + np.diff(distinct) / 2, np.inf]

        scale = _most_normal_scale(ordered, distinct)
        # New rows overshoot the extremes by about as much as those overshoot their neighbours.
        ends = scale.encode(ordered[[0, -1]])
        low, high = scale._stretch(2 * ends - scale.encode(ordered[[_TAIL_ROWS, -1 - _TAIL_ROWS]]))
        if ordered[0] >= 0:
            low = max(low, 0.0)
        return replace(
            scale,
            low=float(ordered[0] if repeats[0] else low),
            high=float(ordered[-1] if repeats[-1] else high),
            step=grid_step(distinct) or float((distinct == distinct.round()).all()),
            levels=tuple(distinct[repeats].tolist()),
            floors=tuple(borders[:-1][repeats].tolist()),
            ceilings=tuple(borders[1:][repeats].tolist()),
        )

    def encode(self, values: FloatArray) -> FloatArray:
        """Map values in the column's units to the networks' scale."""
        standard = (values - self.centre) / self.width
        return np.arcsinh(standard) if self.bent else standard

    def dequantise(self, values: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Encode, and spread each level over an interval: a network cannot learn a spike."""
        codes = self.encode(values)
        if self.levels:
            rows, floors, ceilings, _ = self._cells(values)
            reach = _JITTER * codes.std()
            codes[rows] = rng.uniform(
                np.maximum(self.encode(floors), codes[rows] - reach),
                np.minimum(self.encode(ceilings), codes[rows] + reach),
            )
        return codes

    def decode(self, codes: FloatArray) -> FloatArray:
        """Map the networks' scale back to values that the column can take."""
        low, high = self.encode(np.array([self.low, self.high]))
        # Mirroring at a bound piles nothing up on it, which is right unless the data do.
        if self.low not in self.levels:
            codes = np.maximum(codes, 2 * low - codes)
        if self.high not in self.levels:
            codes = np.minimum(codes, 2 * high - codes)
        values = self._stretch(codes.clip(low, high))
        if self.levels:
            rows, _, _, levels = self._cells(values)
            values[rows] = levels
        return self.confine(values)

    def confine(self, values: FloatArray) -> FloatArray:
        """Clip values to the column's range, and round them as the data are."""
        inside = values.clip(self.low, self.high)
        return ((inside / self.step).round() * self.step).round(9) if self.step else inside

    def _stretch(self, codes: FloatArray) -> FloatArray:
        return self.centre + self.width * (np.sinh(codes) if self.bent else codes)

    def _cells(self, values: FloatArray) -> tuple[np.ndarray, FloatArray, FloatArray, FloatArray]:
        """Return which values belong to a level, and their lower and upper limits and levels."""
        floors, ceilings, levels = np.array([self.floors, self.ceilings, self.levels])
        cells = np.searchsorted(floors, values, side="right") - 1
        rows = (cells >= 0) & (values <= ceilings[cells])
        return rows, floors[cells[rows]], ceilings[cells[rows]], levels[cells[rows]]


def _typical_spread(distinct: FloatArray) -> float:
    """Return a positive spread of distinct values that neither outliers nor ties can sway."""
    return float(np.subtract(*np.quantile(distinct, [0.75, 0.25])))


def _most_normal_scale(ordered: FloatArray, distinct: FloatArray) -> ColumnScale:
    """Return the map, from a small grid, under which the values are likeliest to be normal."""
    picks = np.linspace(0, len(ordered) - 1, min(len(ordered), _VALUES_FOR_BEND))
    values = ordered[picks.round().astype(int)]

    def log_likelihood(scale: ColumnScale) -> float:
        codes = scale.encode(values)
        log_slope = -np.log(np.cosh(codes)).mean() if scale.bent else 0.0
        return float(log_slope - np.log(scale.width) - np.log(codes.std()))

    straight = ColumnScale(float(np.median(values)), _typical_spread(distinct))
    bends = [
        ColumnScale(float(centre), float(width), bent=True)
        for centre in np.quantile(values, [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1], method="nearest")
        for width in np.quantile(
            abs(values[values != centre] - centre), [0.02, 0.1, 0.25, 0.5, 0.75, 0.9]
        )
    ]
    bend = max(bends, key=log_likelihood)
    needed = _LEAST_GAIN + 4 / len(values)  # the second term is what luck can gain
    return bend if log_likelihood(bend) > log_likelihood(straight) + needed else straight


@dataclass(frozen=True, eq=False)
class TableScale:
    """Puts each column on its own scale, and then whitens the columns together.

    Attributes
    ----------
    columns
        One scale for each column of the table.
    free, derived
        The columns that the networks model, and those that are linear functions of them, such as
        a total. No network would hit such a relation exactly, so it is computed.
    relations : (1 + free, derived)
        The intercepts and slopes of those functions.
    mean, whitening
        Codes are ``(scaled free columns − mean) @ whitening``.
    orders
        Pairs of columns of which the second exceeds the first, with the least and the most that it
        does so by. Generated rows are made to keep them.
    """

    columns: tuple[ColumnScale, ...]
    free: IntArray
    derived: IntArray
    relations: FloatArray
    mean: FloatArray
    whitening: FloatArray
    orders: tuple[tuple[int, int, float, float], ...] = ()

    @classmethod
    def fit(cls, rows: FloatArray, rng: np.random.Generator) -> tuple["TableScale", FloatArray]:
        """Return the scale of shuffled rows, and their codes with repeated values spread out."""
        columns = tuple(ColumnScale.fit(values) for values in rows.T)
        free, derived, relations = _linear_relations(rows)
        scaled = np.column_stack([columns[j].dequantise(rows[:, j], rng) for j in free])
        mean, spread = scaled.mean(axis=0), scaled.std(axis=0)
        scaled -= mean
        variances, axes = np.linalg.eigh(scaled.T @ scaled / len(rows) / np.outer(spread, spread))
        whitening = (axes / np.sqrt(variances.clip(_EXACT**2))) @ axes.T / spread[:, np.newaxis]
        orders = tuple(
            (*rule.places, rule.least, min(rule.most, np.finfo(float).max))
            for rule in learn_rules(Table.of_array(rows))
            if isinstance(rule, Order) and set(rule.places) <= set(free)
        )
        return cls(columns, free, derived, relations, mean, whitening, orders), scaled @ whitening

    def encode(self, rows: FloatArray) -> FloatArray:
        """Map rows in the data's units to codes."""
        scaled = np.column_stack([self.columns[j].encode(rows[:, j]) for j in self.free])
        return (scaled - self.mean) @ self.whitening

    def decode(self, codes: FloatArray) -> FloatArray:
        """Map codes to rows in the data's units."""
        scaled = codes @ np.linalg.inv(self.whitening) + self.mean
        rows = np.empty((len(codes), len(self.columns)))
        for j, values in zip(self.free, scaled.T, strict=True):
            rows[:, j] = self.columns[j].decode(values)
        for first, second, least, most in self.orders * 2:  # mending one may break an earlier one
            # Mirroring piles nothing up on the bound, as clipping alone would.
            gap = rows[:, second] - rows[:, first]
            kept = np.maximum(gap, 2 * least - gap).clip(least, most)
            broken = kept != gap
            rows[broken, second] = self.columns[second].confine((rows[:, first] + kept)[broken])
            broken = rows[:, second] - rows[:, first] < least  # it stands at the end of its range
            rows[broken, first] = self.columns[first].confine(rows[broken, second] - least)
        for j, relation in zip(self.derived, self.relations.T, strict=True):
            rows[:, j] = self.columns[j].confine(relation[0] + rows[:, self.free] @ relation[1:])
        return rows

    def to_json(self) -> str:
        """Return text from which :meth:`from_json` rebuilds this scale exactly."""
        return json.dumps(asdict(self), default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> "TableScale":
        """Read the text of :meth:`to_json`, of this or of an earlier version of the model file."""
        stored = json.loads(text)
        for each in stored["columns"]:
            each |= {key: tuple(each[key]) for key in ("levels", "floors", "ceilings")}
            each.setdefault("step", float(each.pop("whole", 0)))
        columns = tuple(ColumnScale(**each) for each in stored["columns"])
        arrays: dict[str, Any] = {
            each.name: np.array(stored[each.name]) for each in fields(cls)[1:-1]
        }
        return cls(columns, **arrays, orders=tuple(map(tuple, stored.get("orders", ()))))


def _linear_relations(rows: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
    """Find the columns that are linear functions of earlier ones, and those functions."""
    everything = np.arange(rows.shape[1])
    # Most tables have none, which a few rows show. A relation must hold in all of them.
    for sample in (rows[:_ROWS_FOR_SCREENING], rows):
        centre = np.median(sample, axis=0)
        spread = np.array([_typical_spread(np.unique(values)) or 1.0 for values in sample.T])
        design = np.column_stack([np.ones(len(sample)), (sample - centre) / spread])
        triangle = np.asarray(np.linalg.qr(design, mode="r"))
        exact = abs(triangle.diagonal()[1:]) < _EXACT * np.sqrt(len(sample))
        if not exact.any():
            return everything, everything[:0], np.empty((len(everything) + 1, 0))
    free, derived = everything[~exact], everything[exact]
    # With columns of equal length, an outlier in one costs the others' slopes no digits.
    causes = triangle[:, np.r_[0, free + 1]]
    lengths = np.linalg.norm(causes, axis=0)
    fitted = np.linalg.lstsq(causes / lengths, triangle[:, derived + 1])[0] / lengths[:, np.newaxis]
    slopes = fitted[1:] / spread[free, np.newaxis] * spread[derived]
    intercepts = centre[derived] + fitted[0] * spread[derived] - centre[free] @ slopes
    return free, derived, np.vstack([intercepts, slopes])
