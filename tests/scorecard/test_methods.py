import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import ganeval_numba as ge
from ganeval_numba.cli.main import ganeval
from ganeval_numba.metrics import Metric

REAL, *RUNS = np.random.default_rng(0).normal(size=(13, 100, 2))


def judged(*, margin=0.01, direction="lower", **methods):
    """Compare methods whose runs have given values, or (value, status), or None for a failure."""
    known = [value for values in methods.values() for value in values]

    @Metric(direction=direction, uncertainty="own")
    def loss(real, fake):
        given = known[round(fake.mean())]
        if given is None:
            raise ge.InputError("It diverged.")
        value, status = given if isinstance(given, tuple) else (given, "ok")
        return ge.Estimate(value, (value - margin, value + margin), status=status)

    places = iter(range(len(known)))
    runs = {name: [REAL + next(places) for _ in values] for name, values in methods.items()}
    metrics = [loss, "fid"] if None in known else [loss]
    return ge.compare_methods(REAL, runs, metrics=metrics, floors=False)


@pytest.fixture(scope="module")
def result():
    methods = {"good": RUNS[:5], "far": [run + 3 for run in RUNS[5:8]], "lone": RUNS[8:9]}
    return ge.compare_methods(REAL, methods, metrics="fid")


def test_a_methods_value_is_the_mean_of_what_its_runs_score_alone(result):
    alone = [ge.fid(REAL, run).value for run in RUNS[:5]]

    assert result.cards["good"]["fid"].value == pytest.approx(np.mean(alone))
    np.testing.assert_allclose(result.runs_frame().loc["good", "fid"], alone)
    assert result.difference("fid", "far", "good").verdict == "good is better"


@pytest.mark.parametrize(("direction", "sign"), [("lower", 1), ("higher", -1)])
def test_the_interval_is_students_on_the_better_side_and_longer_on_the_worse(direction, sign):
    values = [10, 12, 11, 15, 13]
    score = judged(a=values, b=[1, 2], margin=1e-9, direction=direction).cards["a"]["loss"]
    student = stats.ttest_1samp(values, 0).confidence_interval()[::sign]
    better, worse = score.interval[::sign]

    assert better == pytest.approx(student[0])
    assert sign * worse > sign * student[1]


def test_a_few_runs_that_agree_by_luck_get_students_pooled_interval():
    few, many = [10, 10.001], list(range(10, 20))
    pair = judged(few=few, many=many, margin=1e-9).difference("loss", "few", "many")

    assert pair.interval == pytest.approx(stats.ttest_ind(few, many).confidence_interval())
    assert pair.better is None


def test_runs_that_overlap_give_no_verdict_however_exactly_each_is_scored():
    pair = judged(a=[10, 12, 14, 16, 18], b=[11, 14, 17, 19, 20]).difference("loss", "a", "b")
    assert pair.verdict == "cannot tell from these runs"


@pytest.mark.parametrize(("margin", "better"), [(0.1, "a"), (1, None)])
def test_noise_that_the_runs_may_share_does_not_average_out(margin, better):
    steps = np.arange(20) / 1000
    result = judged(a=list(10 + steps), b=list(11 + steps), margin=margin)
    assert result.difference("loss", "a", "b").better == better


@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        (10, "a is better"),
        ((10, "lower bound"), "cannot tell from a lower bound"),
        ((10, "unreliable"), "cannot tell from an unreliable value"),
    ],
)
def test_one_run_with_a_caveat_takes_the_verdict_away(first, verdict):
    result = judged(a=[first, 11, 10, 11, 10], b=[50, 51, 50, 51, 50])

    assert result.difference("loss", "a", "b").verdict == verdict
    assert result.best("loss") == ["a"] * (first == 10)


def test_a_run_that_lacks_a_metric_is_not_left_out_of_the_mean():
    result = judged(a=[1, None, 2], b=[50, 51, 52])

    assert "loss" not in result.cards["a"]
    assert "Run 2 lacks it. It diverged." in str(result)
    assert result.best("loss") == []


def test_too_few_runs_are_named_in_every_form(result):
    assert result.difference("fid", "far", "lone").verdict == "cannot tell from a single run"
    assert result.cards["lone"]["fid"].interval is None
    for form in (str(result), result._repr_html_(), result.to_latex(), result.to_markdown()):
        assert "only one run of lone" in form
        assert "too few runs of far" in form
    assert "Train each" in " ".join(str(result).split())
    assert "Train each" not in result.to_latex() + result.to_markdown()
    assert "means over 5 runs of good, 3 runs of far and 1 run of lone" in result.protocol


def test_a_fault_is_counted_over_the_runs(result):
    faulty, clean = result.runs["far"][0], result.runs["good"][0]
    mixed = replace(result, runs={**result.runs, "far": (faulty, clean, faulty)})
    assert mixed.faults["far"][0].endswith("(in 2 of 3 runs).")


