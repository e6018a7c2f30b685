"""A whole table, between its own units and the uncorrelated codes that the networks see."""

import json
from dataclasses import asdict, dataclass, fields

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.models.column_scale import ColumnScale, typical_spread

# A relation is exact if it holds to this fraction of a column's spread, as float32 can manage.
_EXACT = 1e-6
_ROWS_FOR_SCREENING = 2000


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
    """

    columns: tuple[ColumnScale, ...]
    free: IntArray
    derived: IntArray
    relations: FloatArray
    mean: FloatArray
    whitening: FloatArray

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
        return cls(columns, free, derived, relations, mean, whitening), scaled @ whitening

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
        for j, relation in zip(self.derived, self.relations.T, strict=True):
            rows[:, j] = self.columns[j].confine(relation[0] + rows[:, self.free] @ relation[1:])
        return rows

    def to_json(self) -> str:
        """Return text from which :meth:`from_json` rebuilds this scale exactly."""
        return json.dumps(asdict(self), default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> "TableScale":
        """Read the text of :meth:`to_json`."""
        stored = json.loads(text)
        columns = tuple(
            ColumnScale(
                **each | {key: tuple(each[key]) for key in ("levels", "floors", "ceilings")}
            )
            for each in stored["columns"]
        )
        return cls(columns, *(np.array(stored[field.name]) for field in fields(cls)[1:]))


def _linear_relations(rows: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
    """Find the columns that are linear functions of earlier ones, and those functions."""
    everything = np.arange(rows.shape[1])
    # Most tables have none, which a few rows show. A relation must hold in all of them.
    for sample in (rows[:_ROWS_FOR_SCREENING], rows):
        centre = np.median(sample, axis=0)
        spread = np.array([typical_spread(np.unique(values)) or 1.0 for values in sample.T])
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
