import tracemalloc
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ganeval_numba as ge
from ganeval_numba.inputs import Samples
from ganeval_numba.metrics import fld
from ganeval_numba.metrics.novelty import fld_mixture

R = np.random.default_rng
MODULE = import_module(fld.__module__)


def draw(rng, rows, width=16):
    modes = R(0).normal(size=(4, width))
    return modes[rng.integers(4, size=rows)] + rng.normal(size=(rows, width)) + 3


TRAIN, HELD_OUT, FRESH = (draw(R(seed), rows) for seed, rows in enumerate((260, 120, 100), 1))


def by_definition(train, held_out, fake, batch_rows, most_centres):
    """Whole matrices, with PyTorch's own densities, gradients and Adam."""
    torch = pytest.importorskip("torch")
    rng = R(0)
    train, fake = (side[rng.permutation(len(side))] for side in (train, fake))
    train, held_out, fake = (
        torch.tensor((side - held_out.mean(axis=0)) / held_out.std(axis=0, ddof=1))
        for side in (train, held_out, fake[:most_centres])
    )
    width = train.shape[1]

    def gaussians(rows, centres, log_variances):
        law = torch.distributions.Normal(centres, (log_variances[:, None] / 2).exp())
        return law.log_prob(rows[:, None]).sum(dim=2)

    def fitted(centres, rows):
        nearest = (rows[:, None] - centres).square().sum(dim=2).min(dim=0).values
        own = ((nearest + 1e-3) / width).log().requires_grad_()
        spare = torch.zeros(1, dtype=torch.float64, requires_grad=True)
        adam, history = torch.optim.Adam([own, spare], lr=0.5), []
        for epoch in range(50):
            losses = []
            for batch in rows.split(batch_rows):
                mixture = gaussians(batch, centres, own) - np.log(len(centres))
                background = gaussians(0.9 * batch, 0.9 * rows.mean(dim=0)[None], spare)
                loss = -torch.hstack([mixture, background]).logsumexp(dim=1).mean() / width
                adam.zero_grad()
                loss.backward()
                adam.step()
                own.data.clamp_(-40, 40)
                losses.append(loss.item())
            history.append(np.mean(losses))
            if epoch >= 6 and all(abs(history[-1] - old) < 5e-4 for old in history[-5:]):
                break
        return lambda others: (
            100
            / width
            * (
                np.log(len(centres))
                - gaussians(others, centres, own).logsumexp(dim=1).mean().item()
            )
        )

    size = min(len(fake), len(train) // 2)
    model, baseline = fitted(fake, train), fitted(train[:size], train[size:])
    return model(held_out) - baseline(held_out), model(train) - model(held_out)


@pytest.mark.parametrize(
    ("fake", "batch_rows", "most_centres"),
    [
        (FRESH[:50], 10_000, 10_000),
        (1.3 * FRESH - 0.5, 110, 40),
        (np.vstack([TRAIN[:30] + 0.01 * (FRESH[:30] - 3), FRESH[30:50]]), 10_000, 10_000),
    ],
    ids=["good", "poor, in batches and thinned", "near copies"],
)
def test_it_matches_its_definition(fake, batch_rows, most_centres, monkeypatch):
    monkeypatch.setattr(fld_mixture, "_BATCH_ROWS", batch_rows)
    monkeypatch.setattr(MODULE, "MAX_CENTRES", most_centres)
    monkeypatch.setattr(fld_mixture, "_ROWS_PER_BLOCK", 100)
    monkeypatch.setattr(fld_mixture, "_VALUES_PER_STRIP", 3000)
    expected = by_definition(TRAIN, HELD_OUT, fake, batch_rows, most_centres)
    found = fld(TRAIN, HELD_OUT, fake)
    assert (found.value, found.gap.value) == pytest.approx(expected, abs=1e-7)
    single = fld(*(side.astype("float32") for side in (TRAIN, HELD_OUT, fake)))
    assert (single.value, single.gap.value) == pytest.approx(expected, abs=0.01)


def test_distances_beyond_the_limit_are_not_kept_and_nothing_changes(monkeypatch):
    train, fake = draw(R(4), 1500, width=4), draw(R(5), 400, width=4)
    monkeypatch.setattr(fld_mixture, "_EPOCHS", 3)
    monkeypatch.setattr(fld_mixture, "_ROWS_PER_BLOCK", 32)
    kept = fld(train, train[:50] + 0.1, fake)
    monkeypatch.setattr(fld_mixture, "KEPT_BYTES", 500_000)
    tracemalloc.start()
    recomputed = fld(train, train[:50] + 0.1, fake)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert recomputed == kept
    assert peak < 8 * 1500 * 400 / 2


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(0, 99))
def test_the_units_of_the_features_do_not_matter(seed):
    scales, shifts = np.exp(R(seed).normal(size=16) * 5), R(seed).normal(size=16) * 100
    sides = TRAIN[:60], HELD_OUT[:40], FRESH[:30]
    moved = fld(*((side + shifts) * scales for side in sides))
    assert moved.value == pytest.approx(fld(*sides).value, abs=1e-6)


