"""The one style of progress bar: on stderr in a terminal, and as one changing line in Jupyter."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

#: Set to 0 where nobody watches, as the notebook runner does, to show only bars that are asked for.
WATCHED_VARIABLE = "GANEVAL_PROGRESS"


def progress_bar(
    steps: Iterable[Any] | None = None,
    *,
    label: str,
    enabled: bool,
    total: int | None = None,
) -> "tqdm[Any]":
    """Return a bar that appears only once the work has taken a second, and leaves nothing."""
    place: dict[str, Any] = {"file": _NotebookLine(), "position": 0} if _in_jupyter() else {}
    return tqdm(
        steps, desc=label, total=total, disable=not enabled, delay=1.0, leave=False, **place
    )


def is_watched() -> bool:
    """Whether someone would see a bar: in a terminal, or in a notebook."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    return os.environ.get(WATCHED_VARIABLE) != "0" and (is_terminal or _in_jupyter())


def _in_jupyter() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


class _NotebookLine:
    """Takes a bar's text. On stderr, Jupyter would keep every state of it, in a red box."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        content = {"text/plain": text.strip()} if text.strip() else {}
        if self._handle is not None:
            self._handle.update(content, raw=True)
        elif content:
            self._handle = display(content, raw=True, display_id=True)

    def flush(self) -> None:
        pass
