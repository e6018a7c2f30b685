import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.data import moments
from ganeval_numba.data.samples import Samples
from ganeval_numba.pairwise import pair_pass
from ganeval_numba.scorecard import evaluator as module

R = np.random.default_rng
CHOSEN = ["fid", "kid", "prdc"]


def normal(seed, rows=200, shift=0.0):
    return R(seed).normal(shift, size=(rows, 9))


REAL = normal(0, 300)
MODELS = {"bad": normal(1, shift=1.5), "good": normal(2), "twin": normal(3)}


@pytest.fixture(scope="module")
def ranked():
    return ge.compare(REAL, MODELS, metrics=CHOSEN)


def test_each_card_is_what_evaluate_gives(ranked):
    for name, fake in MODELS.items():
        assert ranked.cards[name].scores == ge.evaluate(REAL, fake, metrics=CHOSEN).scores


@pytest.mark.parametrize("metric", ["fid", "kid", "precision", "coverage"])
def test_a_clear_loser_is_last_and_twins_share_the_first_rank(ranked, metric):
    assert [standing.rank for standing in ranked.ranking(metric)] == [1, 1, 3]
    assert ranked.ranking(metric)[-1].model == "bad"
    assert ranked.difference(metric, "bad", "good").verdict == "good is better"
    assert ranked.difference(metric, "good", "twin").verdict == "cannot tell at this sample size"


def test_a_difference_read_backwards_is_its_mirror(ranked):
    forth, back = (ranked.difference("fid", *pair) for pair in (("bad", "good"), ("good", "bad")))
    assert forth.value == ranked.cards["bad"]["fid"].value - ranked.cards["good"]["fid"].value
    assert (back.value, back.better) == (-forth.value, "good")
    assert back.interval == (-forth.interval[1], -forth.interval[0])
    for arguments in (("vendi_score", "bad", "good"), ("fid", "bad", "bad"), ("fid", "x", "bad")):
        with pytest.raises(ge.InputError, match="must be one of"):
            ranked.difference(*arguments)


def test_the_level_is_shared_among_all_pairs_and_metrics(ranked):
    two = {name: MODELS[name] for name in ("bad", "good")}
    alone = ge.compare(REAL, two, metrics="precision", alpha=0.05 / (3 * 6)).differences
    assert alone[0].interval == pytest.approx(ranked.difference("precision", *two).interval)


def test_the_real_side_is_computed_once(monkeypatch):
    work, sweep, growing = Counter(), pair_pass.sweep, moments.growing_moments

    def counted_sweep(first, second, readers, **options):
        work["surveys"] += first is second and np.shares_memory(first.points, REAL)
        sweep(first, second, readers, **options)

    def counted_moments(samples, *rest):
        work["moments"] += np.shares_memory(samples, REAL)
        return growing(samples, *rest)

    monkeypatch.setattr(pair_pass, "sweep", counted_sweep)
    monkeypatch.setattr(moments, "growing_moments", counted_moments)
    ge.evaluate(REAL, MODELS["good"], metrics=CHOSEN)
    for_one = work.copy()
    work.clear()
    ge.compare(REAL, MODELS, metrics=CHOSEN)
    assert work == for_one
    assert min(work["surveys"], work["moments"]) > 0


@pytest.mark.parametrize("seed", range(4))
def test_a_copier_loses_whichever_side_of_the_floor_the_honest_model_falls(seed):
    train = normal(10)
    models = {"copier": train, "honest": normal(20 + seed)}
    result = ge.compare(REAL, models, train=train, metrics="novelty")
    assert [pair.better for pair in result.differences] == ["honest", "honest"]


def test_equal_misses_on_both_sides_of_the_floor_have_no_winner():
    models = {"narrow": normal(1) / 1.5, "wide": normal(2) * 1.5}
    (pair,) = ge.compare(REAL, models, metrics="knn_entropy").differences
    assert pair.verdict == "they differ, but the floor does not say which is better"


