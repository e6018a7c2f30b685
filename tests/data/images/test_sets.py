import os
import pickle
import shutil
import tracemalloc
import zipfile

import numpy as np
import pytest
from PIL import Image

from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.data.images import pixels as pictures
from ganeval_numba.data.images.sets import load_images
from ganeval_numba.inputs import load_extractor, load_samples

IMAGES = np.random.default_rng(0).integers(0, 256, size=(40, 6, 8, 3), dtype=np.uint8)
GREY = IMAGES[0, ..., 0]


def write_folder(folder, images, names=None):
    for name, image in zip(names or map("{:03}.png".format, range(999)), images, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name)
    return folder


class Counting:
    """An extractor of mean colours that counts the images it is shown."""

    seen = 0

    def __call__(self, batch):
        self.seen += len(batch)
        return batch.mean(axis=(1, 2))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GANEVAL_CACHE_DIR", str(tmp_path / ".cache"))
    return tmp_path / ".cache"


@pytest.mark.parametrize("form", ["folder", "zip", "npy", "npz", "channels first", "fortran"])
def test_every_container_gives_the_same_images(tmp_path, form):
    path = tmp_path / "a.npy"
    if form in ("folder", "zip"):
        path = write_folder(tmp_path / "images", IMAGES)
        path = shutil.make_archive(path, "zip", tmp_path, "images") if form == "zip" else path
    elif form == "npz":
        np.savez_compressed(path := tmp_path / "a.npz", IMAGES)
    else:
        stored = {"channels first": IMAGES.transpose(0, 3, 1, 2), "fortran": IMAGES.copy("F")}
        np.save(path, stored.get(form, IMAGES))
    np.testing.assert_array_equal(load_images(path), IMAGES)
    samples = load_samples(path, extractor=lambda batch: batch)
    np.testing.assert_array_equal(samples.features, IMAGES.reshape(40, -1))
    assert samples.labels is None
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(samples)).picture(37), IMAGES[37])


def test_pixels_are_the_default_and_are_exact_at_their_own_size():
    images = np.random.default_rng(0).integers(0, 256, size=(3, 32, 32, 3), dtype=np.uint8)
    samples = load_samples(images)
    np.testing.assert_allclose(samples.features, images.reshape(3, -1) / 255, rtol=1e-6)
    assert samples.extractor == "pixels:32"
    assert "dinov2" in samples.notes[0]
    np.testing.assert_array_equal(load_extractor("pixels")(images), samples.features)


def test_each_kind_of_image_follows_its_rule(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "0_grey.png")
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / "1_sixteen.png")
    Image.fromarray((GREY.astype(np.uint16) * 257).astype(">u2")).save(tmp_path / "2_sixteen.tif")
    Image.fromarray(GREY / np.float32(255)).save(tmp_path / "3_float.tiff")
    palette = Image.fromarray(GREY)
    palette.putpalette([value for index in range(256) for value in (index, 0, 255 - index)])
    palette.save(tmp_path / "4_palette.png")
    palette.save(tmp_path / "5_transparent.png", transparency=int(GREY[0, 0]))
    Image.fromarray(np.dstack([IMAGES[0], GREY])).save(tmp_path / "6_rgba.png")
    exif = Image.Exif()
    exif[0x0112] = 6  # stored on its side, to be turned clockwise
    Image.fromarray(np.rot90(IMAGES[0])).save(tmp_path / "7_turned.png", exif=exif)

    *greys, paletted, transparent, rgba, turned = np.rint(255 * np.asarray(load_images(tmp_path)))
    np.testing.assert_array_equal(greys, np.broadcast_to(GREY[..., None], (4, 6, 8, 3)))
    np.testing.assert_array_equal(paletted, np.dstack([GREY, 0 * GREY, 255 - GREY]))
    assert transparent[0, 0].tolist() == [255, 255, 255]
    alpha = GREY[..., None] / 255
    np.testing.assert_array_equal(rgba, np.rint(IMAGES[0] * alpha + 255 * (1 - alpha)))
    np.testing.assert_array_equal(turned, IMAGES[0])


def test_mixed_sizes_are_resized_or_refused(tmp_path):
    flat = [np.full((height, 9, 3), 10 * height, np.uint8) for height in (5, 5, 20, 7)]
    write_folder(tmp_path, flat)
    expected = np.array([50, 50, 200, 70])
    np.testing.assert_allclose(load_samples(tmp_path).features.mean(axis=1), expected / 255, 1e-6)
    np.testing.assert_array_equal(
        load_samples(tmp_path, extractor=Counting()).features[:, 0], expected
    )
    assert load_images(tmp_path, size=(4, 6)).shape == (4, 4, 6, 3)
    with pytest.raises(InputError, match=r"several sizes.*002\.png"):
        load_images(tmp_path)
    with pytest.raises(InputError, match=r"002\.png.*must resize"):
        load_samples(tmp_path, extractor=lambda batch: batch)


