"""Sets of images in a folder, a zip file or an array, read one image at a time."""

import os
import warnings
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.checks import as_count
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.storage import PathLike, existing_path
from ganeval_numba.data.arrays import StoredArray, choose_key, list_keys, reading
from ganeval_numba.data.images.names import (
    find_label_file,
    in_alphabetical_order,
    labels_from_file,
    labels_from_folders,
    surprise_in_order,
)
from ganeval_numba.data.images.pixels import (
    IMAGE_SUFFIXES,
    ImageBatch,
    Pixels,
    ValueRange,
    as_value_range,
    decode,
    has_channels_first,
    in_rgb,
    resize,
    stack_images,
)
from ganeval_numba.data.limits import MAX_IMAGE_BYTES, MAX_IMAGE_PIXELS, check_limit


class LoadedImages(np.ndarray[Any, np.dtype[Any]]):
    """An ordinary array, except that it knows its files until it is changed, sliced or copied."""

    _files: Sequence[str] | None = None
    _checksum = 0

    @classmethod
    def of(cls, pixels: NDArray[Any], files: Sequence[str]) -> "LoadedImages":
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


_IMAGES_CHECKED = 32


class ImageSet(ABC):
    """Images in a fixed order. Reading is sequential; decoding may run in any thread."""

    name: str
    value_range: ValueRange
    row_names: Sequence[str] | None = None
    labels: NDArray[Any] | None = None
    notes: tuple[str, ...] = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def contents(self, start: int = 0) -> Iterator[Any]:
        """Yield each image as it is stored, from number ``start`` on."""

    @abstractmethod
    def at_full_depth(self, content: Any, row: int, *, as_stored: bool = False) -> ImageBatch:
        """Turn what :meth:`contents` gave for ``row`` into a batch of one RGB image."""

    def decode(self, content: Any, row: int, *, as_stored: bool = False) -> Pixels:
        """Return that image as (H, W, 3) bytes."""
        return self.at_full_depth(content, row, as_stored=as_stored).first_in_bytes()

    def picture(self, row: int) -> Pixels:
        """Read and decode one image."""
        return self.decode(next(self.contents(row)), row)


class ImageFiles(ImageSet):
    """The image files of a folder and its subfolders, or of a zip file, sorted by name."""

    row_names: list[str]

    def __init__(self, path: PathLike, value_range: ValueRange) -> None:
        self.name, self.value_range = str(path), as_value_range(value_range)
        self._root = Path(path).absolute()
        with reading(path):
            found = list(_walk(self._root) if self._root.is_dir() else _zip_members(self._root))
        self._members = files = in_alphabetical_order(list(filter(_is_image, found)))
        # A name that is not valid UTF-8 can be opened but not printed.
        self.row_names = [name.encode(errors="replace").decode() for name in self._members]
        others = [name for name in found if not _is_image(name)]
        label_file = find_label_file(files, others) if files else None
        skipped = _describe_skipped([name for name in others if name != label_file])
        if not files:
            raise InputError(
                f"{path} holds no images{', only ' + skipped if skipped else ''}. "
                f"These count as images: {' '.join(IMAGE_SUFFIXES)}."
            )
        if label_file:
            (content,) = self._read([label_file])
            self.labels, notes = labels_from_file(content, label_file, self.row_names, self.name)
        else:
            self.labels, notes = labels_from_folders(self.row_names, self.name)
        if example := surprise_in_order(self.row_names):
            notes.append(f"The images of {path} are in alphabetical order: {example}.")
        if skipped:
            notes = [*notes, f"The images in {path} were read without its {skipped}."]
        self.notes = tuple(notes)

    def __len__(self) -> int:
        return len(self._members)

    def contents(self, start: int = 0) -> Iterator[bytes]:
        """Yield each file's bytes."""
        return self._read(self._members[start:])

    def _read(self, members: list[str]) -> Iterator[bytes]:
        if self._root.is_dir():
            for member in members:
                file, name = self._root / member, f"{self.name}/{member}"
                with reading(name):
                    check_limit(name, file.stat().st_size, MAX_IMAGE_BYTES, "bytes")
                    yield file.read_bytes()
            return
        with reading(self.name), zipfile.ZipFile(self._root) as archive:
            entries = {_member_name(entry): entry for entry in archive.infolist()}
            for member in members:
                name = f"{self.name}/{member}"
                with reading(name):
                    check_limit(name, entries[member].file_size, MAX_IMAGE_BYTES, "bytes")
                    yield archive.read(entries[member])

    def at_full_depth(self, content: bytes, row: int, *, as_stored: bool = False) -> ImageBatch:
        """Decode one file."""
        return decode(
            content, f"{self.name}/{self.row_names[row]}", self.value_range, as_stored=as_stored
        )


class ImageArray(ImageSet):
    """The images of one array, in memory or in a file."""

    def __init__(
        self, array: NDArray[Any] | StoredArray, name: str, value_range: ValueRange
    ) -> None:
        self.name, self.value_range, self._array = name, as_value_range(value_range), array
        self._channels_first = has_channels_first(array.shape, name)
        height, width = array.shape[2:] if self._channels_first else array.shape[1:3]
        check_limit(f"Each image of {name}", height * width, MAX_IMAGE_PIXELS, "pixels")
        self.notes = self._doubts_about_range()

    def __len__(self) -> int:
        return len(self._array)

    def contents(self, start: int = 0) -> Iterator[NDArray[Any]]:
        """Yield each image's values."""
        array = self._array
        return array.rows(start) if isinstance(array, StoredArray) else iter(array[start:])

    def at_full_depth(
        self, content: NDArray[Any], row: int, *, as_stored: bool = False
    ) -> ImageBatch:
        """Convert one image's values."""
        values = np.moveaxis(content, 0, -1) if self._channels_first else content
        return in_rgb(values, f"Image {row} of {self.name}", self.value_range, as_stored=as_stored)

    def load(self) -> NDArray[Any]:
        """Return all the values as they are stored."""
        return self._array.load() if isinstance(self._array, StoredArray) else self._array

    def _doubts_about_range(self) -> tuple[str, ...]:
        """Point out values from 0 to 1 that are read on another scale."""
        kind = self._array.dtype
        # One option serves all inputs, and may have been meant for another of them.
        scale = (0, 255) if kind == np.uint8 else self.value_range if kind.kind == "f" else None
        if scale in (None, (0, 1)):
            return ()
        first = islice(self.contents(), _IMAGES_CHECKED)
        if not all(image.min() >= 0 and image.max() <= 1 for image in first):
            return ()
        return (
            f"{self.name} was read with the value range {scale}, but its first images lie within "
            "0 to 1. If that is their range, the scores are wrong.",
        )


