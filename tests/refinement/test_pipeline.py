import dataclasses
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.data.table import Table
from ganeval_numba.datasets.known_pairs import known_pairs
from ganeval_numba.display.plots.style import figure_bytes
from ganeval_numba.refinement.pipeline import _held_out_last

TRUTH, WIDE = ge.GaussianMixture([1], [0], 1.0), ge.GaussianMixture([1], [0], 4.0)
REAL, FAKE = TRUTH.sample(1000, rng=0), WIDE.sample(2000, rng=1)
EXACT = 1.5 - np.log(2)


def critic(rows):
    """Three times too sure of itself, and offset."""
    return 3 * (TRUTH.log_density(rows) - WIDE.log_density(rows)) + 5


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"cost $x^$": rng.normal(5e6, 1e6, 800), "dose": rng.normal(0, 1e-4, 800)})
    fake = pd.DataFrame(
        {
            "dose": rng.normal(0, 2e-4, 2000).astype("float32"),
            "name": [f"row {k}" for k in range(2000)],
            "cost $x^$": rng.normal(5e6, 1e6, 2000).astype(int),
        }
    )
    fake.loc[:59, "cost $x^$"] = 10**15
    return real, fake


@pytest.fixture(scope="module")
def fitted(tables):
    return ge.refine(*tables, ignore="name")


def test_a_fitted_discriminator_works_in_any_units_and_drops_wild_rows(fitted):
    rows = fitted.to_frame()
    assert (fitted.verdict, fitted.helped, fitted.mode_lost) == ("helped", True, False)
    assert rows["dose"].std() == pytest.approx(1e-4, rel=0.15)
    assert rows["cost $x^$"].max() < 1e8
    assert fitted.after.value < 0.1 < 0.5 < fitted.before.value
    assert (fitted.fitted_rows, fitted.held_out_rows) == (400, 400)


def test_the_output_is_the_users_own_rows(fitted, tables):
    expected = tables[1].iloc[fitted.indices].reset_index(drop=True)
    pd.testing.assert_frame_equal(fitted.to_frame(), expected)
    assert isinstance(fitted.samples, np.ndarray)
    assert fitted.samples.tolist() == expected.to_numpy().tolist()
    assert fitted.effective_rows == len(set(fitted.indices)) == 2000 * fitted.acceptance_rate


def test_the_text_and_the_figure(fitted):
    assert str(fitted).startswith("Resampling helped: the reverse KL fell")
    assert "not how good they are" in str(fitted)
    assert figure_bytes(fitted.figure())  # as mathematics, the column's name would not parse


@pytest.mark.parametrize("method", ["rejection", "mh"])
def test_a_generator_with_a_miscalibrated_critic(method):
    result = ge.refine(REAL, WIDE.sample, logits=critic, n=12_000, method=method)

    assert result.samples.shape == (12_000, 1)
    assert result.samples.std() == pytest.approx(1, abs=0.08)
    assert result.before.interval[0] < EXACT < result.before.interval[1]
    assert result.after.interval[0] < 0.01
    assert (result.effective_rows < 12_000) == (method == "mh")


def test_the_held_out_rows_have_no_say_in_the_output():
    first, second = (
        ge.refine(REAL, FAKE[:, 0], logits=lambda x: critic(x[:, None]), held_out=rows)
        for rows in (TRUTH.sample(300, rng=2), WIDE.sample(300, rng=3))
    )
    assert first.samples.ndim == 1
    assert np.array_equal(first.samples, second.samples)
    assert (first.verdict, second.verdict) == ("helped", "worse")


def test_a_perfect_model_is_left_alone():
    fake = TRUTH.sample(1000, rng=1)
    result = ge.refine(REAL, fake)
    assert np.array_equal(result.samples, fake)
    assert (result.verdict, result.helped, result.mode_lost) == ("unchanged", False, False)
    assert result.after == result.before


def test_a_lost_mode_is_reported_even_if_the_critic_is_blind():
    real = np.vstack([REAL[:800], REAL[800:] + 12])
    result = ge.refine(real, TRUTH.sample(2000, rng=1), logits=lambda x: np.zeros(len(x)))
    assert (result.verdict, result.mode_lost) == ("unchanged", True)
    assert result.lost_share == pytest.approx(0.2, abs=0.02)
    assert "cannot repair" in " ".join(str(result).split())


def test_asking_for_more_rows_than_are_accepted_is_pointed_out():
    result = ge.refine(REAL, FAKE, logits=critic, n=1700)
    assert len(set(result.indices)) == 1700
    assert 1.1 < result.samples.std() < 1.7
    assert any("weakened" in note for note in result.notes)


def test_no_verdict_rests_on_an_unreliable_value(fitted):
    doubtful = dataclasses.replace(
        fitted, after=fitted.after.noted(status="unreliable"), gain=ge.Estimate(0.1, (-0.1, 0.3))
    )
    assert doubtful.verdict == "unclear"
    assert dataclasses.replace(doubtful, after=fitted.after).verdict == "helped"
    bound = fitted.after.noted(status="lower bound")
    assert dataclasses.replace(doubtful, after=bound).verdict == "unclear"