def test_poor_few_and_copied_samples_all_score_worse_and_only_copies_open_the_gap():
    good = fld(TRAIN, HELD_OUT, FRESH)
    assert good.interval[0] < 0 < good.interval[1]
    few = FRESH[0] + 0.1 * (FRESH - 3)
    for fake, is_copying in ((2 * FRESH - 3, False), (few, False), (TRAIN[:100] + 1e-2, True)):
        found = fld(TRAIN, HELD_OUT, fake)
        assert found.value > good.interval[1]
        assert (found.gap.value < good.gap.interval[0]) == is_copying


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exact_copies_give_a_finite_score_and_a_note(dtype):
    found = fld(TRAIN.astype(dtype), HELD_OUT.astype(dtype), TRAIN[:100].astype(dtype))
    assert 1000 < found.value < np.inf
    assert "copies" in found.notes[-1]


def test_it_says_when_the_features_or_the_sizes_are_not_the_published_ones(monkeypatch):
    def notes(extractor, fake):
        sides = TRAIN[:60], HELD_OUT, fake
        train, *pair = (
            Samples.of_array("set", x, extractor=extractor, fingerprint="1f") for x in sides
        )
        card = ge.evaluate(*pair, train=train, metrics="fld", intervals=False)
        assert card["fld"].notes == card["fld_gap"].notes == fld(train, *pair).notes
        return " ".join(card["fld"].notes)

    assert "from 40, is not comparable" in notes("fld-dinov2", FRESH[:40])
    assert "twice as many training rows" in notes("fld-dinov2", FRESH[:40])
    monkeypatch.setattr(MODULE, "MAX_CENTRES", 30)
    assert notes("fld-dinov2", FRESH[:30]) == ""
    assert "come from fd-dinov2" in notes("fd-dinov2", FRESH[:30])
    assert notes("fld-dinov2", FRESH) == "FLD used a random 30 of the 100 generated rows."


def test_a_constant_feature_is_kept_and_an_absurd_row_is_refused():
    sides = [np.column_stack([side, np.ones(len(side))]) for side in (TRAIN, HELD_OUT, FRESH)]
    usual = fld(*sides)
    assert "1 of the features" in usual.notes[-1]
    sides[2][:, -1] += 3
    assert fld(*sides).value > usual.interval[1]
    sides[2][0, 0] = 1e20
    with pytest.raises(ge.InputError, match="standard deviations"):
        fld(*sides)


def test_no_earlier_model_changes_a_score():
    evaluator = ge.Evaluator(HELD_OUT, TRAIN, "fld")
    for fake in (FRESH, FRESH[:50], FRESH + 1):
        assert evaluator.score(fake)["fld"].value == fld(TRAIN, HELD_OUT, fake).value


@pytest.mark.slow
def test_intervals_cover_the_mean_and_floors_match_a_perfect_model():
    rng, cards = R(7), []
    for _ in range(40):
        train, real, fake = (draw(rng, rows, width=4) for rows in (300, 200, 200))
        cards.append(ge.evaluate(real, fake, train=train, metrics="fld", rng=rng))
    for name in ("fld", "fld_gap"):
        scores = [card[name] for card in cards]
        values, (low, high) = np.array(scores, float), np.transpose([s.interval for s in scores])
        assert np.mean((low <= values.mean()) & (values.mean() <= high)) >= 0.9
        assert np.median(high - low) < 2 * 3.92 * values.std()
        excess = values - [score.floor for score in scores]
        assert abs(excess.mean()) < 3 * excess.std() / np.sqrt(len(excess))