def load_images(
    source: PathLike | ArrayLike,
    *,
    size: tuple[int, int] | None = None,
    value_range: tuple[float, float] | None = None,
) -> NDArray[Any]:
    """Read a whole set of images into memory, for the metrics that work on pixels.

    Parameters
    ----------
    source
        A folder, a zip file, an npy or npz batch, or an array. Files are in alphabetical order,
        with a warning if that puts 10.png before 2.png.
    size
        The (height, width) to stretch every image to. Without it, all must have one size.
    value_range
        The values of black and white in images that are not 8-bit; see :func:`load_samples`.

    Returns
    -------
    numpy.ndarray
        RGB of shape (images, height, width, 3): bytes, or if a file has more than 8 bits and no
        ``size`` is given, float32 from 0 to 1. The paired metrics match two such arrays by
        the names of their files, and anything computed from them by position.
    """
    if size is not None:
        if np.shape(size) != (2,):
            raise InputError(f"size must be (height, width), not {size!r}.")
        size = as_count(size[0], "size"), as_count(size[1], "size")
    images = open_images(source, value_range)
    stack = decode_all(images, size)
    if images.row_names is None:
        return stack
    if example := surprise_in_order(images.row_names):
        warnings.warn(
            f"The images of {images.name} are in alphabetical order: {example}. Mind this when you "
            "match them with labels or other images by position.",
            GanevalWarning,
            stacklevel=2,
        )
    return LoadedImages.of(stack, images.row_names)


def decode_all(images: ImageSet, size: tuple[int, int] | None = None) -> NDArray[Any]:
    """Decode every image into one array, stretched to ``size`` if that is given."""
    stack: NDArray[Any] = np.empty(
        (len(images), *(size or images.picture(0).shape[:2]), 3), np.uint8
    )
    for row, content in enumerate(images.contents()):
        image = images.at_full_depth(content, row)
        is_deep = image.pixels.dtype != np.uint8 and size is None and isinstance(images, ImageFiles)
        if is_deep and stack.dtype == np.uint8:
            stack = stack / np.float32(255)
        pixels: Any = image.first_in_bytes() if stack.dtype == np.uint8 else image.scaled(0)
        if size is None and pixels.shape != stack.shape[1:]:
            names = images.row_names or ()
            raise InputError(
                f"{images.name} has images of several sizes: {names[0]} is {stack.shape[1:3]} and "
                f"{names[row]} is {pixels.shape[:2]}. Pass size=(height, width)."
            )
        stack[row] = pixels if size is None else resize(pixels, *size)
    return stack


def holds_images(path: Path) -> bool:
    """Whether a zip file has any image in it."""
    with reading(path):
        return any(map(_is_image, _zip_members(path)))


def open_images(source: PathLike | ArrayLike, value_range: ValueRange) -> ImageSet:
    """Open a folder, a zip, npy or npz file, or an array, without decoding any image."""
    if not isinstance(source, str | os.PathLike):
        return ImageArray(stack_images(source, "images"), "images", value_range)
    path = existing_path(source)
    suffix = path.suffix.lower()
    if path.is_dir() or suffix == ".zip":
        return ImageFiles(path, value_range)
    if suffix not in (".npy", ".npz"):
        raise InputError(f"{path} is not a folder of images, nor a zip, npy or npz file.")
    key = choose_key(path, list_keys(path), None) if suffix == ".npz" else None
    return ImageArray(StoredArray.find(path, key), str(path), value_range)


def _walk(folder: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[str]:
    """Yield relative file names, following links to folders unless they lead round in a circle."""
    ancestors = (*ancestors, folder.resolve())
    with os.scandir(folder) as entries:
        listing = [(entry.name, entry.is_dir()) for entry in entries]
    for name, is_folder in listing:
        if not is_folder:
            yield name
        elif (folder / name).resolve() not in ancestors:
            yield from (f"{name}/{inner}" for inner in _walk(folder / name, ancestors))


def _zip_members(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        names = [_member_name(entry) for entry in archive.infolist() if not entry.is_dir()]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path} holds more than one file called {repeated[0]}. Zip it again.")
    return names


def _member_name(entry: zipfile.ZipInfo) -> str:
    return str(PurePosixPath(entry.filename.replace("\\", "/")))  # Windows tools write backslashes


def _is_image(name: str) -> bool:
    # Hidden folders hold copies (.ipynb_checkpoints), and ._name.png is a macOS resource fork.
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))
    return not hidden and PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES


def _describe_skipped(names: list[str]) -> str:
    if not names:
        return ""
    suffixes = Counter(PurePosixPath(name).suffix.lower() or "no extension" for name in names)
    kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in sorted(suffixes.most_common(5)))
    return f"{len(names):,} hidden or non-image file{'s' * (len(names) > 1)} ({kinds})"
