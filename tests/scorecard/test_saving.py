"""Saving an evaluator's real side, and loading it again."""

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.inputs import load_extractor, load_samples

RNG = np.random.default_rng(0)
REAL, FAKE, TRAIN = RNG.normal(size=(3, 120, 3)).astype(np.float32)
IMAGES, OTHERS = RNG.random((2, 60, 3, 8, 8))
LABELS = np.array(["cat", "dog"] * 60)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "real.npz"


def reloaded(evaluator, path, **options):
    evaluator.save(path)
    return ge.Evaluator.load(path, **options)


def table(values):
    x, y, z = values.astype(float).T
    columns = {
        "x": np.where(x > 1, np.nan, x),
        "kind": np.where(y > 1, None, np.where(x > 0, "é", "None")),
        "flag": pd.array(np.where(z > 1, None, y > 0), "boolean"),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.where(y < -1, np.nan, z), "D"),
        "zip": np.where(z > 0, 10115, 80331),
        "email": [f"person{value}@example.org" for value in x],
        "unwanted": y,
    }
    return pd.DataFrame(columns, index=[f"case {row}" for row in range(len(x))])


def test_arrays_keep_their_labels_training_rows_and_options(path):
    metrics = ["fid", "recall", "per_class_fid", "authenticity"]
    options = {"real_labels": LABELS, "k": 3, "scale": "standard", "rng": np.random.default_rng(1)}
    evaluator = ge.Evaluator(REAL, TRAIN, metrics, **options)

    card = reloaded(evaluator, path).score(FAKE, fake_labels=LABELS)
    assert card == evaluator.score(FAKE, fake_labels=LABELS)
    assert len(card) == 4
    assert list(ge.Evaluator.load(path, metrics="fid").score(FAKE)) == ["fid"]
    with pytest.raises(ge.InputError, match="ignore cannot be changed"):
        ge.Evaluator.load(path, ignore="0")


def test_a_mixed_table_survives_being_saved_twice(path):
    options = {"types": {"zip": "category"}, "ignore": {"unwanted"}, "target": "zip"}
    metrics = ["fid", "column_shapes", "copied_rows"]
    evaluator = ge.Evaluator(table(REAL), table(TRAIN), metrics, **options)

    expected = evaluator.score(table(FAKE))
    card = reloaded(reloaded(evaluator, path), path).score(table(FAKE))
    assert card.to_json() == expected.to_json()
    real, original = card.samples["real"], expected.samples["real"]
    pd.testing.assert_frame_equal(real.to_frame(), original.to_frame())
    assert (real.left_out, real.row_name(7)) == (["email"], "row 7")  # no identifier is kept


def test_statistics_and_the_default_metrics(path):
    evaluator = ge.Evaluator(ge.metrics.Moments.of(REAL))

    assert reloaded(evaluator, path).score(FAKE) == evaluator.score(FAKE)


@pytest.mark.parametrize("extractor", [None, "pixels:2"])
def test_a_named_extractor_and_the_value_range_come_back(path, extractor):
    options = {"extractor": extractor, "value_range": (-1, 1), "intervals": False}
    evaluator = ge.Evaluator(2 * IMAGES - 1, metrics="prdc", **options)

    assert reloaded(evaluator, path).score(2 * OTHERS - 1) == evaluator.score(2 * OTHERS - 1)
    with pytest.raises(ge.InputError, match="not from pixels:4"):
        ge.Evaluator.load(path, extractor="pixels:4")


@pytest.mark.parametrize("wrap", [np.asarray, lambda rows: pd.DataFrame(rows, columns=[*"rgb"])])
def test_a_function_must_be_given_again_and_a_namesake_is_refused(path, wrap):
    def pooling(summary):
        return lambda images: wrap(summary(images, axis=(1, 2)))

    evaluator = ge.Evaluator(iter(np.split(IMAGES, 3)), metrics="fid", extractor=pooling(np.mean))

    assert reloaded(evaluator, path, extractor=pooling(np.mean)).score(OTHERS) == evaluator.score(
        OTHERS
    )
    with pytest.raises(ge.InputError, match="Give it again"):
        ge.Evaluator.load(path)
    with pytest.raises(ge.InputError, match="gives other features for the first real sample"):
        ge.Evaluator.load(path, extractor=pooling(np.std))


def test_of_texts_only_the_features_are_kept(path):
    def counting(letter):
        return load_extractor(lambda texts: [[t.count(letter), len(t)] for t in texts], name="n")

    texts = ["a" * (n % 7 + 1) + "b" * (n % 3) for n in range(40)]
    evaluator = ge.Evaluator(texts, metrics="fid", extractor=counting("a"))

    card = reloaded(evaluator, path, extractor=counting("a")).score(texts[5:])
    assert card == evaluator.score(texts[5:])
    assert set(card.samples["real"].texts[1:]) == {""}  # the first recognises the extractor
    with pytest.raises(ge.InputError, match="gives other features"):
        ge.Evaluator.load(path, extractor=counting("b"))


def test_a_module_with_other_weights_is_refused(path):
    torch = pytest.importorskip("torch")
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(192, 4))
    evaluator = ge.Evaluator(IMAGES, metrics="fid", extractor=module)

    assert reloaded(evaluator, path, extractor=module).score(OTHERS) == evaluator.score(OTHERS)
    module[1].bias.data += 1e-4
    with pytest.raises(ge.InputError, match=r"has features from Sequential .* not from Sequential"):
        ge.Evaluator.load(path, extractor=module)


def test_own_metrics_must_be_given_again(path):
    def gap(real, fake):
        return abs(real.mean() - fake.mean())

    evaluator = ge.Evaluator(REAL, metrics=["fid", gap])

    assert reloaded(evaluator, path, metrics=["fid", gap]).score(FAKE) == evaluator.score(FAKE)
    with pytest.raises(ge.InputError, match=r"metrics of your own, \['gap'\]"):
        ge.Evaluator.load(path)


def test_the_file_also_serves_as_a_file_of_real_samples(path):
    ge.Evaluator(REAL, TRAIN, real_labels=LABELS).save(path)
    samples = load_samples(path)

    np.testing.assert_array_equal(samples.features, REAL)
    np.testing.assert_array_equal(samples.labels, LABELS)
    assert "Only the real rows" in samples.notes[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3}, "Upgrade ganeval_numba"),
        ({"format": "ganeval statistics"}, "not a ganeval evaluator file"),
        ({"document": np.frombuffer(b'{"sets": {}}', np.uint8)}, "damaged"),
        ({"real_cells": REAL.T * np.nan}, "damaged"),
        ({"real_cells": np.array([print], object)}, "Cannot read"),
    ],
)
def test_files_that_cannot_be_trusted_are_refused(path, changes, message):
    ge.Evaluator(REAL).save(path)
    with np.load(path) as saved:
        entries = {**saved, **changes}
    np.savez(path, **entries)

    with pytest.raises(ge.InputError, match=message):
        ge.Evaluator.load(path)


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    ge.Evaluator(REAL).save(path)
    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", fill_the_disk)

    with pytest.raises(ge.InputError, match="No space left"):
        ge.Evaluator(FAKE).save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]
