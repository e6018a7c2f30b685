"""Patches of real photographs, and simple ways to restore them from a smaller copy."""

import numpy as np
import skimage.data
from scipy import ndimage
from skimage.util import view_as_blocks

from ganeval_numba.base.checks import FloatArray, as_choice, as_count
from ganeval_numba.base.errors import InputError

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
