"""The manual's examples run, and its links lead somewhere."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

import ganeval_numba as ge
from ganeval_numba.base.errors import MissingExtraError
from ganeval_numba.companion.runner.catalogue import notebook_names

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def with_examples():
    for page in PAGES:
        if EXAMPLE.search(text := page.read_text("utf-8")):
            marks = [pytest.mark.slow] if "<!-- slow -->" in text else []
            yield pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", list(with_examples()))
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    try:
        for example in EXAMPLE.findall(page.read_text("utf-8")):
            exec(compile(example, page.name, "exec"), namespace)
    except (MissingExtraError, ModuleNotFoundError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name != "torch":
            raise
        pytest.skip(f"needs an extra: {error}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_notebook_and_page():
    readme = PAGES[0].read_text("utf-8")
    links = [f"(notebooks/{name}.ipynb)" for name in notebook_names()]
    links += [f"(docs/{page.name})" for page in PAGES[1:]]

    assert [link for link in links if link not in readme] == []


def test_the_api_page_names_every_namespace():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    namespaces = [name for name in ge.__all__ if inspect.ismodule(getattr(ge, name))]

    assert [name for name in namespaces if f"[`ge.{name}`]" not in page] == []


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(ROOT.glob("ganeval_numba/**/*.py")) if b">>> " in path.read_bytes()],
    ids=lambda path: path.stem,
)
def test_the_docstrings_examples_run(path):
    module = importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    failed, attempted = doctest.testmod(module, optionflags=doctest.NORMALIZE_WHITESPACE)

    assert attempted > 0
    assert failed == 0
