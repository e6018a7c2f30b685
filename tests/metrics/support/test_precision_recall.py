import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from ganeval_numba import InputError, prdc
from ganeval_numba.metrics import precision_recall_cover, realism

R = np.random.default_rng


def radii(points, k):
    return np.sort(cdist(points, points), axis=1)[:, k]


def naive_prdc(real, fake, k, ties):
    within = np.less_equal if ties == "closed" else np.less
    distances = cdist(real, fake)
    in_real = within(distances, radii(real, k)[:, np.newaxis])
    in_fake = within(distances, radii(fake, k))
    return (
        in_real.any(axis=0).mean(),
        in_fake.any(axis=1).mean(),
        in_real.sum(axis=0).mean() / k,
        in_real.any(axis=1).mean(),
    )


def naive_realism(real, fake, k):
    reach = radii(real, k)
    kept = reach <= np.median(reach)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = reach[kept] / cdist(fake, real[kept])
    return np.where(np.isnan(ratios), 1, ratios).max(axis=1)


def naive_cover(own, other, k, reach):
    return np.mean((cdist(own, other) <= radii(own, reach)[:, np.newaxis]).sum(axis=1) >= k)


def scores(result):
    return result.precision, result.recall, result.density, result.coverage


def test_every_decision_equals_brute_force(awkward_pair):
    real, fake = awkward_pair
    for ties in ("closed", "open"):
        assert scores(prdc(real, fake, k=4, ties=ties)) == naive_prdc(real, fake, 4, ties)
    np.testing.assert_allclose(realism(real, fake), naive_realism(real, fake, 3), rtol=1e-14)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    sizes=st.tuples(st.integers(7, 40), st.integers(7, 40)),
    features=st.sampled_from([1, 2, 9]),
    levels=st.integers(1, 5),
    k=st.integers(1, 3),
    seed=st.integers(0, 1000),
)
def test_small_sets_full_of_ties_equal_brute_force(sizes, features, levels, k, seed):
    rng = R(seed)
    real, fake = (0.1 * rng.integers(levels, size=(rows, features)) for rows in sizes)
    assert scores(prdc(real, fake, k=k)) == naive_prdc(real, fake, k, "closed")
    np.testing.assert_allclose(realism(real, fake, k=k), naive_realism(real, fake, k), rtol=1e-14)
    cover = precision_recall_cover(real, fake, k=k, ball_factor=2)
    assert cover.precision == naive_cover(fake, real, k, 2 * k)
    assert cover.recall == naive_cover(real, fake, k, 2 * k)


@pytest.mark.parametrize("features", [2, 40])
def test_open_balls_match_the_prdc_package(features):
    peer = pytest.importorskip("prdc", reason="the peers extra is not installed")
    real, fake = R(0).normal(size=(300, features)), 0.2 + R(1).normal(size=(250, features))
    expected = peer.compute_prdc(real, fake, nearest_k=5)
    assert scores(prdc(real, fake, ties="open")) == pytest.approx(tuple(expected.values()))


@pytest.mark.slow
def test_closed_balls_match_torch_fidelity():
    torch = pytest.importorskip("torch", reason="the peers extra is not installed")
    peer = pytest.importorskip("torch_fidelity.metric_prc", reason="as above")
    real, fake = R(0).normal(size=(300, 20)), 0.8 * R(1).normal(size=(300, 20))
    expected = peer.prc_features_to_metric(torch.tensor(fake), torch.tensor(real), verbose=False)
    result = prdc(real, fake, k=3)
    assert result.precision == pytest.approx(expected["precision"])
    assert result.recall == pytest.approx(expected["recall"])


def test_equal_laws_have_the_known_expected_density_and_coverage():
    n, m, k = 400, 300, 5
    runs = [
        prdc(R(seed).normal(size=(n, 2)), R(99 + seed).normal(size=(m, 2))) for seed in range(40)
    ]
    missed = np.prod([(n - i) / (n + m - i) for i in range(1, k + 1)])
    assert np.mean([run.density for run in runs]) == pytest.approx(1, abs=0.02)
    assert np.mean([run.coverage for run in runs]) == pytest.approx(1 - missed, abs=0.012)


@pytest.mark.parametrize("features", [4, 12])
def test_identical_rows_score_one_with_a_note(features):
    result = prdc(np.ones((20, features)), np.ones((20, features)), k=3)
    assert (result.precision, result.recall, result.coverage) == (1, 1, 1)
    assert "zero radius" in str(result)


def test_four_rows_are_enough_for_three_neighbours():
    assert prdc(np.ones((4, 4)), np.ones((4, 4)), k=3).coverage == 1
    with pytest.raises(InputError, match="too few rows: 4, where at least 5"):
        prdc(np.eye(4), np.eye(4), k=4)


def test_a_collapsed_generator_has_precision_but_no_recall():
    result = prdc(R(0).normal(size=(200, 2)), 1e-3 * R(1).normal(size=(200, 2)), k=3)
    assert (result.precision, result.recall, result.coverage) == (1, 0, 0.01)


def test_the_rows_behind_the_scores_point_at_the_missing_mode():
    real = np.concatenate([R(0).normal(size=(50, 2)), 100 + R(1).normal(size=(50, 2))])
    fake = np.concatenate([real[:50], [[0, 9]]])
    result = prdc(real, fake)
    assert result.covered.tolist() == result.recalled.tolist() == [True] * 50 + [False] * 50
    assert result.realistic.tolist() == [True] * 50 + [False]
    assert realism(real, fake).argmin() == 50


def test_cover_calls_the_generated_share_precision_and_warns_of_unequal_sizes():
    real = np.concatenate([R(0).normal(size=(200, 2)), 100 + R(1).normal(size=(200, 2))])
    cover = precision_recall_cover(real, R(2).normal(size=(200, 2)))
    assert cover.precision > 0.9
    assert cover.recall <= 0.5
    assert "differ in size" in cover.notes[0]


@pytest.mark.parametrize(("rows", "features"), [(20_000, 2), (5_000, 10)])
def test_memory_is_far_below_one_byte_a_pair(rows, features):
    real, fake = R(0).normal(size=(2, rows, features))
    fake[: rows // 2] = real[: rows // 2] = 0  # every pair of these is a tie
    prdc(real[-20:], fake[-20:])
    tracemalloc.start()
    prdc(real, fake)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * rows + 3e6


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 2.5}, {"ties": "strict"}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} must"):
        prdc(np.eye(9), np.eye(9), **options)
