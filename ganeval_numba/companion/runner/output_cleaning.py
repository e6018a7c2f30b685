"""Making a cell's outputs fit to commit: small, and the same after every run on any machine."""

import base64
import io
import re
import tempfile
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_output
from PIL import Image

from ganeval_numba.base.storage import cache_directory

_KEPT_TYPES = ("image/png", "text/markdown", "text/html", "text/latex", "text/plain")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_TEMPORARY = re.compile(re.escape(tempfile.gettempdir()) + r"[/\\][\w.-]+")
_WHOLE_PAGE = re.compile(r"<iframe|<script|data:image/")  # such pages embed other people's data


def clean_outputs(outputs: list[NotebookNode], output_dir: str) -> list[NotebookNode]:
    """Return what a reader should see of a cell that ran with this ``output_dir``.

    Standard error is left out, since progress bars and warnings depend on the machine and on its
    caches. Printed text is joined, since a kernel cuts it into pieces by the clock.
    """
    kept: list[NotebookNode] = []
    for output in outputs:
        if output.get("name") == "stdout":
            earlier = kept.pop().text if kept and kept[-1].output_type == "stream" else ""
            kept.append(new_output("stream", text=earlier + output.text))
        elif data := _clean_data(output.get("data", {}), output_dir):
            metadata = {kind: value for kind, value in output.metadata.items() if kind in data}
            kept.append(new_output("display_data", data, metadata=metadata))
    for printed in (output for output in kept if output.output_type == "stream"):
        printed.text = _portable(printed.text, output_dir)
    return kept


def _clean_data(data: dict[str, str], output_dir: str) -> dict[str, str]:
    if any("widget" in kind for kind in data):  # a library's progress bar
        return {}
    kept = {kind: data[kind] for kind in _KEPT_TYPES if kind in data}
    if _WHOLE_PAGE.search(kept.get("text/html", "")):
        del kept["text/html"]
    if kept.get("text/plain", "").startswith("<IPython."):
        del kept["text/plain"]
    return {
        kind: _with_palette(value) if kind == "image/png" else _portable(value, output_dir)
        for kind, value in kept.items()
    }


def _portable(text: str, output_dir: str) -> str:
    """Replace this run's folders, and leave out the addresses of objects."""
    folders = {
        output_dir: "figures",
        str(cache_directory("models").parent): "CACHE",
        str(Path(output_dir).absolute().parents[1]): ".",
    }
    for folder, shown in folders.items():
        text = re.sub(rf"(?<![\w.<]){re.escape(folder)}\b", shown, text)
    return _ADDRESS.sub("", _TEMPORARY.sub("TEMP", text))


def _with_palette(encoded: str) -> str:
    """Return a PNG with at most 256 colours, which takes about a third of the space."""
    with Image.open(io.BytesIO(base64.b64decode(encoded))) as image:
        colours = image.convert("RGB")
    # Median cut would keep the common colours exactly, but lose those of thin lines.
    reduced = colours.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    buffer = io.BytesIO()
    reduced.save(buffer, "png", optimize=True)
    return base64.b64encode(buffer.getvalue()).decode()
