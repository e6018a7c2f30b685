# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Inside the model
#
# Samples alone cannot say whether a generator is smooth, or whether it can be steered. These
# methods need the model itself, and take it as plain functions, so they work with any framework.
# We use the class-conditional GAN of `18_real_digits`.

# %% tags=["parameters"]
source = "sklearn"  # "sklearn" (8 × 8 pixels), or "mnist" (28 × 28; needs the mnist extra)
train_size = 1000  # digits to train on
steps = 8000  # training steps of the GAN
rival_steps = 500  # training steps of its rival
digit = 3  # the class whose latent space we explore
latents = 3000  # latents for each score
seed = 0  # for the split, the GANs and the latents
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save each figure as PDF

# %%
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.linalg import polar
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier

import ganeval_numba as ge
from ganeval_numba.companion.experiments.digit_gan import DigitGAN, digit_gan_config
from ganeval_numba.companion.experiments.trained import trained_gan
from ganeval_numba.companion.figures.estimates import estimate_panels
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.digits import measure_shapes
from ganeval_numba.metrics import (
    dci,
    generative_adversarial_metric,
    linear_separability,
    mig,
    perceptual_path_length,
)
from ganeval_numba.models import load_digits
from ganeval_numba.plots import latent_interpolation, latent_traversal

notebook = Notebook("19_latent_space", globals())

train, held_out = load_digits(source, rng=seed).split(train_size)
model, rival = (
    DigitGAN(trained_gan(train.rows, digit_gan_config(length), seed + run, labels=train.labels))
    for run, length in enumerate([steps, rival_steps])
)
generate = partial(model.images, labels=digit)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Walk between two latents
#
# A model that has learnt the shape of the data passes through plausible digits on the way from one
# sample to another. One that has memorised jumps. We walk along an arc, because the midpoint of a
# straight line is shorter than almost any draw from the prior.

# %%
starts, ends = np.split(model.gan.sample_latents(10, rng), 2)
notebook.figure(latent_interpolation(generate, starts, ends), "interpolation")

# %% [markdown]
# ## Perceptual path length
#
# The same idea as a number: take a tiny step $\varepsilon$ along such a path, and measure how far
# the picture moves,
#
# $$\mathrm{PPL} = \mathbb{E}\left[
# \frac{d\big(G(z_t),\, G(z_{t+\varepsilon})\big)}{\varepsilon^2}\right].$$
#
# Here $d$ is the squared distance in the hidden layer of a digit classifier. Lower is smoother, but
# there is a cheap way to be smooth. We shrink the latents towards zero (*truncation*), and watch
# recall beside the score.

# %%
reader = MLPClassifier((64,), learning_rate_init=0.01, random_state=seed)
reader.fit(train.rows, train.labels)


def perceive(images: np.ndarray) -> np.ndarray:
    return np.maximum(images.reshape(len(images), -1) @ reader.coefs_[0] + reader.intercepts_[0], 0)


codes = model.gan.sample_latents(latents, rng)
real = perceive(held_out.images[held_out.labels == digit])
smoothness = {}
for shrink in (1.0, 0.5, 0.1):

    def features(z: np.ndarray, shrink: float = shrink) -> np.ndarray:
        return perceive(generate(shrink * z))

    length = perceptual_path_length(features, codes, rng=seed)
    smoothness[f"Latents × {shrink:g}"] = {
        "path length": length.value,
        "95 % from": length.interval[0],
        "to": length.interval[1],
        "recall": ge.prdc(real, features(codes[: len(real)])).recall,
    }
smoothness = pd.DataFrame(smoothness).T
notebook.table(smoothness.round(2), "path_length")

full, *_, shrunk = (row for _, row in smoothness.iterrows())
notebook.say(
    f"Truncation takes the path length from {full['path length']:.3g} to "
    f"{shrunk['path length']:.3g}, and recall from {full['recall']:.2f} to {shrunk['recall']:.2f}. "
    "Compare path lengths only between models of like variety."
)
notebook.record(path_length=smoothness["path length"].to_dict())

# %% [markdown]
# ## Disentanglement
#
# Is there one knob for each property? We measure three properties of each generated digit from its
# pixels: ink, width and slant. Three scores then relate them to the latents.
#
# - **MIG**: for each property, how much more the best latent dimension tells of it than the second.
# - **DCI**: fit a classifier for each property, and see how its reliance is spread over dimensions.
# - **Linear separability**: how cleanly a hyperplane splits each property at its median. 1 is best.
#
# The prior is round, so we may rotate the latent space without changing the model at all. We also
# score a rotation that lines the first three axes up with the properties, fitted on other latents,
# and latents that have nothing to do with the pictures.


