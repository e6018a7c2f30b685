import pickle

import numpy as np
import pytest
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.data.images.names import partners, surprise_in_order
from ganeval_numba.inputs import load_extractor, load_images, load_samples
from ganeval_numba.metrics import mse, power_spectrum, psnr, spectral_distance, ssim

REAL = np.random.default_rng(0).integers(250, size=(3, 12, 14, 3), dtype=np.uint8)
FAKE = REAL + np.uint8(2)
DECIBELS = 20 * np.log10(255 / 2)


def save(folder, names, images):
    folder.mkdir()
    for name, image in zip(names, images, strict=True):
        Image.fromarray(image).save(folder / name)
    return folder


def test_folders_are_paired_by_name_however_they_are_numbered(tmp_path):
    real = save(tmp_path / "real", ["1.png", "2.png", "10.png"], REAL)
    fake = save(tmp_path / "fake", ["001.png", "002.bmp", "010.PNG"], FAKE)
    np.save(tmp_path / "real.npy", REAL / 255)

    assert psnr(real, str(fake)).value == pytest.approx(DECIBELS)
    assert psnr(tmp_path / "real.npy", fake).value == pytest.approx(DECIBELS)
    assert mse(real, fake).value == pytest.approx(4)
    assert ssim(real, fake) == ssim(REAL, FAKE)
    assert spectral_distance(real, fake) == spectral_distance(REAL[[0, 2, 1]], FAKE)
    with pytest.raises(ge.InputError, match=r"with an array.*10.png comes before 2.png"):
        psnr(real, FAKE)


def loaded_with_a_warning(folder):
    with pytest.warns(ge.GanevalWarning, match="10.png comes before 2.png"):
        return load_images(folder)


def test_files_load_in_alphabetical_order_and_are_still_paired_by_name(tmp_path):
    folder = save(tmp_path / "real", ["1.png", "2.png", "10.png"], REAL)
    padded = save(tmp_path / "fake", ["001.png", "002.png", "010.png"], FAKE)
    real, fake, samples = loaded_with_a_warning(folder), load_images(padded), load_samples(folder)

    np.testing.assert_array_equal(real, REAL[[0, 2, 1]])
    assert list(samples.row_names) == ["1.png", "10.png", "2.png"]
    assert "10.png comes before 2.png" in samples.notes[0]
    for pair in [(real, fake), (fake, real), (real, padded), (folder, fake)]:
        assert psnr(*pair).value == pytest.approx(DECIBELS)
    assert ssim(real, fake).value == pytest.approx(ssim(REAL, FAKE).value)


def test_an_array_that_its_owner_has_put_in_order_is_left_so(tmp_path):
    real = loaded_with_a_warning(save(tmp_path / "real", ["1.png", "2.png", "10.png"], REAL))
    fake = load_images(save(tmp_path / "fake", ["001.png", "002.png", "010.png"], FAKE))

    assert psnr(real[[0, 2, 1]], fake).value == pytest.approx(DECIBELS)
    real[:] = real[[0, 2, 1]]
    assert psnr(real, fake).value == pytest.approx(DECIBELS)
    assert type(real / 255) is type(pickle.loads(pickle.dumps(real))) is np.ndarray
    assert isinstance(real.mean(), float)


def test_loaded_sets_with_other_names_go_by_position_unless_that_is_ambiguous(tmp_path):
    real = load_images(save(tmp_path / "real", ["a.png", "b.png", "c.png"], REAL))
    fake = load_images(save(tmp_path / "fake", ["x.png", "y.png", "z.png"], FAKE))
    numbered = loaded_with_a_warning(save(tmp_path / "more", ["1.png", "2.png", "10.png"], FAKE))

    with pytest.warns(ge.GanevalWarning, match="paired by position"):
        assert psnr(real, fake).value == pytest.approx(DECIBELS)
    with pytest.raises(ge.InputError, match="no partner"):
        psnr(real, numbered)


