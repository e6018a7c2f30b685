import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ganeval_numba as ge
from ganeval_numba.inputs import load_extractor, load_samples


def bars(seed, rows, widest):
    """Images of one white bar; about one in ten is blank, so that nothing can be measured."""
    rng = np.random.default_rng(seed)
    images = np.zeros((rows, 24, 24), np.uint8)
    for image in images[: rows * 9 // 10]:
        image[: rng.integers(4, 20), : rng.integers(4, widest)] = 255
    return images


def measure(batch):
    def one(white):
        width, height = white.any(axis=0).sum(), white.any(axis=1).sum()
        return {"bar width": width, "bar height": height} if width else {}

    return pd.DataFrame([one(image[..., 0] > 0) for image in batch])


def test_measurements_are_scored_as_their_table_would_be():
    real, fake = bars(0, 360, widest=20), bars(1, 360, widest=12)
    card = ge.evaluate(real, fake, extractor=measure)
    table = ge.evaluate(*(measure(side[..., np.newaxis]) for side in (real, fake)))
    assert {name: score.value for name, score in card.scores.items()} == {
        name: score.value for name, score in table.scores.items()
    }
    assert card.diagnosis[0].columns == ("bar width",)
    assert card.inputs["fake"].extractor == "measure"
    assert card.samples["fake"].picture(0).shape == (24, 24, 3)


def test_options_for_tables_apply_to_measurements():
    samples = load_samples(bars(0, 40, 20), extractor=measure, ignore=["bar height"])
    assert samples.column_names == ("bar width",)
    whole = load_samples(bars(0, 40, 20), extractor=measure)
    revised = load_samples(whole, ignore=["bar height"])
    assert (revised.column_names, revised.fingerprint) == (("bar width",), whole.fingerprint)


CELLS = st.fixed_dictionaries(
    {"size": st.floats(-1e9, 1e9) | st.none()},
    optional={"smiles": st.booleans() | st.none(), "mood": st.sampled_from(["é", "sad", None])},
)


@given(rows=st.lists(CELLS, min_size=1, max_size=9), repeats=st.integers(1, 20))
def test_batches_and_the_cache_change_no_measurement(tmp_path_factory, rows, repeats):
    rows = [{"size": 1.5}] + [row for row in rows for _ in range(repeats)]
    file = tmp_path_factory.mktemp("images") / "images.npy"
    np.save(file, np.arange(len(rows), dtype=np.uint8).repeat(4).reshape(-1, 2, 2))
    extractor = load_extractor(
        lambda batch: pd.DataFrame([rows[n] for n in batch[:, 0, 0, 0]]), name=str(rows)
    )
    expected = load_samples(pd.DataFrame(rows)).to_frame()
    for _ in ("computed", "cached"):
        pd.testing.assert_frame_equal(load_samples(file, extractor=extractor).to_frame(), expected)


def test_a_frame_without_names_is_plain_features():
    samples = load_samples(bars(0, 4, 9), extractor=lambda batch: pd.DataFrame(batch[:, 0, :, 0]))
    assert (samples.is_table, samples.width) == (False, 24)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda batch: pd.DataFrame({"a": [1.0]}), "one row for each of 32"),
        (lambda batch: pd.DataFrame({"a": [[1, 2]] * len(batch)}), "must be one number"),
        (lambda batch: pd.DataFrame(batch[:, 0, :2, 0], columns=["a", "a"]), "two columns"),
        (lambda batch: pd.DataFrame([{}] * len(batch)), "measured nothing"),
        (lambda batch: measure(batch) if len(batch) == 32 else batch, "only a part"),
    ],
)
def test_faulty_measurements_are_refused(function, message):
    with pytest.raises(ge.InputError, match=message):
        load_samples(bars(0, 40, 9), extractor=function)
