"""The audit, and what the defaults keep private."""

import json
import os
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.spatial import KDTree
from sklearn.metrics import roc_curve

import ganeval_numba as ge
from ganeval_numba.base.results import codes_of
from ganeval_numba.base.storage import write_text
from ganeval_numba.cli.main import ganeval
from ganeval_numba.display.plots.style import figure_bytes


def people(seed, rows=400):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(500, 100, (rows, 4)).round(4), columns=[*"abcd"])
    return table.assign(
        job=rng.choice(["clerk", "nurse"], rows),
        email=[f"p{seed}x{k}@example.org" for k in range(rows)],
    )


TRAIN, HELD_OUT, HONEST = (people(seed) for seed in range(3))
NUMBERS = [*"abcd"]
BLURRED = TRAIN.assign(email=HONEST["email"], **TRAIN[NUMBERS] + (HONEST[NUMBERS] - 500) / 6)


def test_blurred_training_rows_leak_and_the_rates_are_those_of_the_scores():
    result = ge.audit(TRAIN, BLURRED, held_out=HELD_OUT)

    scores = np.r_[result.train_scores, result.held_out_scores]
    wrong, found, _ = roc_curve(
        np.arange(len(scores)) < len(result.train_scores), scores, drop_intermediate=False
    )
    assert result.leaks
    assert result.at_ten_percent.value == pytest.approx(np.interp(0.1, wrong, found), abs=0.02)
    assert result.score(TRAIN[:100]).mean() > result.score(people(3, 100)).mean() + 0.3
    assert result.exposed["score"].is_monotonic_decreasing
    assert figure_bytes(result.figure())


def test_an_honest_model_is_not_accused_and_not_called_private():
    result = ge.audit(TRAIN, HONEST, held_out=HELD_OUT)
    assert not result.leaks
    assert result.interval[0] < 0.1 < result.interval[1]
    assert "does not prove" in result.verdict


def test_copied_identifiers_are_a_leak():
    assert ge.audit(TRAIN, HONEST.assign(email=TRAIN["email"]), held_out=HELD_OUT).leaks


def test_held_out_rows_that_overlap_or_come_from_elsewhere_raise_no_alarm():
    elsewhere = ge.audit(TRAIN, HONEST, held_out=HELD_OUT.assign(a=HELD_OUT["a"] + 200))
    assert (elsewhere.leaks, elsewhere.status) == (False, "unreliable")
    overlapping = ge.audit(TRAIN, HONEST, held_out=pd.concat([HELD_OUT, TRAIN[:150]]))
    assert not overlapping.leaks
    assert codes_of(overlapping.notes) - codes_of(ge.audit(TRAIN, HONEST, held_out=HELD_OUT).notes)


def test_the_command_and_the_card_agree_with_the_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in {"train": TRAIN, "fake": BLURRED, "rest": HELD_OUT}.items():
        table.to_csv(f"{name}.csv", index=False)
    printed = CliRunner().invoke(
        ganeval, "audit train.csv fake.csv --held-out rest.csv --json --figure a.png"
    )
    assert (
        json.loads(printed.stdout)["at_ten_percent"]["value"]
        == ge.audit(TRAIN, BLURRED, held_out=HELD_OUT).value
    )
    assert Path("a.png").exists()
    assert "discloses real data" in ge.evaluate(HELD_OUT, BLURRED, train=TRAIN).verdict


@pytest.mark.parametrize(
    "fake", [HONEST, pd.concat([HONEST[100:], TRAIN[:100]])], ids=["honest", "copier"]
)
def test_a_page_holds_real_rows_only_on_request(fake, tmp_path):
    real = HELD_OUT.set_index("email").assign(job=["astronaut", *HELD_OUT["job"][1:]])
    sides = (table.set_index("email") for table in (fake, TRAIN))
    card = ge.evaluate(real, next(sides), train=next(sides), metrics="column_shapes,copied_rows")

    def shown(**options):
        ge.write_html(card, tmp_path / "page.html", **options)
        page = (tmp_path / "page.html").read_text("utf-8")
        return [secret for secret in ("p0x", "p1x", "astronaut") if secret in page]

    assert shown() == []
    assert {"p0x", "p1x"} <= set(shown(real_rows=True))


def test_a_saved_evaluator_holds_no_column_that_it_does_not_score(tmp_path):
    ge.Evaluator(HELD_OUT, TRAIN).save(tmp_path / "real.npz")
    with np.load(tmp_path / "real.npz") as arrays:
        assert not any("example.org" in str(each.tolist()) for each in arrays.values())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_stays_private_when_it_is_written_again(tmp_path):
    (path := tmp_path / "rows.csv").touch(0o600)
    write_text(path, "new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.slow
def test_honest_models_are_accused_no_more_often_than_the_level():
    draws = np.random.default_rng(0).normal(size=(200, 3, 200, 3))
    assert (
        np.mean([ge.audit(train, fake, held_out=rest).leaks for train, fake, rest in draws]) <= 0.05
    )


def test_a_filter_that_leaves_a_hole_round_each_training_row_is_a_leak():
    rng = np.random.default_rng(0)
    train, held_out = rng.normal(size=(2, 1000, 6))
    blurred = np.repeat(train, 5, axis=0) + 0.4 * rng.normal(size=(5000, 6))
    filtered = blurred[KDTree(train).query(blurred)[0] > 0.9]

    result = ge.audit(train, filtered, held_out=held_out)

    assert result.leaks
    assert "keep further from training rows" in result.verdict
    caught = result.score(train) > np.quantile(result.score(held_out), 0.9)
    assert result.value == pytest.approx(caught.mean(), abs=0.02)
    assert result.at_ten_percent.interval[0] > 0.1
