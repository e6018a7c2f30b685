import os
import subprocess
from pathlib import Path

import jupytext
import nbformat
import pytest

from ganeval_numba.base.errors import InputError
from ganeval_numba.companion.runner.catalogue import notebook_folder, notebook_names, read_notebook
from ganeval_numba.companion.runner.pairing import content, sync
from ganeval_numba.companion.runner.parameters import OUTPUT_PARAMETERS, declared_parameters


@pytest.mark.parametrize("name", notebook_names())
def test_every_notebook_has_an_equal_twin_parameters_and_a_test(name):
    source = read_notebook(name)
    twin = nbformat.read(notebook_folder() / f"{name}.ipynb", as_version=4)

    assert content(twin) == content(source), "run `invoke sync`"
    assert set(OUTPUT_PARAMETERS) < set(declared_parameters(source))
    assert (Path(__file__).parents[2] / "notebooks" / f"test_{name}.py").exists()


@pytest.fixture
def pair(tmp_path):
    source, twin = tmp_path / "01_a.py", tmp_path / "01_a.ipynb"
    source.write_text('# %% tags=["parameters"]\nvalue = "agreed"\n')
    assert list(sync(tmp_path)) == [twin]
    return source, twin


def edit(path, word):
    path.write_text(path.read_text().replace("agreed", word))


def cells(pair):
    return [content(jupytext.read(path)) for path in pair]


@pytest.mark.parametrize("edited", [0, 1], ids=["py", "ipynb"])
def test_the_edited_side_wins_even_when_the_other_looks_newer(pair, tmp_path, edited):
    edit(pair[edited], "mine")
    os.utime(pair[edited], (0, 0))

    list(sync(tmp_path))

    assert cells(pair) == [[("code", 'value = "mine"', ["parameters"])]] * 2
    assert pair[0].stat().st_mtime >= pair[1].stat().st_mtime
    assert list(sync(tmp_path)) == []


def test_edits_on_both_sides_are_kept_until_one_is_chosen(pair, tmp_path):
    edit(pair[0], "left")
    edit(pair[1], "right")
    before = cells(pair)

    with pytest.raises(InputError, match="both changed in: 01_a"):
        list(sync(tmp_path))
    assert cells(pair) == before

    list(sync(tmp_path, keep="ipynb"))
    assert cells(pair) == [before[1]] * 2


def make_fresh_clone(folder):
    (folder / ".synced" / "01_a").unlink()
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add the pair"]):
        subprocess.run([*git, *command], check=True, capture_output=True)


def test_an_edit_committed_without_its_twin_is_not_erased(pair, tmp_path):
    edit(pair[0], "mine")
    make_fresh_clone(tmp_path)

    with pytest.raises(InputError, match="--keep py"):
        list(sync(tmp_path))

    assert "mine" in pair[0].read_text()


def test_a_fresh_clone_compares_with_the_last_commit(pair, tmp_path):
    make_fresh_clone(tmp_path)
    edit(pair[1], "mine")

    list(sync(tmp_path))

    assert "mine" in pair[0].read_text()
