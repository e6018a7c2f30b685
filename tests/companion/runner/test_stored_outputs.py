"""The outputs in the committed notebooks: what is stored, and what keeps or drops them."""

import base64
import io
import re

import jupytext
import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_output
from PIL import Image

from ganeval_numba.base.errors import InputError
from ganeval_numba.companion.runner import pairing, plan
from ganeval_numba.companion.runner.catalogue import notebook_folder, notebook_names
from ganeval_numba.companion.runner.output_cleaning import clean_outputs
from ganeval_numba.companion.runner.pairing import store_outputs, sync
from ganeval_numba.companion.runner.stored_outputs import is_current

SOURCE = """\
# %% tags=["parameters"]
seed = 0

# %% [markdown]
# A question.

# %%
print("first", seed)

# %%
print(f"second {seed:>{3}}")
"""
STAGING = "/somewhere/project/figures/.staging-1f2e"


@pytest.mark.parametrize("name", notebook_names())
def test_every_notebook_shows_the_default_run_of_its_present_code(name):
    twin = nbformat.read(notebook_folder() / f"{name}.ipynb", as_version=4)

    assert is_current(twin), (
        f"run `invoke sync`, and if that is not enough `invoke figures -n {name}`"
    )
    shown = [output for cell in twin.cells for output in cell.get("outputs", ())]
    assert shown
    assert not re.search(r"['\"` (]/(home|root|tmp|Users)/", str(shown))


def test_all_notebooks_together_stay_under_ten_megabytes():
    twins = [notebook_folder() / f"{name}.ipynb" for name in notebook_names()]

    assert sum(twin.stat().st_size for twin in twins) < 10e6


class Pair:
    def __init__(self, folder, name="01_dataset"):
        self.folder, self.run = folder, folder / "executed" / f"{name}.ipynb"
        self.source, self.twin = folder / f"{name}.py", folder / f"{name}.ipynb"
        self.source.write_text(SOURCE)
        self.run.parent.mkdir()
        self.sync()

    def store(self, status="completed", **parameters):
        """Store a run as papermill leaves it, in which each cell prints its first word."""
        notebook = jupytext.read(self.source)
        notebook.cells.insert(1, new_code_cell("pdf = False"))
        notebook.cells[1].metadata.tags = ["injected-parameters"]
        notebook.metadata.papermill = {
            "parameters": {"output_dir": STAGING, "pdf": False, **parameters}
        }
        for cell in notebook.cells:
            cell.metadata.papermill = {"status": status}
            if word := re.search(r'"(\w+)', cell.source):
                cell.outputs = [new_output("stream", text=word[1])]
        nbformat.write(notebook, self.run)
        return store_outputs(self.source, self.run)

    def sync(self):
        return list(sync(self.folder))

    def edit(self, old, new, side="source"):
        path = getattr(self, side)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def shown(self):
        cells = nbformat.read(self.twin, as_version=4).cells
        return [output.text for cell in cells for output in cell.get("outputs", ())]

    def is_current(self):
        return is_current(nbformat.read(self.twin, as_version=4))


@pytest.fixture
def pair(tmp_path):
    pair = Pair(tmp_path)
    assert not pair.is_current()
    assert pair.store() == [pair.twin]
    return pair


def test_storing_or_syncing_again_changes_nothing(pair):
    assert (pair.store(), pair.sync()) == ([], [])
    assert pair.shown() == ["first", "second"]
    assert not re.search("papermill|injected|somewhere", pair.twin.read_text())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A question.", "Another question."),
        ("# %% [markdown]\n# A question.\n", ""),
        ("# %%\nprint(f", "# %% [markdown]\n# More.\n\n# %%\nprint(f"),
        ('print("first", seed)', "# Why.\nprint(\n    'first',\n    seed,\n)"),
    ],
)
def test_prose_comments_and_layout_keep_every_output(pair, old, new):
    pair.edit(old, new)

    assert pair.sync() == [pair.twin]
    assert pair.shown() == ["first", "second"]
    assert pair.is_current()
    assert store_outputs(pair.source, pair.run) == []


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [("seed = 0", "seed = 1", []), ("seed = 0", "seed = False", []), ("{3}", "{4}", ["first"])],
)
def test_new_code_drops_the_outputs_from_there_on_until_it_is_undone(pair, old, new, left):
    before = pair.twin.read_bytes()
    pair.edit(old, new)
    pair.sync()

    assert pair.shown() == left
    assert not pair.is_current()
    with pytest.raises(InputError, match="invoke figures -n 01_dataset"):
        store_outputs(pair.source, pair.run)

    pair.edit(new, old)
    pair.sync()
    assert pair.twin.read_bytes() == before


