import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.data.rounding import reconciled, settled

R = np.random.default_rng
ROWS = 300


def sums(seed, dtype=float):
    shares = R(seed).random((ROWS, 7)).astype(dtype)
    return (shares / shares.sum(axis=1, keepdims=True)).sum(axis=1)


def levels(seed):
    return R(seed).integers(6, size=ROWS)


ALIKE = {
    "a constant in float32": (np.full(ROWS, 0.1), np.full(ROWS, 0.1, np.float32)),
    "a computed constant": (np.full(ROWS, 0.3), np.full(ROWS, 0.1 + 0.2)),
    "a large constant": (np.full(ROWS, 1.7e9 + 10), np.full(ROWS, 1.7e9, np.float32)),
    "sums of shares": (np.ones(ROWS), sums(0)),
    "sums in float32": (sums(0), sums(1, np.float32)),
    "a zero": (np.zeros(ROWS), sums(0) - 1),
    "a zero in float32": (sums(0) - 1, sums(1, np.float32) - 1),
    "levels": (levels(0) / 10, levels(1) * 0.1),
    "levels through zero": ((levels(0) - 3) / 10, levels(1) * 0.1 - 0.3),
    "levels in float32": (levels(0) / 3, (levels(1) / 3).astype(np.float32)),
}


@pytest.mark.parametrize("kind", ALIKE)
@pytest.mark.parametrize("order", [1, -1])
def test_both_sides_end_with_the_same_levels(kind, order):
    real, fake = (side[:, np.newaxis] for side in ALIKE[kind][::order])
    after = settled(real), reconciled(real, fake)
    assert set(after[0].ravel().tolist()) == set(after[1].ravel().tolist())
    assert len(np.unique(after[0])) in (1, 6)
    np.testing.assert_allclose(after[1], fake, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=(20_000, 3)),
        lambda rng: rng.normal(size=(20_000, 3)).astype(np.float32).clip(min=0),
        lambda rng: rng.normal(1.7e9, 10, size=(20_000, 1)),
        lambda rng: rng.normal(1.7e9, 10, size=(500, 1)).round(),
        lambda rng: rng.normal(1.7e9, 10, size=(500, 1)).round(1),
        lambda rng: rng.normal(1.7e9, 200, size=(500, 1)).astype(np.float32),
        lambda rng: rng.normal(1e5, 1, size=(5000, 1)).astype(np.float32),
        lambda rng: 1e-15 * rng.normal(size=(500, 2)).round(1),
        lambda rng: 10 ** rng.uniform(-30, 0, size=(5000, 2)).astype(np.float32),
    ],
)
def test_ordinary_values_are_neither_changed_nor_copied(draw):
    real, fake = draw(R(0)), draw(R(1))
    assert settled(real) is real
    assert reconciled(real, fake) is fake


@pytest.mark.parametrize("fake", [R(0).normal(1.7e9, 10, (50, 1)), np.full((50, 1), 1.7e9 + 300)])
def test_a_real_difference_at_a_large_offset_is_kept(fake):
    assert reconciled(np.full((50, 1), 1.7e9), fake) is fake


@pytest.mark.parametrize("form", ["array", "table", "mixed"])
def test_no_score_and_no_reading_takes_rounding_for_evidence(form):
    def side(which):
        columns = {kind: pair[which] for kind, pair in ALIKE.items() if "large" not in kind}
        frame = pd.DataFrame(columns).assign(x=R(which).normal(size=ROWS))
        if form == "mixed":
            return frame.assign(kind=R(which + 2).choice(["a", "b"], ROWS))
        return frame if form == "table" else frame.to_numpy()

    real, fake = side(0), side(1)
    card = ge.evaluate(real, fake, metrics="column_shapes")
    assert not card.diagnosis
    assert card["column_shapes"].value > 0.95
    assert ge.metrics.detection(real, fake).value < 0.6
    assert ge.reverse_kl(real, fake).value < 0.2
    assert ge.metrics.classifier_test(real, fake).statistic < 0.6
