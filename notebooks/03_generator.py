# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 3: what the generator learns
#
# Does the GAN find both modes? D is first fitted to a histogram of the data (the report's Eq. 11).
# Then D and G take turns to lower
#
# $$L_D = -\mathbb E_{p_r}\log D(x) - \mathbb E_{p_g}\log\big(1 - D(x)\big), \qquad
#   L_G = -\mathbb E_{p_g}\log D(x).$$
#
# This is the report's Eq. 10, whose inner minus sign is a misprint. The gradients are written by
# hand in NumPy.

# %% tags=["parameters"]
seed = 0  # training tries seeds from here upward, until a run converges
max_tries = 40  # how many seeds it may try
hidden_units = 30  # in the hidden layer of G and of D
initialisation = "truncated_normal"  # or "normal", "uniform", "xavier"
pretrain_steps = 10000  # steps that fit D to a histogram of the data
steps = 15000  # adversarial steps
proposals = 5000  # points drawn from G
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
from scipy.special import expit

import ganeval_numba as ge
from ganeval_numba.companion.experiments.report_checks import NEAR, near_a_mode, streak_width
from ganeval_numba.companion.experiments.trained import converged_gan
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.plots.scatter import scatter_figure
from ganeval_numba.plots.training import loss_figure

notebook = Notebook("03_generator", globals())

# %% [markdown]
# ## Training
#
# With the report's settings most seeds end on a single mode (notebook 08 counts them), and the
# same seed can take another path on another machine. So we rely on no lucky seed: we take the
# first that meets a rule fixed in advance, which never looks at acceptance rates.

# %%
config = ge.GANConfig(
    generator_hidden=(hidden_units,),
    discriminator_hidden=(hidden_units,),
    initialisation=initialisation,
    pretrain_steps=pretrain_steps,
    steps=steps,
)
run = converged_gan(config, seed=seed, max_tries=max_tries)  # trained once, then cached
gan = run.gan
notebook.record(trained_seed=run.seed, tries=run.tries)
notebook.say(str(run))

# %%
notebook.figure(loss_figure(gan.history), "training_curves")

# %% [markdown]
# A discriminator that can only guess, $D = \tfrac12$, has loss $2\log 2$ and leaves G with
# $\log 2$. The dotted lines mark those values.
#
# ## The samples

# %%
fake = gan.sample(proposals, rng=seed)
notebook.figure(scatter_figure(fake, f"Figure 3: {proposals:,} generated points"), "generator")

# %%
data, truth = ge.report_dataset(), ge.report_mixture()
notebook.figure(scatter_figure(fake, "The same points over the data", behind=data), "over_data")

# %%
mean_d = expit(gan.logits(fake)).mean()
top_left = (truth.mahalanobis(fake).argmin(axis=1) == 0).mean()
width = streak_width(truth, fake) / streak_width(truth, data)
away, data_away = (1 - near_a_mode(truth, points).mean() for points in (fake, data))

notebook.record(
    mean_discriminator=mean_d, top_left_share=top_left, streak_width=width, away_from_modes=away
)
notebook.say(
    f"D averages {mean_d:.3f} on these points, and {top_left:.0%} of them are nearer the top-left "
    f"mode. Across a mode they are {width:.0%} as wide as the data"
    + (": the thin streaks that the report describes. " if width < 0.5 else ". ")
    + f"{away:.0%} lie more than {NEAR:g} standard deviations from both modes, against "
    f"{data_away:.0%} of the data. G is continuous and its prior is connected, so it cannot reach "
    "both modes without leaving a bridge between them. The next two notebooks try to remove it."
)
