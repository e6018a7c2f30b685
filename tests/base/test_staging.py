import subprocess
import sys

from ganeval_numba.base.staging import staging_folder

DIES = """
import os, pathlib, sys
from ganeval_numba.base.staging import staging_folder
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
