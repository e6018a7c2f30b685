"""What is settled before any fit: the form in which rows are compared, and which are copies."""

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.results import Note, listed
from ganeval_numba.data.geometry import main_axes
from ganeval_numba.data.rules import Grid, habits_of
from ganeval_numba.data.table import Table, present
from ganeval_numba.diagnosis import words
from ganeval_numba.metrics.novelty.copies import RATIO, find_copies

# A column has shown all its values if it has so many rows for each, and hardly any of them alone.
_ROWS_PER_VALUE, _ALONE = 10, 0.02
# If fewer generated values than this share are off the grid, choosing rows can mend it.
_MOST = 0.5
# Mixtures in so many features need about four times the square of that in rows.
_FEWEST_AXES, _MOST_AXES = 3, 22


def on_the_real_grid(real: Table, fake: Table) -> tuple[Table, list[str]]:
    """Round the columns in which most generated values miss the grid that real ones lie on.

    No choice of rows can mend that, and it would set every row apart and hide all other faults.
    """
    cells, names = fake.cells.astype(np.float64), []
    for place, (column, values) in enumerate(real.items()):
        if column.is_category or not len(present(values)):
            continue
        rounded = _rounded(real, place, cells[place], fake)
        if np.mean(np.abs(rounded - cells[place]) > 1e-6 * np.abs(rounded)) > _MOST:
            cells[place] = rounded
            names.append(words.name(column))
    if not names:
        return fake, []
    text = (
        f"In {listed(names, 4)}, real values lie on a grid and most generated ones do not. "
        "Choosing rows cannot mend that, so they were judged as if rounded. They come back as they "
        "were: round them before you use them."
    )
    return Table(fake.columns, cells), [Note(text, "off_the_grid")]


def _rounded(real: Table, place: int, values: FloatArray, fake: Table) -> FloatArray:
    """Return the values at the nearest real level, or else on the real column's decimal grid."""
    grid = next((rule for rule in habits_of(real, place) if isinstance(rule, Grid)), None)
    if grid and grid.broken(fake).mean() <= _MOST:
        return values
    levels, counts = np.unique(present(real.cells[place]).astype(np.float64), return_counts=True)
    if len(levels) * _ROWS_PER_VALUE <= len(real) and np.sum(counts == 1) <= _ALONE * len(real):
        nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, values)]
        reach = np.median(np.diff(levels)) / 2 if len(levels) > 1 else np.inf
        values = np.where(np.abs(nearest - values) <= reach, nearest, values)
    return (np.round(values / grid.step) * grid.step).round(9) if grid else values


def on_main_axes(rows: Table, real_rows: int, rng: np.random.Generator) -> tuple[Table, Note]:
    """Return wide rows by their principal axes, and the log of their distance from those."""
    count = int(np.clip(real_rows**0.5 / 2 - 3, _FEWEST_AXES, _MOST_AXES))
    centred = (rows.cells.T - rows.cells.mean(axis=1)).astype(np.float32)
    points = main_axes(centred, min(2 * count, len(rows.columns)), rng)[:, :count]
    squares = [np.einsum("ij,ij->i", each, each, dtype=float) for each in (centred, points)]
    left = np.maximum(squares[0] - squares[1], 1e-5 * squares[0].mean())
    names = [f"Principal axis {k + 1}" for k in range(count)] + ["Log distance from the axes"]
    text = (
        f"The {len(rows.columns):,} features were compared along their {count} principal axes and "
        "by their distance from those. The reverse KL is of that much, so a small value does not "
        "clear the model."
    )
    table = Table.of_array(np.column_stack([points, np.log(left) / 2]))
    return table.renamed(names), Note(text, "projected")


def copies_in(real: Table, fake: Table, rng: np.random.Generator) -> IntArray:
    """Return the generated rows that copy a real one, unless chance explains so many."""
    seed = int(rng.integers(2**63))
    found = find_copies(real, fake, None, np.random.default_rng(seed))
    if found.status != "ok" or not (found.is_copying or found.is_doubtful):
        return np.empty(0, np.intp)
    if len(found.pairs) < found.searched:
        found = find_copies(real, fake, None, np.random.default_rng(seed), every_row=True)
    near = found.pairs["fake_row"][found.pairs["ratio"] <= RATIO * bool(found.ratio)]
    return np.union1d(found.rows, near)
