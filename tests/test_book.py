"""The book's own parts. `.ci/run` builds the whole of it."""

import importlib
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

    assert listed == sorted([*expected, "self", "/CHANGELOG", "/CONTRIBUTING"]), (
        "see docs/book/contents.py"
    )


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
