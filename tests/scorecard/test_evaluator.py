import json
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

import ganeval_numba as ge
from ganeval_numba import metrics as plain
from ganeval_numba.data.samples import Samples
from ganeval_numba.metrics import frechet
from ganeval_numba.metrics import kernel_tests as mmd
from ganeval_numba.metrics.catalogue import METRICS, select
from ganeval_numba.pairwise import pair_pass

R = np.random.default_rng
MEANS = R(0).normal(size=(3, 9))


def labelled(seed, rows, shift=0.0):
    labels = R(seed).integers(3, size=rows)
    return MEANS[labels] + R(seed + 1).normal(shift, size=(rows, 9)), labels


(REAL, REAL_LABELS), (FAKE, FAKE_LABELS) = labelled(1, 150), labelled(3, 130, shift=0.4)
TRAIN = labelled(5, 140)[0]
PROBABILITIES = softmax(FAKE @ MEANS.T, axis=1)
PAIR = REAL, FAKE
EVERYTHING = {
    "train": TRAIN,
    "real_labels": REAL_LABELS,
    "fake_labels": FAKE_LABELS,
    "probabilities": PROBABILITIES,
}


def test_a_score_does_not_depend_on_its_companions():
    quick = ["fid", "kid", "prdc", "cover", "sliced_wasserstein", "ndb_test", "novelty"]
    together = ge.evaluate(*PAIR, metrics=quick, **EVERYTHING)
    for name, score in together.items():
        assert ge.evaluate(*PAIR, metrics=name, **EVERYTHING)[name] == score
        assert score.interval[0] <= score.value <= score.interval[1]


def test_metrics_on_the_same_distances_share_three_passes(monkeypatch):
    passes, sweep = [], pair_pass.sweep

    def counted(first, second, readers, **options):
        passes.append((len(first.rows), len(second.rows)))
        sweep(first, second, readers, **options)

    monkeypatch.setattr(pair_pass, "sweep", counted)
    card = ge.evaluate(*PAIR, metrics="kid,prdc,cover", intervals=False)
    assert passes == [(150, 150), (130, 130), (130, 150)]
    np.testing.assert_array_equal(card.details["realism"], plain.realism(*PAIR, k=5))


def test_fid_and_its_interval_take_one_distance(monkeypatch):
    calls, distance = Counter(), frechet.frechet_distance
    monkeypatch.setattr(
        frechet, "frechet_distance", lambda *sides: calls.update(["fid"]) or distance(*sides)
    )
    ge.evaluate(*PAIR, metrics="fid", floors=False)
    assert calls["fid"] == 1


@pytest.mark.parametrize("features", [3, 12])
@pytest.mark.parametrize("types", [(np.float32, np.float32), (np.float32, np.float64)])
def test_decisions_equal_brute_force_with_copies_far_from_the_origin(features, types):
    pool = 1e4 + 0.25 * R(0).integers(6, size=(400, features))
    real, fake = (pool[R(seed).integers(400, size=600)].astype(t) for seed, t in enumerate(types))
    real_reach, fake_reach = (np.sort(cdist(side, side), axis=1)[:, 5] for side in (real, fake))
    distances = cdist(fake, real)
    found = ge.evaluate(real, fake, metrics="kid,prdc,cover", intervals=False).details["prdc"]
    assert found.density == np.sum(distances <= real_reach) / 600 / 5
    np.testing.assert_array_equal(found.realistic, (distances <= real_reach).any(axis=1))
    np.testing.assert_array_equal(found.covered, (distances <= real_reach).any(axis=0))
    np.testing.assert_array_equal(found.recalled, (fake_reach >= distances.T).any(axis=1))


def test_a_metric_that_cannot_run_says_why_and_the_rest_go_on():
    card = ge.evaluate(REAL, FAKE[:5], metrics="fid,kid,precision,authenticity,gan_test,prd")
    assert list(card) == ["fid", "kid"]
    assert card.skipped["precision"] == "It needs at least 6 rows a side, and one has 5."
    assert card.skipped["authenticity"] == "It needs training rows, as train (--train)."
    assert card.skipped["gan_test"] == "It needs real labels and generated labels."
    assert "too few rows" in card.skipped["prd_recall"]
    assert "training rows" in str(card)
    with pytest.raises(KeyError, match="needs training rows"):
        card["authenticity"]


