import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.cli.main import ganeval
from ganeval_numba.metrics.catalogue import METRICS

REAL, NEAR, FAR = np.random.default_rng(0).normal([[[0]], [[0]], [[2]]], size=(3, 120, 3))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in (("real", REAL), ("near", NEAR), ("far", FAR)):
        np.save(name, rows)


def run(command, status=0):
    result = CliRunner().invoke(ganeval, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def values(command):
    document = json.loads(run(f"{command} --json --no-intervals").stdout)
    return {name: entry["value"] for name, entry in document["metrics"].items()}


def test_help_and_the_list_of_metrics_import_nothing_heavy():
    script = (
        "import sys\n"
        "from ganeval_numba.cli.main import ganeval\n"
        "for words in (['--help'], ['metrics'], *([name, '-h'] for name in ganeval.commands)):\n"
        "    ganeval(words, standalone_mode=False)\n"
        "print(sorted({'numba', 'matplotlib', 'numpy', 'pandas', 'torch'} & set(sys.modules)))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert all(
        name.encode() in output for name in ("score", "compare", "stats", "figures", "sweep")
    )
    assert output.splitlines()[-1] == b"[]"


def test_metrics_lists_the_table():
    listing = run("metrics").stdout
    assert all(f"{name} " in listing and row.meaning in listing for name, row in METRICS.items())
    assert "fid" not in run("metrics diversity").stdout


def test_score_prints_what_evaluate_returns():
    card = ge.evaluate("real.npy", "far.npy", train="near.npy", k=3, rng=7)
    command = "score real.npy far.npy --train near.npy -k 3 --seed 7"
    result = run(command)
    assert (result.stdout, result.stderr) == (f"{card}\n", "")
    assert run(f"{command} --json").stdout == card.to_json()


def test_tables_in_different_dialects_score_as_the_arrays_do():
    kinds = {"kind": np.arange(120) % 2}
    pd.DataFrame(REAL, columns=list("abc")).assign(**kinds).to_csv("real.csv")
    fake = pd.DataFrame(FAR, columns=list("abc")).assign(file="x.png", **kinds)
    fake.iloc[:, ::-1].to_csv("fake.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    scores = values(
        "score real.csv fake.csv --labels kind --ignore file "
        "--metrics fid,kid --metrics per_class_fid --scale none"
    )
    halves = [ge.fid(REAL[start::2], FAR[start::2]).value for start in (0, 1)]
    expected = {"fid": ge.fid(REAL, FAR).value, "kid": ge.kid(REAL, FAR).value}
    assert scores == pytest.approx({**expected, "per_class_fid": np.mean(halves)})


def test_a_folder_scores_against_a_float_batch_and_against_its_statistics(tmp_path):
    images = np.random.default_rng(0).integers(0, 256, size=(2, 30, 2, 2, 3), dtype=np.uint8)
    (tmp_path / "photos").mkdir()
    for number, image in enumerate(images[0]):
        Image.fromarray(image).save(f"photos/{number}.png")
    np.save("batch", images[1] / 127.5 - 1)
    expected = pytest.approx(ge.fid(*images.reshape(2, 30, 12) / 255).value, rel=1e-5)
    options = "--value-range -1 1 --extractor pixels:2"

    assert values(f"score photos batch.npy {options}")["fid"] == expected
    assert run("stats photos --out photos.npz --extractor pixels:2").stdout == "photos.npz\n"
    assert values(f"score photos.npz batch.npy {options}") == {"fid": expected}
    assert "different extractors" in run("score photos.npz photos", 2).stderr
    # Before batch.npy is read, which would fail for want of a range.
    assert "not from pixels:3" in run("score photos.npz batch.npy --extractor pixels:3", 2).stderr
    assert "value_range" in run("score photos batch.npy", 2).stderr


def test_stats_replaces_a_file_only_on_request_and_never_its_input():
    np.savez("feats", feats=REAL)
    assert "would be lost" in run("stats feats.npz --out ./feats.npz --force", 2).stderr
    assert "--force" in run("stats far.npy --out feats.npz", 2).stderr
    np.testing.assert_array_equal(np.load("feats.npz")["feats"], REAL)
    run("stats far.npy --out feats.npz --force")
    np.testing.assert_allclose(np.load("feats.npz")["mu"], FAR.mean(axis=0))


def test_compare_prints_what_the_function_returns():
    comparison = ge.compare("real.npy", ["far.npy", "near.npy"], metrics="fid", alpha=0.01, rng=3)
    command = "compare real.npy far.npy near.npy --metrics fid --alpha 0.01 --seed 3"
    assert run(command).stdout == f"{comparison}\n"
    assert run(f"{command} --json").stdout == comparison.to_json()


@pytest.mark.parametrize("command", ["score real.npy far.npy", "compare real.npy far.npy near.npy"])
def test_html_adds_a_page_and_leaves_the_output_as_it_was(tmp_path, command):
    result = run(f"{command} --metrics fid --json --html pages/scores.html")
    assert result.stdout == run(f"{command} --metrics fid --json").stdout
    assert result.stderr == "Wrote pages/scores.html\n"
    assert "against real.npy</h1>" in (tmp_path / "pages/scores.html").read_text("utf-8")


def test_a_terminal_that_lacks_a_character_still_gets_the_table():
    np.save("模型", FAR)
    result = CliRunner(charset="cp1252").invoke(ganeval, "score real.npy 模型.npy --metrics fid")
    assert result.stdout.startswith("??.npy")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score real.npy missing.npy", "does not exist"),
        ("score real.npy wide.npy", "3 features per row but wide.npy has 4"),
        ("score real.npy one.npy", "too few rows: 1"),
        ("score real.npy inf.csv", "line 2, column 2"),
        ("score real.npy inf.csv --metrics fdi", "no metric 'fdi'"),
        ("score real.npy far.npy --extractor dino", "no extractor"),
        ("stats real.npy --out stats.txt", "end in .npz"),
        ("stats inf.csv --out real.npy/stats.npz", "Cannot write"),
        ("score real.npy inf.csv --html real.npy/page.html", "Cannot write"),
        ("compare real.npy far.npy inf.csv --html near.npy", "must end in .html"),
        ("compare real.npy far.npy", "at least two"),
        ("compare real.npy far.npy far.npy", "more than once"),
        ("metrics fdi", "no metric 'fdi'"),
    ],
)
def test_bad_input_gets_a_short_message_and_status_two(tmp_path, command, message):
    np.save("wide", np.eye(4))
    np.save("one", REAL[:1])
    (tmp_path / "inf.csv").write_text("0.5,1,2\n0.5,inf,2\n")
    result = run(command, status=2)
    assert message in result.stderr.splitlines()[-1]
    assert result.stdout == ""


@pytest.mark.slow
def test_two_text_files_are_scored_through_sentence_embeddings(tmp_path):
    pytest.importorskip("sentence_transformers", reason="needs the text extra")
    animals = ["cat", "dog", "fox", "owl", "hare", "deer", "goat", "crow"]
    for name, pattern in (
        ("real", "The {} sleeps in the barn."),
        ("alike", "A {} is asleep in a shed."),
        ("other", "Shares of {} Holdings fell sharply."),
    ):
        (tmp_path / f"{name}.txt").write_text("\n".join(map(pattern.format, animals)))
    assert values("score real.txt alike.txt")["fid"] < values("score real.txt other.txt")["fid"] / 2
    assert "all-MiniLM-L6-v2" in run("score real.txt alike.txt --no-intervals").stdout
