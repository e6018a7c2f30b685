"""Copies, grids, images and texts."""

import zipfile
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.base.results import codes_of
from ganeval_numba.datasets.digits import load_digits
from ganeval_numba.datasets.penguins import load_penguins
from ganeval_numba.datasets.synthesisers import independent_columns

R = np.random.default_rng


@pytest.mark.parametrize("noise", [0, 0.01])
def test_copies_are_dropped_and_counted(noise):
    real = R(0).normal(size=(600, 4))
    fake = np.vstack([R(1).normal(real[:300], noise), R(2).normal(0.5, 1.5, (1200, 4))])

    result = ge.refine(real, fake)

    assert result.indices.min() >= 300
    assert 300 <= result.copies_dropped < 360
    assert "differential-privacy" in str(result)
    with pytest.raises(ge.InputError, match="copies"):
        ge.refine(real, fake[:300])


def test_values_off_the_real_grid_are_named_and_are_no_lost_mode():
    real = load_penguins().select_dtypes("number").dropna()
    fake = pd.DataFrame(
        R(0).multivariate_normal(real.mean(), real.cov(), 3000), columns=real.columns
    )

    result = ge.refine(real, fake)

    assert "off_the_grid" in codes_of(result.notes)
    assert not result.mode_lost
    assert not result.helped or result.after.value < result.before.value


@pytest.mark.slow
def test_digits_with_a_trace_of_noise_need_no_retraining():
    real, rest = load_digits().split(900)
    result = ge.refine(real.rows, R(0).normal(rest.rows, 0.001))
    assert ("off_the_grid" in codes_of(result.notes), result.mode_lost) == (True, False)


def pictures(seed, count, spoilt=0):
    images = R(seed).integers(60, 120, (count, 6, 6, 3), np.uint8)
    images[:spoilt] += 100
    return images


@pytest.mark.parametrize("critic", [None, lambda images: -images.mean(axis=(1, 2, 3))])
def test_images_come_back_as_they_were_given(critic):
    fake = pictures(1, 600, spoilt=200)
    result = ge.refine(pictures(0, 300), fake, logits=critic, extractor="pixels:6")
    assert np.mean(result.indices < 200) < 0.02
    np.testing.assert_array_equal(result.samples, fake[result.indices])


def test_image_files_and_texts_are_saved_as_they_came(tmp_path):
    (tmp_path / "fake").mkdir()
    for row, image in enumerate(pictures(1, 200, spoilt=80)):
        Image.fromarray(image).save(tmp_path / f"fake/{row:03}.png")
    result = ge.refine(pictures(0, 200), tmp_path / "fake", extractor="pixels:6")
    result.save(tmp_path / "kept.zip")
    with zipfile.ZipFile(tmp_path / "kept.zip") as kept:
        assert kept.namelist() == result.samples.tolist()
        assert kept.read(name := kept.namelist()[0]) == (tmp_path / "fake" / name).read_bytes()

    real, fake = (
        ["a" * size for size in R(k).poisson(rate, 400)] for k, rate in enumerate((40, 48))
    )
    result = ge.refine(real, fake, extractor=lambda texts: [[len(text)] for text in texts])
    result.save(tmp_path / "kept.txt")
    assert (tmp_path / "kept.txt").read_text().split() == [fake[row] for row in result.indices]
    assert np.mean(list(map(len, result.samples))) < 45


def test_a_level_that_looks_like_a_formula_reads_back_as_it_was(tmp_path):
    real, fake = (
        pd.DataFrame(
            {"band": R(k).choice(["-5 to 0", "+1 or more"], 200), "x": R(k).normal(size=200)}
        )
        for k in (0, 1)
    )
    with pytest.warns(ge.GanevalWarning, match="apostrophe"):
        ge.refine(real, fake).save(path := tmp_path / "rows.csv")
    assert "\n-5" not in path.read_text()
    assert set(ge.inputs.load_samples(path).to_frame()["band"]) == {"-5 to 0", "+1 or more"}


def test_balanced_selection_matches_the_tables_better_than_rejection():
    def table(seed, rows):
        steps = R(seed).choice(4, (rows, 4), p=[0.55, 0.15, 0.15, 0.15]).cumsum(axis=1) % 4
        return pd.DataFrame(np.array([*"abcd"])[steps]).add_prefix("c")

    def error(rows):
        shares = (
            [side.value_counts(list(pair), normalize=True) for side in (truth, rows)]
            for pair in combinations(rows, 2)
        )
        return np.mean(
            [first.sub(second, fill_value=0).abs().sum() / 2 for first, second in shares]
        )

    real, truth = table(0, 6000), table(1, 100_000)
    fake = independent_columns(real, 10_000)
    errors = [
        error(ge.refine(real, fake, n=1000, method=m).to_frame()) for m in ("balanced", "rejection")
    ]
    assert errors[0] < errors[1] < error(fake) / 2
