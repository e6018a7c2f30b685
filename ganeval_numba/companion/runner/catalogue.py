"""Finding the notebooks, in an installed wheel or in a checkout."""

import re
from collections.abc import Iterable
from pathlib import Path

import jupytext
from nbformat import NotebookNode

from ganeval_numba.base.errors import InputError
from ganeval_numba.companion.runner.committed import committed_results

#: Notebooks up to this number reproduce the report.
LAST_OF_REPORT = 7


def notebook_folder() -> Path:
    """Return the folder of notebook sources: the wheel's own, else the checkout's."""
    package = Path(__file__).parents[2]
    packaged = package / "notebooks"
    return packaged if packaged.is_dir() else package.parent / "notebooks"


def notebook_names() -> list[str]:
    """Return every notebook's name, in order, leaving out a user's copies and scratch work.

    A notebook's number names its files, so it belongs to one notebook: the project's, if any.
    """
    names = sorted(p.stem for p in notebook_folder().glob("[0-9][0-9]_*.py") if _runs_as_itself(p))
    if len({name[:2] for name in names}) < len(names):
        committed = committed_results()
        names.sort(key=lambda name: (name not in committed, len(name)))
    return sorted({name[:2]: name for name in reversed(names)}.values())


def _runs_as_itself(source: Path) -> bool:
    text = source.read_text("utf-8", errors="replace")
    recorded_as = re.search(r"""^[^#\n]*\bNotebook\(\s*["'](.+?)["']""", text, re.MULTILINE)
    return recorded_as[1] == source.stem if recorded_as else '"parameters"' in text


def resolve(spelling: str) -> str:
    """Return the notebook meant by a full name, a number, a name without its number, or a path."""
    wanted = Path(spelling).stem.lower()
    for name in notebook_names():
        if wanted in (name, name[3:]) or wanted.zfill(2) == name[:2]:
            return name
    if any(path.stem.lower() == wanted for path in notebook_folder().iterdir() if path.is_file()):
        raise InputError(
            f"{spelling} is a copy or a notebook of your own. To run it here, give it a number "
            "that no other has, as in 90_mine, and the same name in its `Notebook(...)` line."
        )
    raise InputError(
        f"There is no notebook {spelling!r}. Choose from: {', '.join(notebook_names())}."
    )


def select(spellings: Iterable[str], everything: bool) -> list[str]:
    """Return the named notebooks; with no names, the report's, or with ``everything``, all."""
    named = list(dict.fromkeys(map(resolve, spellings)))
    if named and everything:
        raise InputError("Give notebook names or --all, not both.")
    return named or [n for n in notebook_names() if everything or is_of_report(n)]


def is_of_report(name: str) -> bool:
    """Say whether a notebook is one of those that reproduce the report."""
    return int(name[:2]) <= LAST_OF_REPORT


def read_notebook(name: str) -> NotebookNode:
    """Read a notebook from its percent-format source."""
    return jupytext.read(notebook_folder() / f"{name}.py")
