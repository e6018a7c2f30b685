"""Which rows are behind a scorecard's numbers. What its metrics left out is computed here."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ganeval_numba.core.checks import FloatArray, IntArray
from ganeval_numba.core.errors import InputError
from ganeval_numba.inputs.samples import Samples
from ganeval_numba.metrics.novelty.copying import nearest_training_rows
from ganeval_numba.metrics.support.prd import PRDCurve, prd
from ganeval_numba.metrics.support.precision_recall import PRDC, prdc, realism
from ganeval_numba.pairwise.neighbours import nearest
from ganeval_numba.scorecard.card import Scorecard

#: Rows shown of each kind.
EXAMPLES = 12
#: A generated row is a suspected copy if no more than this share of real rows lies as near.
COPY_QUANTILE = 0.01

# A choice among this many rows, drawn at random, is as telling as one among all.
_CANDIDATES = 2000
_PRD_CLUSTERS = 20


class Selection(NamedTuple):
    """The worst rows of a set with their scores, and how many of all its rows are at fault."""

    rows: IntArray
    scores: FloatArray
    faulty: int


class Copies(NamedTuple):
    """The generated rows nearest to training rows, and the distance below which that is suspect."""

    closest: Selection
    originals: IntArray
    exact: int
    threshold: float | None


@dataclass(eq=False)
class Evidence:
    """Results for single rows. Each raises an InputError with the reason if it cannot be had."""

    card: Scorecard
    progress: bool = False

    def side(self, role: str) -> Samples:
        """Return the rows of ``"real"``, ``"fake"`` or ``"train"``."""
        if not self.card.samples:
            raise InputError("A saved scorecard does not keep its samples.")
        if role not in self.card.samples:
            raise InputError("No training rows were given. Pass them as train (--train).")
        samples = self.card.samples[role]
        if samples.features is None:
            raise InputError(f"{samples.name} holds only statistics, and this needs its rows.")
        return samples

    def pair(self, min_rows: int = 2) -> tuple[FloatArray, FloatArray]:
        """Return the real and the generated features."""
        real, fake = (np.asarray(self.side(role)) for role in ("real", "fake"))
        if (fewest := min(len(real), len(fake))) < min_rows:
            raise InputError(f"This needs {min_rows} rows a side, and one has {fewest}.")
        return real, fake

    @property
    def k(self) -> int:
        """The neighbour that a real row's ball reaches to."""
        return self.card.settings["k"]

    @property
    def seed(self) -> int:
        """The scorecard's seed."""
        return self.card.settings["rng"]

    @cached_property
    def balls(self) -> PRDC:
        """Which generated rows are realistic, and which real ones are covered."""
        return self.card.details.get("prdc") or prdc(
            *self.pair(self.k + 1), k=self.k, progress=self.progress
        )

    def curve(self) -> PRDCurve:
        """Return the precision-recall curve."""
        return self.card.details.get("prd") or prd(
            *self.pair(_PRD_CLUSTERS), clusters=_PRD_CLUSTERS, rng=self.seed, progress=self.progress
        )

    def least_realistic(self) -> Selection:
        """Return generated rows by rising realism, with those outside every real ball first."""
        inside = self.balls.realistic
        scores = self.card.details.get("realism")
        if scores is None:
            scores = realism(*self.pair(), k=self.k, progress=self.progress)
        rows = np.lexsort((scores, inside))[:EXAMPLES]
        return Selection(rows, scores[rows], int(np.count_nonzero(~inside)))

    def uncovered(self) -> Selection:
        """Return real rows by the distance to a generated one, in radii of their own ball.

        Plain distance would find only the real set's outliers, which no model is expected to hit.
        """
        uncovered = np.flatnonzero(~self.balls.covered)
        if not len(uncovered):
            return Selection(uncovered, np.empty(0), 0)
        real, fake = self.pair()
        rows = self._some_of(uncovered)
        radii = nearest(real[rows], real, self.k + 1)[0][:, -1]
        with np.errstate(divide="ignore"):
            gaps = nearest(real[rows], fake)[0][:, 0] / radii
        widest = np.argsort(-gaps, kind="stable")[:EXAMPLES]
        return Selection(rows[widest], gaps[widest], len(uncovered))

    def copies(self) -> Copies:
        """Return the closest pairs, judged by how near held-out real rows lie to training rows."""
        fake, train = self.side("fake"), self.side("train")
        found = self.card.details.get("nearest_training_rows") or nearest_training_rows(
            train, fake, progress=self.progress
        )
        threshold = self._copy_threshold(train)
        rows = np.argsort(found.distances, kind="stable")[: EXAMPLES // 2]
        suspects = np.count_nonzero(found.distances < threshold) if threshold else found.copies
        closest = Selection(rows, found.distances[rows], int(suspects))
        return Copies(closest, found.indices[rows], found.copies, threshold)

    def _copy_threshold(self, train: Samples) -> float | None:
        real = self.card.samples["real"].features
        if real is None or len(real) < 1 / COPY_QUANTILE:
            return None
        distances = nearest(real[self._some_of(np.arange(len(real)))], train)[0][:, 0]
        # At this position a fresh real row falls below the quantile with just the stated chance.
        return float(np.quantile(distances, COPY_QUANTILE, method="weibull")) or None

    def _some_of(self, rows: IntArray) -> IntArray:
        return np.sort(np.random.default_rng(self.seed).permutation(rows)[:_CANDIDATES])
