"""The look of every figure, and saving a figure with repeatable bytes."""

import io
import re
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib.figure
import matplotlib.style

from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.concurrency import exclusive
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike, atomic_path

BLUE, RED, GREEN, ORANGE, PURPLE, GREY = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#555555",
)  # fmt: skip

#: Applied over Matplotlib's defaults, so neither a user's settings nor the inline backend's count.
STYLE: list[Any] = ["default", Path(__file__).with_name("style.mplstyle")]

# Dates and version strings would make equal figures differ in their bytes.
_BLANK_METADATA: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None},
}

_MOST_NAMED = 12

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Figure(matplotlib.figure.Figure):
    """A figure that a notebook can show even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self)


def styled(draw: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Run a plotting function under the project's style, leaving the caller's untouched."""

    @wraps(draw)
    def draw_in_style(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        # Matplotlib's settings belong to the whole process.
        with exclusive("Matplotlib"), matplotlib.style.context(STYLE):
            return draw(*args, **kwargs)

    return draw_in_style


def plain_text(text: str) -> str:
    """Keep a user's label as text: Matplotlib would read ``$...$`` in it as mathematics."""
    return text.replace("$", r"\$")


def short_label(name: object, length: int = 28) -> str:
    """Fit a user's name on one line of a figure, as plain text. Its middle goes first."""
    text = str(name) if str(name).isprintable() else repr(str(name))[1:-1]
    half = length // 2
    return plain_text(text if len(text) <= length else f"{text[:half]}…{text[1 - half :]}")


def title_text(title: object) -> str:
    """Keep a title as text, but for the report's two symbols, ``$p_r$`` and ``$p_g$``."""
    return re.sub(r"\\\$(p_[rg])\\\$", r"$\1$", plain_text(str(title)))


def check_named(values: object, name: str, example: str) -> None:
    """Refuse anything but a mapping with as many entries as one figure has room for."""
    if not isinstance(values, Mapping) or not 1 <= len(values) <= _MOST_NAMED:
        raise InputError(f"{name} must be a dictionary of 1 to {_MOST_NAMED} entries: {example}.")


@styled
def figure_bytes(figure: matplotlib.figure.Figure, file_format: str = "png") -> bytes:
    """Render a figure as png, pdf or svg."""
    metadata = _BLANK_METADATA[as_choice(file_format, "The figure's format", _BLANK_METADATA)]
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, metadata=metadata)
    return buffer.getvalue()


def save_figure(figure: matplotlib.figure.Figure, path: PathLike) -> None:
    """Save a figure as .png, .pdf or .svg. In one environment, equal figures give equal files."""
    content = figure_bytes(figure, Path(path).suffix.lower().lstrip("."))
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)
