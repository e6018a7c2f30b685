"""Several notebooks at a time, and what a kill leaves behind."""

import json
import os
import signal
import sys
import time

import psutil
import pytest
from click.testing import CliRunner

from ganeval_numba.cli.main import ganeval
from ganeval_numba.companion.runner import catalogue, plan

SOURCE = """\
# %% tags=["parameters"]
data = ""
ending = "well"
output_dir = ""
pdf = False

# %%
import json, os, pathlib, time
numbers = {{"process": os.getpid(), "inherited": "leftover" in globals(), "cells": len(In)}}
leftover = True
if ending == "never":
    pathlib.Path(f"waiting-{{os.getpid()}}").touch()
    time.sleep(600)
assert ending != "{name}"
results = {{"schema": 1, "notebooks": {{"{name}": {{"files": [], "numbers": numbers}}}}}}
pathlib.Path(output_dir, "results.json").write_text(json.dumps(results))
"""
NAMES = ["01_a", "02_b", "03_c"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    for name in NAMES:
        (tmp_path / f"notebooks/{name}.py").write_text(SOURCE.format(name=name))
    monkeypatch.setattr(catalogue, "notebook_folder", lambda: tmp_path / "notebooks")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def figures(*arguments):
    return CliRunner().invoke(ganeval, ["figures", *arguments], catch_exceptions=False)


def numbers(folder):
    entries = json.loads((folder / "results.json").read_bytes())["notebooks"]
    return {name: entry["numbers"] for name, entry in entries.items()}


def test_a_failure_stops_no_other_and_a_shared_kernel_starts_blank(project):
    result = figures("--jobs=1", "--out=figures", "-p", "ending=03_c")

    assert result.exit_code == 1
    assert "03_c failed in code cell 3" in result.stderr
    first, second = numbers(project / "figures").values()
    assert first == second
    assert not first["inherited"]
    assert "AssertionError" in (project / "figures/executed/03_c.ipynb").read_text("utf-8")


def test_own_data_stays_away_from_the_committed_figures_unless_they_are_chosen(project):
    def folders(overrides, chosen):
        jobs = plan.plan_jobs(NAMES, overrides, project / "figures", chosen=chosen)
        return {job.folder.name for job in jobs}

    assert folders({"data": "geyser.csv"}, chosen=False) == {"mine"}
    assert folders({"data": "geyser.csv"}, chosen=True) == {"figures"}
    assert folders({"ending": "other"}, chosen=False) == {"mine"}
    assert folders({}, chosen=False) == {"figures"}


def test_only_numbers_that_miss_the_committed_ones_are_pointed_out(project, monkeypatch):
    committed = {"parameters": {"ending": "well"}, "numbers": {"kl": 3.96}}
    monkeypatch.setattr(plan, "committed_results", lambda: {"01_a": committed})
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Sandybridge")

    def notes(kl, **overrides):
        (job,) = plan.plan_jobs(["01_a"], overrides, project / "out", chosen=True)
        return " ".join(plan.closing_notes([(job, {"numbers": {"kl": kl}})]))

    assert notes(3.96000004) == notes(5.96, ending="other") == ""
    assert "01_a differ from the committed ones" in notes(5.96)
    assert "OPENBLAS_CORETYPE=Sandybridge" in notes(5.96)


@pytest.mark.parametrize("is_poor", [True, False])
def test_a_poor_fit_is_told_once(project, is_poor):
    (job,) = plan.plan_jobs(["01_a"], {}, project / "out", chosen=True)
    notes = plan.closing_notes([(job, {"numbers": {"poor_fit": is_poor}})] * 2)
    assert sum("fits your table poorly" in note for note in notes) == is_poor


def test_copies_and_scratch_work_are_left_out(project):
    for name in ("01_a-Copy1", "02_b_again", "30_renamed"):
        (project / f"notebooks/{name}.py").write_text('notebook = Notebook("01_a", globals())')
    (project / "notebooks/03_c_mine.py").write_text('Notebook("03_c_mine", globals())')
    (project / "notebooks/31_scratch.py").write_text("# %%\n1 + 1")
    (project / "notebooks/32_mine.py").write_text('Notebook("32_mine", globals())')

    assert catalogue.select([], everything=True) == [*NAMES, "32_mine"]
    assert "is a copy" in figures("01_a-Copy1").stderr


def test_an_executed_folder_that_cannot_be_written_is_refused_with_the_remedy(project):
    (project / "figures").mkdir()
    (project / "figures/executed").touch()

    result = figures()

    assert result.exit_code == 2
    assert "executed a folder that you can write to" in result.stderr


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(("command", "signal_name"), [("sweep", "SIGKILL"), ("figures", "SIGTERM")])
def test_a_killed_run_leaves_no_process_and_the_next_one_tidies_up(project, command, signal_name):
    # The workers must find the toy notebooks too.
    (project / "sitecustomize.py").write_text(
        "import pathlib, sys\n"
        "if 'ipykernel_launcher' not in sys.orig_argv and '-c' not in sys.orig_argv:\n"
        "    from ganeval_numba.companion.runner import catalogue\n"
        f"    catalogue.notebook_folder = lambda: pathlib.Path({str(project / 'notebooks')!r})\n"
    )
    (project / "grid.yaml").write_text("notebook: 1\ngrid: {data: [x, y], ending: [never]}")
    path = os.pathsep.join([str(project), *filter(None, [os.getenv("PYTHONPATH")])])
    environment = os.environ | {"PYTHONPATH": path}
    arguments = {"sweep": ["grid.yaml"], "figures": ["-p", "ending=never", "--out=figures"]}[
        command
    ]
    program = [sys.executable, "-m", "ganeval_numba", command, "--jobs=2", *arguments]

    with psutil.Popen(program, env=environment) as run:
        while len(list(project.glob("waiting-*"))) < 2:
            assert run.poll() is None
            time.sleep(0.1)
        helpers = run.children(recursive=True)
        in_use = [*project.glob("figures/.staging-*")]
        run.send_signal(getattr(signal, signal_name))
    deadline = time.monotonic() + 30
    while (alive := list(filter(is_alive, helpers))) and time.monotonic() < deadline:
        time.sleep(0.1)
    for process in alive:
        process.kill()

    assert len(helpers) >= 2
    assert alive == []
    if command == "figures":
        assert in_use
        assert figures("1").exit_code == 0
        assert not list(project.glob("figures/.staging-*"))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
