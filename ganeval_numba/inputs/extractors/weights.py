"""What the pretrained extractors share: a fingerprint of their files, and a device."""

import hashlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ganeval_numba.core.errors import InputError
from ganeval_numba.core.extras import require

CPU_PASS_SIZE = 4


def fingerprint(files: Iterable[Path]) -> str:
    """Return a short hash of the files' contents, wherever they lie."""
    combined = hashlib.sha256()
    for path in files:
        try:
            with path.open("rb") as file:
                combined.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"Cannot read the model file {path}: {error.strerror}.") from error
    return combined.hexdigest()[:16]


def best_device(torch: Any) -> str:
    """Return a GPU if PyTorch sees one, and otherwise the CPU."""
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def own_precision(device: str) -> AbstractContextManager[Any]:
    """Suspend a training loop's mixed precision, which would round the features of one side."""
    return require("torch", "vision").autocast(device, enabled=False)


def in_passes(images: Any, device: str) -> Iterable[Any]:
    """Split a batch for the CPU, which is a quarter faster when activations stay small."""
    return images.split(CPU_PASS_SIZE) if device == "cpu" else [images.to(device)]


def first_line(error: Exception) -> str:
    """Return the gist of another library's error."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
