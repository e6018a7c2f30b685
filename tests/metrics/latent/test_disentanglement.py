import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ganeval_numba import InputError
from ganeval_numba.metrics import dci, linear_separability, mig

# Every combination equally often, so the factors are exactly independent.
FACTORS = np.tile(list(itertools.product(range(4), range(2))), (15, 1))
NORMAL = np.random.default_rng(0).normal(size=(600, 3))
TREE = DecisionTreeClassifier(random_state=0)


def test_mig_is_one_for_a_code_per_factor_and_zero_when_each_is_held_twice():
    assert mig(FACTORS, FACTORS).value == pytest.approx(1)
    assert mig(np.tile(FACTORS, 2), FACTORS).value == pytest.approx(0)


def test_mig_matches_scikit_learns_mutual_information():
    factors = np.digitize(NORMAL @ [[1, 0.2], [0.5, 1], [0, 0.7]], [-1, 0, 1])
    binned = [np.digitize(code, np.histogram(code, 20)[1][:-1]) for code in NORMAL.T]
    gaps = []
    for factor in factors.T:
        *_, second, best = sorted(mutual_info_score(code, factor) for code in binned)
        gaps.append((best - second) / mutual_info_score(factor, factor))
    assert mig(NORMAL, factors).value == pytest.approx(np.mean(gaps))


@pytest.mark.slow
@pytest.mark.parametrize("flips", [(0.1, 0.3), (0.2, 0.2)])
def test_migs_interval_covers_the_gap_of_two_noisy_bits(flips):
    rng = np.random.default_rng(0)
    truth = np.ptp([stats.entropy([flip, 1 - flip], base=2) for flip in flips])
    covered = []
    for _ in range(120):
        factor = rng.integers(2, size=(300, 1))
        low, high = mig(factor ^ (rng.random((300, 2)) < flips), factor, rng=rng).interval
        covered.append(low <= truth <= high)
    assert np.mean(covered) > 0.89  # three standard errors below 0.95


def test_dci_is_perfect_for_a_code_per_factor_and_a_dead_code():
    result = dci(np.column_stack([FACTORS[:, ::-1], np.zeros(120)]), FACTORS)
    scores = (result.disentanglement, result.completeness, result.informativeness)
    assert [score.value for score in scores] == pytest.approx([1, 1, 1])
    np.testing.assert_allclose(result.importance, [[0, 1], [1, 0], [0, 0]], atol=1e-9)


def test_one_code_holding_both_factors_is_complete_but_entangled():
    result = dci(np.column_stack([FACTORS @ [2, 1], np.zeros(120)]), FACTORS, classifier=TREE)
    assert (result.disentanglement.value, result.completeness.value) == pytest.approx((0, 1))


def test_dci_weights_the_entropies_as_published():
    result = dci(NORMAL, NORMAL @ [[1, 0.2], [0.5, 1], [0, 0.7]] > 0, classifier=TREE)
    for score, matrix in (
        (result.disentanglement, result.importance),
        (result.completeness, result.importance.T),
    ):
        purity = 1 - stats.entropy(matrix, base=matrix.shape[1], axis=1)
        assert score.value == pytest.approx(purity @ matrix.sum(axis=1) / matrix.sum())


def test_mig_of_a_continuous_factor_matches_the_gaussian_closed_form():
    factor, noise, other = np.random.default_rng(2).normal(size=(3, 8000))
    codes = np.column_stack([0.8 * factor + 0.6 * noise, other])
    # Cut at the medians, two normals of correlation r agree with chance 1/2 + arcsin(r) / π.
    agree = 0.5 + np.arcsin(0.8) / np.pi
    score = mig(codes, factor, bins=2)
    assert score.interval[0] < 1 - stats.entropy([agree, 1 - agree], base=2) < score.interval[1]
    assert np.ptp(score.interval) < 0.06
    assert "continuous" in score.notes[0]


