"""Playing with a notebook loses nothing. Every save here goes through a real Jupyter server."""

import json
import os
import time

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from ganeval_numba.base.errors import InputError
from ganeval_numba.companion.runner.arithmetic import pinned_environment
from ganeval_numba.companion.runner.pairing import content, sync
from ganeval_numba.companion.runner.stored_outputs import is_current

pytestmark = pytest.mark.slow

NEW_SEED = ("seed = 0", "seed = 5")
INTO_FIGURES = ('output_dir = ""', 'output_dir = "../figures"')


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def synced(checkout, keep=None):
    return list(sync(checkout.root / "notebooks", keep))


def stored(checkout, folder="figures"):
    results = json.loads((checkout.root / folder / "results.json").read_bytes())
    return results["notebooks"]["01_dataset"]


def test_a_saved_parameter_is_named_and_spares_the_committed_figures(lab, checkout):
    lab.save(lab.open(edits=[("seed = 0", "seed = 2 + 3")]))
    lab.request("POST", "contents/notebooks", {"copy_from": "notebooks/01_dataset.ipynb"})
    lab.save(lab.open("01_dataset-Copy1"), "01_dataset-Copy1")

    finished = checkout.invoke("figures")

    assert finished.returncode == 0, finished.stderr
    assert (checkout.root / "notebooks/01_dataset-Copy1.py").exists()
    assert "Copy1" not in finished.stderr
    assert "seed = 5 instead of 0" in finished.stderr
    assert stored(checkout, "figures/mine")["parameters"]["seed"] == 5
    assert checkout.git("status --short figures") == ""
    checkout.git(finished.stderr.partition("`git ")[2].partition("`")[0])
    assert checkout.git("status --short --untracked-files=no") == ""


@pytest.mark.parametrize("synced_before", [False, True])
@pytest.mark.parametrize("by_git", [False, True])
def test_putting_the_line_back_stands(lab, checkout, synced_before, by_git):
    if synced_before:
        synced(checkout)
    lab.save(lab.open(edits=[NEW_SEED]))
    if by_git:
        checkout.git("checkout notebooks/01_dataset.py")
    else:
        edit(checkout.source, *NEW_SEED[::-1])

    synced(checkout)

    assert "seed = 0" in checkout.source.read_text("utf-8")
    assert "seed = 0" in checkout.twin.read_text("utf-8")
    assert "seed = 5" in (checkout.root / "notebooks/.synced/01_dataset.ipynb").read_text("utf-8")


def test_an_edit_to_the_source_after_a_save_wins(lab, checkout):
    synced(checkout)
    lab.save(lab.open(edits=[NEW_SEED]))
    edit(checkout.source, "pdf = False", "pdf = True")

    assert checkout.invoke("sync").returncode == 0

    for path in (checkout.source, checkout.twin):
        assert "seed = 5" in path.read_text("utf-8")
        assert "pdf = True" in path.read_text("utf-8")


def test_a_twin_that_was_written_after_the_save_is_a_conflict(lab, checkout):
    lab.save(lab.open(edits=[NEW_SEED]))
    checkout.git("checkout notebooks/01_dataset.py")
    os.utime(checkout.source, (0, 0))

    with pytest.raises(InputError, match="--keep py"):
        synced(checkout)


def test_ones_own_notebook_is_untouched_and_keeps_its_outputs_after_an_edit(lab, checkout):
    hours = new_code_cell("print('hours')\n", outputs=[new_output("stream", text="hours\n")])
    cells = [hours, new_code_cell("other = 1"), new_code_cell("")]
    lab.save(new_notebook(cells=cells, metadata=lab.open().metadata), "30_mine")
    source, twin = (checkout.root / f"notebooks/30_mine.{end}" for end in ("py", "ipynb"))
    before = source.read_bytes(), twin.read_bytes()

    assert synced(checkout) == []
    assert (source.read_bytes(), twin.read_bytes()) == before

    edit(source, "other = 1", "other = 2")
    assert synced(checkout) == [twin]
    kept = nbformat.read(twin, as_version=4)
    assert (kept.cells[0].outputs, kept.cells[1].source) == (hours.outputs, "other = 2")
    assert content(lab.open("30_mine"))[1][1] == "other = 2"


