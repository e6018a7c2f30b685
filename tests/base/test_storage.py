import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.base import storage
from ganeval_numba.base.storage import staging_folder


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with storage.atomic_path(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    path = tmp_path / "file.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file.txt", "old")]


def test_an_unwritable_place_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ge.InputError, match=r"Cannot write .*inside"):
        storage.write_text(tmp_path / "file" / "inside", "text")


def test_json_is_strict():
    text = storage.to_json({"a": np.float32(0.5), "b": np.array([1.0, np.nan]), "c": np.inf})
    assert json.loads(text) == {"a": 0.5, "b": [1.0, None], "c": None}


def test_a_newer_json_schema_is_refused(tmp_path):
    (tmp_path / "new.json").write_text('{"schema": 2}')
    with pytest.raises(ge.InputError, match="Upgrade"):
        storage.read_json(tmp_path / "new.json", kind="results", schema=1)


def test_csv_text_cannot_become_a_formula(tmp_path):
    storage.write_csv(tmp_path / "t.csv", pd.DataFrame({"=name": ["=1+1"], "value": [-2.5]}))
    assert (tmp_path / "t.csv").read_text() == "'=name,value\n'=1+1,-2.5\n"


def test_an_unwritable_path_is_found_without_leaving_a_trace(tmp_path):
    (tmp_path / "file").touch()
    storage.check_writable(tmp_path / "new" / "folder" / "page.html")
    for path in (tmp_path, tmp_path / "file" / "page.html", tmp_path / ("long" * 100)):
        with pytest.raises(ge.InputError, match="Cannot write"):
            storage.check_writable(path)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


DIES = """
import os, pathlib, sys
from ganeval_numba.base.storage import staging_folder
with staging_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "half.png").touch()
    os._exit(0)
"""


def test_only_the_folders_of_ended_runs_are_removed(tmp_path):
    (tmp_path / ".staging-users_own").mkdir()
    with staging_folder(tmp_path) as in_use:
        subprocess.run([sys.executable, "-c", DIES, tmp_path], check=True)
        assert len(list(tmp_path.glob("*/half.png"))) == 1

        with staging_folder(tmp_path):
            assert not list(tmp_path.glob("*/half.png"))
            assert in_use.is_dir()

    assert [path.name for path in tmp_path.iterdir()] == [".staging-users_own"]
