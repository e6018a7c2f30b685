# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # In a PyTorch training loop
#
# **Question.** How do I score a PyTorch model while it trains, and which checkpoint should I keep?
#
# **Answer.** Give an `Evaluator` the real data once, feed it generated batches, and let a `Monitor`
# keep the weights that score best. Then score those weights again on fresh samples. Here a small
# GAN does best at epoch 200 of 300, with an FID of 0.38, where lower is better. On fresh samples it
# scores 0.53, and so does the last epoch, so its lead was within the noise. Real images score 0.07.
#
# **This notebook needs PyTorch,** which comes with the `vision` extra (`pip install ".[vision]"`).
# It downloads nothing. [In a training loop](../docs/training-loop.md) is the guide to these calls.

# %% tags=["parameters"]
epochs = 300  # passes of the GAN over the training images
every = 20  # epochs between measurements
n_samples = 1000  # generated images in each measurement
seed = 0  # for the split, the weights and the batches
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
from ganeval_numba.base.errors import require

torch = require("torch", "vision")

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from torch import nn
from torch.nn.functional import cross_entropy, softplus
from torch.utils.data import DataLoader, TensorDataset, random_split

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("26_training_loop", globals())
torch.manual_seed(seed)
torch.set_num_threads(1)  # so that a run does not depend on the number of cores

# %% [markdown]
# ## The data and the models
#
# Nothing in this section is particular to our package. We take scikit-learn's 1,797 handwritten
# digits, of 8 × 8 pixels, and hold out 600 that no network trains on.
#
# Images are compared by their *features*, the numbers that a network computes from them. For
# photographs you would name a pretrained network, such as `extractor="fd-dinov2"`. For these tiny
# digits we train a classifier, and use its hidden layer.

# %%
digits = load_digits()
images = torch.tensor(digits.images[:, None] / 16, dtype=torch.float32)  # from 0 to 1
training, held_out = random_split(TensorDataset(images, torch.tensor(digits.target)), [1197, 600])
loader = DataLoader(training, batch_size=128, shuffle=True)


def network(inputs: int, outputs: int) -> nn.Module:
    """Return a network with one hidden layer."""
    return nn.Sequential(nn.Flatten(), nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, outputs))


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    """Take one step down the gradient."""
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


features = nn.Sequential(nn.Flatten(), nn.Linear(64, 24), nn.Tanh())
classifier = nn.Sequential(features, nn.Linear(24, 10))
optimiser = torch.optim.Adam(classifier.parameters(), 0.01)
for _ in range(20):
    for batch, labels in loader:
        descend(optimiser, cross_entropy(classifier(batch), labels))

generator = nn.Sequential(network(16, 64), nn.Sigmoid(), nn.Unflatten(1, (1, 8, 8)))
critic = network(64, 1)
for_generator, for_critic = (
    torch.optim.Adam(model.parameters(), 0.005, betas=(0.5, 0.999)) for model in (generator, critic)
)


def train_one_epoch() -> None:
    """Show the GAN each training image once."""
    for real, _ in loader:
        fake = generator(torch.randn(len(real), 16))
        descend(for_critic, (softplus(-critic(real)) + softplus(critic(fake.detach()))).mean())
        descend(for_generator, softplus(-critic(fake)).mean())


# %% [markdown]
# ## Prepare the real side once
#
# An `Evaluator` reads the held-out `Dataset` and keeps its features. A `DataLoader` would do as
# well. We follow three metrics. *FID* is a distance between the two sets of features, and *recall*
# is the share of real images that lie among generated ones. The third is a function of our own,
# which would be near 0.1 if all ten digits were equally common. To save time we skip the *floors*,
# the scores of real images in the model's place.


# %%
@ge.metrics.Metric(group="diversity", direction="higher", bounds=(0, 0.1))
def rarest_digit(real: np.ndarray, fake: np.ndarray) -> float:
    """Return the share of the digit that is generated least often."""
    guesses = classifier[1](torch.tensor(fake, dtype=torch.float32)).argmax(dim=1)
    return guesses.bincount(minlength=10).min().item() / len(fake)


metrics = ["fid", "recall", rarest_digit]
extractor = ge.inputs.load_extractor(features, channels=1)  # it takes grey images
evaluator = ge.Evaluator(held_out, metrics=metrics, extractor=extractor, floors=False)
monitor = ge.Monitor(evaluator, keep="fid")

# %% [markdown]
# ## Train, measure and keep the best
#
# `update` takes one batch, `compute` scores all the batches so far, and `reset` forgets them. The
# monitor stores each card, and copies the generator's weights whenever FID is the lowest yet. We
# measure with the same random inputs each time, so the curves move only when the generator does.

# %%
latents = torch.randn(n_samples, 16)
for epoch in range(1, epochs + 1):
    train_one_epoch()
    if epoch % every == 0 or epoch == epochs:
        evaluator.reset()
        for batch in latents.split(250):
            evaluator.update(generator(batch))
        monitor.record(epoch, evaluator.compute(), state=generator)

figure = ge.plots.monitor_plot({"GAN on digits": monitor})
figure.axes[-1].set_xlabel("Epoch")
notebook.figure(figure, "curves")

best, last = monitor.best_record, monitor.records[-1]
notebook.record(best_epoch=best.step, fid=monitor.to_frame()["fid"].tolist())
notebook.say(
    f"The star marks epoch {best.step}, where FID was {best.card['fid'].value:.2f}. After the last "
    f"epoch it was {last.card['fid'].value:.2f}. The bands are 95 % intervals."
)

# %% [markdown]
# A card also gives its numbers as a flat dictionary, which is what loggers take. You could pass
# this one to `wandb.log`, or each of its entries to TensorBoard's `add_scalar`.

# %%
{name: round(value, 2) for name, value in best.card.to_scalars("eval/").items() if "fid" in name}

# %% [markdown]
# ## Save the real side, and score the kept model afresh
#
# A later job can load the evaluator without reading the real images again. The file holds no code,
# so we give our own metric and extractor again. An extractor with other weights would be refused.

# %%
with TemporaryDirectory() as folder:
    evaluator.save(Path(folder) / "real.npz")
    loaded = ge.Evaluator.load(Path(folder) / "real.npz", metrics=metrics, extractor=extractor)

# %% [markdown]
# The lowest of many noisy measurements flatters its checkpoint. So we draw new images from both the
# last generator and the kept one, this time by handing over a function and a count.


# %%
def sample(n: int) -> torch.Tensor:
    """Return n new images."""
    return generator(torch.randn(n, 16))


cards = {"last": loaded.score(sample, n=n_samples)}
generator.load_state_dict(monitor.best_state)
cards["kept"] = loaded.score(sample, n=n_samples)
cards["real training images"] = loaded.score(DataLoader(training[:n_samples][0], 250))

values = {name: card.to_frame()["value"] for name, card in cards.items()}
notebook.table(pd.DataFrame(values).T.rename_axis(index="images", columns=None).round(2), "afresh")

# %% [markdown]
# In the default run, the kept generator's FID is higher than it was during training, and no better
# than the last one's. The curve is flat after about epoch 180, and on a flat stretch the lowest
# point is largely luck. A monitor earns its keep when training gets worse, as in the collapsing run
# of [notebook 11](11_monitoring.ipynb). Both generators are still far from real images, and make
# their rarest digit too seldom.
#
# GAN training magnifies rounding errors, so another processor or release of PyTorch may give other
# numbers.
#
# Next, [notebook 27](27_score_repair_audit.ipynb) scores, repairs and audits a synthetic table.
