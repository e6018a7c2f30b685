"""How the chance of accusing a perfect model is shared out, and the tests that keep to it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from ganeval_numba.base.checks import FloatArray

#: The chance of any finding when the model is perfect. The levels below add up to it.
LEVEL = 0.02
#: For the permutation test over the signs in columns, pairs of columns and whole rows.
SIGNS_LEVEL = 0.012
#: For values that only generated rows have, and for all other counts over every row.
FOREIGN_LEVEL, COUNTS_LEVEL = 0.004, 0.001
#: For copies, for classes, and for the card's scores.
COPIES_LEVEL, CLASSES_LEVEL, SCORES_LEVEL = 0.002, 0.0005, 0.0005

_SHUFFLES = 499
LEAST_PVALUE = 1 / (_SHUFFLES + 1)


class Sign(NamedTuple):
    """A sign's strength under each labelling, the true one first, in standard errors.

    It is handicapped for its ``rivals``, the number of like signs. Otherwise a thousand pairs of
    columns would drown ten columns.
    """

    strengths: FloatArray
    rivals: float

    @property
    def surprise(self) -> FloatArray:
        """Minus the logarithm of a Bonferroni p-value, which puts all signs on one scale."""
        return -special.log_ndtr(-self.strengths.astype(float)) - np.log(self.rivals)


class PermutationTest:
    """Holds a sign against the strongest of all ``signs`` under each labelling.

    The handicaps and the normal scale only rank the signs. The test is exact whatever they are.
    """

    def __init__(self, signs: Iterable[Sign]) -> None:
        self._strongest = np.max([sign.surprise for sign in signs], axis=0)

    def pvalue(self, sign: Sign) -> float:
        """Return the share of labellings under which some sign is as strong as this one is."""
        return float(np.mean(self._strongest >= sign.surprise[0] - 1e-4))  # rounding splits ties

    def shows(self, sign: Sign) -> bool:
        """Say whether the sign is stronger than chance allows."""
        return self.pvalue(sign) <= SIGNS_LEVEL


def labellings(true: FloatArray, generator: np.random.Generator) -> FloatArray:
    """Return a column for each labelling: ``true``, with 1 for generated and -1, then shuffles."""
    shuffled = generator.permuted(np.tile(true, (_SHUFFLES, 1)), axis=1)
    return np.column_stack([true, shuffled.T]).astype(np.float32)


def excess_pvalue(count: int, rows: int, other_count: int, other_rows: int) -> float:
    """Return Fisher's exact p-value for one set's share being larger than the other's."""
    return float(stats.hypergeom.sf(count - 1, rows + other_rows, count + other_count, rows))


def excess_strength(
    counts: NDArray[Any], rows: int, other_counts: NDArray[Any], other_rows: int
) -> FloatArray:
    """Return how far one set's shares exceed the other's, as the signed root of the deviance.

    That is a number of standard errors which stays sound for rare values and never saturates.
    """
    pooled = (counts + other_counts) / (rows + other_rows)
    deviance = 2 * sum(
        special.rel_entr(seen, total * pooled)
        + special.rel_entr(total - seen, total * (1 - pooled))
        for seen, total in ((counts, rows), (other_counts, other_rows))
    )
    return np.sign(counts / rows - other_counts / other_rows) * np.sqrt(np.maximum(deviance, 0))


def ratio(above: FloatArray, below: FloatArray) -> FloatArray:
    """Divide, with 0 where repeated rows leave nothing to divide by."""
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)
