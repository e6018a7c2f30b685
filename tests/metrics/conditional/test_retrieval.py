import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ganeval_numba import InputError
from ganeval_numba.metrics import retrieval_precision_recall

LINE = [0.0, 1.0, 2.0, 10.0, 11.0]
NAMES = ["a", "a", "a", "b", "b"]


@pytest.mark.parametrize("features", [2, 40])
def test_it_matches_brute_force(features):
    rng = np.random.default_rng(0)
    real_labels, fake_labels = rng.integers(3, size=80), rng.integers(3, size=50)
    real, fake = (rng.normal(y[:, None], 2, (len(y), features)) for y in (real_labels, fake_labels))
    relevant = fake_labels[:, None] == real_labels
    hits = np.take_along_axis(relevant, cdist(fake, real).argsort(axis=1)[:, :7], axis=1).sum(1)
    result = retrieval_precision_recall(real, fake, real_labels, fake_labels, k=7)
    assert result.precision.value == pytest.approx(hits.mean() / 7)
    assert result.recall.value == pytest.approx(np.mean(hits / relevant.sum(axis=1)))


def test_a_ceiling_below_one_is_stated():
    result = retrieval_precision_recall(LINE, [0.1, 10.2], NAMES, ["a", "b"], k=2)
    assert (result.precision.value, result.precision.notes) == (1, ())
    assert result.recall.value == pytest.approx((2 / 3 + 1) / 2)
    assert "the highest possible score is 0.833" in str(result)


def test_a_class_that_the_real_rows_lack_scores_zero():
    result = retrieval_precision_recall(LINE, [0.1, 10.2], NAMES, ["a", "z"], k=3)
    assert (result.precision.value, result.recall.value) == (0.5, 0.5)
    assert "class z" in result.precision.notes[0]


def test_k_cannot_exceed_the_real_rows():
    with pytest.raises(InputError, match="k must be at most 5"):
        retrieval_precision_recall(LINE, LINE, NAMES, NAMES)
