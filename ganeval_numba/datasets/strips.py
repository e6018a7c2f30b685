"""A small layout-to-image task for the FCN score: digits side by side, and their segmenter."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_count, as_rng
from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.datasets.digits import Digits


def join_digits(digits: Digits, length: int) -> tuple[FloatArray, IntArray]:
    """Return pictures of ``length`` digits side by side, and maps of each pixel's label.

    Digits left over after the last whole strip are unused.
    """
    length = as_count(length, "length", maximum=len(digits))
    used = len(digits) - len(digits) % length
    height, width = digits.images.shape[1:]
    cells = digits.images[:used].reshape(-1, length, height, width)
    strips = cells.swapaxes(1, 2).reshape(-1, height, length * width)
    columns = np.repeat(digits.labels[:used], width).reshape(len(strips), 1, -1)
    return strips, np.repeat(columns, height, axis=1)


class StripSegmenter:
    """A small network that slides along a strip and labels each column from those around it.

    It is not told where one digit ends. Constructing it trains it, for ``epochs`` passes.
    """

    def __init__(
        self, strips: FloatArray, maps: IntArray, *, epochs: int = 40, rng: Seed = 0
    ) -> None:
        self._network = MLPClassifier(
            (96,),
            learning_rate_init=0.005,
            max_iter=as_count(epochs, "epochs"),
            random_state=int(as_rng(rng).integers(2**32)),
        )
        with ignoring(ConvergenceWarning):
            self._network.fit(_windows(strips), maps[:, 0].ravel())

    def __call__(self, strips: FloatArray) -> IntArray:
        """Return a label map for each strip."""
        columns = self._network.predict(_windows(strips)).reshape(len(strips), 1, -1)
        return np.repeat(columns, strips.shape[1], axis=1)


def _windows(strips: FloatArray) -> FloatArray:
    """Return, for each column of each strip, the pixels within most of a digit's width of it."""
    count, height, width = strips.shape
    reach = 3 * height // 4
    padded = np.pad(strips, ((0, 0), (0, 0), (reach, reach)))
    windows = sliding_window_view(padded, 2 * reach + 1, axis=2)
    return windows.swapaxes(1, 2).reshape(count * width, -1)