def test_mig_of_mixed_factors_is_the_mean_of_a_naive_twin_and_ignores_skew():
    def gap(factor, cut):
        second, best = sorted(mutual_info_score(factor, cut(code)) for code in NORMAL.T)[-2:]
        return (best - second) / mutual_info_score(factor, factor)

    def by_rank(values):
        return (stats.rankdata(values, "min") - 1) * 5 // len(values)

    def by_width(values):
        return np.digitize(values, np.linspace(values.min(), values.max(), 6)[1:-1])

    skewed, sign = np.exp(3 * NORMAL[:, 0]), NORMAL[:, 1] > 0
    expected = (gap(by_rank(skewed), by_rank) + gap(sign, by_width)) / 2
    assert mig(NORMAL, np.column_stack([skewed, sign]), bins=5).value == pytest.approx(expected)
    assert gap(by_rank(skewed), by_rank) > 0.97


def test_dci_of_continuous_factors_matches_the_closed_form_of_a_rotation():
    codes = np.random.default_rng(3).normal(size=(1500, 2))
    aligned = dci(codes, codes * [1e6, 1e-6])
    turned = dci(codes, codes @ [[0.9**0.5, -(0.1**0.5)], [0.1**0.5, 0.9**0.5]])

    assert min(aligned.disentanglement.value, aligned.informativeness.value) > 0.99
    expected = 1 - stats.entropy([0.9, 0.1], base=2)  # importances are shares of the variance
    assert turned.disentanglement.value == pytest.approx(expected, abs=0.05)
    assert turned.completeness.value == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("scale", [1e-170, 1, 1e150])
def test_a_factor_that_no_code_holds_counts_as_zero_at_any_scale(scale):
    factors = np.column_stack([NORMAL[:, 0] > 0, np.random.default_rng(4).normal(size=600)])
    scores = dci(scale * NORMAL, factors, classifier=TREE, regressor=DecisionTreeRegressor())
    assert scores.informativeness.value == pytest.approx(0.5, abs=0.01)
    assert linear_separability(scale * NORMAL, NORMAL[:, 0]).value == pytest.approx(1)


def test_informativeness_is_measured_on_unseen_rows():
    coins = np.random.default_rng(1).integers(2, size=(600, 2))
    assert dci(NORMAL, coins, classifier=TREE).informativeness.value == pytest.approx(0.5, abs=0.08)


def test_a_slanted_plane_is_separable_and_each_parity_costs_a_bit():
    assert linear_separability(NORMAL, NORMAL @ [[1], [-2], [1]]).value == pytest.approx(1)
    corners = np.tile(list(itertools.product([-1, 1], repeat=3)), (10, 1))
    parities = corners[:, :2] * corners[:, 1:]
    assert linear_separability(corners, parities, keep=1).value == pytest.approx(4)


def test_only_confident_rows_count():
    side = np.tile([-1.0, 1.0], 100)
    logits = np.where(np.arange(200) < 40, -0.1 * side, side)  # a fifth are unsure and wrong
    assert linear_separability(side, logits).value == pytest.approx(1)
    everything = linear_separability(side, logits, keep=1).value
    assert everything == pytest.approx(2 ** stats.entropy([0.2, 0.8], base=2))


def test_flattering_cases_are_noted():
    assert "one answer" in linear_separability(NORMAL, NORMAL[:, 0] + 9).notes[0]
    assert "can fit noise" in linear_separability(NORMAL[:30], NORMAL[:30, 0]).notes[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dci(NORMAL, NORMAL, regressor=TREE), "scikit-learn regressor"),
        (lambda: mig(NORMAL, np.ones(600)), "Drop it"),
        (lambda: mig(NORMAL[:, 0], NORMAL > 0), "two dimensions"),
        (lambda: mig(NORMAL, FACTORS), "one row per sample"),
        (lambda: dci(NORMAL, NORMAL[:, 0] > 0), "two columns"),
        (lambda: dci(NORMAL, NORMAL > 0, classifier=LogisticRegression()), "feature_importances_"),
        (lambda: dci(NORMAL, NORMAL > 0, classifier="forest"), "scikit-learn classifier"),
        (lambda: linear_separability(NORMAL, NORMAL > 0), "log-odds"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
