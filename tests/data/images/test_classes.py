import json
import shutil

import numpy as np
import pytest
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.data.images.names import labels_from_folders
from ganeval_numba.inputs import load_samples

NUMBERS = range(980, 1020)
NAMES = [f"{n // 1000:05}/img{n:08}.png" for n in NUMBERS]
CLASSES = [n % 2 for n in NUMBERS]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GANEVAL_CACHE_DIR", str(tmp_path / ".cache"))


def write_dataset(folder, document, names=NAMES):
    """Dark images of class 0 and light ones of class 1."""
    for row, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), 200 * (row % 2) + row).save(folder / name)
    if document is not None:
        text = document if isinstance(document, str) else json.dumps(document)
        (folder / "dataset.json").write_text(text)
    return folder


def listing(classes):
    return {"labels": [list(pair) for pair in zip(NAMES, classes, strict=False)][::-1]}


@pytest.mark.parametrize("form", ["folder", "zip", "zip of the folder"])
def test_a_stylegan_dataset_takes_its_labels_from_its_file(tmp_path, form):
    path = write_dataset(tmp_path / "data", listing(CLASSES))
    if form != "folder":
        inside = (path, ".") if form == "zip" else (tmp_path, "data")
        path = shutil.make_archive(tmp_path / "packed", "zip", *inside)
    samples = load_samples(path, extractor="pixels:1")
    assert (samples.labels.tolist(), samples.notes) == (CLASSES, ())


def test_the_files_name_may_be_in_capitals(tmp_path):
    path = write_dataset(tmp_path / "data", listing(CLASSES))
    (path / "dataset.json").rename(path / "dataset.JSON")
    assert load_samples(path, extractor="pixels:1").labels.tolist() == CLASSES


def test_gan_test_sees_the_true_classes(tmp_path):
    real = write_dataset(tmp_path / "real", listing(CLASSES))
    fake = write_dataset(tmp_path / "fake", None, [f"{n % 2}/{n:02}.png" for n in range(40)])
    card = ge.evaluate(real, fake, metrics="gan_test", extractor="pixels:1", intervals=False)
    assert card["gan_test"].value == 1


@pytest.mark.parametrize(
    ("document", "labels", "words"),
    [
        ({"labels": None}, None, ""),
        (listing(np.eye(2)[CLASSES].tolist()), CLASSES, ""),
        (listing(map(float, CLASSES)), CLASSES, ""),
        (listing(["cat", "dog"] * 20), ["cat", "dog"] * 20, ""),
        (json.dumps(listing(CLASSES)).replace("/", r"\\"), CLASSES, ""),
        (listing(CLASSES[:-1]), None, "no single class for 00001/img00001019.png"),
        (listing([None, *CLASSES[1:]]), None, "no single class for 00000/img00000980.png"),
        (listing([[0.3, 1.0, 0.0]] * 40), None, "no single class"),
        (listing([0.5] * 40), None, "no single class"),
        ('{"labels": [["00000/img', None, "not valid JSON"),
        ([1, 2], None, "not in StyleGAN's form"),
        (None, None, "only divide its images into thousands"),
    ],
)
def test_shards_are_never_classes_whatever_the_file_holds(tmp_path, document, labels, words):
    samples = load_samples(write_dataset(tmp_path / "data", document), extractor="pixels:1")
    assert (None if samples.labels is None else samples.labels.tolist()) == labels
    assert words in samples.notes[0] if words else samples.notes == ()


def test_another_tools_file_leaves_class_folders_their_labels(tmp_path):
    folder = write_dataset(tmp_path / "a", {"labels": {"0": "cat"}}, ["cat/1.png", "dog/2.png"])
    assert load_samples(folder, extractor="pixels:1").labels.tolist() == ["cat", "dog"]


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["ffhq/00000/00999.png", "ffhq/01000/01000.png"], None),
        (["000000/000007.png", "049000/049999.png"], None),
        (["00000/00007.png", "00001/00008.png"], [0, 1]),
        (["0/00999.png", "1/01000.png"], [0, 1]),
        (["cat/00000/img00000001.png", "dog/00000/img00000001.png"], ["cat", "dog"]),
    ],
)
def test_numbered_classes_are_told_from_shards(names, labels):
    found = labels_from_folders(names, "set")[0]
    assert (None if found is None else found.tolist()) == labels
