"""Weighted rows, and rows that repeat, as independent rows of the law that they stand for.

Each row is kept with a chance in proportion to its weight. The kept rows then serve every metric,
interval and test as they are, at the price of using fewer of them.
"""

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, IntArray, as_weights
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.geometry import row_hashes
from ganeval_numba.data.samples import Samples

# The heaviest rows cannot be kept more than once. This bounds the chi-square of what is so lost,
# and so moves no test by more than about one standard error.
_DISTORTION = 1.0
_FEWEST_KEPT = 10
# Repeats are weights if they make up this share of the rows, and real rows have under a tenth as
# many. If fewer rows than this would be kept, it is a collapse, which the rows must show.
_REPEATED_SHARE, _CHANCE_SHARE, _ENOUGH_KEPT = 0.02, 0.1, 50
_SCREENED_COLUMNS = 64


def by_weight(fake: Samples, weights: ArrayLike, generator: np.random.Generator) -> Samples:
    """Return rows that follow the weighted law."""
    if fake.table is None:
        raise InputError(f"{fake.name} holds only statistics, so it has no rows to weigh.")
    shares = as_weights(weights, "weights", size=len(fake.table))
    if np.ptp(shares) == 0:
        return fake
    kept = _kept(shares, generator)
    text = (
        f"The {len(shares):,} weighted rows of {fake.name} are worth {1 / (shares @ shares):,.0f} "
        f"independent ones. Every score uses {len(kept):,}, drawn in proportion to their weights."
    )
    if len(kept) < _FEWEST_KEPT:
        raise InputError(f"{text} That is too few: draw more rows, or from a closer proposal.")
    return fake.take_rows(kept).noted(Note(text, "weighted"))


def without_repeats(real: Samples, fake: Samples, generator: np.random.Generator) -> Samples:
    """Read repeated rows as weights, as a resampled importance sampler means them."""
    if real.table is None or fake.table is None:
        return fake
    repeated = _repeated_share(fake, _SCREENED_COLUMNS) and _repeated_share(fake, fake.width)
    if repeated < _REPEATED_SHARE:
        return fake
    # Rows that are equal by chance grow with the square of their number.
    by_chance = _repeated_share(real, real.width) * max(len(fake.table) / len(real.table), 1)
    if by_chance > _CHANCE_SHARE * repeated or not _shows_the_chance(real, len(fake.table)):
        return fake
    _, first, counts = np.unique(row_hashes(fake.table), return_index=True, return_counts=True)
    order = np.argsort(first)
    kept = first[order][_kept(counts[order] / counts.sum(), generator)]
    if len(kept) < _ENOUGH_KEPT:
        return fake
    text = (
        f"Only {len(first):,} of the {counts.sum():,} generated rows are distinct. Their repeats "
        f"were read as weights, so the scores use {len(kept):,} independent rows."
    )
    return fake.take_rows(kept).noted(Note(text, "repeats_as_weights"))


def _kept(shares: FloatArray, generator: np.random.Generator) -> IntArray:
    """Return the rows kept with chance ``min(1, scale × share)``, at the largest harmless scale."""
    scales = np.geomspace(1 / shares.max(), len(shares), 100)
    heavy = shares[shares * len(shares) > 1]
    losses = [np.sum(np.maximum(scale * heavy - 1, 0) ** 2 / (scale * heavy)) for scale in scales]
    scale = scales[np.searchsorted(losses, _DISTORTION, "right") - 1]
    return np.flatnonzero(generator.random(len(shares)) < scale * shares)


def _repeated_share(samples: Samples, columns: int) -> float:
    table = samples.cells
    hashes = row_hashes(table if columns >= samples.width else table.take_columns(range(columns)))
    return 1 - len(np.unique(hashes)) / len(hashes)


def _shows_the_chance(real: Samples, rows: int) -> bool:
    """Whether the real rows are enough to show that so many rows would not repeat by chance."""
    return len(real.cells) ** 2 >= 10 * rows
