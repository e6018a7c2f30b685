import math

import numpy as np
import pytest
from scipy.special import expit

from ganeval_numba.datasets.known_pairs import known_pairs
from ganeval_numba.datasets.untuned_pairs import untuned_pairs

PAIRS = {pair.name: pair for pair in known_pairs()}


def round_gaussian_kl(features, shift, width):
    return features * ((width**2 - 1) / 2 - math.log(width)) + shift**2 / 2


@pytest.mark.parametrize(
    ("name", "reverse"),
    [
        ("equal", 0),
        ("reweighted", 0.8 * math.log(1.6) + 0.2 * math.log(0.4)),
        ("dropped mode", math.log(2)),
        ("narrowed", round_gaussian_kl(2, 0, 0.5)),
        ("banana", round_gaussian_kl(2, 1, 0.8)),
        ("Laplace columns", 16 * (0.3 + math.exp(-0.3) - 1)),
        ("shifted and widened", round_gaussian_kl(32, 1, 1.2)),
    ],
)
def test_truths_match_closed_forms(name, reverse):
    assert PAIRS[name].truth(30_000)["reverse_kl"] == pytest.approx(reverse, rel=0.03)


def test_the_forward_kl_and_js_match_closed_forms():
    forward = PAIRS["narrowed"].truth(50_000)["forward_kl"]
    js = PAIRS["dropped mode"].truth(50_000)["js_divergence"]

    assert forward == pytest.approx(round_gaussian_kl(2, 0, 2), rel=0.03)
    assert js == pytest.approx(0.75 * math.log(4 / 3), abs=0.005)


@pytest.mark.parametrize("pair", [*PAIRS.values(), *untuned_pairs()], ids=lambda pair: pair.name)
def test_each_density_belongs_to_its_sampler(pair):
    # Among equally many rows of both, the ideal discriminator's output averages a half.
    rows = np.concatenate([pair.real.sample(4000, 1), pair.fake.sample(4000, 2)])

    chances = expit(pair.real.log_density(rows) - pair.fake.log_density(rows))

    assert chances.mean() == pytest.approx(0.5, abs=0.012)


@pytest.mark.parametrize("pair", PAIRS.values(), ids=list(PAIRS))
def test_no_warp_folds_space(pair):
    points = np.random.default_rng(0).normal(size=(50, pair.features))

    nudged = [pair.warp(points + step) for step in 1e-6 * np.eye(pair.features)]
    signs = np.sign(np.linalg.det(1e6 * np.stack(nudged - pair.warp(points), axis=1)))

    assert abs(signs.sum()) == len(points)
