import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import entropy

from ganeval_numba import InputError, inception_score

LOGITS = 3 * np.random.default_rng(0).normal(size=(503, 7))


def naive_score(probabilities):
    return np.exp(np.mean([entropy(row, probabilities.mean(axis=0)) for row in probabilities]))


def test_one_hot_rows_score_the_number_of_classes_in_any_order():
    by_class = np.repeat(np.eye(10), 10, axis=0)
    for rows in (by_class, np.random.default_rng(0).permutation(by_class)):
        assert inception_score(rows).value == pytest.approx(10)


def test_splits_are_random_so_sorted_rows_do_not_collapse_the_score():
    assert inception_score(np.repeat(np.eye(10), 1000, axis=0), splits=10).value > 9.9


def test_splits_match_a_naive_twin():
    shuffled = softmax(LOGITS[:53], axis=1)[np.random.default_rng(4).permutation(53)]
    scores = [naive_score(shuffled[i * 53 // 5 : (i + 1) * 53 // 5]) for i in range(5)]
    result = inception_score(logits=LOGITS[:53], splits=5, rng=4)
    assert result.value == pytest.approx(np.mean(scores))
    assert f"{np.std(scores):.3g}" in result.notes[-1]


@given(st.integers(0, 99), st.integers(1, 20), st.integers(2, 6), st.sampled_from([0, 1, 30, 1e4]))
def test_logits_and_probabilities_agree_and_stay_in_range(seed, rows, classes, scale):
    logits = scale * np.random.default_rng(seed).normal(size=(rows, classes))
    value = inception_score(logits=logits).value
    assert value == pytest.approx(inception_score(softmax(logits, axis=1)).value)
    assert value == pytest.approx(naive_score(softmax(logits, axis=1)))
    assert 1 <= value <= classes


def test_half_precision_probabilities_are_accepted():
    rounded = softmax(LOGITS, axis=1).astype(np.float16)
    expected = inception_score(logits=LOGITS).value
    assert inception_score(rounded).value == pytest.approx(expected, rel=1e-3)


def test_the_interval_covers_the_mean_score():
    rng = np.random.default_rng(0)
    results = [inception_score(logits=3 * rng.normal(size=(200, 10))) for _ in range(400)]
    mean = np.mean([result.value for result in results])
    assert 0.92 <= np.mean([r.interval[0] <= mean <= r.interval[1] for r in results]) <= 0.99


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"probabilities": LOGITS}, "If these are logits"),
        ({"probabilities": [[0.2, 0.2]]}, "sum 0.4"),
        ({"probabilities": [0.5, 0.5]}, "at least two classes"),
        ({}, "either probabilities or logits"),
        ({"probabilities": np.eye(2), "logits": np.eye(2)}, "not both"),
        ({"probabilities": np.eye(2), "splits": 3}, "splits must be at most 2"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        inception_score(**arguments)


@pytest.mark.slow
def test_matches_torch_fidelity():
    torch = pytest.importorskip("torch", reason="torch-fidelity is the oracle")
    peer = pytest.importorskip("torch_fidelity.metric_isc", reason="torch-fidelity is the oracle")
    shuffled = torch.tensor(LOGITS[np.random.default_rng(0).permutation(len(LOGITS))])
    for splits in (1, 10):
        expected = peer.isc_features_to_metric(shuffled, splits, shuffle=False)
        value = inception_score(logits=LOGITS, splits=splits).value
        assert value == pytest.approx(expected["inception_score_mean"], rel=1e-12)
