import numpy as np
from scipy.stats import skew

from ganeval_numba.metrics.divergence.estimator.rows import MAX_ROWS, Side, prepare
from ganeval_numba.metrics.divergence.estimator.skew import straighten


def test_repeats_become_weights_that_sum_to_the_effective_size():
    rng = np.random.default_rng(0)
    real, counts = np.sort(rng.normal(size=(100, 1)), axis=0), np.tile([1, 3], 50)

    side, _, notes = prepare(np.repeat(real, counts, axis=0), rng.normal(size=(100, 1)), rng)

    np.testing.assert_allclose(side.weights, counts * 0.4)
    assert notes[0].endswith("Distinct rows: 100; effective size: 80.")


def test_a_row_in_both_samples_is_held_out_of_both_together():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 1))

    real, fake, _ = prepare(rows[:200], rows[100:], rng)

    _, in_real, in_fake = np.intersect1d(real.rows, fake.rows, return_indices=True)
    assert len(in_real) == 100
    np.testing.assert_array_equal(real.folds[in_real], fake.folds[in_fake])
    assert np.bincount(real.folds).tolist() == np.bincount(fake.folds).tolist() == [50] * 4


def test_a_long_sample_is_thinned_at_random():
    rng = np.random.default_rng(0)
    rising = np.linspace(0, 1, 2 * MAX_ROWS)[:, np.newaxis]

    real, fake, notes = prepare(rising, rng.random((2000, 1)), rng)

    assert len(real.rows) == MAX_ROWS
    assert abs(real.rows.mean() - fake.rows.mean()) < 0.1
    assert notes == ["A random 20,000 of the 40,000 real rows were used."]


def test_seen_and_held_out_values_come_from_the_right_fits():
    side = Side(np.zeros((2, 1)), np.ones(2), np.array([0, 3]))
    by_fold = np.array([[1.0, 10], [2, 20], [3, 30], [4, 40]])

    assert side.held_out(by_fold).tolist() == [1, 40]
    assert side.seen(by_fold).tolist() == [3, 20]


def test_only_skewed_columns_are_straightened_and_order_is_kept():
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(2, 1000, 2))
    draws[..., 0] = np.exp(draws[..., 0])
    sides = prepare(*draws, rng)[:2]

    before, after = (np.concatenate([s.rows for s in both]) for both in (sides, straighten(*sides)))

    assert abs(skew(after[:, 0])) < 0.3 < 2 < skew(before[:, 0])
    np.testing.assert_array_equal(after[:, 0].argsort(), before[:, 0].argsort())
    np.testing.assert_array_equal(after[:, 1], before[:, 1])