def test_a_diverged_model_is_refused_by_each_metric_that_it_would_overflow():
    chosen = "fid,gan_test,prd,neural_net_divergence,geometry_score,vendi_score"
    card = ge.evaluate(REAL, 1e200 * FAKE, metrics=chosen, intervals=False, **EVERYTHING)
    assert list(card) == ["vendi_score"]
    assert all("overflow" in reason for reason in card.skipped.values())


def test_a_metric_that_fails_is_not_tried_on_parts_or_for_a_floor():
    sizes = []

    def exhausting(real, fake):
        sizes.append(len(real))
        raise MemoryError

    card = ge.evaluate(*PAIR, metrics=["precision", exhausting])
    assert card["precision"].interval is not None
    assert card.skipped == {"exhausting": "It ran out of memory."}
    assert sizes == [150]


def test_a_test_that_is_over_its_limit_is_refused_before_its_floor_is_computed(monkeypatch):
    monkeypatch.setattr(mmd, "MAX_POOLED_ROWS", 200)  # the floor's 150 rows would pass
    monkeypatch.setattr(mmd, "_pair_sums", lambda *_: pytest.fail("work was done"))
    with pytest.raises(ge.InputError, match="280 rows together"):
        ge.evaluate(*PAIR, metrics="mmd_test")


def test_an_evaluator_gives_each_model_the_card_that_it_would_get_alone():
    evaluator = ge.Evaluator(REAL, train=TRAIN, rng=3)
    for fake in (FAKE, FAKE[:70] + 1, FAKE[:4], FAKE):
        assert evaluator.score(fake) == ge.evaluate(REAL, fake, train=TRAIN, rng=3)


def test_a_later_model_costs_nothing_on_the_real_side(monkeypatch):
    evaluator, surveyed, sweep = ge.Evaluator(REAL), [], pair_pass.sweep
    evaluator.score(FAKE)

    def counted(first, second, readers, **options):
        surveyed.append(first.points[0, 0] in REAL)
        sweep(first, second, readers, **options)

    monkeypatch.setattr(pair_pass, "sweep", counted)
    evaluator.score(FAKE + 1)
    assert surveyed
    assert not any(surveyed)


def test_a_mistyped_option_is_corrected_and_a_model_can_be_named():
    with pytest.raises(TypeError, match="Did you mean 'train'"):
        ge.evaluate(REAL, FAKE, trian=REAL)
    card = ge.evaluate(REAL, FAKE, metrics="fid", intervals=False, name="mine")
    assert card.inputs["fake"].name == "mine"


def test_a_missing_extra_skips_only_its_metric(monkeypatch):
    monkeypatch.setitem(sys.modules, "gudhi", None)
    card = ge.evaluate(*PAIR, metrics="fid,geometry_score")
    assert list(card) == ["fid"]
    assert "topology" in card.skipped["geometry_score"]


def test_few_rows_give_values_and_say_why_there_is_no_interval():
    score = ge.evaluate(REAL[:30], FAKE[:30], metrics="precision")["precision"]
    assert score.interval is None
    assert "It has no interval. That needs at least 50 rows in each set." in score.notes


