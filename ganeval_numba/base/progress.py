"""The one style of progress bar."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(
    steps: Iterable[Any] | None = None,
    *,
    label: str,
    enabled: bool,
    total: int | None = None,
) -> "tqdm[Any]":
    """Return a bar on stderr that appears only once the work has taken a second."""
    return tqdm(steps, desc=label, total=total, disable=not enabled, delay=1.0, leave=False)
