import os
import signal
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import write_text
from ganeval_numba.cli.main import ganeval
from ganeval_numba.companion.runner.results_file import update_results
from ganeval_numba.companion.runner.sweep import ERROR_FILE, exclusive, run_folder
from ganeval_numba.companion.runner.sweep_plan import read_plan
from ganeval_numba.companion.runner.sweep_summary import gather, write_summary


@pytest.fixture
def grid(tmp_path):
    def write(text):
        (tmp_path / "grid.yaml").write_text(text)
        return tmp_path / "grid.yaml"

    return write


def sweep(*arguments):
    return CliRunner().invoke(ganeval, ["sweep", *map(str, arguments)])


def start_sweep(*arguments):
    command = [sys.executable, "-m", "ganeval_numba", "sweep", *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def wait_for_a_finished_run(process):
    assert any("] done" in line for line in process.stderr), "no run finished"


def test_the_grid_is_a_product_and_equal_runs_share_a_key(grid):
    wide = read_plan(grid("notebook: 5\ngrid: {rule: [exact, printed], seed: [0, 1, 01]}"))
    narrow = read_plan(grid("notebook: 5\ngrid: {seed: [1]}\nparameters: {rule: printed}"))

    settings = [(run.parameters["rule"], run.parameters["seed"]) for run in wide.runs]
    assert settings == [("exact", 0), ("exact", 1), ("printed", 0), ("printed", 1)]
    assert narrow.runs == wide.runs[-1:]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("notebook: 1", "needs a notebook and a grid"),
        ("notebook: 1\ngrids: {seed: [1]}", "Valid: notebook, grid"),
        ("notebook: 1\ngrid: {sead: [1]}", "Valid parameters: data=''"),
        ("notebook: 1\ngrid: {seed: [1, x]}", r"must be a whole number.* fresh_rows=100000\.$"),
        ("notebook: 1\ngrid: {seed: 1}", "list of values"),
        ("notebook: 1\ngrid: {seed: [1]}\nparameters: {seed: 2}", "in both"),
        (f"notebook: 1\ngrid: {{seed: {[*range(101)]}, fresh_rows: {[*range(101)]}}}", "limit is"),
    ],
    ids=range(7),
)
def test_a_faulty_file_is_refused_before_anything_runs(grid, text, cause):
    with pytest.raises(InputError, match=cause):
        read_plan(grid(text))


def test_finished_runs_are_gathered_into_one_table_and_figure(grid, tmp_path):
    path = grid("notebook: 5\ngrid: {rule: [=1+1, $x^$], seed: [0, 1]}")
    for run in read_plan(path).runs:
        seed = run.parameters["seed"]
        numbers = {"rate": seed / 2, "table": [{"sampler": "exact", "rejected": seed + 7}]}
        update_results(run_folder(tmp_path, run), run.name, {"numbers": numbers})

    result = sweep(path, "--out", tmp_path)

    assert "4 runs, 4 already finished" in result.stderr
    assert (tmp_path / "sweep.png").stat().st_size
    assert pd.read_csv(tmp_path / "sweep.csv").iloc[:, 3:].to_dict("list") == {
        "rule": ["'=1+1", "'=1+1", "$x^$", "$x^$"],
        "seed": [0, 1, 0, 1],
        "rate": [0, 0.5, 0, 0.5],
        "table.exact.rejected": [7, 8, 7, 8],
    }


def test_counts_stay_whole_beside_a_failed_run(grid, tmp_path):
    plan = read_plan(grid("notebook: 1\ngrid: {seed: [0, 1]}"))
    done, failed = (run_folder(tmp_path, run) for run in plan.runs)
    update_results(done, "01_dataset", {"numbers": {"rows": 35, "share": 1.0}})
    write_text(failed / ERROR_FILE, "no memory")

    csv, _ = write_summary(plan, gather(plan, tmp_path), tmp_path)

    rows = [line.partition(",")[2] for line in csv.read_text().splitlines()[1:]]
    assert rows == ["done,,0,35,1.0", "failed,no memory,1,,"]


def test_two_sweeps_cannot_share_a_folder(grid, tmp_path):
    with exclusive(tmp_path):
        result = sweep(grid("notebook: 1\ngrid: {seed: [0]}"), "--out", tmp_path)

    assert "Another sweep" in result.stderr


@pytest.mark.slow
def test_a_sweep_outlives_a_failed_run_a_kill_and_a_lost_worker(grid, tmp_path, cluster):
    path = grid("notebook: 01_dataset\ngrid: {fresh_rows: [-1, 100, 200, 300]}")
    local, remote = tmp_path / "local", tmp_path / "remote"

    with start_sweep(path, "--out", local, "--jobs=2") as process:
        wait_for_a_finished_run(process)
        os.killpg(process.pid, signal.SIGKILL)
    kept = {file: file.stat().st_mtime_ns for file in local.glob("runs/*/results.json")}
    resumed = sweep(path, "--out", local, "--jobs=1")

    assert 0 < len(kept) < 3
    assert all(file.stat().st_mtime_ns == written for file, written in kept.items())
    assert resumed.exit_code == 1
    assert "1 of 4 runs failed" in resumed.stderr
    assert list(pd.read_csv(local / "sweep.csv")["status"]) == ["failed", "done", "done", "done"]

    with start_sweep(path, "--out", remote, "--scheduler", cluster.address) as process:
        wait_for_a_finished_run(process)
        cluster.kill_one_worker()
        assert "1 of 4 runs failed" in process.stderr.read()

    for file in [*local.glob("sweep.*"), *local.glob("runs/*/*.png"), *local.glob("runs/*/*.json")]:
        assert (remote / file.relative_to(local)).read_bytes() == file.read_bytes()


def test_other_data_or_an_upgrade_makes_a_run_a_new_one(grid, tmp_path, monkeypatch):
    (data := tmp_path / "rows.csv").write_text("x\n1\n")
    path = grid(f"notebook: 1\ngrid: {{seed: [0]}}\nparameters: {{data: '{data}'}}")
    keys = [read_plan(path).runs[0].key for _ in range(2)]
    data.write_text("x\n2\n")
    keys.append(read_plan(path).runs[0].key)
    monkeypatch.setattr("ganeval_numba.companion.runner.sweep_plan.package_versions", dict)
    keys.append(read_plan(path).runs[0].key)

    assert keys[0] == keys[1]
    assert len(set(keys)) == 3
