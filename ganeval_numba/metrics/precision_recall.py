"""Quality and diversity apart: from nearest-neighbour balls, and from k-means histograms.

Each score from balls has a reader, through which a scorecard runs them all in one pass over pairs.
"""

from dataclasses import dataclass, field
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    Seed,
    as_choice,
    as_count,
    as_positive,
    as_rng,
)
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Note, ShowsAsText
from ganeval_numba.data.sets import as_sample_pair
from ganeval_numba.pairwise.balls import BallCounter, Balls, Ties
from ganeval_numba.pairwise.cells import ROWS_PER_CELL, cell_counts, fit_cells
from ganeval_numba.pairwise.neighbours import NeighbourSearch
from ganeval_numba.pairwise.pair_pass import Survey, read_tiles, survey
from ganeval_numba.pairwise.tiles import PointSet, Tile

#: The published settings of Precision Recall Cover.
COVER_K, COVER_BALL_FACTOR = 3, 3

_SLOPES = np.tan(np.linspace(1e-10, np.pi / 2 - 1e-10, 1001))
_FEW_ROWS_PER_CLUSTER = 20
# An outlier lies this many times as far from the median as this share of the rows do.
_FAR, _BULK = 10, 0.9


@dataclass(frozen=True)
class PRDC(ShowsAsText):
    """Precision, recall, density and coverage, with the rows behind them.

    Attributes
    ----------
    realistic
        For each generated row, whether a real ball holds it. Its mean is ``precision``.
    recalled
        For each real row, whether a generated ball holds it. Its mean is ``recall``.
    covered
        For each real row, whether its own ball holds a generated row. Its mean is ``coverage``.
    """

    precision: float
    recall: float
    density: float
    coverage: float
    realistic: BoolArray = field(repr=False, compare=False)
    recalled: BoolArray = field(repr=False, compare=False)
    covered: BoolArray = field(repr=False, compare=False)
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return _describe(self, ("precision", "recall", "density", "coverage"))


@dataclass(frozen=True)
class PrecisionRecallCover(ShowsAsText):
    """The shares of generated rows (``precision``) and real rows (``recall``) that are covered."""

    precision: float
    recall: float
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return _describe(self, ("precision", "recall"))


def prdc(
    real: ArrayLike, fake: ArrayLike, *, k: int = 5, ties: Ties = "closed", progress: bool = False
) -> PRDC:
    """Precision, recall, density and coverage.

    Each row has a ball that reaches to the k-th nearest other row of its own set.

    - Precision: the share of generated rows in some real ball. Quality, 0 to 1.
    - Recall: the share of real rows in some generated ball. Diversity, 0 to 1.
    - Density: the mean number of real balls round a generated row, over k. From 0 upwards, and
      1 on average for equal distributions.
    - Coverage: the share of real balls that hold a generated row. Diversity, 0 to 1.

    Higher is better, but equal distributions do not score 1 on the three shares: compare with
    real against real at the same sizes. One outlier's huge ball inflates precision or recall,
    which density and coverage resist. None of the four notices copies of the real rows.

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features), each with more than ``k`` rows.
    ties
        Whether a row on the surface of a ball is in it. ``"closed"`` follows Kynkäänniemi et al.
        and torch-fidelity; ``"open"`` follows the ``prdc`` package.

    References
    ----------
    Kynkäänniemi et al. (2019), Improved precision and recall metric for assessing generative
    models. Naeem et al. (2020), Reliable fidelity and diversity metrics for generative models.

    Examples
    --------
    >>> real, fake = np.random.default_rng(0).normal(size=(2, 200, 2))
    >>> collapsed = prdc(real, 1e-3 * fake, k=3)
    >>> collapsed.precision, collapsed.recall
    (1.0, 0.0)
    """
    k, ties = as_count(k, "k"), as_choice(ties, "ties", get_args(Ties))
    first, second = _survey_pair(real, fake, k, progress)
    reader = PRDCReader(first, second, k, ties)
    read_tiles(second.points, first.points, [reader], progress=progress)
    return reader.result()


def realism(real: ArrayLike, fake: ArrayLike, *, k: int = 3, progress: bool = False) -> FloatArray:
    """Score each generated row by how deep it lies in the real rows' balls.

    realism(y) = max r(x) / ‖y − x‖ over the real rows x whose ball radius r(x), the distance to
    their k-th nearest other row, is at most the median. From 0 upwards; 1 or more means inside
    one of those balls. Leaving out the larger balls keeps outliers from vouching for anything,
    but also marks down good samples from sparse regions. A copy of a real row in a dense region
    scores infinity, and a ball of radius zero gives its own copies 1.

    References
    ----------
    Kynkäänniemi et al. (2019), Improved precision and recall metric for assessing generative
    models. Their code returns the square of this.
    """
    k = as_count(k, "k")
    pair = as_sample_pair(real, fake, min_rows=1, keep_float32=True)
    as_count(k, "k", maximum=len(pair[0]) - 1)
    first, second = (
        survey(PointSet.of(pair[0]), neighbours=k, progress=progress),
        PointSet.of(pair[1]),
    )
    reader = RealismReader(first, second, k)
    read_tiles(second, first.points, [reader], progress=progress)
    return reader.result()


