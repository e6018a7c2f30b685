import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from ganeval_numba import InputError, prdc
from ganeval_numba.base.results import codes_of
from ganeval_numba.metrics import precision_recall_cover, realism
from ganeval_numba.metrics.precision_recall import histogram_curve, prd

R = np.random.default_rng

COUNTS = st.lists(st.integers(0, 9), min_size=4, max_size=4).filter(any)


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
    assert "unequal_sizes" in codes_of(cover.notes)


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


def modes(counts, seed):
    centres = np.repeat(100.0 * np.eye(len(counts)), counts, axis=0)
    return centres + np.random.default_rng(seed).normal(size=centres.shape)


@given(COUNTS, COUNTS)
def test_the_ends_are_the_shared_support_and_the_middle_is_total_variation(real, fake):
    p, q = np.divide(real, sum(real)), np.divide(fake, sum(fake))
    precision, recall = histogram_curve(p, q)
    assert precision[-1] == pytest.approx(q[p > 0].sum())
    assert recall[0] == pytest.approx(p[q > 0].sum())
    assert precision[500] == pytest.approx(1 - np.abs(p - q).sum() / 2)


def test_a_dropped_mode_costs_recall_and_an_invented_one_precision():
    both, one = modes([300, 300], 0), modes([150, 0], 1)
    dropped, invented = prd(both, one, clusters=2, runs=2), prd(one, both, clusters=2, runs=2)
    assert (dropped.precision.max(), dropped.recall.max()) == pytest.approx((1, 0.5))
    assert dropped.f8 == pytest.approx(65 * 0.5 / 64.5, abs=1e-3)
    assert dropped.f1_8 == pytest.approx(65 * 0.5 / 33, abs=1e-3)
    assert (invented.f8, invented.f1_8) == pytest.approx((dropped.f1_8, dropped.f8))


def test_disjoint_samples_score_zero_and_repeated_rows_one():
    assert prd(modes([50, 0], 0), modes([0, 50], 1), clusters=4, runs=1).f_score(1) == 0
    same = prd(np.ones((30, 3)), np.ones((40, 3)), runs=1)
    assert (same.f8, same.f1_8) == pytest.approx((1, 1))
    assert "few for 20 clusters" in str(same)


def test_the_seed_fixes_the_curve():
    real, fake = np.random.default_rng(0).normal(size=(2, 200, 2))
    first, again, other = (prd(real, fake, runs=2, rng=seed).recall for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_fewer_rows_than_clusters_are_refused():
    with pytest.raises(InputError, match="too few rows: 5, where at least 20"):
        prd(np.eye(5), np.eye(5))


@pytest.mark.parametrize("unit", [2.0**-100, 2.0**100])
def test_float32_rows_whose_squares_overflow_or_vanish_score_as_in_other_units(unit):
    both, one = (rows.astype(np.float32) for rows in (modes([60, 60], 0), modes([120, 0], 1)))
    assert prd(unit * both, unit * one, runs=1).f8 == prd(both, one, runs=1).f8 < 0.6


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("outlier", [1e3, 1e6, 1e20])
@pytest.mark.parametrize("side", [0, 1])
def test_an_outlier_leaves_recall_as_it_was(outlier, side, dtype):
    sides = [rows.astype(dtype) for rows in (modes([100, 100], 0), modes([200, 0], 1))]
    usual = prd(*sides, runs=3).f8
    sides[side][0] = outlier
    assert prd(*sides, runs=3).f8 == pytest.approx(usual, abs=0.02)
