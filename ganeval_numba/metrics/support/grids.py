"""Recognising samples whose repeats come from rounding to a grid, and undoing that."""

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.pairwise.tiles import PointSet

# Only gaps of a few steps can be checked, since the step is itself known only roughly.
_CHECKED_STEPS, _SLACK = 10, 0.05
# Rounding puts about twice as many ordered pairs in one cell as it puts one step apart, or fewer.
_MOST_TIED_PER_ADJACENT = 4


def unrounded(samples: FloatArray, generator: np.random.Generator) -> FloatArray | None:
    """Spread each row evenly over its cell, or return None if rounding cannot explain the repeats.

    It can if every column lies on a grid, and neighbouring cells are about as often occupied.
    """
    steps, codes = np.zeros(samples.shape[1]), np.zeros(samples.shape)
    for place, column in enumerate(samples.T):
        levels, positions = np.unique(column.astype(np.float64), return_inverse=True)
        if len(gaps := np.diff(levels)):
            steps[place] = gaps[gaps < 1.5 * gaps.min()].mean()
            multiples = gaps / steps[place]
            if np.any(np.abs(multiples - multiples.round())[multiples < _CHECKED_STEPS] > _SLACK):
                return None
            codes[:, place] = np.append(0, np.cumsum(multiples.round().clip(max=2)))[positions]
    moved = codes.copy()
    moved[:, codes.max(axis=0).argmax()] += 1
    cells = PointSet.of(np.vstack([codes, moved]))
    here, beside = (
        np.bincount(half, minlength=len(cells.rows)) for half in cells.groups.reshape(2, -1)
    )
    if here @ (here - 1) > _MOST_TIED_PER_ADJACENT * (here @ beside):
        return None
    return samples + steps * generator.uniform(-0.5, 0.5, samples.shape)
