import os
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ganeval_numba.base.errors import InputError
from ganeval_numba.data.matching import make_comparable
from ganeval_numba.inputs import load_samples, write_statistics

FEATURES = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
IMAGES = np.random.default_rng(1).integers(0, 256, size=(6, 8, 8, 3), dtype=np.uint8)


class Tripwire:
    """Leaves a folder behind if it is ever unpickled."""

    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_a_loaded_file_may_be_written_again(tmp_path):
    np.save(tmp_path / "a.npy", FEATURES)
    samples = load_samples(tmp_path / "a.npy")
    np.save(tmp_path / "a.npy", FEATURES[:2] + 1)

    np.testing.assert_array_equal(samples, FEATURES)
    assert samples.features.dtype == np.float32
    assert (samples.rows, samples.width, samples.row_name(3)) == (30, 4, "row 3")


@pytest.mark.parametrize(
    "stored",
    [
        np.asfortranarray(FEATURES),
        FEATURES.astype(">f8"),
        FEATURES[:, :, None, None],
        FEATURES[:, None, None, :],
        np.rec.fromarrays(FEATURES.T),
    ],
)
def test_other_layouts_give_the_same_features(tmp_path, stored):
    np.save(tmp_path / "a.npy", stored)
    np.testing.assert_array_equal(load_samples(tmp_path / "a.npy"), FEATURES)


@pytest.mark.parametrize("key", ["feats", "reps", "real_feats", "arr_0", "anything"])
def test_the_feature_files_of_other_tools(tmp_path, key):
    np.savez_compressed(tmp_path / "a.npz", **{key: FEATURES})
    np.testing.assert_array_equal(load_samples(tmp_path / "a.npz"), FEATURES)


def test_pickled_entries_are_left_unread(tmp_path):
    trap = np.array(Tripwire(tmp_path / "ran"), dtype=object)
    np.savez(tmp_path / "a.npz", model=trap, reps=FEATURES, hparams=trap)
    np.testing.assert_array_equal(load_samples(tmp_path / "a.npz"), FEATURES)
    np.save(tmp_path / "b.npy", trap)
    for file, options in (("a.npz", {"key": "model"}), ("b.npy", {})):
        with pytest.raises(InputError, match="pickled"):
            load_samples(tmp_path / file, **options)
    assert not (tmp_path / "ran").exists()


def test_labels_and_probabilities_come_along(tmp_path):
    labels, probabilities = np.arange(30) % 3, np.full((30, 2), 0.5)
    np.savez(tmp_path / "a.npz", real_feats=FEATURES, real_labels=labels, real_probs=probabilities)
    samples = load_samples(tmp_path / "a.npz")
    np.testing.assert_array_equal(samples.labels, labels)
    np.testing.assert_array_equal(samples.probabilities, probabilities)
    np.savez(tmp_path / "b.npz", x=FEATURES, y=labels)
    np.testing.assert_array_equal(load_samples(tmp_path / "b.npz", labels="y").labels, labels)
    np.savez(tmp_path / "c.npz", feats=FEATURES, labels=labels[:5])
    with pytest.raises(InputError, match="30 labels"):
        load_samples(tmp_path / "c.npz")


def test_two_sets_in_one_file_need_a_key(tmp_path):
    np.savez(tmp_path / "a.npz", FEATURES, FEATURES + 1)
    for key in (None, "misspelt"):
        with pytest.raises(InputError, match="Say which"):
            load_samples(tmp_path / "a.npz", key=key)
    np.testing.assert_array_equal(load_samples(tmp_path / "a.npz", key="arr_1"), FEATURES + 1)


def test_a_batch_with_statistics_offers_both(tmp_path):
    np.savez(tmp_path / "a.npz", IMAGES, np.arange(6), mu=np.zeros(2), sigma=np.eye(2))
    samples = load_samples(tmp_path / "a.npz", extractor="pixels:8")
    assert (samples.rows, samples.labels.tolist()) == (6, list(range(6)))
    assert "key='mu'" in samples.notes[-1]
    assert load_samples(tmp_path / "a.npz", key="mu").width == 2


