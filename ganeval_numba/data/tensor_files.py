"""Files that ``torch.save`` wrote, of which only tensors and plain containers are ever read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.base.errors import InputError, require
from ganeval_numba.data.limits import MAX_VALUES, check_limit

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