def test_copies_of_a_real_row_stay_on_one_side_but_chance_ties_do_not():
    def held_out(rows):
        order, fitted = _held_out_last([Table.of_array(rows)], np.random.default_rng(0))
        return np.isin(np.arange(len(rows)), order[fitted:])

    rng = np.random.default_rng(0)
    held = held_out(np.tile(rng.normal(size=(100, 2)), (3, 1)))
    assert np.array_equal(held, np.tile(held[:100], 3))
    coins = 1.0 * rng.integers(2, size=(400, 2))
    assert len(np.unique(coins[held_out(coins)], axis=0)) == 4


def never_at_length(n, rng):
    assert n <= 256
    return rng.normal(size=(n, 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"real": REAL[:99]}, "real has too few rows: 99"),
        ({"fake": FAKE[:99]}, "fake has too few rows: 99"),
        ({"held_out": REAL[:20]}, "held_out has too few rows"),
        ({"real": np.arange(500.0), "fake": np.arange(500.0, 999)}, "numbers? the rows"),
        ({"fake": np.tile(FAKE, 2)}, "features per row"),
        ({"fake": np.where(FAKE > 3, np.inf, FAKE)}, "finite"),
        ({"n": 2001}, "only 2,000 rows"),
        ({"n": 0}, "n must be"),
        ({"method": "printed"}, "method must be"),
        ({"fake": lambda a, b, c: a}, "takes latents"),
        ({"fake": lambda n, rng: rng.normal(size=(n, 3))}, "features per row"),
        ({"fake": lambda n, rng: rng.normal(size=(n + 1, 1))}, "must return that many"),
        ({"fake": lambda n, rng: WIDE.sample(n, rng=0)}, "same samples twice"),
        ({"logits": np.zeros(2000)}, "logits must be a function"),
        ({"fake": never_at_length, "logits": lambda x: np.c_[x, x]}, "one number per row"),
        ({"fake": never_at_length, "logits": lambda x: x @ np.ones(3)}, "failed on rows"),
    ],
)
def test_bad_input_is_refused_before_any_fit(arguments, message, monkeypatch):
    monkeypatch.delattr("ganeval_numba.refinement.pipeline._make_plan")
    with pytest.raises(ge.InputError, match=message):
        ge.refine(**{"real": REAL, "fake": FAKE, **arguments})


@pytest.mark.slow
def test_pytorch_modules_serve_as_generator_and_as_critic():
    torch = pytest.importorskip("torch")

    class Generator(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.width = torch.nn.Parameter(torch.tensor(2.0))

        def forward(self, n, rng):
            return self.width * torch.from_numpy(rng.standard_normal((n, 1), dtype=np.float32))

    class Critic(Generator):
        def forward(self, rows):
            return -self.width * rows.square()

    for fake, logits in (
        (Generator(), Critic()),
        (FAKE, Critic()),
        (Generator(), Critic().forward),
    ):
        result = ge.refine(REAL, fake, logits=logits, n=900)
        assert result.samples.std() == pytest.approx(1, abs=0.1)
    with pytest.raises(ge.InputError, match="takes latents"):
        ge.refine(REAL, torch.nn.Linear(1, 1))
    with pytest.raises(ge.InputError, match="failed on rows"):
        ge.refine(REAL, FAKE, logits=torch.nn.Linear(3, 1))


@pytest.mark.slow
def test_a_gan_works_as_it_is_and_its_columns_are_matched_by_name(tables):
    real = tables[0][:300]
    result = ge.refine(real.iloc[:, ::-1], ge.fit_gan(real), n=500)
    assert list(result.to_frame()) == list(real)
    assert result.to_frame().std().tolist() == pytest.approx(real.std().tolist(), rel=0.2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["reweighted", "widened", "invented mode", "four clusters", "equal"]
)
def test_four_fifths_of_the_true_reverse_kl_are_removed(name):
    run = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/refinement.py"))["run"]
    found = run(next(pair for pair in known_pairs() if pair.name == name), seed=1)
    assert found["after"] <= 0.2 * found["before"] + 1e-12
    assert (found["helped"], found["lost"]) == (name != "equal", False)


def test_a_constant_category_is_scored():
    real = pd.DataFrame(REAL).add_prefix("x").assign(region="Anvers")
    fake = pd.DataFrame(FAKE).add_prefix("x").assign(region="Anvers")
    fake.loc[::3, "region"] = "Mars"
    assert (ge.refine(real, fake).to_frame()["region"] == "Mars").mean() < 0.03


def test_rows_that_the_model_repeats_count_once_towards_the_outputs_worth():
    real, fake = np.random.default_rng(0).normal(size=(2, 600, 2))
    result = ge.refine(real, np.tile(2 * fake, (5, 1)))
    repeats = np.unique(result.indices % 600, return_counts=True)[1]
    assert result.effective_rows == pytest.approx(repeats.sum() ** 2 / np.sum(repeats**2))
    assert result.effective_rows < len(result.indices) / 2