@pytest.mark.parametrize("keep", [0, 5, 60, -7])
@pytest.mark.parametrize("array", [FEATURES, IMAGES])
@pytest.mark.parametrize(("suffix", "save"), [(".npy", np.save), (".npz", np.savez)])
def test_a_truncated_file_is_named(tmp_path, suffix, save, array, keep):
    path = tmp_path / f"cut{suffix}"
    save(path, array)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"cut\.np.*(empty|cut off)"):
        load_samples(path)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.where(FEATURES[7, 2] == FEATURES, np.nan, FEATURES), "nan at row 7, column 2"),
        (np.zeros((0, 3)), "too few rows"),
        (np.float64(3), "shape"),
        (np.array([["a", "b"]]), "real numbers"),
        (np.zeros((8, 8, 3)), "images need"),
        (np.zeros((2, 5, 6, 7)), "images need"),
    ],
)
def test_an_unusable_array_is_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        load_samples(tmp_path / "a.npy")


@pytest.mark.parametrize("shape", [(10**7, 2048), (2, 10**5, 10**5, 3)])
def test_an_oversized_array_is_refused_from_its_header(tmp_path, shape):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="too large"):
        load_samples(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("file", "advice"),
    [("a.xls", "CSV"), ("a.pkl", "numpy.save"), ("a.png", "folder"), ("a", "npy")],
)
def test_other_formats_get_advice(tmp_path, file, advice):
    with pytest.raises(InputError, match="no file or folder"):
        load_samples(tmp_path / file)
    (tmp_path / file).write_bytes(b"content")
    with pytest.raises(InputError, match=advice):
        load_samples(tmp_path / file)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file", ["a.npy", "a.npz", "a.parquet", "a.csv", "a.zip"])
def test_garbled_bytes_never_give_a_traceback(tmp_path, file):
    frame = pd.DataFrame(FEATURES[:3])
    np.save(tmp_path / "a.npy", frame)
    np.savez_compressed(tmp_path / "a.npz", frame)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive, archive.open("a.png", "w") as entry:
        Image.fromarray(IMAGES[0]).save(entry, "png")
    clean, rng, refused = (tmp_path / file).read_bytes(), np.random.default_rng(0), 0
    for _ in range(60):
        garbled = bytearray(clean)
        garbled[rng.integers(len(clean))] = rng.integers(256)
        (tmp_path / file).write_bytes(garbled)
        try:
            load_samples(tmp_path / file, cache=False)
        except InputError:
            refused += 1
    assert refused > 5


def test_an_empty_path_is_not_the_current_folder():
    with pytest.raises(InputError, match="no file or folder ''"):
        load_samples("")


def test_written_statistics_can_be_read_by_key_as_other_tools_do(tmp_path):
    samples = load_samples(IMAGES, extractor="pixels:2")
    write_statistics(samples, tmp_path / "stats.npz")
    with np.load(tmp_path / "stats.npz") as file:
        values = samples.features.astype(float)
        np.testing.assert_allclose(file["mu"][:], values.mean(axis=0))
        np.testing.assert_allclose(file["sigma"][:], np.cov(values, rowvar=False), atol=1e-15)
    saved = load_samples(tmp_path / "stats.npz")
    assert (saved.rows, saved.width, saved.extractor) == (6, 12, "pixels:2")
    assert make_comparable(saved, samples).notes == ()
    with pytest.raises(InputError, match="only a mean and a covariance"):
        np.asarray(saved)
    with pytest.raises(InputError, match="different extractors"):
        make_comparable(saved, load_samples(IMAGES, extractor=lambda batch: batch[:, 0, :4]))


