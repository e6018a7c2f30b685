"""Finding the notebooks, in an installed wheel or in a checkout."""

from collections.abc import Iterable
from pathlib import Path

import jupytext
from nbformat import NotebookNode

from ganeval_numba.core.errors import InputError

#: Notebooks up to this number reproduce the report.
LAST_OF_REPORT = 7


def notebook_folder() -> Path:
    """Return the folder of notebook sources: the wheel's own, else the checkout's."""
    package = Path(__file__).parents[2]
    packaged = package / "notebooks"
    return packaged if packaged.is_dir() else package.parent / "notebooks"


def notebook_names() -> list[str]:
    """Return every notebook's name, in order."""
    return sorted(path.stem for path in notebook_folder().glob("[0-9][0-9]_*.py"))


def resolve(spelling: str) -> str:
    """Return the notebook meant by a full name, a number, a name without its number, or a path."""
    wanted = Path(spelling).stem.lower()
    for name in notebook_names():
        if wanted in (name, name[3:]) or wanted.zfill(2) == name[:2]:
            return name
    raise InputError(
        f"There is no notebook {spelling!r}. Choose from: {', '.join(notebook_names())}."
    )


def select(spellings: Iterable[str], everything: bool) -> list[str]:
    """Return the named notebooks; with no names, the report's, or with ``everything``, all."""
    named = list(dict.fromkeys(map(resolve, spellings)))
    if named and everything:
        raise InputError("Give notebook names or --all, not both.")
    return named or [n for n in notebook_names() if everything or int(n[:2]) <= LAST_OF_REPORT]


def read_notebook(name: str) -> NotebookNode:
    """Read a notebook from its percent-format source."""
    return jupytext.read(notebook_folder() / f"{name}.py")
