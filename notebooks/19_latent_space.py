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
# **Question.** Is a generator smooth, can it be steered, and does it beat a rival? What do the
# scores that look inside a model say?
#
# **Answer.** Each answers its question, and each can be misled. Shrinking the generator's random
# inputs makes it look a hundred times smoother, while its samples lose all variety. Rotating those
# inputs changes no sample, yet raises a score of steerability from 0.05 to about 0.3. And a contest
# between two GANs has no winner until their discriminators are made equally strict.
#
# A generator $G$ turns a *latent* $z$, a random vector drawn from a fixed *prior*, into a sample.
# The methods here need that function and not just its samples. They take it as a plain Python
# function, so they work with any framework. We use the GAN of [notebook 18](18_real_digits.ipynb),
# which draws a handwritten digit on request.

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
from ganeval_numba.companion.experiments.trained import trained_gan
from ganeval_numba.companion.figures.scores import estimate_panels
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.digits import DigitGAN, digit_gan_config, measure_shapes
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
# sample to another. One that has memorised its training images jumps from one to the next. Each row
# below is one walk. We walk along an arc, because the midpoint of a straight line lies nearer to
# zero than almost any latent that the prior draws.

# %%
starts, ends = np.split(model.gan.sample_latents(10, rng), 2)
notebook.figure(latent_interpolation(generate, starts, ends), "interpolation")

# %% [markdown]
# ## Perceptual path length
#
# The *perceptual path length* (PPL) turns that idea into a number. We take a tiny step
# $\varepsilon$ along such a path, and measure how far the picture moves,
#
# $$\mathrm{PPL} = \mathbb{E}\left[
# \frac{d\big(G(z_t),\, G(z_{t+\varepsilon})\big)}{\varepsilon^2}\right].$$
#
# Here $d$ is the squared distance in the hidden layer of a digit classifier. Lower is smoother, but
# there is a cheap way to be smooth. We shrink the latents towards zero, which is called
# *truncation*. Beside the path length and its 95 % interval, the table gives *recall*: the share of
# real digits that lie among the generated ones.

# %%
reader = MLPClassifier((64,), learning_rate_init=0.01, random_state=seed)
reader.fit(train.rows, train.labels)


def perceive(images: np.ndarray) -> np.ndarray:
    """Return what the classifier's hidden layer makes of each image."""
    return np.maximum(images.reshape(len(images), -1) @ reader.coefs_[0] + reader.intercepts_[0], 0)


# %%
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
notebook.record(path_length=smoothness["path length"].to_dict())

# %% [markdown]
# The path length falls as the latents shrink, and recall falls with it. So compare path lengths
# only between models whose samples are equally varied.
#
# ## Disentanglement
#
# A latent space is *disentangled* if each of its dimensions controls one property of the picture,
# like a knob. We measure three properties of each generated digit from its pixels: ink, width and
# slant. Three scores then relate them to the latents.
#
# - The **mutual information gap** (MIG) is how much more the best dimension tells about a property
#   than the second best does. It runs from 0 to 1, and higher is better.
# - **DCI** fits a classifier for each property, and gives three scores from 0 to 1.
#   *Disentanglement* is high if each dimension serves one property, *completeness* if each property
#   needs one dimension, and *informativeness* if the classifiers are accurate.
# - **Linear separability** says how cleanly a flat cut through the latent space parts a property's
#   high values from its low ones. Lower is better, and 1 is best.
#
# The prior looks the same in every direction, so we may rotate the latent space without changing
# the model at all. We score the latents as they are, and after a rotation that lines the first
# three axes up with the properties. That rotation is fitted on other latents. As a control, we also
# score latents that have nothing to do with the pictures.


# %%
def properties(z: np.ndarray) -> pd.DataFrame:
    """Return the ink, width and slant of each latent's digit, on one scale."""
    shapes = pd.DataFrame(measure_shapes(generate(z)))
    return (shapes - shapes.median()) / shapes.std()


fitting = model.gan.sample_latents(latents, rng)
slopes = np.linalg.lstsq(fitting, properties(fitting))[0]
rotation, _ = polar(np.pad(slopes, ((0, 0), (0, len(slopes) - slopes.shape[1]))))

# %%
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
notebook.table(values.round(2), "disentanglement")
notebook.record(disentanglement=values.to_dict())

# %% [markdown]
# MIG and DCI rise with the rotation, so they judge the choice of axes as much as the model. Linear
# separability does not depend on the axes.
#
# A *traversal* shows the knobs at work. Each row moves along one axis of the rotated space: 0 was
# fitted to ink, 1 to width and 2 to slant. In handwriting these go together, so no rotation parts
# them fully.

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
# The first model wins if $r_\text{sample} > 1$, provided that $r_\text{test} \approx 1$, which
# means that the two judges are equally strict. Our GAN is the first model, and the second is a
# rival whose training stopped early.

# %%
tuning, test = held_out.split(len(held_out) // 2)
samples = (test.labelled_rows, model.sample(latents, rng), rival.sample(latents, rng))
as_trained = generative_adversarial_metric(*samples, model.logits, rival.logits)
as_trained

# %% [markdown]
# How strict a discriminator is depends on where its training happened to stop, and that alone can
# void the contest. To make it fair, we shift each one's logits until it accepts half of a separate
# set of real digits.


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

# %% [markdown]
# Next, [notebook 20](20_text.ipynb) turns from images to text.
