"""The moments, which live in ``core``."""

from ganeval_numba.core.moments import MAX_FEATURES, Moments, centred_blocks, growing_moments

__all__ = ["MAX_FEATURES", "Moments", "centred_blocks", "growing_moments"]
