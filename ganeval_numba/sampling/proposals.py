"""A user's pair of callables, as a checked source of scored proposals."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.checks import FloatArray, as_array, as_vector
from ganeval_numba.base.errors import InputError

#: ``sample(n, rng)`` returns n independent samples along the first axis, of any shape and type.
SampleFunction: TypeAlias = Callable[[int, np.random.Generator], Any]
#: ``logits(x)`` returns one logit per sample, ln(p_real / p_fake) if it is calibrated.
LogitFunction: TypeAlias = Callable[[Any], ArrayLike]

# Two batches that open with this many equal logits, all different, did not do so by chance.
_OPENING = 16


class Proposals:
    """Draws batches from a generator and scores them, counting how many it has drawn."""

    def __init__(
        self, sample: SampleFunction, logits: LogitFunction, rng: np.random.Generator
    ) -> None:
        for form, function in (("sample(n, rng)", sample), ("logits(x)", logits)):
            if not callable(function):
                raise InputError(
                    f"{form} must be a function, not {type(function).__name__}. For samples that "
                    "are already drawn and scored, use rejection_sample or metropolis_hastings."
                )
        self._sample, self._logits, self._rng = sample, logits, rng
        self._sample_shape: tuple[int, ...] | None = None
        self._opening: FloatArray = np.empty(0)
        self.drawn = 0

    def draw(self, count: int) -> tuple[NDArray[Any], FloatArray]:
        """Return ``count`` new samples and their logits."""
        batch = self._sample(count, self._rng)
        rows = as_batch(batch, "The result of sample(n, rng)")
        if len(rows) != count:
            raise InputError(
                f"sample(n, rng) returned shape {rows.shape} for n = {count}. "
                "It must return n samples along the first axis."
            )
        self.check_shape(rows, "A later result of sample(n, rng)")
        self.drawn += count
        logits = self.score(batch if is_tensor(batch) else rows)
        previous, self._opening = self._opening, logits[:_OPENING].copy()
        if np.array_equal(previous, self._opening) and len(np.unique(previous)) == _OPENING:
            raise InputError(
                "sample(n, rng) returned the same samples twice. Draw them from the rng that it "
                "is given, not from a fixed seed."
            )
        return rows, logits

    def score(self, batch: Any) -> FloatArray:
        """Return one finite logit for each sample of a batch."""
        return as_vector(self._logits(batch), "The result of logits(x)", size=len(batch))

    def check_shape(self, rows: NDArray[Any], name: str) -> None:
        """Require samples of the same shape as the first that were drawn."""
        if self._sample_shape is None:
            self._sample_shape = rows.shape[1:]
        if rows.shape[1:] != self._sample_shape:
            raise InputError(
                f"{name} holds samples of shape {rows.shape[1:]}, but the generator's have shape "
                f"{self._sample_shape}. Give them all one shape."
            )


def is_tensor(samples: Any) -> bool:
    """Tell a PyTorch tensor, which goes to ``logits`` as it is, from what becomes an array."""
    return hasattr(samples, "detach")


def as_batch(samples: Any, name: str) -> NDArray[Any]:
    """Return samples of any shape as an array of their own type: images and tokens stay whole."""
    array = as_array(samples, name)
    if array.ndim == 0 or len(array) == 0:
        raise InputError(f"{name} holds no samples: its shape is {array.shape}.")
    return array
