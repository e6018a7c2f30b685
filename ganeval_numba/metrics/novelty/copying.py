"""Whether generated samples are new, or copies of the training rows."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from scipy.stats import binomtest

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_count, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import skewed_mean
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.data.moments import Moments, centred_blocks
from ganeval_numba.data.sets import as_sample_pair, read_sets
from ganeval_numba.pairwise.cells import cell_of, fit_cells
from ganeval_numba.pairwise.neighbours import nearest, nearest_others

# With no more generated rows than this in a cell, its Z is too far from normal to be used.
_FEW_ROWS_PER_CELL = 20


@dataclass(frozen=True, eq=False)
class NearestRows(ShowsAsText):
    """The nearest training row of each generated row.

    Attributes
    ----------
    distances
        The Euclidean distance to it, shape (generated rows,).
    indices
        Its position among the training rows, counted from 0.
    """

    distances: FloatArray
    indices: IntArray

    @property
    def copies(self) -> int:
        """The number of generated rows that equal a training row."""
        return int(np.count_nonzero(self.distances == 0))

    @property
    def mean_distance(self) -> Estimate:
        """The mean of ``distances``, which a scorecard calls ``training_distance``."""
        copies = f"{self.copies:,} generated rows are exact copies of training rows."
        return skewed_mean(self.distances, (copies,) if self.copies else ())

    def closest(self, count: int = 10) -> pd.DataFrame:
        """Return the closest pairs, with columns ``fake_row``, ``train_row`` and ``distance``."""
        rows = np.argsort(self.distances, kind="stable")[: as_count(count, "count")]
        return pd.DataFrame(
            {"fake_row": rows, "train_row": self.indices[rows], "distance": self.distances[rows]}
        )

    def __str__(self) -> str:
        return (
            f"Distance to the nearest training row: median {np.median(self.distances):.4g}, "
            f"least {self.distances.min():.4g}. Exact copies: {self.copies:,} of "
            f"{len(self.distances):,}."
        )


def nearest_training_rows(
    train: ArrayLike, fake: ArrayLike, *, progress: bool = False
) -> NearestRows:
    """Find each generated row's nearest training row, d(y) = min ‖y − x‖, and the closest pairs.

    Distances run from 0 upwards. Judge them against those of held-out real rows, passed as
    ``fake``: much smaller means copying, much larger means poor samples. A copy that is shifted or
    otherwise altered can lie far away in these features (Theis, van den Oord and Bethge, 2016).
    """
    train, fake = _as_pair(train, fake, "fake", min_rows=1)
    distances, indices = nearest(fake, train, progress=progress)
    return NearestRows(distances[:, 0], indices[:, 0])


def authenticity(train: ArrayLike, fake: ArrayLike, *, progress: bool = False) -> Estimate:
    """Percentage of generated rows that are not suspiciously close to a training row (AuthPct).

    A row y counts if ‖y − x‖ exceeds the distance from x to its own nearest training row, where x
    is the training row nearest to y. From 0 to 100; copies score 0. The figure to reach is that of
    held-out real rows, often 35 to 60, since noise scores 100.

    Returns
    -------
    Estimate
        The interval covers the sampling of ``fake``, for these training rows.

    References
    ----------
    Alaa et al. (2022), How faithful is your synthetic data?
    """
    train, fake = _as_pair(train, fake, "fake", min_rows=2)
    found = nearest_training_rows(train, fake, progress=progress)
    return authenticity_from(found, nearest_others(train, progress=progress)[0][:, 0])


def authenticity_from(found: NearestRows, train_spacings: FloatArray) -> Estimate:
    """Return AuthPct, given each training row's distance to its nearest other training row."""
    distances, spacings = found.distances, train_spacings[found.indices]
    notes = []
    if (undecided := np.count_nonzero((spacings == 0) & (distances > 0))) > 0:
        notes.append(
            f"{undecided:,} generated rows lie nearest to a training row that is repeated, and so "
            "count as authentic however close they are. Drop the repeats from train."
        )
    share = binomtest(int(np.count_nonzero(distances > spacings)), len(distances))
    low, high = share.proportion_ci(method="wilson")
    return Estimate(100 * share.statistic, (100 * low, 100 * high), tuple(notes))