def test_larger_samples_are_thinned_with_their_labels_and_names():
    rows = normal(1, 260)
    large = Samples.of_array("large", rows, labels=rows[:, 0], row_names=list(map(str, rows[:, 0])))
    card = ge.compare(REAL, [large, normal(2)], metrics="fid").cards["large"]
    kept = card.samples["fake"]
    assert len(np.unique(kept.features, axis=0)) == card.inputs["fake"].rows == 200
    assert kept.features[:, 0].tolist() == kept.labels.tolist() == list(map(float, kept.row_names))
    assert "a random 200 of its 260 rows" in card.notes[0]


def test_statistics_are_ranked_on_fid_without_a_verdict():
    models = {"saved": ge.metrics.Moments.of(MODELS["bad"]), "good": MODELS["good"]}
    result = ge.compare(REAL, models, metrics="fid,kid")
    assert [pair.verdict for pair in result.differences] == ["cannot tell without an interval"]
    assert [standing.model for standing in result.ranking("kid")] == ["good"]
    assert "saved: kid: It needs generated rows." in str(result)


def test_statistics_listed_first_do_not_set_the_size_of_the_floors():
    models = {"saved": ge.metrics.Moments.of(normal(1, 2000)), "good": MODELS["good"]}
    card = ge.compare(REAL, models, metrics="fid,coverage").cards["good"]
    assert card["coverage"] == ge.evaluate(REAL, MODELS["good"], metrics="coverage")["coverage"]


def test_models_are_matched_to_one_another_where_the_real_set_records_nothing():
    frame = pd.DataFrame(MODELS["good"], columns=list("abcdefghi"))
    assert ge.compare(REAL, [frame, frame.iloc[:, ::-1]], metrics="fid").differences[0].value == 0
    models = [
        Samples.of_array(name, MODELS["good"], extractor=name, fingerprint=name) for name in "ab"
    ]
    with pytest.raises(ge.InputError, match="different extractors"):
        ge.compare(REAL, models)


def test_listed_models_are_named_by_path_or_place(tmp_path):
    np.save(path := tmp_path / "a.npy", MODELS["good"])
    result = ge.compare(REAL, [path, MODELS["bad"], path], metrics="fid")
    assert list(result.cards) == [str(path), "model 2", f"{path} (3)"]
    assert result.difference("fid", str(path), f"{path} (3)").better is None