def test_float_images_need_a_range_that_holds_them():
    signed = IMAGES / 127.5 - 1
    np.testing.assert_array_equal(load_images(signed, value_range=(-1, 1)), IMAGES)
    np.testing.assert_array_equal(load_images(IMAGES / 255), IMAGES)
    np.testing.assert_array_equal(load_images(IMAGES, value_range=(-1, 1)), IMAGES)
    for images in (signed, IMAGES.astype(float)):
        with pytest.raises(InputError, match=r"Image 0 of fake .*outside 0 to 1.*value_range"):
            load_samples(images, name="fake")
    signed[33, 0, 0] = np.nan
    with pytest.raises(InputError, match=r"Image 33 .*NaN"):
        load_samples(signed, value_range=(-1, 1))


def test_a_range_meant_for_another_input_is_pointed_out():
    images = np.random.default_rng(0).random((5, 4, 4))
    options = {"extractor": "pixels", "value_range": (-1, 1)}
    assert "within 0 to 1" in load_samples(images, **options).notes[0]
    assert load_samples(2 * images - 1, **options).notes == ()


def test_subfolders_give_labels_and_strays_are_counted(tmp_path):
    names = ["set/cat/a.PNG", "set/cat/deep/b.Jpeg", "set/dog/a.bmp", ".ipynb_checkpoints/a.png"]
    folder = write_folder(tmp_path / "images", IMAGES, names)
    for stray in ("notes.txt", "set/dog/._a.png", "set/Thumbs.db"):
        (folder / stray).write_text("not an image")
    for source in (folder, shutil.make_archive(folder, "zip", folder)):
        samples = load_samples(source, extractor="pixels:2")
        assert samples.labels.tolist() == ["cat", "cat", "dog"]
        assert list(samples.row_names) == names[:3]
        assert "4 hidden or non-image files (1 .db, 2 .png, 1 .txt)" in samples.notes[0]


def test_numbered_folders_match_integer_labels_and_loose_images_void_them(tmp_path):
    write_folder(tmp_path, IMAGES, ["3/a.png", "10/a.png"])
    assert load_samples(tmp_path).labels.tolist() == [10, 3]
    write_folder(tmp_path, IMAGES, ["grid.png"])
    samples = load_samples(tmp_path)
    assert samples.labels is None
    assert "no labels" in samples.notes[0]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    write_folder(tmp_path, IMAGES, ["elsewhere/a.png", "set/cat/a.png"])
    (tmp_path / "set/dog").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/cat/again").symlink_to(tmp_path / "set")
    assert load_samples(tmp_path / "set").row_names == ["cat/a.png", "dog/a.png"]


@pytest.mark.parametrize("keep", [0, 20, 100])
def test_a_damaged_image_is_named(tmp_path, keep):
    folder = write_folder(tmp_path / "images", IMAGES)
    (folder / "035.png").write_bytes((folder / "035.png").read_bytes()[:keep])
    for source in (folder, shutil.make_archive(folder, "zip", folder)):
        with pytest.raises(InputError, match=r"035\.png"):
            load_samples(source)


