"""Every hand-written gradient against central finite differences."""

import numpy as np
import pytest
from scipy.special import expit

import ganeval_numba as ge
from ganeval_numba.models.mlp import ACTIVATIONS
from ganeval_numba.models.training import (
    AdversarialGradients,
    discriminator_loss,
    generator_loss,
    histogram_loss,
)


def finite_differences(loss, values, step=1e-6):
    gradient = np.empty(values.shape)
    for index in np.ndindex(values.shape):
        original = values[index]
        values[index] = original + step
        above = loss()
        values[index] = original - step
        gradient[index] = (above - loss()) / (2 * step)
        values[index] = original
    return gradient


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("output_activation", ["identity", "sigmoid", "tanh"])
@pytest.mark.parametrize("sizes", [(3, 2), (1, 5, 1), (3, 4, 5, 2)])
def test_network_gradients(sizes, activation, output_activation):
    rng = np.random.default_rng(0)
    network = ge.models.MLP(sizes, activation, output_activation)
    network.parameters[:] = rng.normal(size=network.parameters.shape)
    inputs, direction = rng.normal(size=(6, sizes[0])), rng.normal(size=(6, sizes[-1]))

    def loss():
        return (network(inputs) * direction).sum()

    passes = network.backprop(6)
    passes.forward(inputs)
    for found, values in [
        (passes.parameter_gradient(direction), network.parameters),
        (passes.input_gradient(direction), inputs),
    ]:
        np.testing.assert_allclose(found, finite_differences(loss, values), rtol=1e-6, atol=1e-7)


def test_forward_pass_is_the_textbook_formula_across_batches():
    rng = np.random.default_rng(1)
    network = ge.models.MLP((2, 7, 3), parameters=rng.normal(size=45))
    inputs = rng.normal(size=(5000, 2))
    hidden = np.maximum(inputs @ network.weights[0].T + network.biases[0], 0)
    expected = hidden @ network.weights[1].T + network.biases[1]
    np.testing.assert_allclose(network(inputs), expected, atol=1e-12)


def test_losses_and_their_gradients():
    rng = np.random.default_rng(2)
    logits, targets = 3 * rng.normal(size=(8, 1)), rng.random((8, 1))
    d = expit(logits)
    for loss, value in [
        (lambda: histogram_loss(logits, targets), ((d - targets) ** 2).mean()),
        (lambda: discriminator_loss(logits), -np.log(d[:4]).mean() - np.log(1 - d[4:]).mean()),
        (lambda: generator_loss(logits), -np.log(d).mean()),
    ]:
        assert loss()[0] == pytest.approx(value)
        expected = finite_differences(lambda loss=loss: loss()[0], logits)
        np.testing.assert_allclose(loss()[1], expected, atol=1e-8)


def test_losses_survive_extreme_logits():
    assert discriminator_loss(np.array([[-1000.0], [1000.0]]))[0] == 2000
    assert generator_loss(np.array([[-1000.0]]))[0] == 1000


@pytest.mark.parametrize("classes", [(), ("a", "b")])
@pytest.mark.parametrize("player", ["generator", "discriminator"])
def test_each_players_gradient_through_the_whole_game(player, classes):
    config = ge.GANConfig(
        generator_hidden=(5, 4),
        discriminator_hidden=(6,),
        latent_dim=4,
        batch_size=7,
        weight_scale=1,
    )
    rng = np.random.default_rng(3)
    gan = ge.GAN.untrained(3, config, rng, classes=classes)
    network = getattr(gan, player)
    network.parameters += 0.1 * rng.normal(size=network.parameters.shape)  # biases off the kinks
    real = gan.with_labels(rng.normal(size=(7, 3)), rng.choice(classes, 7) if classes else None)
    evaluate = getattr(AdversarialGradients(gan), f"of_{player}")

    found = evaluate(real, np.random.default_rng(4))[1].copy()
    expected = finite_differences(
        lambda: evaluate(real, np.random.default_rng(4))[0], network.parameters
    )
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-7)


def test_adam_follows_the_published_update():
    rng = np.random.default_rng(5)
    parameters = rng.normal(size=4)
    expected, mean, square = parameters.copy(), 0, 0
    adam = ge.models.Adam(parameters, 0.01, (0.8, 0.99), 1e-3)
    for step, gradient in enumerate(rng.normal(size=(30, 4)), start=1):
        adam.step(gradient)
        mean, square = 0.8 * mean + 0.2 * gradient, 0.99 * square + 0.01 * gradient**2
        expected -= 0.01 * mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-3)
    np.testing.assert_allclose(parameters, expected, rtol=1e-12)