def test_other_outputs_do_not_pass_and_a_sync_restores_the_default_runs(pair):
    pair.edit('"second"', '"mine"', "twin")
    assert not pair.is_current()

    pair.sync()

    assert pair.shown() == ["first", "second"]


@pytest.mark.parametrize("edited", [[], ["twin"], ["twin", "source"]])
def test_a_sync_sets_the_outputs_of_ones_own_run_aside(pair, edited):
    for side in edited:
        pair.edit("seed = 0", "seed = 1", side)
    pair.edit('"second"', '"hours of work"', "twin")
    own_run, copy = pair.twin.read_bytes(), pair.folder / ".synced/results/01_dataset-1.ipynb"

    assert copy in pair.sync()
    assert pair.sync() == []
    assert "were moved to" in pairing.told(copy)

    pair.edit("seed = ", "seed = 2", "source")
    pair.sync()
    assert copy.read_bytes() == own_run


@pytest.mark.parametrize("damaged", ["", "{}", "<<<<<<< HEAD\n{}"])
def test_a_damaged_twin_is_refused_with_a_remedy_that_works(pair, damaged):
    pair.twin.write_text(damaged)
    with pytest.raises(InputError, match="move it away"):
        pair.sync()

    pair.twin.unlink()
    pair.sync()

    assert pair.shown() == ["first", "second"]


def test_a_default_run_sets_the_outputs_of_ones_own_run_aside(pair):
    pair.edit('"second"', '"hours of work"', "twin")
    pair.store()

    assert "hours of work" in (pair.folder / ".synced/results/01_dataset-1.ipynb").read_text()


@pytest.mark.parametrize("run", [{"seed": 3}, {"status": "failed"}])
def test_only_a_finished_default_run_is_stored(pair, run):
    with pytest.raises(InputError, match="not a finished default run"):
        pair.store(**run)


def test_a_run_spares_an_edit_that_only_the_twin_has(pair):
    pair.edit("A question.", "My question.", "twin")

    with pytest.raises(InputError, match="has edits"):
        pair.store()

    assert "My question." in pair.twin.read_text()


def test_a_run_spares_the_outputs_of_ones_own_notebook(tmp_path):
    pair = Pair(tmp_path, "90_mine")
    pair.store()
    pair.edit('"second"', '"hours of work"', "twin")

    with pytest.raises(InputError, match="your own outputs"):
        pair.store()

    assert pair.shown() == ["first", "hours of work"]


def test_a_cell_that_varies_shows_nothing(pair):
    pair.edit("# %%\nprint(f", '# %% tags=["varies"]\nprint(f')
    pair.store()

    assert pair.shown() == ["first"]
    assert pair.is_current()


def test_only_a_run_without_parameters_into_the_checkout_is_the_default_run(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "notebook_folder", lambda: tmp_path / "notebooks")

    def is_default(overrides, folder):
        (job,) = plan.plan_jobs(["01_dataset"], overrides, tmp_path / folder, chosen=True)
        return job.is_default_run

    assert is_default({}, "figures")
    assert not is_default({"seed": "0"}, "figures")
    assert not is_default({}, "other/figures")


def test_cleaning_leaves_nothing_of_the_machine():
    outputs = [
        new_output("stream", text=f"Wrote {STAGING[:20]}"),
        new_output("stream", name="stderr", text="Compiling"),
        new_output("stream", text=f"{STAGING[20:]}/a.png from /somewhere/project/b.csv"),
        new_output("execute_result", {"text/plain": "<Thing at 0x7f3a>"}, execution_count=9),
        new_output("display_data", {"application/vnd.jupyter.widget-view+json": {}}),
        new_output("display_data", {"text/html": "<img src='data:image/png;base64,AA'>"}),
    ]

    assert clean_outputs(outputs, STAGING) == [
        new_output("stream", text="Wrote figures/a.png from ./b.csv"),
        new_output("display_data", {"text/plain": "<Thing>"}),
    ]


def test_a_stored_figure_is_smaller_and_looks_the_same():
    file = notebook_folder().parent / "figures" / "06_densities.png"
    shown = new_output("display_data", {"image/png": base64.b64encode(file.read_bytes()).decode()})

    stored = base64.b64decode(clean_outputs([shown], STAGING)[0].data["image/png"])

    assert len(stored) < file.stat().st_size / 2
    old, new = (np.array(Image.open(f).convert("RGB"), int) for f in (file, io.BytesIO(stored)))
    assert np.abs(new - old).max() < 32