def test_sets_without_usable_images_are_refused(tmp_path, monkeypatch):
    (tmp_path / "a.heic").write_text("x")
    with pytest.raises(InputError, match=r"no images, only .*1 \.heic"):
        load_samples(tmp_path)
    (tmp_path / "a.zip").write_text("x")
    with pytest.raises(InputError, match="damaged"):
        load_samples(tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("x/a.png", "")
        archive.writestr("x\\a.png", "")
    with pytest.raises(InputError, match="more than one file"):
        load_samples(tmp_path / "b.zip")
    monkeypatch.setattr(pictures, "MAX_IMAGE_PIXELS", 40)
    with pytest.raises(InputError, match=r"000\.png is too large"):
        load_samples(write_folder(tmp_path, IMAGES[:1]))


def test_the_cache_goes_by_content_and_extractor(tmp_path):
    first = write_folder(tmp_path / "a/images", IMAGES[:3])
    second = write_folder(tmp_path / "b/images", IMAGES[3:6])
    function = Counting()
    extractor = load_extractor(function, name="colours")

    def check(folder, images, seen, **options):
        samples = load_samples(folder, **{"extractor": extractor, **options})
        np.testing.assert_array_equal(samples.features, images.mean(axis=(1, 2)))
        assert function.seen == seen

    check(first, IMAGES[:3], seen=3)
    check(second, IMAGES[3:6], seen=6)  # the same name and count, but other content
    check(first.rename(tmp_path / "moved"), IMAGES[:3], seen=6)
    write_folder(second, IMAGES[9:10])
    check(second, IMAGES[[9, 4, 5]], seen=9)
    check(second, IMAGES[[9, 4, 5]], seen=12, extractor=load_extractor(function, name="v2"))
    check(second, IMAGES[[9, 4, 5]], seen=15, cache=False)
    for seen in (18, 21):  # a function without a name might have changed
        check(second, IMAGES[[9, 4, 5]], seen=seen, extractor=function)


def test_the_cache_tells_value_ranges_apart(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((2, 5, 5)))
    assert load_samples(tmp_path / "a.npy").features.max() == 0
    assert load_samples(tmp_path / "a.npy", value_range=(-1, 1)).features.min() > 0.5


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path, cache):
    folder = write_folder(tmp_path / "images", IMAGES[:3])
    expected = load_samples(folder).features
    (entry,) = cache.glob("features/*")
    entry.write_bytes(entry.read_bytes()[:500])
    np.testing.assert_array_equal(load_samples(folder).features, expected)
    shutil.rmtree(cache)
    cache.write_text("a file where the folder should be")
    with pytest.warns(GanevalWarning, match="not cached"):
        np.testing.assert_array_equal(load_samples(folder).features, expected)


def test_memory_does_not_grow_with_the_images(tmp_path):
    def peak(count):
        np.savez(tmp_path / "a.npz", np.zeros((count, 96, 96, 3), np.uint8))
        tracemalloc.start()
        load_samples(tmp_path / "a.npz", extractor="pixels:2", cache=False)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(800) < 1.5 * peak(100)


def test_a_function_may_return_probabilities_too(tmp_path):
    def with_head(batch):
        colours = batch.mean(axis=(1, 2))
        return colours, colours / colours.sum(axis=1, keepdims=True)

    write_folder(tmp_path / "images", IMAGES)
    for _ in ("computed", "cached"):
        samples = load_samples(tmp_path / "images", extractor=load_extractor(with_head, name="h"))
        np.testing.assert_array_equal(samples.probabilities, with_head(IMAGES)[1])


@pytest.mark.parametrize(
    ("extractor", "message"),
    [
        (lambda batch: batch[:1], "one row for each of 32"),
        (lambda batch: None, "only numbers"),
        (lambda batch: np.full(len(batch), np.nan), "NaN or infinity for image 0"),
        ("dinov", "no extractor or model folder"),
        ("./missing", "no extractor or model folder"),
        ("pixels:big", "whole number"),
        ("inception:missing.pth", "Cannot read the model file"),
        (3, "must be a name"),
    ],
)
def test_a_faulty_extractor_is_refused(extractor, message):
    with pytest.raises(InputError, match=message):
        load_samples(IMAGES, extractor=extractor)


def test_palette_indices_in_memory_do_not_pass_for_grey_levels():
    np.testing.assert_array_equal(load_images([Image.fromarray(IMAGES[0])]), IMAGES[:1])
    with pytest.raises(InputError, match="Convert them"):
        load_samples([Image.fromarray(IMAGES[0]).quantize()])


def test_an_unused_extractor_is_pointed_out():
    assert "not applied" in load_samples(np.eye(3), extractor="pixels").notes[0]


def test_a_text_file_holds_one_text_on_each_line(tmp_path):
    texts = ["A cat, 2 dogs; rain.", "Room 12", "Ünï\u2028code"]
    (tmp_path / "a.txt").write_bytes(("\ufeff" + "\r\n\r\n".join(texts)).encode())
    samples = load_samples(tmp_path / "a.txt", extractor=lambda batch: list(map(len, batch)))
    assert samples.features.ravel().tolist() == [20, 7, 8]
    assert (samples.row_name(1), samples.picture) == ("Room 12", None)
    with pytest.raises(InputError, match="holds texts, but the extractor pixels:32 is for images"):
        load_samples(tmp_path / "a.txt", extractor="pixels")


def test_bytes_of_zero_and_one_are_not_read_as_black_in_silence():
    binary = (IMAGES > 127).astype(np.uint8)
    assert "within 0 to 1" in load_samples(binary, extractor="pixels").notes[0]
    assert load_samples(IMAGES, extractor="pixels").notes == ()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: load_images(""), "no file or folder"),
        (lambda: load_extractor(""), "no extractor"),
        (lambda: load_samples(IMAGES / 255, value_range=1), "value_range"),
    ],
)
def test_an_empty_or_partial_argument_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
