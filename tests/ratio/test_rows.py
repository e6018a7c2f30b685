import numpy as np

from ganeval_numba.ratio.rows import Side, prepare


def test_repeats_become_weights_that_sum_to_the_effective_size():
    rng = np.random.default_rng(0)
    real, counts = np.sort(rng.normal(size=(100, 1)), axis=0), np.tile([1, 3], 50)

    side, _, notes = prepare(np.repeat(real, counts, axis=0), rng.normal(size=(100, 1)), rng)

    np.testing.assert_allclose(side.weights, counts * 0.4)
    assert notes[0].endswith("worth about 80 independent rows.")


def test_a_row_in_both_samples_is_held_out_of_both_together():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 1))

    real, fake, _ = prepare(rows[:200], rows[100:], rng)

    _, in_real, in_fake = np.intersect1d(real.rows, fake.rows, return_indices=True)
    assert len(in_real) == 100
    np.testing.assert_array_equal(real.folds[in_real], fake.folds[in_fake])
    assert np.bincount(real.folds).tolist() == [50] * 4


def test_seen_and_held_out_values_come_from_the_right_fits():
    side = Side(np.zeros((2, 1)), np.ones(2), np.array([0, 3]))
    by_fold = np.array([[1.0, 10], [2, 20], [3, 30], [4, 40]])

    assert side.held_out(by_fold).tolist() == [1, 40]
    assert side.seen(by_fold).tolist() == [3, 20]