def test_the_statistics_of_other_tools_lack_rows_and_extractor(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", mu=np.zeros(12), sigma=np.eye(12))
    saved = load_samples(tmp_path / "a.npz")
    assert (saved.rows, saved.extractor) == (None, None)
    assert "unknown number" in str(saved)
    other = make_comparable(saved, load_samples(IMAGES, extractor="pixels:2"))
    assert "does not record its extractor" in other.notes[0]


def test_faulty_statistics_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", mu=np.zeros(3), sigma=np.eye(2))
    with pytest.raises(InputError, match=r"mu and sigma of .*a\.npz"):
        load_samples(tmp_path / "a.npz")
    np.savez(tmp_path / "b.npz", mu=[0], sigma=1, format="ganeval statistics", format_version=9)
    with pytest.raises(InputError, match="Upgrade"):
        load_samples(tmp_path / "b.npz")
    np.savez(tmp_path / "b.npz", mu=np.zeros(3))
    with pytest.raises(InputError, match="both mu and sigma"):
        load_samples(tmp_path / "b.npz")
    with pytest.raises(InputError, match=r"end in \.npz"):
        write_statistics(FEATURES, tmp_path / "stats")
    with pytest.raises(InputError, match="too few rows"):
        write_statistics(FEATURES[:1], tmp_path / "c.npz")


def named(columns):
    return load_samples(pd.DataFrame(FEATURES[:, : len(columns)], columns=columns))


def test_named_columns_are_matched_by_name(tmp_path):
    reference, shuffled = named(["a", "b", "c"]), named(["C", "a", "b"])
    np.testing.assert_array_equal(make_comparable(reference, shuffled), FEATURES[:, [1, 2, 0]])
    write_statistics(shuffled, tmp_path / "a.npz")
    moments = make_comparable(reference, load_samples(tmp_path / "a.npz")).statistics
    np.testing.assert_allclose(moments.covariance, np.cov(FEATURES[:, [1, 2, 0]].T.astype(float)))
    np.testing.assert_allclose(moments.mean, FEATURES[:, [1, 2, 0]].mean(axis=0, dtype=float))
    np.testing.assert_array_equal(
        make_comparable(named(["x", "X"]), named(["X", "x"])), FEATURES[:, [1, 0]]
    )
    np.testing.assert_array_equal(
        make_comparable(named([0, 1]), named([1, 0])), FEATURES[:, [1, 0]]
    )


def test_made_up_names_are_matched_by_position():
    assert make_comparable(named([0, 1]), named(["V1", "V2"])).notes == ()
    assert "by position" in make_comparable(named(["x", "y"]), named([0, 1])).notes[0]
    assert (
        "by position" in make_comparable(named(["x", "y"]), load_samples(FEATURES[:, :2])).notes[0]
    )


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (["a", "b"], ["a", "c"], r"only samples has \['b'\]"),
        (["a", "a", "b"], ["b", "a", "a"], "repeats"),
        ([0, 1], ["V1", "V2", "V3"], "2 features per row but samples has 3"),
        ([0, 1], [0, 1, 2], "2 features per row but samples has 3"),
    ],
)
def test_columns_that_do_not_match_are_refused(first, second, message):
    with pytest.raises(InputError, match=message):
        make_comparable(named(first), named(second))


def test_one_hot_labels_become_classes_and_absent_ones_leave_a_note(tmp_path):
    classes = np.arange(30) % 3
    np.savez(tmp_path / "a.npz", features=FEATURES, labels=np.eye(3)[classes])
    np.testing.assert_array_equal(load_samples(tmp_path / "a.npz").labels, classes)
    np.savez(tmp_path / "a.npz", features=FEATURES)
    assert "no entry 'kind'" in load_samples(tmp_path / "a.npz", labels="kind").notes[0]


def test_matched_sets_give_frames_with_the_same_columns():
    table, array = named(["x", "y"]), load_samples(FEATURES[:, :2])
    assert (table.is_table, array.is_table) == (True, False)
    expected = pd.DataFrame(FEATURES[:, :2].astype(float), columns=["x", "y"])
    pd.testing.assert_frame_equal(make_comparable(table, array).to_frame(), expected)
    assert list(make_comparable(array, table).to_frame()) == list(array.to_frame()) == ["0", "1"]
    assert named(["x", "x"]).to_frame().columns.is_unique
