import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image

from ganeval_numba.base.errors import InputError
from ganeval_numba.plots import write_study

IMAGES = np.random.default_rng(0).integers(256, size=(12, 6, 8, 3), dtype=np.uint8)


def embedded(page):
    return json.loads(re.search(r'json">(.*?)</script>', page.read_text("utf-8"))[1])


def decoded(pictures):
    return np.array([Image.open(io.BytesIO(base64.b64decode(picture))) for picture in pictures])


def test_images_are_embedded_without_loss(tmp_path):
    real, fake = embedded(write_study(IMAGES, IMAGES[::-1] / 255, tmp_path / "s.html", trials=4))[
        "sources"
    ]
    np.testing.assert_array_equal(decoded(real["images"]), IMAGES)
    np.testing.assert_array_equal(decoded(fake["images"]), IMAGES[::-1])


def test_a_page_repeats_its_bytes_and_its_masks_are_textured(tmp_path):
    first, second = (
        write_study(IMAGES, IMAGES, tmp_path / name, mode="timed", trials=4)
        for name in ("a.html", "b.html")
    )
    assert first.read_bytes() == second.read_bytes()
    masks = decoded(embedded(first)["masks"])
    assert masks.shape[1:] == IMAGES.shape[1:]
    assert 0.7 < masks.std() / IMAGES.std() < 1.3


@pytest.mark.parametrize(
    ("real", "fake", "options", "message"),
    [
        (IMAGES, IMAGES, {"trials": 26}, "up to 13 images"),
        (IMAGES, {"a": IMAGES, "b": IMAGES}, {"trials": 14}, "14 images from 'real'"),
        (IMAGES, {"a": IMAGES, "b": IMAGES}, {"mode": "pairwise", "trials": 19}, "up to 13"),
        (IMAGES, IMAGES[..., 0], {}, "give their source away"),
        (IMAGES, IMAGES / 127.5 - 1, {}, "value_range"),
        (IMAGES, {"real": IMAGES}, {}, "means the real images"),
        (IMAGES, {"two\nlines": IMAGES}, {}, "one line"),
        (None, IMAGES, {}, "needs real images"),
        (None, IMAGES, {"mode": "pairwise"}, "two models"),
        (IMAGES, IMAGES, {"mode": "pairwise", "feedback": True}, "right answer"),
        (IMAGES, IMAGES, {"mode": "fast"}, "mode must be"),
        (IMAGES, np.broadcast_to(IMAGES[0], (100_000, 6, 8, 3)), {}, "Pass fewer"),
    ],
)
def test_a_bad_study_is_refused_and_nothing_is_written(tmp_path, real, fake, options, message):
    with pytest.raises(InputError, match=message):
        write_study(real, fake, tmp_path / "study.html", **options)
    assert not list(tmp_path.iterdir())
