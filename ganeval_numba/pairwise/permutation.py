"""What the two-sample tests share: relabelling the pooled rows, and the p-value that follows."""

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray, as_count
from ganeval_numba.base.errors import InputError
from ganeval_numba.pairwise.tiles import PointSet

MAX_PERMUTATIONS = 100_000
#: Permutations times pooled rows; each takes a byte.
MAX_LABELS = 1_000_000_000

# Independent rows of one law keep all their repeats on one side this rarely, or more.
_IMPLAUSIBLE = 1e-3


def as_permutations(permutations: int) -> int:
    """Return a usable number of permutations."""
    return as_count(permutations, "permutations", maximum=MAX_PERMUTATIONS)


def check_labellings(rows: int, permutations: int) -> None:
    """Refuse more labels than fit in memory."""
    if as_permutations(permutations) * rows > MAX_LABELS:
        raise InputError(
            f"permutations times rows must be at most {MAX_LABELS:,}, not {permutations * rows:,}. "
            "Use fewer of either."
        )


def relabellings(
    real_rows: int, fake_rows: int, permutations: int, generator: np.random.Generator
) -> BoolArray:
    """Return which pooled rows are real, (permutations + 1, rows), with the true labels first."""
    rows = real_rows + fake_rows
    check_labellings(rows, permutations)
    is_real = np.zeros((permutations + 1, rows), dtype=bool)
    is_real[0, :real_rows] = True
    for labels in is_real[1:]:
        labels[generator.choice(rows, real_rows, replace=False, shuffle=False)] = True
    return is_real


def permutation_pvalue(statistics: FloatArray | IntArray, tolerance: float) -> float:
    """Return the share of statistics that reach the first, the observed one, itself included.

    Values within ``tolerance`` are ties that rounding has parted, and count as reaching it.
    """
    return float(np.mean(statistics >= statistics[0] - tolerance))


def repeat_notes(pooled: PointSet, real_rows: int) -> tuple[str, ...]:
    """Warn of rows that repeat within a set but never across the two, as a Markov chain's do."""
    rows = len(pooled.groups)
    real_copies = np.bincount(pooled.groups[:real_rows], minlength=len(pooled.counts))
    repeated = pooled.counts > 1
    copies, real_copies = pooled.counts[repeated], real_copies[repeated]
    if np.any((real_copies > 0) & (real_copies < copies)):
        return ()
    one_sided = (real_rows / rows) ** copies + (1 - real_rows / rows) ** copies
    if one_sided.prod() > _IMPLAUSIBLE:
        return ()
    return (
        f"{rows - len(pooled.counts):,} rows repeat another of their own set, and none is in both "
        "sets. The test assumes independent rows, so repeats alone can make the sets look "
        "different. If the rows come from a Markov chain, thin it, as chain=True does.",
    )
