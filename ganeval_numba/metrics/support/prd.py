"""Precision and recall for distributions, from k-means histograms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_count,
    as_positive,
    as_rng,
    as_sample_pair,
)
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import ShowsAsText
from ganeval_numba.pairwise.cells import ROWS_PER_CELL, cell_counts, fit_cells

_SLOPES = np.tan(np.linspace(1e-10, np.pi / 2 - 1e-10, 1001))
_FEW_ROWS_PER_CLUSTER = 20
# An outlier lies this many times as far from the median as this share of the rows do.
_FAR, _BULK = 10, 0.9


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
            f"{fewest} rows are few for {clusters} clusters, so even a perfect model falls short "
            "of 1. Use more rows or fewer clusters."
        )
    if found < clusters:
        notes.append(
            f"k-means found only {found} of {clusters} clusters. Either few rows are distinct, or "
            "some lie so far out that rounding merges the rest, and the curve then reads high."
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
