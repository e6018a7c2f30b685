"""NumPy's npy and npz files, including those that other evaluation tools write."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.base.errors import InputError, require
from ganeval_numba.base.storage import NUMPY_READ_ERRORS, PathLike
from ganeval_numba.data.limits import MAX_VALUES, check_limit

# The entries of clean-fid, dgm-eval, StudioGAN, numpy.savez and guided-diffusion, and plain names.
SAMPLE_KEYS = ("feats", "reps", "real_feats", "features", "samples", "images", "arr_0")
LABEL_KEYS = ("labels", "real_labels")
PROBABILITY_KEYS = ("probabilities", "real_probs")


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Report NumPy's and zipfile's failures as a fault of the file."""
    try:
        yield
    except InputError:
        raise
    except NUMPY_READ_ERRORS as error:
        raise InputError(f"Cannot read {path}. Is it cut off or damaged? ({error})") from error


@dataclass(frozen=True)
class StoredArray:
    """An array in an npy file, or one entry of an npz file, of which only the header was read."""

    path: Path
    key: str | None
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fortran_order: bool
    offset: int

    @classmethod
    def find(cls, path: PathLike, key: str | None = None) -> "StoredArray":
        """Read the header. Pickled arrays are refused, since loading one can run code."""
        with reading(path), _open(Path(path), key) as file:
            old = np.lib.format.read_magic(file) == (1, 0)
            read_header = (
                np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            )
            shape, fortran_order, dtype = read_header(file)
            offset = file.tell()
        if dtype.hasobject:
            name = path if key is None else f"{key} in {path}"
            raise InputError(
                f"{name} holds pickled Python objects, which are never "
                "loaded. Save a rectangular array of numbers or of str instead."
            )
        return cls(Path(path).absolute(), key, shape, dtype, fortran_order, offset)

    def __len__(self) -> int:
        return self.shape[0]

    def load(self) -> NDArray[Any]:
        """Return the whole array. It is never mapped, since a training loop rewrites its files."""
        check_limit(str(self.path), math.prod(self.shape), MAX_VALUES, "values")
        with reading(self.path), _open(self.path, self.key) as file:
            return np.lib.format.read_array(file)

    def rows(self, start: int = 0) -> Iterator[NDArray[Any]]:
        """Yield the array's rows from ``start`` on, holding one at a time."""
        if self.fortran_order:  # a row is scattered over the file
            yield from self.load()[start:]
            return
        size = math.prod(self.shape[1:]) * self.dtype.itemsize
        with reading(self.path), _open(self.path, self.key) as file:
            file.seek(self.offset + start * size)
            for _ in range(start, len(self)):
                yield np.frombuffer(file.read(size), self.dtype).reshape(self.shape[1:])


def list_keys(path: PathLike) -> list[str]:
    """Return the names of an npz file's arrays."""
    with reading(path), zipfile.ZipFile(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]


def choose_key(path: PathLike, keys: list[str], key: str | None) -> str:
    """Return the entry that holds the samples, or ``"mu"`` for a file of statistics."""
    if key in keys:
        return key
    if keys in (["mu"], ["sigma"]):
        raise InputError(f"{path} holds only {keys[0]}. Statistics need both mu and sigma.")
    others = [name for name in keys if name not in LABEL_KEYS + PROBABILITY_KEYS]
    known = [name for name in SAMPLE_KEYS if name in keys]
    if known == ["arr_0"] and "arr_1" in keys:
        # numpy.savez(file, real, fake) must not pass for one set; guided-diffusion adds labels.
        known += ["arr_1"] if len(StoredArray.find(path, "arr_1").shape) > 1 else []
    candidates = known or (["mu"] if {"mu", "sigma"} <= set(keys) else others)
    # One key serves all inputs, and "mu" is meant for those that hold statistics.
    if len(candidates) == 1 and (key in (None, "mu") or len(others) == 1 or candidates == ["mu"]):
        return candidates[0]
    wanted = "" if key is None else f" but no {key!r}"
    raise InputError(
        f"{path} has the entries {keys[:10]}{wanted}. Say which holds the samples with key (--key)."
    )


@contextmanager
def _open(path: Path, key: str | None) -> Iterator[IO[bytes]]:
    if key is None:
        with path.open("rb") as file:
            yield file
    else:
        with zipfile.ZipFile(path) as archive, archive.open(f"{key}.npy") as entry:
            yield entry


TENSOR_SUFFIXES = (".pt", ".pth")

# Before this release, a file could get round ``weights_only`` (CVE-2025-32434).
_FIRST_SAFE_TORCH = "2.6"


def read_tensors(path: Path) -> Any:
    """Return a file's tensor, or its list, tuple or dictionary of tensors, on the CPU."""
    torch = require("torch", "vision")
    if torch.__version__ < _FIRST_SAFE_TORCH:  # PyTorch's version compares number by number
        raise InputError(
            f"PyTorch {torch.__version__} cannot read {path} safely. Upgrade it to "
            f"{_FIRST_SAFE_TORCH} or later, or save the samples with numpy.save."
        )
    check_limit(str(path), path.stat().st_size, 4 * MAX_VALUES, "bytes")
    try:
        with ignoring(UserWarning):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged file fails in many ways
        raise InputError(
            f"{path} is damaged, or it holds other objects than tensors. Those are never loaded, "
            "since that can run code. Save a tensor of samples with torch.save, or an array with "
            "numpy.save."
        ) from error
    members = content.values() if isinstance(content, Mapping) else content
    tensors = [content] if torch.is_tensor(content) else members
    if not hasattr(tensors, "__iter__") or isinstance(tensors, str | bytes):
        raise InputError(f"{path} holds {content!r:.60} in place of a tensor of samples.")
    # A tensor that repeats its values can be far larger than its file.
    values = sum(each.numel() for each in tensors if torch.is_tensor(each))
    check_limit(str(path), values, MAX_VALUES, "values")
    return content
