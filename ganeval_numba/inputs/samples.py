"""The samples, which live in ``core``."""

from ganeval_numba.core.matching import make_comparable
from ganeval_numba.core.samples import Samples

__all__ = ["Samples", "make_comparable"]
