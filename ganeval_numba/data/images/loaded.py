"""An array of images that remembers its files, so that two of them can be paired by name."""

import zlib
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray


class LoadedImages(np.ndarray[Any, np.dtype[np.uint8]]):
    """An ordinary array, except that it knows its files until it is changed, sliced or copied."""

    _files: Sequence[str] | None = None
    _checksum = 0

    @classmethod
    def of(cls, pixels: NDArray[np.uint8], files: Sequence[str]) -> "LoadedImages":
        """Label each image of ``pixels`` with the name of its file."""
        images = pixels.view(cls)
        images._files, images._checksum = files, zlib.crc32(pixels.data)
        return images

    @property
    def row_names(self) -> Sequence[str] | None:
        """The file of each image, or None if the images may have been reordered since."""
        return self._files if self._files and zlib.crc32(self.data) == self._checksum else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else array  # arithmetic gives plain arrays and numbers

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)  # a pickle must open without this package
