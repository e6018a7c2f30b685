"""One pairing of real and generated rows, which computes what its metrics share only once."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

from ganeval_numba.core.checks import FloatArray, IntArray
from ganeval_numba.core.errors import InputError
from ganeval_numba.inputs.samples import Samples
from ganeval_numba.metrics.distance.kid import KIDReader
from ganeval_numba.metrics.distance.moments import Moments, growing_moments
from ganeval_numba.metrics.support.precision_recall import (
    COVER_BALL_FACTOR,
    COVER_K,
    CoverReader,
    PRDCReader,
    RealismReader,
)
from ganeval_numba.pairwise.neighbours import nearest_others
from ganeval_numba.pairwise.pair_pass import Survey, read_tiles, survey
from ganeval_numba.pairwise.tiles import PointSet
from ganeval_numba.scorecard.table import NEEDS, Metric

Purpose: TypeAlias = Literal["score", "interval", "floor", "part"]


@dataclass(frozen=True)
class Plan:
    """What to compute, and with which settings."""

    metrics: tuple[Metric, ...]
    k: int
    seed: int
    progress: bool

    def only(self, metrics: Iterable[Metric]) -> "Plan":
        """Return the same settings for other metrics."""
        return replace(self, metrics=tuple(metrics))

    @property
    def families(self) -> list[str]:
        """The families of the metrics, each once."""
        return list(dict.fromkeys(metric.family for metric in self.metrics))

    @property
    def neighbours(self) -> dict[str, int]:
        """For each planned family that draws balls, the neighbour that they reach to."""
        reaches = {"prdc": self.k, "cover": COVER_K * COVER_BALL_FACTOR}
        return {family: reach for family, reach in reaches.items() if family in self.families}


@dataclass(eq=False)
class Side:
    """A set of samples, or some of its rows, with what has been computed of it so far.

    It can be pickled, results included, and a part holds no copy of its rows.
    """

    samples: Samples
    whole: "Side | None" = None
    chosen: IntArray | None = None
    _surveys: dict[tuple[int, bool], Survey] = field(default_factory=dict)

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
        return self.samples.features is not None

    @property
    def features(self) -> FloatArray:
        """The rows themselves."""
        return self._take(self.samples.features)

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
        if self.whole is None or self.chosen is None:
            return self.samples.statistics or Moments.of(self.features, self.samples.name)
        name = self.samples.name
        return next(growing_moments(self.whole.features, self.chosen, [self.rows], name))

    @cached_property
    def points(self) -> PointSet:
        """The rows, grouped by value."""
        if self.whole is None:
            return PointSet.of(self.features)
        return self.whole.points.pick(self.whole.points.groups[self.chosen])

    @cached_property
    def spacings(self) -> FloatArray:
        """Each row's distance to its nearest other row."""
        return nearest_others(self.features)[0][:, 0]

    def survey(self, plan: Plan) -> Survey:
        """Return the pass of the set against itself that the planned metrics need."""
        reach = max((k for k in plan.neighbours.values() if k < self.rows), default=0)
        cubic = "kid" in plan.families
        if (reach, cubic) not in self._surveys:
            self._surveys[reach, cubic] = survey(
                self.points, neighbours=reach, cubic=cubic, progress=plan.progress
            )
        return self._surveys[reach, cubic]

    def _take(self, values: Any) -> Any:
        return values if self.chosen is None else values[self.chosen]


@dataclass(eq=False)
class Trial:
    """The inputs of one run of the planned metrics.

    Attributes
    ----------
    purpose
        ``"score"`` is the run whose values are shown, and ``"interval"`` the same with intervals.
        A run for a ``"floor"``, or on a ``"part"`` of the rows, needs no p-value or by-product.
    details
        Per-row by-products, which the families add.
    """

    real: Side
    fake: Side
    train: Side | None
    plan: Plan
    purpose: Purpose
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def pair(self) -> tuple[FloatArray, FloatArray]:
        """The real and the generated rows."""
        return self.real.features, self.fake.features

    @property
    def labelled(self) -> tuple[FloatArray, FloatArray, Any, Any]:
        """The real and the generated rows, and then their labels."""
        return *self.pair, self.real.labels, self.fake.labels

    @property
    def is_shown(self) -> bool:
        """Whether this is the run that the scorecard reports."""
        return self.purpose in ("score", "interval")

    @property
    def permutations(self) -> int:
        """How many relabellings a test should make."""
        return 999 if self.is_shown else 1

    def reader(self, name: str) -> Any:
        """Return one reader of the shared pass over pairs, with every tile read."""
        rows, reach = min(self.real.rows, self.fake.rows), self.plan.neighbours.get(name, 0)
        if rows <= reach:
            raise InputError(f"It needs at least {reach + 1} rows a side, and one has {rows}.")
        return self._readers[name]

    @cached_property
    def _readers(self) -> dict[str, Any]:
        plan, rows = self.plan, min(self.real.rows, self.fake.rows)
        real, fake = self.real.survey(plan), self.fake.survey(plan)
        possible = [family for family, reach in plan.neighbours.items() if reach < rows]
        readers: dict[str, Any] = {}
        if "kid" in plan.families:
            readers["kid"] = KIDReader(real, fake)
        if "cover" in possible:
            readers["cover"] = CoverReader(real, fake, COVER_K, COVER_BALL_FACTOR)
        if "prdc" in possible:
            readers["prdc"] = PRDCReader(real, fake, plan.k, "closed")
            if self.is_shown:
                readers["realism"] = RealismReader(real, fake.points, plan.k)
        read_tiles(fake.points, real.points, list(readers.values()), progress=plan.progress)
        return readers


def unmet_needs(metric: Metric, real: Samples, fake: Samples, *, has_train: bool) -> str:
    """Return why ``metric`` cannot run on these inputs, or nothing if it can."""
    present = {
        "real": real.features is not None,
        "fake": fake.features is not None,
        "real_moments": True,
        "train": has_train,
        "real_labels": real.labels is not None,
        "fake_labels": fake.labels is not None,
        "probabilities": fake.probabilities is not None,
    }
    missing = [NEEDS[need] for need in metric.needs if not present[need]]
    return f"It needs {' and '.join(missing)}." if missing else ""