@pytest.mark.parametrize("rows", [2, 3, 4, 12, 50])
@pytest.mark.parametrize("features", [1, 9])
def test_tiny_and_constant_sets_give_finite_scores(rows, features):
    varied, constant = REAL[:rows, :features], np.ones((rows, features))
    for real, fake in ((varied, constant), (constant, varied), (constant, constant)):
        card = ge.evaluate(real, fake, train=real, metrics="default,cover")
        sound = [score for score in card.values() if score.status == "ok"]
        numbers = [*map(float, card.values()), *(n for s in sound for n in s.interval or ())]
        assert np.isfinite(numbers).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metrics": "fdi"}, "There is no metric 'fdi'"),
        ({"metrics": []}, "metrics is empty"),
        ({"metrics": "authenticity"}, "No metric can run on fake. authenticity: It needs train"),
        ({"k": 0}, "k must be"),
        ({"rng": -1}, "rng must be"),
        ({"fake": FAKE[:1]}, "fake has too few rows: 1"),
        ({"fake": FAKE[:, :8]}, "real has 9 features per row but fake has 8"),
        ({"train": TRAIN[:, :2]}, "but train has 2"),
        ({"fake": np.where(FAKE[3, 2] == FAKE, np.nan, FAKE)}, "nan at row 3, column 2"),
        ({"fake_labels": REAL_LABELS}, "must hold 130 labels"),
        ({"probabilities": PROBABILITIES[:9]}, "probabilities has 9 rows, but fake has 130"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(ge.InputError, match=message):
        ge.evaluate(**{"real": REAL, "fake": FAKE, **arguments})


def test_names_of_families_and_groups_select_their_metrics_once():
    chosen = [metric.name for metric in select(" PRDC, recall,Generalisation")]
    assert chosen[:4] == ["precision", "density", "recall", "coverage"]
    assert chosen[4:] == ["authenticity", "training_distance", "data_copying", "fld", "fld_gap"]
    assert [metric.name for metric in select("reverse-kl")] == ["reverse_kl"]
    assert sorted(metric.name for metric in select("all")) == sorted(METRICS)


def test_floors_keep_the_ratio_of_sizes_and_meet_the_closed_form():
    real, fake = R(0).normal(size=(3000, 2)), R(1).normal(3, size=(600, 2))
    card = ge.evaluate(real, fake, metrics="prdc,knn_entropy", intervals=False, floors=True)
    n, m = card["coverage"].floor_rows
    assert (n, m) == (2500, 500)
    missed = np.prod([(n - i) / (n + m - i) for i in range(1, 6)])
    assert card["coverage"].floor == pytest.approx(1 - missed, abs=0.05)
    assert card["density"].floor == pytest.approx(1, abs=0.08)
    assert card["knn_entropy"].floor_rows == (0, 600)
    assert card["knn_entropy"].floor == pytest.approx(np.log(2 * np.pi * np.e), abs=0.15)


def test_the_floor_of_retrieval_recall_is_on_the_scale_of_its_value():
    real, labels = 100.0 * (np.arange(200) % 2) + R(0).normal(size=200), np.arange(200) % 2
    card = ge.evaluate(real, real, real_labels=labels, fake_labels=labels, metrics="retrieval")
    assert card["retrieval_recall"].value == pytest.approx(10 / 100)
    assert card["retrieval_recall"].floor == pytest.approx(10 / 100, rel=0.15)


def test_training_rows_passed_as_real_are_noticed():
    card = ge.evaluate(REAL, FAKE, train=REAL, metrics="novelty")
    assert any("130 of 130 real rows are also training rows" in note for note in card.notes)


@pytest.mark.parametrize(("rows", "biased"), [(100, 21.3), (1000, 2.25), (10_000, 0.23)])
def test_fid_of_equal_laws_stands_beside_a_floor_for_its_own_size(rows, biased):
    real, fake = (R(seed).normal(size=(rows, 64)) for seed in (0, 1))
    score = ge.evaluate(real, fake, metrics="fid")["fid"]
    assert score.value == pytest.approx(biased, rel=0.1)
    assert score.floor_rows == (rows, rows)
    assert score.floor == pytest.approx(biased, rel=0.15)


@pytest.mark.parametrize(("real_rows", "fake_rows"), [(80, 80), (600, 600), (300, 1200), (30, 900)])
def test_a_perfect_model_scores_about_each_scaled_floor(real_rows, fake_rows):
    real, fake = R(0).normal(size=(real_rows, 128)), R(1).normal(size=(fake_rows, 128))
    labels = {"real_labels": np.arange(real_rows) % 2, "fake_labels": np.arange(fake_rows) % 2}
    names = "fid,per_class_fid,cmmd,energy_test,sliced_wasserstein"
    card = ge.evaluate(real, fake, metrics=names, intervals=False, floors=True, **labels)
    ratios = {name: score.value / score.floor for name, score in card.items()}
    assert ratios == pytest.approx(dict.fromkeys(names.split(","), 1), rel=0.3)


def test_identical_rows_score_one_with_a_note():
    card = ge.evaluate(np.ones((20, 4)), np.ones((20, 4)), k=3)
    assert [card[name].value for name in ("precision", "recall", "coverage")] == [1, 1, 1]
    assert card["fid"].value == 0
    assert "zero radius" in card["precision"].notes[0]


def test_a_collapsed_generator_has_precision_but_no_recall():
    card = ge.evaluate(R(0).normal(size=(200, 2)), 1e-3 * R(1).normal(size=(200, 2)), k=3)
    assert [card[name].value for name in ("precision", "recall", "coverage")] == [1, 0, 0.01]
    assert card["precision"].interval[0] < 1  # a share at its bound is still uncertain
    assert card["recall"].interval[1] > 0


def test_json_and_the_frame_hold_the_whole_card(tmp_path):
    card = ge.evaluate(*PAIR, metrics="fid,prdc,mmd_test,authenticity", rng=R(0))
    card.save(tmp_path / "card.json")
    loaded, document = ge.Scorecard.load(tmp_path / "card.json"), json.loads(card.to_json())
    assert loaded == card
    assert str(loaded) == str(card)
    assert (document["schema"], document["version"]) == (3, ge.__version__)
    assert [side["rows"] for side in document["inputs"].values()] == [150, 130]
    assert ge.evaluate(*PAIR, **document["settings"]) == card
    frame = card.to_frame()
    pd.testing.assert_frame_equal(loaded.to_frame(), frame)
    for name, score in card.items():
        row = frame.loc[name, ["value", "low", "high", "floor"]]
        assert row.tolist() == [score.value, *score.interval, score.floor]


@pytest.mark.parametrize("damage", [{"schema": 99}, {"inputs": {}}, {"metrics": {"fid": {}}}])
def test_a_damaged_card_is_refused(tmp_path, damage):
    document = json.loads(ge.evaluate(*PAIR, metrics="fid", intervals=False).to_json())
    (tmp_path / "card.json").write_text(json.dumps(document | damage))
    with pytest.raises(ge.InputError, match=r"card\.json"):
        ge.Scorecard.load(tmp_path / "card.json")


def test_names_stay_text_in_a_terminal_and_in_a_notebook():
    card = ge.evaluate(REAL, Samples.of_array("<b>\x1b[2J", FAKE), metrics="fid", intervals=False)
    assert "\x1b" not in str(card)
    assert "<b>&lt;b&gt;" in card._repr_html_()


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_statistics_file_gives_fid_and_explains_the_rest(tmp_path, is_ours):
    path = tmp_path / "real.npz"
    if is_ours:
        ge.inputs.write_statistics(REAL, path)
    else:
        np.savez(path, mu=REAL.mean(axis=0), sigma=np.cov(REAL.T))
    card = ge.evaluate(path, FAKE, metrics="fid,fid_infinity,kid,vendi_score")
    assert card["fid"].value == pytest.approx(ge.fid(*PAIR).value)
    assert card["fid"].interval[0] < card["fid"].value < card["fid"].interval[1]
    assert card.inputs["real"].rows == (150 if is_ours else None)
    assert card.skipped == {"kid": "It needs real rows."}
    assert "there is no floor" in card.notes[0]
    for real in (path, REAL):
        assert ge.evaluate(real, plain.Moments.of(FAKE))["fid"].value == pytest.approx(
            card["fid"].value
        )


def test_statistics_from_another_extractor_are_refused(tmp_path):
    images = R(0).integers(256, size=(8, 4, 4, 3), dtype=np.uint8)
    other = Samples.of_array("real", REAL, extractor="inception", fingerprint="0123")
    ge.inputs.write_statistics(other, tmp_path / "real.npz")
    with pytest.raises(ge.InputError, match=r"from inception .* from pixels"):
        ge.evaluate(tmp_path / "real.npz", images)


def test_files_and_reordered_columns_score_as_the_arrays_do(tmp_path):
    np.save(tmp_path / "real.npy", REAL)
    real, fake = (pd.DataFrame(side, columns=list("abcdefghi")) for side in PAIR)
    expected = ge.evaluate(*PAIR).scores
    assert ge.evaluate(tmp_path / "real.npy", FAKE.tolist()).scores == expected
    assert ge.evaluate(real, fake.iloc[:, ::-1], scale="none").scores.items() > expected.items()


def test_a_mistyped_option_is_named_with_the_likely_one():
    with pytest.raises(TypeError, match=r"no option 'metric'\. Did you mean 'metrics'\?"):
        ge.evaluate(REAL, FAKE, metric="fid")
