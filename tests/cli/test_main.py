import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from ganeval_numba.cli.main import ganeval

WINDOWS = CliRunner(charset="cp1252")


@pytest.mark.parametrize(
    "words", [["metrics"], ["--help"], *([name, "--help"] for name in ganeval.commands)], ids=str
)
def test_listings_survive_an_encoding_without_their_signs(words):
    result = WINDOWS.invoke(ganeval, words, catch_exceptions=False)
    assert result.exit_code == 0
    assert result.stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on the size of a file")
def test_json_that_does_not_fit_on_the_disk_is_an_error(tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(50, 2)))
    script = (
        "import resource, sys; from ganeval_numba.cli.main import ganeval; "
        "sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)); "
        "ganeval('score a.npy a.npy --metrics fid --no-intervals --json'.split())"
    )
    with (tmp_path / "out.json").open("wb") as output:
        command = [sys.executable, "-u", "-c", script]
        run = subprocess.run(
            command, cwd=tmp_path, stdout=output, stderr=subprocess.PIPE, text=True
        )
    assert (run.returncode, "incomplete" in run.stderr) == (1, True)
