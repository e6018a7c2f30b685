"""Lists, iterators and sampling functions, read without PyTorch."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.data import streams
from ganeval_numba.inputs import load_samples

RNG = np.random.default_rng(0)
ROWS, LABELS = RNG.normal(size=(50, 6)), RNG.integers(3, size=50)
GREY = RNG.random((20, 8, 8))
COLOUR = RNG.integers(256, size=(20, 3, 8, 8), dtype=np.uint8)


def cut(values, size):
    return [values[start : start + size] for start in range(0, len(values), size)]


WRAPPERS = {
    "bare": lambda x, y: x,
    "tuple": lambda x, y: (x, y),
    "list": lambda x, y: [x, y],
    "dict": lambda x, y: {"label": y, "features": x},
    "one-hot": lambda x, y: (x, np.eye(3)[y]),
}


@given(st.integers(1, 60), st.sampled_from(list(WRAPPERS)), st.sampled_from([list, tuple, iter]))
def test_any_cut_into_batches_gives_the_rows_and_labels_back(size, wrapper, container):
    batches = map(WRAPPERS[wrapper], cut(ROWS, size), cut(LABELS, size))
    samples = load_samples(container(list(batches)))

    np.testing.assert_array_equal(samples.features, ROWS)
    np.testing.assert_array_equal(samples.labels, None if wrapper == "bare" else LABELS)
    assert samples.notes == ()


@pytest.mark.parametrize("container", [list, iter])
@pytest.mark.parametrize("values", [ROWS, ROWS[:, 0], GREY, COLOUR])
def test_single_samples_are_not_taken_for_batches(values, container):
    expected = load_samples(values).features

    np.testing.assert_array_equal(load_samples(container(list(values))).features, expected)
    if values.ndim > 1:
        labelled = load_samples(container(list(zip(values, LABELS, strict=False))))
        np.testing.assert_array_equal(labelled.features, expected)
        np.testing.assert_array_equal(labelled.labels, LABELS[: len(values)])


@pytest.mark.parametrize("size", [1, 3, 7, 20])
def test_batches_of_images_give_the_features_of_the_whole(size):
    samples = load_samples(iter(cut(COLOUR, size)))

    np.testing.assert_array_equal(samples.features, load_samples(COLOUR).features)
    assert samples.picture is None
    assert samples.take_rows(np.arange(3)).texts is None


def test_pillow_images_of_several_sizes_keep_their_order():
    images = [Image.new("RGB", (8 + shade % 2, 8), (shade,) * 3) for shade in range(5)]

    assert load_samples(iter(images)).features[:, 0] * 255 == pytest.approx(range(5))


def test_items_that_could_be_images_or_batches_follow_the_real_set_or_get_a_note():
    rows = RNG.random((64, 16))
    batches = cut(rows, 16)

    assert "read as one image. If each is a batch, pass batched=True" in str(load_samples(batches))
    for settled in ({"batched": True}, {"like": load_samples(rows)}):
        samples = load_samples(batches, **settled)
        np.testing.assert_array_equal(samples.features, rows)
        assert samples.notes == ()
    assert load_samples(cut(rows, 20)).rows == 64  # the short last batch gives them away


def test_batches_of_one_feature_are_never_silently_taken_for_rows():
    values = ROWS[:, 0]

    assert "pass batched=True" in str(load_samples(iter(cut(values, 10))))
    with pytest.raises(ge.InputError, match=r"shape \(2,\) after \(16,\). Pass batched=True"):
        load_samples(iter(cut(values, 16)))
    assert load_samples(iter(cut(values, 16)), like=load_samples(values)).rows == 50


def test_a_buffer_that_is_filled_again_is_copied_each_time():
    def refilling(shape):
        buffer = np.empty(shape)
        for values in ROWS.reshape(-1, *shape):
            buffer[:] = values
            yield buffer

    for shape in [(6,), (10, 6)]:
        np.testing.assert_array_equal(load_samples(refilling(shape)).features, ROWS)


def test_an_iterator_that_was_read_before_is_refused():
    batches = iter(cut(ROWS, 10))
    with pytest.raises(ge.InputError, match=r"fake gave no samples. An iterator can be read only"):
        ge.evaluate(batches, batches)


def test_an_endless_iterable_needs_a_count(monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNCOUNTED_ROWS", 1000)
    endless = itertools.cycle(zip(cut(ROWS, 10), cut(LABELS, 10), strict=True))

    samples = load_samples(endless, n=25)
    np.testing.assert_array_equal(samples.features, ROWS[:25])
    np.testing.assert_array_equal(samples.labels, LABELS[:25])
    assert "the first 25 samples" in samples.notes[0]
    with pytest.raises(ge.InputError, match="may be endless"):
        load_samples(endless)
    assert load_samples(cut(ROWS, 10), n=25).rows == 50


def test_the_value_range_is_one_for_all_batches():
    images = 2 * RNG.random((12, 1, 8, 8)) - 1
    images[:4] = np.abs(images[:4])  # the first batch alone could be from 0 to 1

    with pytest.raises(ge.InputError, match=r"Batch 1 of samples .* outside 0 to 1"):
        load_samples(iter(cut(images, 4)))
    samples = load_samples(iter(cut(images, 4)), extractor="pixels:8", value_range=(-1, 1))
    assert samples.features[:, ::3] == pytest.approx((images.reshape(12, -1) + 1) / 2, abs=2e-3)
    assert samples.notes == ()
    bright = load_samples(iter(cut(np.abs(images), 4)), value_range=(-1, 1))
    assert "the scores are wrong" in bright.notes[0]


@pytest.mark.parametrize(
    ("batches", "message"),
    [
        ([COLOUR, COLOUR / 255], "images of type float after images of type uint8"),
        ([ROWS, ROWS[:, :5]], r"rows of shape \(5,\) after rows of shape \(6,\)"),
        ([(LABELS, ROWS)], "Say which holds the samples with key"),
        ([(ROWS, ROWS + 1)], "Say which holds the samples with key"),
        ([{"x": ROWS[:, 0], "y": ROWS[:, 1]}], "give a DataFrame"),
        ([{"age": ROWS[:, 0], "income": ROWS[:, 1]}], "give a DataFrame"),
        ([ROWS, np.full((2, 6), np.nan)], "Batch 1 of samples .* holds nan at row 0"),
        ([ROWS, None], "gave None in place of a batch"),
        ([None], "must hold only numbers"),
    ],
)
def test_batches_that_could_be_misread_are_refused(batches, message):
    with pytest.raises(ge.InputError, match=message):
        load_samples(iter(batches))


def test_key_picks_an_entry_and_whatever_is_not_used_is_noted():
    paired = load_samples([(ROWS, ROWS + 1)], key=1)
    extra = load_samples({"features": ROWS, "kind": LABELS, "id": LABELS}, labels="kind")

    np.testing.assert_array_equal(paired.features, ROWS + 1)
    np.testing.assert_array_equal(extra.labels, LABELS)
    assert "['id'] were not used" in extra.notes[0]
    assert "not one class for each" in load_samples((ROWS, ROWS[:, 0])).notes[0]


def test_batches_of_a_table_and_of_texts_are_read_as_one():
    frame = pd.DataFrame({"x": ROWS[:, 0], "kind": np.array(list("abc"))[LABELS]})
    texts = ["a", "bb", "ccc", "dddd", "eeeee"]

    def lengths(batch):
        return [[len(text)] for text in batch]

    whole = load_samples(frame).to_frame()
    pd.testing.assert_frame_equal(load_samples(iter(cut(frame, 7))).to_frame(), whole)
    for source in (iter(texts), iter(cut(texts, 2)), cut(texts, 2)):
        assert load_samples(source, extractor=lengths).texts == texts


def test_a_sampling_function_is_asked_for_the_count_in_batches():
    asked = []

    def sample(n, temperature=1):
        asked.append((n, temperature))
        return RNG.normal(size=(n, 2)), np.zeros(n, int)

    samples = load_samples(sample, n=250, batch_size=100)
    assert asked == [(100, 1), (100, 1), (50, 1)]
    assert (samples.rows, len(samples.labels)) == (250, 250)
    assert load_samples(lambda: RNG.normal(size=(64, 2)), n=100).rows == 100


def test_two_sides_from_one_model_are_independent_and_repeatable():
    model = ge.report_mixture()
    first, again = (ge.evaluate(model, model, n=300, metrics="fid", floors=False) for _ in "12")

    real, fake = (first.samples[side].features for side in ("real", "fake"))
    assert not np.isin(fake, real).any()
    assert first == again


@pytest.mark.parametrize(
    ("sample", "n", "message"),
    [
        (lambda n: ROWS[:n], None, "say how many with n"),
        (lambda n: ROWS, 20, "returned 50 samples when it was asked for 20"),
        (lambda n: np.random.default_rng(0).normal(size=(n, 2)), 300, "same samples twice"),
        (lambda a, b, c: ROWS, 20, "it takes other arguments"),
    ],
)
def test_a_sampling_function_that_misbehaves_is_refused(sample, n, message):
    with pytest.raises(ge.InputError, match=message):
        load_samples(sample, n=n)


def test_a_collapsed_generator_is_not_taken_for_a_fixed_seed():
    assert load_samples(lambda n: np.ones((n, 2)), n=600).rows == 600


def test_direct_metrics_take_batches():
    fake = ROWS[::-1] + 1

    assert ge.fid(cut(ROWS, 10), iter(cut(fake, 16))) == ge.fid(ROWS, fake)
    assert ge.prdc(iter(cut(ROWS, 10)), [(fake, LABELS)]).recall == ge.prdc(ROWS, fake).recall
    with pytest.warns(ge.GanevalWarning, match="read as one row"):
        ge.fid(iter(ROWS), fake)


class Shelf:
    """A container of the user's own, which NumPy converts item by item."""

    def __init__(self, items):
        self.items = items

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.items[index]

    def __iter__(self):
        return iter(self.items)


