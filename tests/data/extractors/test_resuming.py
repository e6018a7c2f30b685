import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ganeval_numba.inputs import load_extractor, load_samples

IMAGES = np.random.default_rng(0).integers(256, size=(150, 4, 4, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GANEVAL_CACHE_DIR", str(tmp_path))
    return tmp_path / "features"


@pytest.fixture
def file(tmp_path):
    np.save(tmp_path / "images.npy", IMAGES)
    return tmp_path / "images.npy"


def colours(batch):
    return batch.mean(axis=(1, 2))


def run(source, function=colours, stop_after=np.inf):
    """Return the samples, if they were not interrupted, and how many the extractor was shown."""
    seen = 0

    def counting(batch):
        nonlocal seen
        if seen >= stop_after:
            raise KeyboardInterrupt
        seen += len(batch)
        return function(batch)

    try:
        return load_samples(source, extractor=load_extractor(counting, name="colours")), seen
    except KeyboardInterrupt:
        return None, seen


@pytest.mark.parametrize(
    "function",
    [
        colours,
        lambda batch: (colours(batch), colours(batch) / colours(batch).sum(axis=1, keepdims=True)),
        lambda batch: pd.DataFrame(colours(batch), columns=[*"rgb"]).where(lambda x: x > 110),
    ],
)
def test_each_image_is_worked_on_once_over_several_interruptions(file, cache, function):
    assert run(file, function, stop_after=64) == (None, 64)
    assert run(file, function, stop_after=32) == (None, 32)
    samples, seen = run(file, function)
    assert seen == 150 - 96
    expected = load_samples(IMAGES, extractor=function)
    pd.testing.assert_frame_equal(samples.to_frame(), expected.to_frame(), check_exact=True)
    np.testing.assert_array_equal(samples.probabilities, expected.probabilities)
    assert run(file, function)[1] == 0
    assert len(list(cache.iterdir())) == 1


@pytest.mark.parametrize(("changed", "left"), [(3, 150), (70, 150 - 64), (140, 150 - 96)])
def test_only_the_parts_before_a_changed_image_are_reused(file, changed, left):
    run(file, stop_after=64)
    run(file, stop_after=32)
    images = IMAGES.copy()
    images[changed] = 0
    np.save(file, images)
    samples, seen = run(file)
    assert seen == left
    np.testing.assert_array_equal(samples.features, colours(images))


def test_a_damaged_part_costs_only_time(file, cache):
    run(file, stop_after=64)
    (first,) = cache.iterdir()
    run(file, stop_after=32)
    first.write_bytes(first.read_bytes()[:100])
    samples, seen = run(file)
    assert seen == 150
    np.testing.assert_array_equal(samples.features, colours(IMAGES))


def test_a_folder_resumes_once_its_damaged_image_is_replaced(tmp_path):
    (folder := tmp_path / "images").mkdir()
    for number, image in enumerate(IMAGES[:70]):
        Image.fromarray(image).save(folder / f"{number:02}.png")
    (folder / "68.png").write_text("not an image")
    with pytest.raises(ValueError, match=r"68\.png"):
        run(folder)
    Image.fromarray(IMAGES[68]).save(folder / "68.png")
    samples, seen = run(folder)
    assert seen == 6
    np.testing.assert_array_equal(samples.features, colours(IMAGES[:70]))


def test_texts_resume_too(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join("word " * n + "end" for n in range(50)))
    run(tmp_path / "a.txt", lambda texts: list(map(len, texts)), stop_after=32)
    samples, seen = run(tmp_path / "a.txt", lambda texts: list(map(len, texts)))
    assert (seen, samples.features[:, 0].tolist()) == (18, list(range(3, 253, 5)))


def test_a_process_that_dies_without_warning_leaves_its_parts(file):
    script = (
        "import os, sys\n"
        "from ganeval_numba.inputs import load_extractor, load_samples\n"
        "from ganeval_numba.data.extractors import features\n"
        "features.SECONDS_BETWEEN_PARTS = 0\n"
        "calls = iter([True] * 3)\n"
        "dying = lambda batch: batch.mean(axis=(1, 2)) if next(calls, False) else os._exit(9)\n"
        "load_samples(sys.argv[1], extractor=load_extractor(dying, name='colours'))"
    )
    assert subprocess.run([sys.executable, "-c", script, file]).returncode == 9
    samples, seen = run(file)
    assert seen == 150 - 96
    np.testing.assert_array_equal(samples.features, colours(IMAGES))
