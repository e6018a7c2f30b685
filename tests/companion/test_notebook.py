"""What holds for every way of running a notebook, shown on the first one."""

import json
import os
import subprocess
import sys

import pytest

from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.companion.runner.catalogue import notebook_folder
from ganeval_numba.companion.runner.regeneration import regenerate


def papermill(tmp_path, *arguments):
    twin = notebook_folder() / "01_dataset.ipynb"
    command = [sys.executable, "-m", "papermill", twin, "out.ipynb", *arguments]
    environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"}
    return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_two_runs_write_identical_files(tmp_path):
    written = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        regenerate("01_dataset", {"fresh_rows": 100}, folder, pdf=True)
        written.append({f.name: f.read_bytes() for f in folder.glob("[!.]*") if f.is_file()})

    assert {"01_dataset.png", "01_dataset.pdf", "results.json"} <= set(written[0])
    assert written[0] == written[1]


@pytest.mark.slow
def test_plain_papermill_records_its_parameters_and_reads_false_as_false(tmp_path):
    finished = papermill(
        tmp_path, "-p", "seed", "3", "-p", "pdf", "false", "-p", "output_dir", "here"
    )

    assert finished.returncode == 0, finished.stderr
    entry = json.loads((tmp_path / "here/results.json").read_text())["notebooks"]["01_dataset"]
    assert entry["parameters"]["seed"] == 3
    assert {"python", "numpy", "numba"} <= set(entry["versions"])
    assert not list(tmp_path.glob("here/*.pdf"))


@pytest.mark.slow
def test_plain_papermill_refuses_a_misspelt_parameter(tmp_path):
    finished = papermill(tmp_path, "-p", "sead", "3")

    assert finished.returncode != 0
    assert "There is no parameter 'sead'. Valid parameters: data='', " in finished.stderr


@pytest.mark.parametrize("parameter", ["data", "real_path"])
def test_in_jupyter_a_path_may_start_where_the_server_did(parameter, tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "table.csv").write_text("x")
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.setenv("PWD", str(tmp_path))
    monkeypatch.setenv("JPY_SESSION_NAME", "mine.ipynb")
    cell = f'{parameter} = "table.csv"\noutput_dir = ""\npdf = False'
    exec(cell, namespace := {"In": [cell]})

    Notebook("90_mine", namespace)

    assert namespace[parameter] == str(tmp_path / "table.csv")