@pytest.mark.slow
def test_the_page_speaks_of_methods_and_shows_a_run_of_each(result, tmp_path):
    ge.write_html(result, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")

    for words in ("Which method is better?", "only one run of lone", "<h3>far, run 1</h3>"):
        assert words in page


def test_the_caution_states_the_gap_at_which_a_verdict_appears():
    def with_gap(gap):  # the standard deviation of 9, 10 and 11 is 1
        return judged(a=[9, 10, 11], b=[10 - gap] * 5, margin=1e-6)

    assert "must exceed 2.5 standard deviations" in with_gap(0).cautions[0]
    assert with_gap(2.4).difference("loss", "a", "b").verdict == "cannot tell from so few runs"
    assert with_gap(2.6).difference("loss", "a", "b").better == "b"


def test_the_runs_notes_are_merged_and_none_is_lost():
    def noted(rows, *notes):
        return ge.inputs.load_samples(rows).noted(*notes)

    first = noted(RUNS[0], "Always.", "Column 1 is 5 % odd.", "Column 2 is 7 % odd.")
    second = noted(RUNS[1], "Always.", "Column 1 is 6 % odd.", "Once.")
    methods = {"a": [first, second], "b": RUNS[2:4]}

    assert ge.compare_methods(REAL, methods, metrics="fid", intervals=False).cards["a"].notes == (
        "Always.",
        "Column 1 is 5 % odd. (This is in run 1, and likewise in 1 more.)",
        "Column 2 is 7 % odd. (This is in run 1.)",
        "Once. (This is in run 2.)",
    )


def test_it_is_saved_and_loaded(result, tmp_path):
    result.save(path := tmp_path / "methods.json")
    again = ge.MethodComparison.load(path)

    assert again == result
    assert again.to_json() == result.to_json()
    assert str(again) == str(result)
    with pytest.raises(ge.InputError, match=r"MethodComparison\.load"):
        ge.Comparison.load(path)
    path.write_text(json.dumps(result.to_dict() | {"runs": {"good": []}}))
    with pytest.raises(ge.InputError, match="not a comparison of methods"):
        ge.MethodComparison.load(path)


def test_labels_reach_each_run():
    labels = [run[:, 0] > 0 for run in RUNS]
    result = ge.compare_methods(
        REAL,
        {"right": RUNS[:2], "wrong": RUNS[2:4]},
        metrics="gan_test",
        real_labels=REAL[:, 0] > 0,
        fake_labels={"right": labels[:2], "wrong": [~labels[2], labels[3]]},
        intervals=False,
    )
    np.testing.assert_allclose(result.runs_frame()["gan_test"], [1, 1, 0, 1], atol=0.1)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ([RUNS[:2], RUNS[2:4]], "must map at least 2 names"),
        ({"a": RUNS[:2]}, "must map at least 2 names"),
        ({"a": RUNS[:2], "b": RUNS[2]}, "b must be a list .* not ndarray"),
        ({"a": RUNS[:2], "b": iter(RUNS)}, "b must be a list"),
        ({"a": RUNS[:2], "b": []}, "not an empty one"),
        ({"a": RUNS[:2], "b": [RUNS[2], RUNS[2].copy()]}, "b, run 1 and b, run 2 are the same"),
        ({"a": RUNS[:2], "b": [lambda n: RUNS[2]] * 2}, "are the same"),
        ({"a": RUNS[:2], "b": [RUNS[2], RUNS[3][:, :1]]}, "b, run 2"),
    ],
)
def test_what_is_not_runs_of_methods_is_refused(methods, message):
    with pytest.raises(ge.InputError, match=message):
        ge.compare_methods(REAL, methods, metrics="fid")


IMAGES = np.random.default_rng(0).integers(256, size=(3, 20, 8, 8), dtype=np.uint8)


@pytest.mark.parametrize(
    ("real", "runs"),
    [
        (REAL, RUNS[:3]),
        (REAL[:, 0], [run[:, 0] for run in RUNS[:3]]),
        (REAL, [pd.DataFrame(run) for run in RUNS[:3]]),
        (REAL, [Path("a.npy"), Path("b.npy")]),
        (REAL, [__file__, __file__]),
        (IMAGES[0], list(IMAGES[1:])),
    ],
)
def test_compare_points_a_list_of_runs_to_compare_methods(real, runs):
    with pytest.raises(ge.InputError, match=r"ours is a list .* use compare_methods"):
        ge.compare(real, {"ours": runs, "other": real})


def test_compare_still_takes_lists_of_images_rows_and_declared_batches():
    def rows(real, models, **options):
        result = ge.compare(real, models, metrics="kid", intervals=False, **options)
        return result.cards["model 1"].inputs["fake"].rows

    assert rows(IMAGES[0], [list(IMAGES[1]), list(IMAGES[2])]) == 20
    assert rows(REAL, [list(RUNS[0]), RUNS[1].tolist()]) == 100
    assert rows(REAL, [RUNS[:2], RUNS[2:4]], batched=True) == 200


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in zip("rabcd", [REAL, *RUNS], strict=False):
        np.save(f"{name}.npy", rows)
    return lambda line: CliRunner().invoke(ganeval, ["compare-methods", "r.npy", *line.split()])


def test_the_command_prints_what_the_function_returns(command):
    run = command("x: a.npy b.npy y: c.npy d.npy --metrics fid --alpha 0.1 --seed 3 --json")
    methods = {"x": ["a.npy", "b.npy"], "y": ["c.npy", "d.npy"]}
    expected = ge.compare_methods("r.npy", methods, metrics="fid", alpha=0.1, rng=3)
    assert run.stdout == expected.to_json()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.npy y: b.npy", "a.npy belongs to no method"),
        ("x: a.npy b.npy", "at least two methods"),
        ("x: y: b.npy", "x has no runs"),
        ("x: a.npy x: b.npy", "does not give a new name"),
        ("x: a.npy y: a.npy", "more than once"),
        ("x: a.npy y: typo.npy", "'typo.npy' does not exist"),
    ],
)
def test_the_command_refuses_what_it_cannot_group(command, line, message):
    run = command(line)
    assert run.exit_code == 2
    assert message in run.stderr


@pytest.mark.slow
def test_several_processes_give_the_result_of_one():
    methods = {"first": RUNS[:2], "second": RUNS[2:4]}
    one, two = (ge.compare_methods(REAL, methods, metrics="fid,recall", jobs=n) for n in (1, 2))

    assert two.to_dict() == one.to_dict()
