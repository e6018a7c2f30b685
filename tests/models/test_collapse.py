import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.models.collapse import collapse_symptom

REAL = ge.report_dataset()[:500]
FRESH = ge.report_mixture().sample(1000, rng=1)


def test_a_point_and_a_lost_mode_are_collapses():
    assert "3.0% of the data's spread" in collapse_symptom(REAL, 0.5 + 0.03 * REAL)
    one_mode = FRESH[FRESH[:, 0] < FRESH[:, 1]]
    assert collapse_symptom(REAL, one_mode)
    # A few far rows restore the spread, but not the mode.
    assert "no generated rows" in collapse_symptom(REAL, np.vstack([one_mode, 10 * FRESH[:5]]))


def test_good_rows_streaks_ties_and_constants_are_not():
    streaks = np.linspace([0.1, 0.9], [0.9, 0.1], 500)
    flags = np.arange(500.0)[:, np.newaxis] % 2
    wide = np.random.default_rng(0).normal(size=(2, 500, 100))

    for real, fake in [
        (REAL, FRESH),
        (REAL, streaks),
        (flags, flags + 0.02),
        (0 * REAL, REAL),
        wide,
    ]:
        assert collapse_symptom(real, fake) is None


def test_train_gan_warns_without_drawing_from_the_callers_stream(monkeypatch):
    config = ge.GANConfig(pretrain_steps=0, steps=20, warmup_steps=0)
    checked, unchecked = np.random.default_rng(0), np.random.default_rng(0)
    with pytest.warns(ge.models.CollapseWarning, match="fit_gan") as caught:
        ge.train_gan(1000 * REAL, config, checked)
    monkeypatch.setattr("ganeval_numba.models.training.warn_if_collapsed", lambda *_: None)
    ge.train_gan(1000 * REAL, config, unchecked)

    assert caught[0].filename == __file__
    assert checked.random() == unchecked.random()
