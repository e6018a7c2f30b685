"""The book's own parts. `.ci/run` builds the whole of it."""

import importlib
import io
from pathlib import Path

import pytest

from ganeval_numba.companion.runner.catalogue import notebook_names

ROOT = Path(__file__).parents[1]


@pytest.fixture
def extension(monkeypatch):
    pytest.importorskip("myst_nb", reason="needs the docs extra")
    monkeypatch.syspath_prepend(ROOT / "docs/book")
    return importlib.import_module


def test_the_book_holds_every_page_and_notebook_once(extension):
    contents = extension("contents")
    words = [word for words in contents.PARTS.values() for word in words.split()]
    expected = [f"docs/{page.stem}" for page in ROOT.glob("docs/*.md")]
    expected += [f"notebooks/{name}" for name in notebook_names()]

    listed = sorted(map(contents.document_of, words))

    assert listed == sorted([*expected, "self", "/CONTRIBUTING"]), "see docs/book/contents.py"


def test_formulas_need_no_script_and_an_unknown_command_is_a_warning(extension, tmp_path):
    from sphinx.application import Sphinx
    from sphinx.util.docutils import docutils_namespace

    (tmp_path / "index.rst").write_text(r"Half is :math:`\frac{1}{2}`, not :math:`\halve{1}`.")
    settings = {"extensions": ["formulas"], "html_math_renderer": "mathml"}
    warnings = io.StringIO()
    with docutils_namespace():
        folders = tmp_path, None, tmp_path / "out", tmp_path / "trees"
        Sphinx(*folders, "html", settings, status=None, warning=warnings).build()

    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert "<mfrac>" in page
    assert "mathjax" not in page.lower()
    assert warnings.getvalue().count("cannot draw") == 1
    assert r"\halve" in warnings.getvalue()


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("the mean of |F|² / n", r"the mean of \|F\|² / n"),
        ("``int | None`` and |x|", r"``int | None`` and \|x\|"),
        (">>> a | b", ">>> a | b"),
    ],
)
def test_an_absolute_value_in_a_docstring_stays_one(extension, line, written):
    lines = [line]

    extension("api_pages").keep_bars(lines)

    assert lines == [written]
