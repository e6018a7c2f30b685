"""The closest training record of each generated row, by Gower's distance."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Table
from ganeval_numba.kernels.records import nearest_records
from ganeval_numba.kernels.threads import in_threads
from ganeval_numba.metrics.novelty.copying import NearestRows

# A gap is a place far from every value: at distance 0 from another gap, and 1 from the rest.
_GAP = 1e300
_QUERIES_PER_STEP = 2048
_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class ClosestRecords(NearestRows):
    """The closest training row of each generated row.

    Attributes
    ----------
    distances
        Gower's distance to it, from 0 to 1.
    indices
        Its position among the training rows, counted from 0.
    nearer_train
        The share of generated rows that lie nearer to a training row than to any held-out row, or
        None without held-out rows. The interval covers the sampling of the generated rows only.
    chance
        What that share is for a model that copies nothing: the training rows' share of both sets.
    """

    nearer_train: Estimate | None = None
    chance: float | None = None

    def __str__(self) -> str:
        if self.nearer_train is None:
            return super().__str__()
        return (
            f"{super().__str__()}\nNearer to a training row than to a held-out one: "
            f"{self.nearer_train:.3f}, where chance gives {self.chance:.3f}."
        )


def closest_records(
    train: pd.DataFrame,
    fake: pd.DataFrame,
    *,
    held_out: pd.DataFrame | None = None,
    progress: bool = False,
) -> ClosestRecords:
    """Find each generated row's distance to the closest record (DCR) of a training table.

    Gower's distance is the mean over the columns of a difference from 0 to 1: for numbers and dates
    a share of the training range, and for categories and gaps 0 if they agree and otherwise 1. It
    is SDMetrics' distance. Rounded values match by chance, so a distance of 0 does not prove a
    copy: :func:`copied_rows` judges that.

    Parameters
    ----------
    train, fake
        Tables with the same columns. A column's kind follows from its dtype.
    held_out
        Real rows that the model never saw, any number of them, for ``nearer_train``. A tie counts
        as chance would split it.
    """
    given = {"train": train, "fake": fake} | ({} if held_out is None else {"held_out": held_out})
    tables = read_tables(min_rows=1, **given)
    known, generated, *unseen = (gower_cells(table, tables[0], np.ptp) for table in tables)
    found = nearest(generated, known, 1, progress)
    distances, indices = found[0][:, 0], found[1][:, 0]
    if not unseen:
        return ClosestRecords(distances, indices)
    lead = nearest(generated, unseen[0], 1, progress)[0][:, 0] - distances
    chance = len(tables[0]) / (len(tables[0]) + len(tables[2]))
    share = mean_estimate(np.where(np.abs(lead) < _TIE, chance, lead > 0), bounds=(0, 1))
    return ClosestRecords(distances, indices, share, chance)


def gower_cells(table: Table, train: Table, span: Callable[[FloatArray], float]) -> FloatArray:
    """Scale cells so that a difference of one is the most that a column can add.

    ``span`` gives that difference from a training column's values.
    """
    cells = table.cells.astype(np.float64)
    for column, scaled, known in zip(table.columns, cells, train.cells, strict=True):
        values, gaps = known[~np.isnan(known)], np.isnan(scaled)
        if not column.is_category and len(values):
            scaled -= values.min()
            scaled[:] = scaled / span(values) if np.ptp(values) else scaled != 0
        scaled[gaps] = _GAP
    return cells


def nearest(
    queries: FloatArray, records: FloatArray, k: int, progress: bool = False
) -> tuple[FloatArray, IntArray]:
    """Return the distances and positions of each query's ``k`` nearest records.

    Both are scaled cells of shape (columns, rows). Past the last record, distances are infinite.
    """
    rows, records = np.ascontiguousarray(queries.T), np.ascontiguousarray(records)
    distances, indices = np.full((len(rows), k), np.inf), np.zeros((len(rows), k), np.intp)
    starts = range(0, len(rows), _QUERIES_PER_STEP)

    def search(start: int, share: slice) -> None:
        step = slice(start + share.start, start + share.stop)
        nearest_records(rows[step], records, distances[step], indices[step])

    for start in progress_bar(starts, label="Closest records", enabled=progress):
        queries_left = min(_QUERIES_PER_STEP, len(rows) - start)
        in_threads(partial(search, start), queries_left, steps_each=records.size)
    return distances / len(records), indices
