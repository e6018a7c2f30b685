"""Training the report's GAN, beside the same steps in eager PyTorch."""

import numpy as np
import torch
from timing import best_time, report_speedup
from torch.nn.functional import mse_loss, softplus

import ganeval_numba as ge
from ganeval_numba.models.training import histogram_targets


def to_torch(network: ge.models.MLP, dtype: torch.dtype) -> torch.nn.Sequential:
    """Copy a one-hidden-layer network."""
    layers = [torch.nn.Linear(*weights.shape[::-1], dtype=dtype) for weights in network.weights]
    with torch.no_grad():
        for layer, weights, biases in zip(layers, network.weights, network.biases, strict=True):
            layer.weight.copy_(torch.tensor(weights))
            layer.bias.copy_(torch.tensor(biases))
    return torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1])


def train_in_torch(data: np.ndarray, config: ge.GANConfig, dtype: torch.dtype) -> np.ndarray:
    """Train with the same initial weights and latents as ours, and return G's losses."""
    rng = np.random.default_rng(0)
    start = ge.GAN.untrained(2, config, rng)
    generator, discriminator = (
        to_torch(start.generator, dtype),
        to_torch(start.discriminator, dtype),
    )
    pretraining_adam, discriminator_adam, generator_adam = (
        torch.optim.Adam(network.parameters(), config.learning_rate, fused=True)
        for network in (discriminator, discriminator, generator)
    )

    def update(adam: torch.optim.Adam, loss: torch.Tensor) -> float:
        adam.zero_grad()
        loss.backward(inputs=adam.param_groups[0]["params"])
        adam.step()
        return loss.item()

    def generate() -> torch.Tensor:
        return generator(torch.from_numpy(start.sample_latents(config.batch_size, rng)).to(dtype))

    histogram = histogram_targets(data, config.histogram_bins)
    corners, targets = (torch.tensor(array, dtype=dtype) for array in histogram)
    for _ in range(config.pretrain_steps):
        update(pretraining_adam, mse_loss(discriminator(corners).sigmoid(), targets))
    real_batches, losses = torch.tensor(data, dtype=dtype).split(config.batch_size), []
    for step in range(config.steps):
        with torch.no_grad():
            both = torch.cat([real_batches[step % len(real_batches)], generate()])
        on_real, on_fake = discriminator(both).chunk(2)
        update(discriminator_adam, (softplus(-on_real) + softplus(on_fake)).mean())
        if step >= config.warmup_steps:
            losses.append(update(generator_adam, softplus(-discriminator(generate())).mean()))
    return np.array(losses)


def main() -> None:
    """Check a short run for equal losses, then time the full one."""
    torch.set_num_threads(1)  # PyTorch's fastest setting for networks this small
    data, report = ge.report_dataset(), ge.GANConfig()
    # The game is chaotic, so rounding errors grow: only a short run can be compared.
    short = ge.GANConfig(pretrain_steps=100, steps=200, warmup_steps=50)
    np.testing.assert_allclose(
        ge.train_gan(data, short).history.generator[short.warmup_steps :],
        train_in_torch(data, short, torch.float64),
        rtol=1e-6,
    )
    ours, _ = best_time(lambda: ge.train_gan(data, report), repeats=2)
    theirs, _ = best_time(lambda: train_in_torch(data, report, torch.float32), repeats=1)
    report_speedup("Training the report's GAN", "PyTorch, float32, fused Adam", ours, theirs, 5)


if __name__ == "__main__":
    main()
