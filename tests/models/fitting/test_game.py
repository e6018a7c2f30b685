import numpy as np
from scipy.optimize import approx_fprime
from scipy.special import expit

import ganeval_numba as ge
from ganeval_numba.models.losses import minimax_gradient


def test_the_generator_descends_the_minimax_loss():
    logits = np.random.default_rng(0).normal(-2, 2, 9)
    slope = approx_fprime(logits, lambda values: np.log1p(-expit(values)).mean())

    np.testing.assert_allclose(minimax_gradient(logits), slope / (-2 * slope.sum()), rtol=1e-4)
    assert minimax_gradient(np.full(4, -1e4, np.float32)).sum() == -0.5


def test_single_precision_backprop_agrees_with_double():
    network, rows = ge.models.MLP.random((3, 8, 2)), np.random.default_rng(0).normal(size=(5, 3))
    gradients = []
    for passes in (network.backprop(5), network.astype(np.float32).backprop(5)):
        gradients.append(passes.parameter_gradient(passes.forward(rows).copy()))

    assert gradients[1].dtype == np.float32
    np.testing.assert_allclose(*gradients, atol=1e-5)
