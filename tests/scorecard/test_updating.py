"""update, compute and reset."""

import gc
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ganeval_numba as ge

RNG = np.random.default_rng(0)
REAL, FAKE = RNG.normal(size=(2, 120, 3))
LABELS = np.arange(120) % 2
EVALUATOR = ge.Evaluator(REAL, metrics=["fid", "recall", "per_class_fid"], real_labels=LABELS)


@settings(max_examples=8, deadline=None)
@given(st.lists(st.integers(0, 120), max_size=5))
def test_batches_from_one_buffer_score_as_their_concatenation(cuts):
    EVALUATOR.reset()
    rows, labels = np.empty_like(FAKE), np.empty_like(LABELS)
    for part in np.split(np.arange(120), sorted(cuts)):
        rows[: len(part)], labels[: len(part)] = FAKE[part], LABELS[part]
        EVALUATOR.update(rows[: len(part)], fake_labels=labels[: len(part)])

    assert EVALUATOR.compute() == EVALUATOR.score(FAKE, fake_labels=LABELS)


def test_compute_keeps_the_batches_a_refusal_adds_none_and_reset_forgets_them():
    EVALUATOR.reset()
    with pytest.raises(ge.InputError, match=r"shape \(120, 2\), but real has 3 features"):
        EVALUATOR.update(FAKE[:, :2])
    with pytest.raises(ge.InputError, match="only generated samples"):
        EVALUATOR.update(REAL, real=True)
    EVALUATOR.update(FAKE[:60], real=False)
    assert EVALUATOR.compute().inputs["fake"].rows == 60
    for bad in (FAKE[0], FAKE * np.nan, 3.0):
        with pytest.raises(ge.InputError):
            EVALUATOR.update(bad)
    EVALUATOR.score(REAL + 5)
    EVALUATOR.update(FAKE[60:])

    assert EVALUATOR.compute() == EVALUATOR.score(FAKE)
    EVALUATOR.reset()
    with pytest.raises(ge.InputError, match="nothing to score yet"):
        EVALUATOR.compute()


def test_a_table_is_read_once_as_a_whole():
    def table(values):
        return pd.DataFrame({"x": values[:, 0], "zip": LABELS, "other": values[:, 1]})

    options = {"types": {"zip": "category"}, "ignore": "other", "metrics": "column_shapes"}
    evaluator, fake = ge.Evaluator(table(REAL), **options), table(FAKE)
    evaluator.update(fake[:1])
    evaluator.update(fake[1:][["other", "zip", "x"]])

    assert evaluator.compute() == evaluator.score(fake)


def test_images_score_as_their_concatenation_and_go_on_a_page(tmp_path):
    real, fake = RNG.integers(256, size=(2, 60, 3, 8, 8), dtype=np.uint8)
    fake //= 2  # so that real images are missed, and the page shows them
    evaluator = ge.Evaluator(real, real[::-1], ["fid", "prdc"], extractor="pixels:2")
    for batch in np.array_split(fake, 7):
        evaluator.update(batch)

    card = evaluator.compute()
    assert card == evaluator.score(fake)
    ge.write_html(card, tmp_path / "page.html", real_rows=True)
    assert "data:image/png" in (tmp_path / "page.html").read_text("utf-8")


def test_memory_holds_features_and_no_images():
    batch = RNG.integers(256, size=(4, 128, 128, 3), dtype=np.uint8)
    evaluator = ge.Evaluator(batch, extractor="pixels:2")
    tracemalloc.start()
    for _ in range(20):
        evaluator.update(batch)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    assert held < batch.nbytes


@pytest.mark.slow
def test_pytorch_is_not_imported_for_batches_of_arrays():
    program = """if True:
        import sys, numpy as np, ganeval_numba as ge
        evaluator = ge.Evaluator(iter([np.eye(3)] * 2), metrics="fid", intervals=False)
        ge.Monitor(evaluator).record(0, lambda n, rng: rng.random((n, 3)), state={}, n=9)
        assert "torch" not in sys.modules
    """
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_single_colour_images_are_not_silently_read_as_grey_batches():
    images = RNG.random((10, 3, 8, 8))
    evaluator = ge.Evaluator(images, metrics="fid", intervals=False, extractor="pixels:1")
    for image in images:
        evaluator.update(image)

    assert any("image[None]" in note for note in evaluator.compute().notes)


def test_generated_batches_may_have_a_range_of_their_own():
    real, fake = np.random.default_rng(0).random((2, 30, 1, 4, 4))
    evaluator = ge.Evaluator(real, metrics="fid", intervals=False, extractor="pixels:2")
    for batch in np.split(2 * fake - 1, 3):
        evaluator.update(batch, value_range=(-1, 1))

    assert evaluator.compute() == evaluator.score(fake)
