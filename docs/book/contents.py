"""A Sphinx extension that orders the book, so that its pages need no markup of Sphinx's."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from ganeval_numba.companion.runner.catalogue import notebook_names, read_notebook, resolve

#: Each part's pages. A number is a notebook, and any other word a page of ``docs/``.
PARTS = {
    "Start here": "self notebooks glossary",
    "The report, figure by figure": "report 01 02 03 04 05 06 07 08 gan",
    "Your own model": """
        16 scorecard reading which-metric inputs tables 25 privacy 27 images 18 text 20
        training-loop 26 11 compare 24 refine structure 28 29
    """,
    "The methods": """
        metrics 14 15 17 22 divergences 09 10 12 13
        image-and-model-methods 19 23 human-studies 21
    """,
    "Reference": "api cli accuracy speed architecture /CHANGELOG /CONTRIBUTING",
}

_MOST_LINES_SHOWN = 6


def setup(app: Sphinx) -> dict[str, bool]:
    """Connect to Sphinx."""
    app.connect("config-inited", _include_notebooks)
    app.connect("source-read", _add_contents)
    app.connect("source-read", _fold_long_code)
    app.connect("html-page-context", _link_figures)
    app.connect("build-finished", _copy_front_page)
    return {"parallel_read_safe": True}


def document_of(word: str) -> str:
    """Return Sphinx's name for a word of ``PARTS``."""
    if word.isdigit():
        return f"notebooks/{resolve(word)}"
    return word if word == "self" or word.startswith("/") else f"docs/{word}"


def _include_notebooks(_: Sphinx, config: Config) -> None:
    config.include_patterns += [f"notebooks/{name}.ipynb" for name in notebook_names()]


def _add_contents(app: Sphinx, document: str, source: list[str]) -> None:
    if document == app.config.root_doc:
        for caption, words in PARTS.items():
            entries = "\n".join(map(_entry, words.split()))
            source[0] += f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n\n{entries}\n```\n"


def _entry(word: str) -> str:
    if word.isdigit():  # the pages refer to a notebook by its number
        opening = next(c for c in read_notebook(resolve(word)).cells if c.cell_type == "markdown")
        return f"{word} · {opening.source.splitlines()[0].lstrip('# ')} <{document_of(word)}>"
    return "Overview <self>" if word == "self" else document_of(word)


def _fold_long_code(_: Sphinx, document: str, source: list[str]) -> None:
    """Put long cells behind a button, so that a notebook reads as prose, and describe figures."""
    if document.startswith("notebooks/"):
        notebook = json.loads(source[0])
        for cell in notebook["cells"]:
            code = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
            if len(code.splitlines()) > _MOST_LINES_SHOWN or "notebook.say(" in code:
                cell["metadata"].setdefault("tags", []).append("hide-input")
            for output in cell.get("outputs", []):
                if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                    cell["metadata"]["mystnb"] = {"image": {"alt": alt}}
        source[0] = json.dumps(notebook)


def _link_figures(_: Sphinx, __: str, ___: str, context: dict[str, Any], ____: object) -> None:
    """Let each figure open at its full size, and a link to a figure show it and not save it."""
    body = re.sub(r' download=""(?= href="[^"]*\.png")', "", context.get("body", ""))
    context["body"] = re.sub(r'<img [^>]*src="([^"]*\.png)"[^>]*>', r'<a href="\1">\g<0></a>', body)


def _copy_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.name == "html":
        shutil.copy(Path(app.outdir, f"{app.config.root_doc}.html"), Path(app.outdir, "index.html"))