def data_copying(
    train: ArrayLike,
    held_out: ArrayLike,
    fake: ArrayLike,
    *,
    cells: int = 3,
    components: int | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Compare how near generated and held-out rows lie to the training rows (C_T).

    In each k-means cell of ``train``, the Mann-Whitney Z = (U − mn/2 + ½) / √(mn (m + n + 1) / 12)
    compares the distances of m generated and n held-out rows to the cell's nearest training row.
    C_T is the mean Z, weighted by the held-out rows. 0 is ideal; far below means copying, and far
    above means underfitting. It grows with the sample sizes, and the two faults can cancel. A
    model that keeps to the dense parts of the data also scores below 0, without copying anything,
    and one that keeps to a small region strays further from 0 by chance than a perfect one would.

    Parameters
    ----------
    train, held_out, fake
        The rows that the model learnt from, real rows that it never saw, and its samples.
    cells
        The number of cells. One with 20 generated rows or fewer is left out.
    components
        Project wider rows on this many principal components of ``train`` first. The values that
        dgm-eval publishes use 64. By default every feature is used, and the two can differ widely.

    References
    ----------
    Meehan, Chaudhuri and Dasgupta (2020), A non-parametric test to detect data-copying in
    generative models.
    """
    sets = read_sets(train=train, held_out=held_out, fake=fake)
    train, held_out, fake = map(np.asarray, sets)
    held_out = _as_pair(train, held_out, "held_out", min_rows=1)[1]
    train, fake = _as_pair(train, fake, "fake", min_rows=1)
    if components is not None and as_count(components, "components") < train.shape[1]:
        train, held_out, fake = _projected(components, train, held_out, fake)
    centres = fit_cells(train, as_count(cells, "cells", maximum=len(train)), as_rng(rng))
    placed = [(side, cell_of(side, centres)) for side in (train, held_out, fake)]
    scores, sizes = [], []
    for cell in range(len(centres)):
        known, unseen, generated = (side[home == cell] for side, home in placed)
        if len(known) and len(unseen) and len(generated) > _FEW_ROWS_PER_CELL:
            distances = nearest(np.vstack([generated, unseen]), known, progress=progress)[0][:, 0]
            scores.append(_mann_whitney_z(distances[: len(generated)], distances[len(generated) :]))
            sizes.append(len(unseen))
    if not scores:
        raise InputError(
            f"No cell has both a held_out row and more than {_FEW_ROWS_PER_CELL} rows of fake. "
            "Pass more rows, or fewer cells."
        )
    weights = np.divide(sizes, sum(sizes))
    notes = [f"A perfect model scores within ±{1.96 * math.hypot(*weights):.2f}, 19 times in 20."]
    if len(scores) < len(centres):
        notes.append(
            f"The test divides the space into {len(centres)} cells, and only {len(scores)} of "
            "them had enough rows to be used."
        )
    return Estimate(float(weights @ scores), notes=tuple(notes))


def _projected(components: int, train: FloatArray, *others: FloatArray) -> list[FloatArray]:
    """Return each set's coordinates along the leading principal axes of ``train``."""
    if components >= len(train):
        raise InputError(
            f"components must be fewer than the {len(train):,} rows of train, not {components:,}."
        )
    moments, width = Moments.of(train, "train"), train.shape[1]
    axes = eigh(moments.covariance, subset_by_index=(width - components, width - 1))[1]
    blocks = (centred_blocks(side, np.arange(len(side)), moments.mean) for side in (train, *others))
    return [np.vstack([block @ axes for block in side]) for side in blocks]


def _mann_whitney_z(generated: FloatArray, unseen: FloatArray) -> float:
    m, n, ranked = len(generated), len(unseen), np.sort(unseen)
    below, up_to = (np.searchsorted(ranked, generated, side) for side in ("left", "right"))
    wins = (below.sum() + up_to.sum()) / 2
    return float(wins - m * n / 2 + 0.5) / math.sqrt(m * n * (m + n + 1) / 12)


def _as_pair(
    train: ArrayLike, other: ArrayLike, name: str, *, min_rows: int
) -> tuple[FloatArray, FloatArray]:
    return as_sample_pair(train, other, min_rows=min_rows, keep_float32=True, names=("train", name))
