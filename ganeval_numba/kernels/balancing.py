"""A pass over rows that chooses among them by chance, and keeps each cell's count near its due."""

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel


@kernel(allocates=False)
def draw_balanced(
    cells: IntArray,
    chances: FloatArray,
    pulls: FloatArray,
    surplus: FloatArray,
    margins: FloatArray,
) -> None:
    """Keep each row with about its chance: less if its ``cells`` have a ``surplus`` so far.

    ``cells`` has a row for each row. ``margins`` comes with uniform draws, and leaves with how far
    each row was from being passed over, which is negative for those that were.
    """
    for row in range(len(chances)):
        chance, pull = chances[row], 0.0
        for table in range(cells.shape[1]):
            pull += pulls[cells[row, table]] * surplus[cells[row, table]]
        # Equal steps up and down leave the mean chance as it is.
        room = min(chance, 1 - chance)
        steered = chance - room * max(min(pull, 1.0), -1.0)
        margins[row] = (steered - margins[row]) / (room + 1e-12)
        for table in range(cells.shape[1]):
            surplus[cells[row, table]] += (margins[row] > 0) - chance
