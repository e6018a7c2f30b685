"""Patches of real photographs, and simple ways to restore them from a smaller copy."""

import numpy as np
import skimage.data
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage.util import view_as_blocks
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_choice, as_count, as_rng
from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.base.errors import InputError
from ganeval_numba.datasets.digits import Digits

_PHOTOGRAPH_SIDE = 512


def photograph_patches(side: int = 64) -> FloatArray:
    """Cut four grey photographs into square patches, from 0 to 1, one from each in turn.

    They are the public-domain (CC0) camera, brick, grass and gravel that ship with scikit-image.
    """
    side = as_count(side, "side", maximum=_PHOTOGRAPH_SIDE)
    used = _PHOTOGRAPH_SIDE - _PHOTOGRAPH_SIDE % side
    photographs = [
        getattr(skimage.data, name)()[:used, :used]
        for name in ("camera", "brick", "grass", "gravel")
    ]
    patches = [view_as_blocks(photograph, (side, side)) for photograph in photographs]
    return np.stack(patches, axis=2).reshape(-1, side, side) / 255


def halve_and_restore(images: FloatArray, method: str) -> FloatArray:
    """Average each 2 × 2 block of pixels, then enlarge again as a generator's last layer might.

    ``"nearest"`` repeats each pixel and ``"cubic"`` interpolates. ``"transposed"`` is a transposed
    convolution of stride 2 whose 3 × 3 kernel overlaps itself unevenly, as learnt ones do.
    """
    method = as_choice(method, "method", ("nearest", "cubic", "transposed"))
    count, height, width = images.shape
    if height % 2 or width % 2:
        raise InputError(f"Images of {height} × {width} cannot be halved. Use even sides.")
    small = images.reshape(count, height // 2, 2, width // 2, 2).mean(axis=(2, 4))
    if method == "transposed":
        spread = np.zeros(images.shape)
        spread[:, ::2, ::2] = small
        taps = np.array([0.48, 1.04, 0.48])  # 0.5, 1, 0.5 would interpolate evenly
        restored = ndimage.convolve(spread, np.outer(taps, taps)[np.newaxis], mode="mirror")
    else:
        order = 0 if method == "nearest" else 3
        restored = np.array(
            [ndimage.zoom(image, 2, order=order, mode="reflect", grid_mode=True) for image in small]
        )
    return np.clip(restored, 0, 1)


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
