"""How the chance of accusing a perfect model is shared out, and the tests that keep to it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

from ganeval_numba.base.checks import FloatArray

#: The chance of any finding when the model is perfect. The levels below add up to it.
LEVEL = 0.02
#: For the permutation test over the signs in columns, pairs of columns and whole rows.
SIGNS_LEVEL = 0.01
#: For values that only generated rows have, and for all other counts over every row.
FOREIGN_LEVEL, COUNTS_LEVEL = 0.004, 0.001
#: For rules and unscored columns, and for the audit.
RULES_LEVEL, AUDIT_LEVEL = 0.0005, 0.001
#: For classes, chains and the card's scores. The search for copies takes the last 0.002.
CLASSES_LEVEL, CHAINS_LEVEL, SCORES_LEVEL = 0.0005, 0.0001, 0.0005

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


def ratio(above: FloatArray, below: FloatArray) -> FloatArray:
    """Divide, with 0 where repeated rows leave nothing to divide by."""
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)
