import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from ganeval_numba.cli.main import ganeval


@pytest.fixture(autouse=True)
def lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.normal(size=(400, 2)), columns=["mass", "größe"]).to_csv("real.csv")
    rows = enumerate(rng.normal(size=(800, 2)) * [3, 1])
    lines = ["id;größe;mass", *(f"{k:05};{a:.4f};{b:.2e}".replace(".", ",") for k, (a, b) in rows)]
    Path("fake.csv").write_text("\n".join(["My model", *lines]), encoding="utf-8")
    return lines


def run(arguments, status=0):
    command = f"refine real.csv fake.csv {arguments}"
    result = CliRunner().invoke(ganeval, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_output_is_a_choice_of_the_files_own_lines(lines):
    found = json.loads(run("--out better.csv --json").stdout)

    header, *rows = Path("better.csv").read_text("utf-8").splitlines()
    assert header == lines[0]
    assert rows == [line for line in lines if line in rows]
    assert (found["verdict"], found["rows"]) == ("helped", len(rows))
    assert pd.read_csv("better.csv", sep=";", decimal=",")["größe"].std() < 1.3


def test_parquet_output_is_typed_and_keeps_padded_identifiers():
    result = run("--out better.parquet -n 120 --figure better.svg")

    table = pd.read_parquet("better.parquet")
    assert result.stdout.startswith("Resampling helped")
    assert table.shape == (120, 3)
    assert table["id"].str.len().eq(5).all()
    assert table["mass"].dtype == float
    assert "größe" in Path("better.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out fake.csv", "overwrite the input"),
        ("--out new/../real.csv", "overwrite the input"),
        ("--out link.csv", "overwrite the input"),
        ("--out better.xlsx", "end it in"),
        ("--out real.csv/better.csv", "Cannot write"),
        ("--out better.csv --figure better.gif", "--figure must end in"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(arguments, message, monkeypatch):
    monkeypatch.delattr("ganeval_numba.refinement.pipeline.refine")
    Path("link.csv").hardlink_to("fake.csv")

    assert message in run(arguments, status=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["fake.csv", "link.csv", "real.csv"]