def precision_recall_cover(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    k: int = COVER_K,
    ball_factor: int = COVER_BALL_FACTOR,
    progress: bool = False,
) -> PrecisionRecallCover:
    """Precision Recall Cover.

    A row is covered if the closed ball that reaches to the (``ball_factor`` × k)-th nearest other
    row of its own set holds at least k rows of the other set. Precision is the covered share of
    the generated rows, and recall that of the real rows: 0 to 1, higher is better. Needing k rows
    makes it resist outliers. It assumes sets of about equal size, and does not notice copies.

    References
    ----------
    Cheema and Urner (2023), Precision Recall Cover: a method for assessing generative models.
    """
    k, ball_factor = as_count(k, "k"), as_count(ball_factor, "ball_factor")
    first, second = _survey_pair(real, fake, k * ball_factor, progress)
    reader = CoverReader(first, second, k, ball_factor)
    read_tiles(second.points, first.points, [reader], progress=progress)
    return reader.result()


class PRDCReader(BallCounter):
    """:func:`prdc` of two surveyed sets, from tiles of generated against real rows."""

    def __init__(self, real: Survey, fake: Survey, k: int, ties: Ties) -> None:
        super().__init__(*(Balls(side.points, side.distances[:, k], ties) for side in (fake, real)))
        self._k = k
        self._notes = _zero_radius_notes(real, fake, k, ties)

    def result(self) -> PRDC:
        """Return the four scores, once all tiles are read."""
        self.finish()
        fake, real = self.first, self.second
        depths = fake.inside[fake.centres.groups]
        realistic = depths > 0
        recalled, covered = (counts[real.centres.groups] > 0 for counts in (real.inside, real.held))
        return PRDC(
            float(realistic.mean()),
            float(recalled.mean()),
            float(depths.mean()) / self._k,
            float(covered.mean()),
            realistic,
            recalled,
            covered,
            self._notes,
        )


class CoverReader(BallCounter):
    """:func:`precision_recall_cover` of two surveyed sets, from the same tiles."""

    def __init__(self, real: Survey, fake: Survey, k: int, ball_factor: int) -> None:
        reach = k * ball_factor
        super().__init__(
            *(Balls(side.points, side.distances[:, reach], "closed") for side in (fake, real))
        )
        self._k = k
        self._notes = _zero_radius_notes(real, fake, reach, "closed")
        fewer, more = sorted(len(side.points.groups) for side in (real, fake))
        if more > 1.25 * fewer:
            self._notes += (
                Note(
                    "The sets differ in size, which by itself lowers the share of the larger one "
                    "that counts as covered.",
                    "unequal_sizes",
                ),
            )

    def result(self) -> PrecisionRecallCover:
        """Return the two shares, once all tiles are read."""
        self.finish()
        precision, recall = (
            float(np.mean(balls.held[balls.centres.groups] >= self._k))
            for balls in (self.first, self.second)
        )
        return PrecisionRecallCover(precision, recall, self._notes)


class RealismReader:
    """:func:`realism` against a surveyed real set, from the same tiles."""

    def __init__(self, real: Survey, fake: PointSet, k: int) -> None:
        radii = real.distances[:, k]
        kept = np.where(radii <= np.median(radii[real.points.groups]), radii, 0)
        self._fake = fake
        # The nearest ball, with distance measured in its own radius, is the one with the top ratio.
        self._deepest = NeighbourSearch(fake, real.points, 1, kept) if kept.any() else None
        is_point = (radii == 0).astype(np.float64)
        self._copied = NeighbourSearch(fake, real.points, 1, is_point) if is_point.any() else None

    def read(self, tile: Tile) -> None:
        """Take one tile."""
        for search in filter(None, (self._deepest, self._copied)):
            search.read(tile)

    def result(self) -> FloatArray:
        """Return each generated row's realism, once all tiles are read."""
        scores = np.zeros(len(self._fake.rows))
        if self._deepest:
            with np.errstate(divide="ignore"):
                scores = 1 / self._deepest.neighbours()[0][:, 0]
        if self._copied:
            scores = np.maximum(scores, self._copied.neighbours()[0][:, 0] == 0)
        return scores[self._fake.groups]


def _survey_pair(real: ArrayLike, fake: ArrayLike, k: int, progress: bool) -> list[Survey]:
    pair = as_sample_pair(real, fake, min_rows=k + 1, keep_float32=True)
    return [survey(PointSet.of(side), neighbours=k, progress=progress) for side in pair]


