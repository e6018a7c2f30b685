import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.refinement.originals import Originals


def test_text_that_a_spreadsheet_would_run_is_marked_and_numbers_are_not(tmp_path):
    table = pd.DataFrame({"=a": [-1.5, np.nan], "b": ["@cmd", "-"], "c": ['x,"y"\nz', "+1"]})

    assert Originals(table).write(tmp_path / "rows.csv") == 2

    assert (tmp_path / "rows.csv").read_text() == '\'=a,b,c\n-1.5,\'@cmd,"x,""y""\nz"\n,-,+1\n'


def test_an_index_of_names_is_kept_and_row_numbers_start_afresh(tmp_path):
    table = pd.DataFrame({"x": [1, 2, 3]})
    assert Originals(table).take(np.array([2, 2])).to_frame().index.tolist() == [0, 1]

    Originals(table.set_axis(pd.Index([*"abc"], name="who"))).take([2]).write(tmp_path / "r.tsv")
    assert (tmp_path / "r.tsv").read_text() == "who\tx\nc\t3\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "rows.npy").write_text("old")

    with pytest.raises(ge.InputError, match="csv"):
        Originals(pd.DataFrame({"a": ["text"]})).write(tmp_path / "rows.npy")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