def test_each_pair_may_have_a_size_of_its_own(tmp_path):
    real, fake = ([images[0], images[1, :11], images[2, :, :11]] for images in (REAL, FAKE))
    first = save(tmp_path / "real", ["a.png", "B.png", "c.png"], real)
    second = save(tmp_path / "fake", ["A.png", "b.png", "C.png"], fake)

    assert psnr(real, fake).value == psnr(first, second).value == pytest.approx(DECIBELS)
    with pytest.raises(ge.InputError, match=r"real\[0\].*Resize"):
        psnr(real, fake[::-1])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["a.png", "a.jpg"], ["a.jpg", "a.png"]),
        (["1.png", "01.png"], ["01.jpg", "1.jpg"]),
        (["real_1.png", "real_10.png"], ["out/010x4.png", "out/001x4.png"]),
        (["cat/1.png", "dog/1.png"], ["dog/01.png", "cat/01.png"]),
        (["caf\u00e9.png", "tea.png"], ["tea.png", "cafe\u0301.png"]),
    ],
)
def test_partners_are_found(first, second):
    assert partners(first, second, ("real", "fake")) == [1, 0]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (["0.png", "1.png"], ["1.png", "2.png"], "0.png in real has no partner"),
        (["1.png", "2.png"], ["1.png", "2.png", "3.png"], "3.png in fake has no partner"),
        (["1.png", "01.png"], ["001.png", "2.png"], "1.png and 01.png in real could be the same"),
        (["1.png", "2.png"], ["1.png", "1.jpg", "2.png"], "1.png and 1.jpg in fake"),
        (["11.png", "12.png"], ["21.png", "22.png"], "no partner"),
        (["cat.png"], ["dog.png"], "no partner"),
    ],
)
def test_doubtful_pairs_are_refused(first, second, message):
    with pytest.raises(ge.InputError, match=message):
        partners(first, second, ("real", "fake"))


def test_the_digits_of_hashes_are_not_taken_for_numbers():
    assert surprise_in_order(["a_10.png", "a_2.png"]) == "a_10.png comes before a_2.png"
    assert not surprise_in_order(["10af.png", "9c3e.png"])


GREY = np.repeat(REAL[..., :1], 3, axis=3)
FORMS = {
    "channels first": (REAL, np.moveaxis(REAL, -1, 1), None),
    "signed floats": (REAL, np.moveaxis(REAL, -1, 1) / 127.5 - 1, (-1, 1)),
    "list": (REAL, list(np.moveaxis(REAL, -1, 1)), None),
    "Pillow": (REAL, list(map(Image.fromarray, REAL)), None),
    "16 bits": (REAL, REAL.astype(np.uint16) * 257, None),
    "grey": (GREY, GREY[..., 0], None),
    "grey first": (GREY, GREY[:, None, :, :, 0], None),
    "opaque": (REAL, np.insert(REAL, 3, 255, axis=3), None),
    "transparent": (np.full_like(REAL, 255), np.insert(REAL, 3, 0, axis=3), None),
}


@pytest.mark.parametrize("form", FORMS)
def test_metrics_and_extractors_read_every_form_as_the_same_pictures(form):
    plain, images, value_range = FORMS[form]
    extract, options = load_extractor("pixels:8"), {"value_range": value_range}

    np.testing.assert_array_equal(extract(images, **options), extract(plain))
    assert psnr(plain, images, **options).value > 200
    assert ssim(plain, images, **options).value == pytest.approx(1)
    assert spectral_distance(plain, images, **options).value == pytest.approx(0, abs=1e-9)
    assert len(power_spectrum(images, **options).decibels) == len(power_spectrum(plain).decibels)


@pytest.mark.parametrize("images", [REAL[0], REAL[:0], np.zeros((2, 5, 12, 12)), REAL * 1.0])
def test_metrics_and_extractors_refuse_the_same(images):
    for use in (load_extractor("pixels"), power_spectrum, lambda both: psnr(both, both)):
        with pytest.raises(ge.InputError):
            use(images)
