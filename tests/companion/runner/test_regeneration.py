"""The runner, on a small notebook whose last cell misbehaves on request."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from ganeval_numba.cli.main import ganeval
from ganeval_numba.companion.runner import catalogue

SOURCE = """\
# %% tags=["parameters"]
label = "first"
ending = "well"
output_dir = ""
pdf = False

# %%
import json, os, pathlib, time
folder = pathlib.Path(output_dir)
(folder / "99_label.txt").write_text(label)
entry = {"files": ["99_label.txt"], "numbers": {"label": label}}
(folder / "results.json").write_text(json.dumps({"schema": 1, "notebooks": {"99_toy": entry}}))

# %%
if ending == "error":
    raise RuntimeError("on request")
if ending == "crash":
    os._exit(1)
if ending == "extra":
    from ganeval_numba.base.errors import require
    require("a_module_that_is_absent", "text")
if ending == "never":
    (folder.parent / "waiting").touch()
    time.sleep(600)
"""


@pytest.fixture
def out(tmp_path, monkeypatch):
    """An output folder with an earlier figure, and the toy as the only notebook."""
    (tmp_path / "99_toy.py").write_text(SOURCE)
    monkeypatch.setattr(catalogue, "notebook_folder", lambda: tmp_path)
    folder = tmp_path / "my {figures}"
    folder.mkdir()
    (folder / "99_label.txt").write_text("earlier")
    (folder / "results.json").write_text('{"schema": 1, "notebooks": {"01_other": {}}}')
    return folder


def figures(out, *arguments):
    return CliRunner().invoke(
        ganeval, ["figures", "--out", str(out), *arguments], catch_exceptions=False
    )


def assert_untouched(out):
    assert (out / "99_label.txt").read_text() == "earlier"
    assert list(json.loads((out / "results.json").read_text())["notebooks"]) == ["01_other"]
    assert not list(out.glob(".staging*"))


def test_text_stays_text_and_other_results_are_kept(out, tmp_path):
    label = "a\"b'c\\ $(echo d) {e} é"
    (tmp_path / "file.yaml").write_text("label: overridden\nending: well")

    result = figures(out, "toy", "-f", str(tmp_path / "file.yaml"), "-p", f"label={label}")

    assert result.stdout.splitlines() == [str(out / "99_label.txt"), str(out / "results.json")]
    entries = json.loads((out / "results.json").read_bytes())["notebooks"]
    assert list(entries) == ["01_other", "99_toy"]
    assert entries["99_toy"]["numbers"] == {"label": label}


@pytest.mark.parametrize(
    ("ending", "status", "message"),
    [
        ("error", 1, '99_toy failed in code cell 4 (`if ending == "error":`): RuntimeError'),
        ("crash", 1, "99_toy lost its kernel in code cell 4"),
        ("extra", 0, "Skipped 99_toy"),
    ],
)
def test_an_unfinished_notebook_is_named_and_leaves_earlier_figures(out, ending, status, message):
    result = figures(out, "99", "-p", f"ending={ending}")

    assert result.exit_code == status
    assert message in result.stderr
    assert_untouched(out)


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
def test_ctrl_c_names_the_cell_and_leaves_earlier_figures(out, tmp_path):
    program = (
        "import pathlib, signal\n"
        "from ganeval_numba.cli.main import ganeval\n"
        "from ganeval_numba.companion.runner import catalogue\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "catalogue.notebook_folder = pathlib.Path.cwd\n"
        "ganeval()"
    )
    command = [sys.executable, "-c", program, "figures", "99", "--out", out, "-p", "ending=never"]
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as runner:
        while not (out / "waiting").exists() and runner.poll() is None:
            time.sleep(0.1)
        os.killpg(runner.pid, signal.SIGINT)
        errors = runner.communicate(timeout=120)[1]

    assert "99_toy was interrupted in code cell 4" in errors
    assert "Traceback" not in errors
    assert runner.returncode == 1
    assert_untouched(out)


def test_a_results_file_from_a_newer_release_stops_the_run_before_it_starts(out):
    (out / "results.json").write_text('{"schema": 99}')

    result = figures(out, "99")

    assert result.exit_code == 2
    assert "format version 99" in result.stderr
    assert not (out / "executed").exists()