def test_a_default_run_is_stored_and_outlives_a_save_with_other_outputs(lab, checkout):
    def twin():
        return nbformat.read(checkout.twin, as_version=4)

    assert checkout.invoke("figures").returncode == 0
    default_run = checkout.twin.read_bytes()
    assert b"image/png" in default_run
    notebook = lab.open()
    lab.save(notebook)
    assert is_current(twin())

    drawn = next(cell for cell in notebook.cells if "notebook.figure" in cell.source)
    drawn.outputs = [new_output("stream", text="another run\n")]
    lab.save(notebook)
    assert not is_current(twin())

    synced(checkout)
    assert checkout.twin.read_bytes() == default_run
    assert "default_run" not in checkout.source.read_text("utf-8")


def test_the_figures_change_only_once_every_cell_has_run(lab, checkout):
    run = lab.kernel()
    notebook = lab.open(edits=[INTO_FIGURES, ("seed = 0", "seed = int('5')")])
    middle = [cell for cell in notebook.cells if cell.cell_type == "code"][-2]
    good, middle.source = middle.source, middle.source + "\n1 / 0"

    assert "division by zero" in run(notebook.cells)
    rest = notebook.cells[notebook.cells.index(middle) + 1 :]
    assert "Nothing was saved" in run(rest)
    assert checkout.git("status --short --ignored figures") == ""

    middle.source = f"{good}\n# mended, and not saved"
    assert "seed = 5 instead of 0" in run([middle])
    assert stored(checkout)["parameters"]["seed"] == 5
    assert "entropy_on_fresh" in stored(checkout)["numbers"]


def test_a_kernel_that_is_closed_halfway_saves_nothing(lab, checkout):
    cells = lab.open(edits=[INTO_FIGURES, NEW_SEED]).cells
    code = [cell for cell in cells if cell.cell_type == "code"]

    printed = lab.kernel()([*code[:-1], new_code_cell("print('no cell has failed')")])
    lab.close_kernels()

    assert "once every cell has run" in printed
    assert "no cell has failed" in printed
    assert checkout.git("status --short --ignored figures") == ""


def test_lab_has_the_runners_arithmetic_and_says_where_paths_start(lab, checkout):
    run = lab.kernel()
    check = "import os; print(os.getenv('OPENBLAS_CORETYPE'), os.getenv('OPENBLAS_NUM_THREADS'))"
    load = "import ganeval_numba as ge; ge.inputs.load_samples('real.csv')"

    assert run([new_code_cell(check)]) == f"{pinned_environment().get('OPENBLAS_CORETYPE')} 1\n"
    assert f"Relative paths start at {checkout.root / 'notebooks'}" in run([new_code_cell(load)])


def test_in_a_browser_an_unsaved_edit_runs_to_the_end_and_a_save_is_recognised(
    lab, checkout, browser
):
    edit(checkout.source, *INTO_FIGURES)
    synced(checkout)
    page = browser.new_page(viewport={"width": 1200, "height": 2500})  # Lab draws only what shows
    page.set_default_timeout(120_000)
    page.goto(f"{lab.url}lab/tree/notebooks/01_dataset.ipynb?reset&token={lab.token}")
    page.get_by_text("| Idle").wait_for()

    def type_below(line, text):
        page.locator(".jp-CodeCell .cm-line", has_text=line).first.click()
        page.keyboard.press("End")
        page.keyboard.insert_text(f"\n{text}")

    type_below("pdf = False", "seed = 2 + 3")
    type_below("notebook = Notebook(", "# an edit")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    deadline = time.monotonic() + 200
    while stored(checkout)["parameters"]["seed"] != 5:
        assert time.monotonic() < deadline, page.locator(".jp-OutputArea").all_inner_texts()
        page.wait_for_timeout(200)
    with page.expect_response(lambda got: got.request.method == "PUT" and ".ipynb" in got.url):
        page.keyboard.press("Control+s")
    page.close()

    assert "seed = 2 + 3" in checkout.source.read_text("utf-8")
    checkout.git("checkout notebooks/01_dataset.py")
    results, twin = synced(checkout)
    assert (results.name, twin) == ("01_dataset-1.ipynb", checkout.twin)
    assert checkout.git("status --short notebooks") == ""
