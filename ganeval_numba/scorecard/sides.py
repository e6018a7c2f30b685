"""What the metrics of a card are called on: sets that keep what has been computed of them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.moments import Moments, growing_moments
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sequences import Layout
from ganeval_numba.data.table import Table, aligned
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.pairwise.pair_pass import Survey, survey
from ganeval_numba.pairwise.tiles import PointSet

if TYPE_CHECKING:
    import pandas as pd

Purpose: TypeAlias = Literal["score", "interval", "floor", "part"]

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Plan:
    """What to compute, and with which settings."""

    metrics: tuple[Metric, ...]
    k: int
    seed: int
    progress: bool
    target: Hashable = None
    is_default: bool = False
    #: The places of the conditions, and what the real side settles if it is sequences.
    given: tuple[int, ...] = ()
    layout: Layout | None = None

    def only(self, metrics: Iterable[Metric]) -> "Plan":
        """Return the same settings for other metrics."""
        return replace(self, metrics=tuple(metrics))


@dataclass(eq=False)
class Side:
    """A set of samples, or some of its rows, with what has been computed of it so far.

    It can be pickled, results included, and a part holds no copy of its rows.
    """

    samples: Samples
    whole: "Side | None" = None
    chosen: IntArray | None = None
    _surveys: list[Survey] = field(default_factory=list)
    _memory: dict[Hashable, Any] = field(default_factory=dict)

    def part(self, rows: IntArray) -> "Side":
        """Return some of the rows of a whole set."""
        return Side(self.samples, self, rows)

    @property
    def rows(self) -> int:
        """The number of rows; 0 for statistics that do not record it."""
        return (self.samples.rows or 0) if self.chosen is None else len(self.chosen)

    @property
    def has_rows(self) -> bool:
        """Whether there are samples, and not only their statistics."""
        return self.samples.table is not None

    @property
    def features(self) -> FloatArray:
        """The rows themselves."""
        return self._take(self.samples.features)

    @property
    def rows_or_moments(self) -> FloatArray | Moments:
        """The statistics that were stored for the whole set, or else the rows."""
        stored = self.samples.statistics or self.samples.whole_set
        return stored if stored and self.chosen is None else self.features

    @property
    def own(self) -> Samples:
        """Just these rows as a set."""
        return self.samples if self.chosen is None else self.samples.take_rows(self.chosen)

    @property
    def frame(self) -> "pd.DataFrame":
        """The rows in the data's own terms."""
        return self.table.to_frame()

    @property
    def table(self) -> Table:
        """The rows as cells."""
        return (
            self.samples.cells if self.chosen is None else self.samples.cells.take_rows(self.chosen)
        )

    def has(self, attribute: str) -> bool:
        """Whether one of the attributes that metrics need is there."""
        if attribute == "frame":
            return self.has_rows and not self.samples.is_embedding
        return attribute == "rows_or_moments" or getattr(self.samples, attribute) is not None

    @property
    def labels(self) -> Any:
        """Each row's class."""
        return self._take(self.samples.labels)

    @property
    def probabilities(self) -> FloatArray:
        """Each row's class probabilities."""
        return self._take(self.samples.probabilities)

    @cached_property
    def moments(self) -> Moments:
        """The mean and covariance."""
        name = self.samples.name
        if self.whole is None or self.chosen is None:
            known = self.rows_or_moments
            return known if isinstance(known, Moments) else Moments.of(known, name)
        return next(growing_moments(self.whole.features, self.chosen, [self.rows], name))

    @cached_property
    def points(self) -> PointSet:
        """The rows, grouped by value."""
        if self.whole is None:
            return PointSet.of(self.features)
        return self.whole.points.pick(self.whole.points.groups[self.chosen])

    def remember(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """Return what ``compute`` gives, and keep it for every later model."""
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]

    def survey(self, reach: int, cubic: bool, progress: bool) -> Survey:
        """Return a pass of the set against itself, with ``reach`` neighbours and cubic sums."""
        for known in self._surveys:
            if known.distances.shape[1] > reach and (len(known.cubic_sums) or not cubic):
                return known
        found = survey(self.points, neighbours=reach, cubic=cubic, progress=progress)
        self._surveys.append(found)
        return found

    def _take(self, values: Any) -> Any:
        return values if self.chosen is None or values is None else values[self.chosen]


@dataclass(eq=False)
class Scoring:
    """One call of the planned metrics, on one real and one generated set.

    Attributes
    ----------
    purpose
        ``"score"`` is the run whose values are shown, and ``"interval"`` the same with intervals.
        A run for a ``"floor"``, or on a ``"part"`` of the rows, needs no p-value or by-product.
    model_rows
        For a floor, the size of the model in whose place the real rows stand.
    details, notes
        By-products, and remarks on the inputs, which the metrics add.
    readers
        Each function's readers of the one pass over pairs, once that is done.
    """

    real: Side
    fake: Side
    train: Side | None
    plan: Plan
    purpose: Purpose
    model_rows: int = 0
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    readers: dict[str, Sequence[Any]] = field(default_factory=dict)

    @cached_property
    def shares_conditions(self) -> bool:
        """Whether both sets have the same values in the given columns, row for row."""
        real, fake = (table.cells[list(self.plan.given)] for table in self.tables)
        return real.shape == fake.shape and np.allclose(real, fake, equal_nan=True)

    @cached_property
    def tables(self) -> tuple[Table, Table]:
        """The real and the generated rows as aligned tables."""
        real, fake = aligned(self.real.table, self.fake.table)
        return real, fake

    @property
    def pair(self) -> tuple[FloatArray, FloatArray]:
        """The real and the generated rows."""
        return self.real.features, self.fake.features

    @property
    def is_shown(self) -> bool:
        """Whether this is the run that the scorecard reports."""
        return self.purpose in ("score", "interval")

    @property
    def settings(self) -> dict[str, Any]:
        """What a metric's function may take as keyword arguments."""
        return {
            "k": self.plan.k,
            "rng": self.plan.seed,
            "progress": self.plan.progress,
            "target": self.plan.target,
            "permutations": 999 if self.is_shown else 1,
            "intervals": self.purpose == "interval",
        }
