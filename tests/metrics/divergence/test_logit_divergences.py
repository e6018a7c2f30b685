import numpy as np
import pytest
from scipy import stats
from scipy.special import log_expit

from ganeval_numba import InputError
from ganeval_numba.metrics import divergences_from_logits


def exact_logits(real_rows, fake_rows, rng=0, kl=1.0):
    """Between N(kl, 2 kl) and N(-kl, 2 kl), a value is its own log density ratio."""
    rng = np.random.default_rng(rng)
    spread = np.sqrt(2 * kl)
    return rng.normal(kl, spread, real_rows), rng.normal(-kl, spread, fake_rows)


def truths(kl):
    return kl, kl, np.log(2) + stats.norm(kl, np.sqrt(2 * kl)).expect(log_expit)


def estimates(result):
    return result.reverse_kl, result.forward_kl, result.js_divergence


def assert_near(result, expected):
    for estimate, truth in zip(estimates(result), expected, strict=True):
        low, high = estimate.interval
        assert abs(estimate.value - truth) < high - low < 0.5 * truth


def test_each_divergence_has_its_own_direction():
    real, fake = np.array([0.5, 0.5]), np.array([0.95, 0.05])
    logits = np.log(real / fake)
    result = divergences_from_logits(
        np.repeat(logits, [50, 50]), np.repeat(logits, [190, 10]), calibration="none"
    )
    middle = (real + fake) / 2
    js = (stats.entropy(real, middle) + stats.entropy(fake, middle)) / 2
    expected = stats.entropy(fake, real), stats.entropy(real, fake), js
    assert [float(estimate) for estimate in estimates(result)] == pytest.approx(expected)
    assert result.check.pvalue == pytest.approx(1)


def test_overconfident_logits_are_flagged_and_repaired():
    real, fake = (3 * logits for logits in exact_logits(2000, 4000))
    trusted = divergences_from_logits(real, fake, calibration="none")
    assert trusted.reverse_kl.value == pytest.approx(3, abs=0.3)
    assert trusted.reverse_kl.notes[0].startswith("Unreliable: the logits are not calibrated")

    repaired = divergences_from_logits(real, fake)
    assert repaired.calibration == "logistic"
    assert repaired.check == trusted.check
    assert_near(repaired, truths(1))
    assert "Unreliable" not in str(repaired)


def test_a_curved_distortion_gets_the_isotonic_map():
    result = divergences_from_logits(*(np.exp(logits) for logits in exact_logits(3000, 3000)))
    assert result.calibration == "isotonic"
    assert_near(result, truths(1))


def test_a_discriminator_that_sees_nothing_reads_zero_and_says_lower_bound():
    result = divergences_from_logits(np.full(30, 2.0), np.full(30, 2.0))
    for estimate in estimates(result):
        assert estimate.value == pytest.approx(0, abs=1e-12)
        assert estimate.notes[0].startswith("Lower bound")


def test_invented_mass_makes_only_the_reverse_kl_unreliable():
    real, fake = exact_logits(1000, 1000, kl=0.05)
    fake[:200] -= 30
    result = divergences_from_logits(real, fake, calibration="isotonic")
    assert "20% of generated rows score below" in result.reverse_kl.notes[-1]
    assert len(result.forward_kl.notes) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("calibration", "repeats"), [("none", 1000), ("logistic", 100)])
def test_intervals_cover_the_truth(calibration, repeats):
    expected, covered = truths(1), []
    for seed in range(repeats):
        result = divergences_from_logits(*exact_logits(300, 500, seed), calibration=calibration)
        low, high = np.transpose([estimate.interval for estimate in estimates(result)])
        covered.append((low < expected) & (expected < high))
    margin = 3 * np.sqrt(0.95 * 0.05 / repeats)
    np.testing.assert_allclose(np.mean(covered, axis=0), 0.95, atol=margin)


@pytest.mark.parametrize(
    ("real", "options", "message"),
    [
        ([], {}, "real_logits is empty, and one class alone"),
        (np.zeros(19), {}, "real_logits has too few rows: 19, where at least 20"),
        (np.full(30, np.inf), {}, "real_logits holds inf"),
        (np.zeros((30, 2)), {}, "one number per row"),
        (np.zeros(30), {"calibration": None}, "calibration must be one of"),
    ],
)
def test_bad_input_is_named(real, options, message):
    with pytest.raises(InputError, match=message):
        divergences_from_logits(real, np.zeros(30), **options)


def test_no_interval_lies_wholly_below_zero():
    logits = np.random.default_rng(0).normal(size=200)

    found = divergences_from_logits(logits, logits, calibration="logistic")

    for estimate in (found.reverse_kl, found.forward_kl, found.js_divergence):
        assert estimate.value < 0 == estimate.interval[1]