@pytest.mark.parametrize("container", [list, Shelf, lambda images: list(map(list, images))])
@pytest.mark.parametrize("shape", [(3, 8), (4, 8), (8, 12)])
def test_a_list_of_grey_images_is_read_as_their_array_is(shape, container):
    images = np.random.default_rng(1).random((6, *shape))
    images[0, 0, 0] = 1 + 1e-7  # as resizing leaves it

    for given_as in (images, (images * 255).astype(np.uint8)):
        expected = load_samples(given_as).features
        np.testing.assert_array_equal(load_samples(container(given_as)).features, expected)


@pytest.mark.parametrize("dtype", [np.uint8, float])
def test_images_as_wide_as_their_features_are_not_taken_for_batches_of_features(dtype):
    sets = np.random.default_rng(1).random((3, 20, 12, 12)) * (255 if dtype is np.uint8 else 1)
    real, first, second = sets.astype(dtype)
    options = {"extractor": "pixels:2", "metrics": "fid", "intervals": False}  # 12 features
    expected = ge.evaluate(real, first, **options)["fid"].value

    assert ge.evaluate(real, list(first), **options)["fid"].value == expected
    features = load_samples(real, extractor="pixels:2").features
    for side in (real, features):
        result = ge.compare(side, {"a": list(first), "b": list(second)}, **options)
        assert result.cards["a"]["fid"].value == pytest.approx(expected)
    with pytest.raises(ge.InputError, match="list of 2 sets"):
        ge.compare(real, {"a": [features + 1, features + 2], "b": second}, **options)


