"""Which rows are behind a scorecard's numbers. What its metrics left out is computed here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import aligned
from ganeval_numba.diagnosis.finding import DISCLOSURES
from ganeval_numba.diagnosis.rows import has_class_labels
from ganeval_numba.diagnosis.words import FEWEST_HOLDERS
from ganeval_numba.display.views import CardView
from ganeval_numba.metrics.conditional import as_labelled_pair
from ganeval_numba.metrics.frechet import fid
from ganeval_numba.metrics.novelty.copies import CopiedRows, copies_among
from ganeval_numba.metrics.precision_recall import PRDC, PRDCurve, prd, prdc, realism
from ganeval_numba.pairwise.neighbours import nearest

#: Rows shown of each kind.
EXAMPLES = 12

# A choice among this many rows, drawn at random, is as telling as one among all.
_CANDIDATES = 2000
_PRD_CLUSTERS = 20
# A row is no copy if its nearest real row is at least this share as far as the next four.
_APART = 0.6


class Selection(NamedTuple):
    """The worst rows of a set with their scores, and how many of those examined are at fault."""

    rows: IntArray
    scores: FloatArray
    faulty: int
    examined: int


@dataclass(eq=False)
class Evidence:
    """Results for single rows. Each raises an InputError with the reason if it cannot be had."""

    card: CardView
    progress: bool = False
    real_rows: bool = False
    _sides: dict[str, Samples] = field(default_factory=dict)

    @property
    def is_table(self) -> bool:
        """Whether the page should speak of the columns one by one."""
        has_scores = any(self.card.metric(name).group == "table" for name in self.card)
        real = self.card.samples.get("real")
        return (
            bool(has_scores or (real and (real.is_table or real.encoded is not None)))
            and len(self.card.columns) > 0
        )

    def side(self, role: str) -> Samples:
        """Return the rows of ``"real"``, ``"fake"`` or ``"train"``, thinned if they are many."""
        if role not in self._sides:
            whole = self.whole(role)
            self._sides[role] = whole.thinned(whole.pairwise_rows, self.seed)
        return self._sides[role]

    def table(self, role: str) -> pd.DataFrame:
        """Return all the rows of a set, in the data's own terms."""
        return self.whole(role).to_frame()

    def whole(self, role: str) -> Samples:
        """Return all the rows of a set."""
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
        return self._details.get("prdc") or prdc(
            *self.pair(self.k + 1), k=self.k, progress=self.progress
        )

    def curve(self) -> PRDCurve:
        """Return the precision-recall curve."""
        return self._details.get("prd") or prd(
            *self.pair(_PRD_CLUSTERS), clusters=_PRD_CLUSTERS, rng=self.seed, progress=self.progress
        )

    def least_realistic(self) -> Selection:
        """Return generated rows by rising realism, with those outside every real ball first."""
        inside = self.balls.realistic
        scores = self._details.get("realism")
        if scores is None:
            scores = realism(*self.pair(), k=self.k, progress=self.progress)
        rows: IntArray = np.lexsort((scores, inside))
        rows = (
            rows[:EXAMPLES] if self.real_rows else self._surely_new(rows[: 4 * EXAMPLES])[:EXAMPLES]
        )
        return Selection(rows, scores[rows], int(np.count_nonzero(~inside)), len(inside))

    def uncovered(self) -> Selection:
        """Return real rows by the distance to a generated one, in radii of their own ball.

        Plain distance would find only the real set's outliers, which no model is expected to hit.
        """
        uncovered, examined = np.flatnonzero(~self.balls.covered), len(self.balls.covered)
        if not len(uncovered):
            return Selection(uncovered, np.empty(0), 0, examined)
        real, fake = self.pair()
        rows = self._some_of(uncovered)
        radii = nearest(real[rows], real, self.k + 1)[0][:, -1]
        with np.errstate(divide="ignore"):
            gaps = nearest(real[rows], fake)[0][:, 0] / radii
        widest = np.argsort(-gaps, kind="stable")[:EXAMPLES]
        return Selection(rows[widest], gaps[widest], len(uncovered), examined)

    @cached_property
    def copied_rows(self) -> CopiedRows:
        """The one search for copies, which the reading has put into words."""
        real, fake = self.whole("real"), self.whole("fake")
        given = [
            real.headings.index(name)
            for name in self.card.settings.get("given", ())
            if name in real.headings
        ]
        train = self.card.samples.get("train")
        return self.card.details.get("copied_rows") or copies_among(
            real, fake, train, self.seed, given
        )

    @property
    def _details(self) -> Mapping[str, Any]:
        """The card's results for single rows, unless the page looks at other rows."""
        are_whole = all(self.side(role) is self.whole(role) for role in ("real", "fake"))
        return self.card.details if are_whole else {}

    def _surely_new(self, rows: IntArray) -> IntArray:
        """Return those generated rows that cannot be copies. A model that copies may hide some."""
        if any(
            finding.fault in DISCLOSURES and not finding.columns for finding in self.card.diagnosis
        ):
            return rows[:0]
        for role in {"real", "train"} & set(self.card.samples):
            known = np.asarray(self.whole(role))
            if len(rows):
                distances = nearest(np.asarray(self.side("fake"))[rows], known, min(len(known), 5))[
                    0
                ]
                rows = rows[distances[:, 0] > _APART * distances[:, 1:].mean(axis=1)]
        return rows

    def _some_of(self, rows: IntArray) -> IntArray:
        return np.sort(np.random.default_rng(self.seed).permutation(rows)[:_CANDIDATES])