def _zero_radius_notes(real: Survey, fake: Survey, k: int, ties: Ties) -> tuple[str, ...]:
    holds = "only copies of the row, however many" if ties == "closed" else "nothing"
    return tuple(
        f"{count:,} {name} rows have {k} or more exact copies, so the neighbourhood that this "
        f"score draws round each has zero radius and holds {holds}."
        for name, side in (("real", real), ("generated", fake))
        if (count := side.points.counts[side.distances[:, k] == 0].sum())
    )


def _describe(result: PRDC | PrecisionRecallCover, names: tuple[str, ...]) -> str:
    headline = ", ".join(f"{name} {getattr(result, name):.4g}" for name in names)
    return "\n".join([headline, *(f"Note: {note}" for note in result.notes)])


@dataclass(frozen=True, eq=False)
class PRDCurve(ShowsAsText):
    """The best attainable pairs of precision and recall.

    Attributes
    ----------
    precision, recall
        1,001 points between 0 and 1, from the highest recall to the highest precision.
    notes
        Sentences that a reader needs in order to interpret the curve.
    """

    precision: FloatArray
    recall: FloatArray
    notes: tuple[str, ...] = ()

    def f_score(self, beta: float) -> float:
        """Return the largest F_β on the curve; recall counts β times as much as precision."""
        weight = as_positive(beta, "beta") ** 2
        sums = weight * self.precision + self.recall
        products = (1 + weight) * self.precision * self.recall
        return float(np.max(products[sums > 0] / sums[sums > 0], initial=0))

    @property
    def f8(self) -> float:
        """F₈, the summary of recall."""
        return self.f_score(8)

    @property
    def f1_8(self) -> float:
        """F₁/₈, the summary of precision."""
        return self.f_score(1 / 8)

    def __str__(self) -> str:
        headline = f"F_1/8 (precision) {self.f1_8:.3f}, F_8 (recall) {self.f8:.3f}"
        return "\n".join([headline, *(f"Note: {note}" for note in self.notes)])


def prd(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    clusters: int = 20,
    runs: int = 10,
    rng: Seed = 0,
    progress: bool = False,
) -> PRDCurve:
    """Trace the trade-off between sample quality (precision) and coverage (recall).

    With P and Q the real and generated shares of each k-means cluster, the slope λ gives precision
    Σ min(λP, Q) and recall Σ min(P, Q / λ). Both run from 0 to 1; higher is better. Nothing inside
    a cluster is seen, so many near-copies count as good coverage.

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features). Clusters are fitted on equally many rows of each, and
        then all rows are counted, so the sizes may differ.
    clusters
        The number of k-means clusters. Far outliers get further ones of their own.
    runs
        The number of clusterings whose curves are averaged.

    References
    ----------
    Sajjadi et al. (2018), Assessing generative models via precision and recall.
    """
    clusters = as_count(clusters, "clusters", minimum=2)
    runs, generator = as_count(runs, "runs"), as_rng(rng)
    sides = as_sample_pair(real, fake, min_rows=clusters, keep_float32=True)
    fewest = min(map(len, sides))
    fitted_rows = min(fewest, ROWS_PER_CELL * clusters // 2)
    curves, found = [], clusters
    for _ in progress_bar(range(runs), label="PRD", enabled=progress):
        pooled = np.vstack([generator.choice(side, fitted_rows, replace=False) for side in sides])
        centres = _centres(pooled, clusters, generator)
        found = min(found, len(centres))
        curves.append(histogram_curve(*(cell_counts(side, centres) / len(side) for side in sides)))
    notes = []
    if fewest < _FEW_ROWS_PER_CLUSTER * clusters:
        notes.append(
            Note(
                f"{fewest} rows are few for {clusters} clusters, so even a perfect model falls "
                "short of 1. Use more rows or fewer clusters.",
                "few_rows",
            )
        )
    if found < clusters:
        notes.append(
            Note(
                f"k-means found only {found} of {clusters} clusters. Either few rows are distinct, "
                "or some lie so far out that rounding merges the rest, and the curve then reads "
                "high.",
                "few_clusters",
            )
        )
    precision, recall = np.mean(curves, axis=0)
    return PRDCurve(precision, recall, tuple(notes))


def _centres(pooled: FloatArray, clusters: int, generator: np.random.Generator) -> FloatArray:
    """Cluster outliers apart. They would use up clusters, or let rounding merge all the rest."""
    reach = np.abs(pooled - np.median(pooled, axis=0)).max(axis=1)
    bulk = np.quantile(reach, _BULK)
    is_far = (reach / _FAR > bulk) & (bulk > 0)
    parts = [pooled[~is_far], pooled[is_far]] if is_far.any() else [pooled]
    return np.vstack([fit_cells(part, min(clusters, len(part)), generator) for part in parts])


def histogram_curve(real_shares: FloatArray, fake_shares: FloatArray) -> FloatArray:
    """Return precision and recall, shape (2, 1001), of two discrete distributions."""
    precision = np.minimum(np.outer(_SLOPES, real_shares), fake_shares).sum(axis=1)
    return np.clip([precision, precision / _SLOPES], 0, 1)