def test_batches_of_points_in_the_unit_square_are_rows_with_a_note():
    samples = load_samples(cut(np.random.default_rng(1).random((40, 2)), 10))

    assert samples.rows == 40
    assert "pass batched=False" in samples.notes[0]


@pytest.mark.parametrize("source", [memoryview(ROWS), [tuple(map(np.array, row)) for row in ROWS]])
def test_a_buffer_and_rows_of_scalar_arrays_are_rows(source):
    np.testing.assert_array_equal(load_samples(source).features, ROWS)


@pytest.mark.parametrize("container", [list, tuple])
@pytest.mark.parametrize("n", [9, 10])
def test_a_sampling_function_may_list_its_images_however_short_the_last_batch(n, container):
    images = iter(GREY)
    samples = load_samples(lambda k: container(itertools.islice(images, k)), n=n, batch_size=8)

    np.testing.assert_array_equal(samples.features, load_samples(GREY[:n]).features)


def test_the_names_of_files_are_scored_as_texts_only_by_the_callers_own_code(tmp_path):
    files = [tmp_path / f"{shade}.png" for shade in range(3)]
    for shade, file in enumerate(files):
        Image.new("L", (8, 8), shade).save(file)
    names = list(map(str, files))

    def opened(batch):
        return [np.asarray(Image.open(name))[0] for name in batch]

    for source in (files, names, iter(names)):
        with pytest.raises(ge.InputError, match="is a list of files"):
            load_samples(source)
    assert load_samples(names, extractor=opened).features[:, 0].tolist() == [0, 1, 2]
