"""Samples, figures and tables in forms that a page can hold without other files."""

import base64
import io
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from ganeval_numba.base.checks import IntArray
from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.base.storage import to_csv
from ganeval_numba.data.images.pixels import Pixels
from ganeval_numba.data.samples import Samples
from ganeval_numba.display.plots.style import figure_bytes

#: Columns shown of a row of features, and of a row of a table.
MAX_COLUMNS, MAX_TABLE_COLUMNS = 8, 16

_THUMBNAIL_SIDE = 192
_LOSSLESS_SIDE = 64
_ROWS_FOR_SCALE = 2000


class Thumbnail(NamedTuple):
    """A picture as a data URI. A tiny one is enlarged without smoothing."""

    uri: str
    is_tiny: bool


class Example(NamedTuple):
    """One sample, as a picture or a text if it is one, and otherwise as some of its values."""

    name: str
    picture: Thumbnail | None
    text: str | None
    values: list[str]


def examples(samples: Samples, rows: IntArray, values: pd.DataFrame) -> list[Example]:
    """Return some rows of a set, given the ``values`` to show. Pictures are read only now."""
    digits = 10 if samples.is_table else 4
    return [
        Example(
            samples.row_name(row),
            _thumbnail(samples.picture(row)) if samples.picture else None,
            samples.texts[row] if samples.texts else None,
            [_cell(cell, digits) for cell in cells],
        )
        for row, cells in zip(rows.tolist(), values.itertuples(index=False), strict=True)
    ]


def telling_columns(samples: Samples, rows: IntArray, reference: Samples) -> IntArray:
    """Return the few columns in which ``rows`` lie the most deviations from the usual values."""
    if samples.width <= MAX_COLUMNS:
        return np.arange(samples.width)
    usual = np.asarray(reference)
    usual = usual[:: 1 + len(usual) // _ROWS_FOR_SCALE].astype(np.float64)
    offsets = np.abs(np.asarray(samples)[rows] - usual.mean(axis=0)).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):  # 0 / 0 sorts last, as it should
        return np.sort(np.argsort(-offsets / usual.std(axis=0), kind="stable")[:MAX_COLUMNS])


def figure_uri(figure: Figure) -> str:
    """Return a figure as SVG."""
    with ignoring(UserWarning):  # of glyphs that Matplotlib lacks, but the browser draws the text
        return _data_uri("image/svg+xml", figure_bytes(figure, "svg"))


def csv_uri(table: pd.DataFrame) -> str:
    """Return a table as CSV, with the mark by which spreadsheets recognise UTF-8."""
    return _data_uri("text/csv", to_csv(table).encode("utf-8-sig", errors="replace"))


def _cell(cell: Any, digits: int) -> str:
    """Spell a cell as a file would. A gap is empty."""
    if pd.isna(cell):
        return ""
    if isinstance(cell, float | np.floating):
        # A rounded value stands in full, and one with a model's long tail of digits is cut.
        if float(f"{cell:.{digits}g}") != cell:
            digits = min(digits, 5 if abs(float(cell)) < 1e5 else digits)
        return f"{cell:.{digits}g}".replace("-", "−")
    return str(cell).removesuffix(" 00:00:00")


def _thumbnail(pixels: Pixels) -> Thumbnail:
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    is_tiny = max(image.size) <= _LOSSLESS_SIDE
    kind = "png" if is_tiny else "jpeg"
    image.save(buffer, kind, quality=85)
    return Thumbnail(_data_uri(f"image/{kind}", buffer.getvalue()), is_tiny)


def _data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