# %%
def properties(z: np.ndarray) -> pd.DataFrame:
    shapes = pd.DataFrame(measure_shapes(generate(z)))
    return (shapes - shapes.median()) / shapes.std()


fitting = model.gan.sample_latents(latents, rng)
slopes = np.linalg.lstsq(fitting, properties(fitting))[0]
rotation, _ = polar(np.pad(slopes, ((0, 0), (0, len(slopes) - slopes.shape[1]))))

measured = properties(codes)
levels = measured.apply(pd.qcut, q=4, labels=False)
spaces = {"As trained": codes, "Rotated": codes @ rotation, "Unrelated": rng.permutation(codes)}
forest = RandomForestClassifier(30, max_features=None, min_samples_leaf=20, random_state=seed)
scores = {}
for name, space in spaces.items():
    importance = dci(space, levels, classifier=forest, rng=seed)
    scores[name] = {
        "MIG": mig(space, levels, rng=seed),
        "DCI disentanglement": importance.disentanglement,
        "DCI completeness": importance.completeness,
        "DCI informativeness": importance.informativeness,
        "Linear separability (1 is best)": linear_separability(space, measured, rng=seed),
    }
notebook.figure(estimate_panels(scores), "disentanglement")

values = pd.DataFrame(scores).map(float)
notebook.record(disentanglement=values.to_dict())
before, after = values["As trained"], values["Rotated"]
notebook.say(
    f"The rotation takes MIG from {before['MIG']:.2f} to {after['MIG']:.2f}, and DCI's "
    f"disentanglement from {before['DCI disentanglement']:.2f} to "
    f"{after['DCI disentanglement']:.2f}, though the model is the same: these two judge the axes. "
    f"Linear separability judges the geometry, and goes from {before.iloc[-1]:.2f} to "
    f"{after.iloc[-1]:.2f}; unrelated latents score {values['Unrelated'].iloc[-1]:.2f}."
)

# %% [markdown]
# A traversal shows the knobs. Each row moves one axis of the rotated space: 0 was fitted to ink, 1
# to width and 2 to slant. In handwriting these go together, so no rotation parts them fully.

# %%
figure = latent_traversal(
    lambda turned: generate(turned @ rotation.T),
    np.zeros(len(rotation)),
    dimensions=[0, 1, 2],
    offsets=np.linspace(-3, 3, 13),
)
notebook.figure(figure, "traversal")

# %% [markdown]
# ## Model against model
#
# In the Generative Adversarial Metric two GANs swap discriminators, and each tries to fool the
# other's:
#
# $$r_\text{sample} = \frac{\text{accuracy of } D_1 \text{ on } G_2\text{'s samples}}
# {\text{accuracy of } D_2 \text{ on } G_1\text{'s samples}}, \qquad
# r_\text{test} = \frac{\text{accuracy of } D_1 \text{ on real digits}}
# {\text{accuracy of } D_2 \text{ on real digits}}.$$
#
# The first model wins if $r_\text{sample} > 1$, provided that $r_\text{test} \approx 1$. Ours meets
# a rival whose training stopped early.

# %%
tuning, test = held_out.split(len(held_out) // 2)
samples = (test.labelled_rows, model.sample(latents, rng), rival.sample(latents, rng))
as_trained = generative_adversarial_metric(*samples, model.logits, rival.logits)
as_trained

# %% [markdown]
# Where training happens to stop sets how strict each discriminator is, and that alone can void the
# contest. To level it, shift each logit so that both accept half of some other real digits.


# %%
def levelled(gan: DigitGAN) -> Callable:
    middle = np.median(gan.logits(tuning.labelled_rows))
    return lambda rows: gan.logits(rows) - middle


contest = generative_adversarial_metric(*samples, levelled(model), levelled(rival))
fids = [ge.fid(test.rows, model.as_digits(rows).rows).value for rows in samples[1:]]
notebook.say(
    f"{contest.reason} The sample ratio is {contest.sample_ratio:.2f}, and the test ratio "
    f"{contest.test_ratio:.2f}. For comparison, FID is {fids[0]:.2f} for the first model and "
    f"{fids[1]:.2f} for the second."
)
notebook.record(
    winner_as_trained=as_trained.winner,
    winner_levelled=contest.winner,
    sample_ratio=contest.sample_ratio.value,
    test_ratio=contest.test_ratio.value,
    fids=fids,
)