def test_json_frames_and_text_agree(ranked):
    document, frame = json.loads(ranked.to_json()), ranked.to_frame()
    assert document["rankings"]["fid"][-1] == {"model": "bad", "rank": 3}
    assert document["models"]["bad"] == json.loads(ranked.cards["bad"].to_json())
    assert frame.loc["kid"].loc["bad", ["rank", "value"]].tolist() == [
        3,
        ranked.cards["bad"]["kid"].value,
    ]
    verdicts = [pair["verdict"] for pair in document["differences"]]
    assert ranked.differences_frame()["verdict"].tolist() == verdicts
    assert len(verdicts) == 3 * 6
    assert f"bad: {ranked.cards['bad'].diagnosis[0].headline}" in str(ranked)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": [REAL]}, "at least 2 models"),
        ({"models": REAL}, "must be a list"),
        ({"models": "fake.npy"}, "must be a list"),
        ({"models": {"a": REAL, "thin": REAL[:, :3]}}, "but thin has 3"),
        ({"alpha": 0}, "alpha must lie"),
        ({"jobs": 0}, "jobs must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(ge.InputError, match=message):
        ge.compare(**{"real": REAL, "models": MODELS, **arguments})


@pytest.mark.slow
def test_local_processes_give_the_same_result(ranked):
    assert ge.compare(REAL, MODELS, metrics=CHOSEN, jobs=2) == ranked


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_result(cluster, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path)  # the workers live elsewhere, and cannot open these names
    paths = [f"step{step}.npy" for step in range(24)]
    for step, path in enumerate(paths):
        np.save(path, normal(step + 1, shift=1 / (step + 1)))
    options = {"train": normal(99), "metrics": [*CHOSEN, "novelty", "mmd_test"]}
    expected, run_tasks, unfinished = ge.compare(REAL, paths, **options), module.run_tasks, []

    def losing_a_worker(*arguments, **settings):
        results = run_tasks(*arguments, **settings)
        yield next(results)
        with distributed.Client(cluster.address, set_as_default=False) as client:
            unfinished.extend(client.processing().values())
        cluster.kill_one_worker()
        yield from results

    monkeypatch.setattr(module, "run_tasks", losing_a_worker)
    assert ge.compare(REAL, paths, scheduler=cluster.address, **options) == expected
    assert len(unfinished) == 2
    assert all(unfinished), "the kill must come while both workers hold tasks"


def test_labels_and_probabilities_reach_each_model_in_any_form():
    real_labels, labels = REAL[:, 0] > 0, {name: rows[:, 0] > 0 for name, rows in MODELS.items()}
    tables = {name: np.eye(2)[each.astype(int)] for name, each in labels.items()}
    options = {
        "metrics": "gan_test,inception_score",
        "real_labels": real_labels,
        "intervals": False,
    }
    named = ge.compare(REAL, MODELS, fake_labels=labels, probabilities=tables, **options)
    for name, fake in MODELS.items():
        alone = ge.evaluate(
            REAL, fake, fake_labels=labels[name], probabilities=tables[name], **options
        )
        assert named.cards[name].scores == alone.scores
    listed = {"fake_labels": list(labels.values()), "probabilities": list(tables.values())}
    assert ge.compare(REAL, MODELS, **listed, **options) == named
    shared = ge.compare(REAL, MODELS, fake_labels=labels["good"], **options)
    assert shared.cards["good"]["gan_test"] == named.cards["good"]["gan_test"]
    assert {pair.verdict for pair in named.differences} == {"cannot tell without an interval"}
    with pytest.raises(ge.InputError, match="A key of fake_labels must be one of"):
        ge.compare(REAL, MODELS, fake_labels={"god": labels["good"]})


def with_statuses(low, high, direction="lower"):
    """Compare two models whose values, 1 and 9, are far apart, and have these statuses."""

    @ge.metrics.Metric(direction=direction, uncertainty="own")
    def level(real, fake):
        value = round(fake.mean())
        return ge.Estimate(value, (value - 1, value + 1), status=low if value < 5 else high)

    return ge.compare(REAL, {"low": REAL + 1, "high": REAL + 9}, metrics=level, floors=False)


@pytest.mark.parametrize(
    ("low", "high", "direction", "verdict"),
    [
        ("ok", "ok", "lower", "low is better"),
        ("ok", "lower bound", "lower", "low is better"),
        ("ok", "lower bound", "higher", "high is better"),
        ("lower bound", "ok", "lower", "cannot tell from a lower bound"),
        ("lower bound", "ok", "higher", "cannot tell from a lower bound"),
        ("lower bound", "lower bound", "lower", "cannot tell from a lower bound"),
        ("ok", "unreliable", "lower", "cannot tell from an unreliable value"),
        ("unreliable", "ok", "lower", "cannot tell from an unreliable value"),
    ],
)
def test_a_verdict_rests_only_on_values_that_can_bear_it(low, high, direction, verdict, tmp_path):
    result = with_statuses(low, high, direction)
    assert result.difference("level", "low", "high").verdict == verdict
    assert result.difference("level", "high", "low").verdict == verdict
    ranks = sorted(standing.rank for standing in result.ranking("level"))
    assert ranks == ([1, 2] if "better" in verdict else [1, 1])
    result.save(tmp_path / "result.json")
    assert ge.Comparison.load(tmp_path / "result.json") == result


def test_a_status_reaches_the_frame_the_terminal_and_the_page(tmp_path):
    result = with_statuses("unreliable", "ok")
    assert result.to_frame()["status"].tolist() == ["ok", "unreliable"]
    assert re.search(r"low +– +1 unreliable", str(result))
    assert re.search(r"level +1 +0 to 2 +unreliable", str(result.cards["low"]))
    for shown in (result, result.cards["low"]):
        ge.write_html(shown, tmp_path / "page.html")
        assert ">unreliable</small>" in (tmp_path / "page.html").read_text("utf-8")


def test_divergences_from_too_few_rows_get_no_verdict():
    result = ge.compare(
        REAL[:80],
        {"a": normal(1, 80), "b": normal(2, 80, 1)},
        metrics="js_divergence",
        floors=False,
    )
    assert result.differences[0].statuses == ("unreliable", "unreliable")
    assert result.differences[0].better is None