MAX_CLASSES = 30


class ClassRow(NamedTuple):
    """One class. A result is None where a side has too few of its rows."""

    label: Any
    real_rows: int
    fake_rows: int
    coverage: float | None
    precision: float | None
    fid: float | None


class ClassTable(NamedTuple):
    """The least covered of ``total`` classes, of which the model lacks those ``absent``."""

    rows: list[ClassRow]
    total: int
    absent: list[Any]
    inferred: bool  # whether the generated rows had no labels, or other ones than the classes


def class_table(evidence: Evidence) -> ClassTable:
    """Split coverage and precision by class, and give each class's FID."""
    real_rows, fake_rows = evidence.pair()
    real_labels, fake_labels = (evidence.side(role).labels for role in ("real", "fake"))
    if real_labels is None:
        raise InputError(
            "The real rows have no labels. Name their column with labels (--labels), or put "
            "images in one subfolder for each class."
        )
    balls, tables = evidence.balls, aligned(*(evidence.side(r).cells for r in ("real", "fake")))
    generator = np.random.default_rng(evidence.seed)
    inferred = fake_labels is None or not has_class_labels(
        tables[0], tables[1], real_labels, fake_labels, generator
    )
    if fake_labels is None or inferred:
        fake_labels = real_labels[nearest(fake_rows, real_rows)[1][:, 0]]
    real, fake, classes = as_labelled_pair(real_rows, fake_rows, real_labels, fake_labels)
    covered = np.bincount(real.codes, balls.covered, len(classes))
    realistic = np.bincount(fake.codes, balls.realistic, len(classes))
    # A class that only the model has comes first, with those that it lacks.
    shown = np.argsort(covered / np.maximum(real.counts, 1), kind="stable")[:MAX_CLASSES]
    is_public = (real.counts >= FEWEST_HOLDERS) | (real.counts == 0) | evidence.real_rows
    classes = [
        label if public else "a rare class"
        for label, public in zip(classes, is_public, strict=True)
    ]
    rows = [
        ClassRow(
            classes[code],
            int(real.counts[code]),
            int(fake.counts[code]),
            covered[code] / real.counts[code] if real.counts[code] else None,
            realistic[code] / fake.counts[code] if fake.counts[code] else None,
            _class_fid(real.rows[real.codes == code], fake.rows[fake.codes == code]),
        )
        for code in shown
    ]
    absent = [classes[code] for code in np.flatnonzero(fake.counts == 0)]
    return ClassTable(rows, len(classes), absent, inferred)


def _class_fid(real: FloatArray, fake: FloatArray) -> float | None:
    if len(real) + len(fake) < real.shape[1]:
        # FID survives a rotation onto the span of the rows, where the covariances are small.
        rotated = np.transpose(np.linalg.qr(np.vstack([real, fake], dtype=np.float64).T, mode="r"))
        real, fake = rotated[: len(real)], rotated[len(real) :]
    try:
        return fid(real, fake).value
    except InputError:  # too few rows, or too many features
        return None
