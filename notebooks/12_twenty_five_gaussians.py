# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 25 Gaussians: what a discriminator can repair
#
# **Question.** Resampling by the discriminator makes a poor measure of a generator. Does it at
# least make better samples?
#
# **Answer.** It does. On a grid of 25 small clusters, both published methods raise the share of
# samples that lie in a cluster from about 84 % to about 94 %. The price is hundreds of proposals
# for each sample that is kept, although a shortcut gains nearly as much for about six. Neither
# method brings back a cluster that the generator has missed.
#
# The methods are Discriminator Rejection Sampling (DRS; Azadi et al., 2018) and the
# Metropolis-Hastings GAN (MH-GAN; Turner et al., 2019). Like the report, both rest on the fact that
# the ideal discriminator's logit compares the real density $p_r$ with the generator's, $p_g$:
#
# $$\ell(x) = \ln p_r(x) - \ln p_g(x).$$
#
# Both papers test it on a grid of 25 narrow Gaussians, or *modes*, where a continuous generator
# must leave a web of stray samples between the modes. We repeat that test with smaller networks.
#
# The first run trains a GAN for each seed, and takes a few minutes; they are then cached.

# %% tags=["parameters"]
seeds = [0, 1, 2, 3, 4]  # one GAN each
hidden = [64, 64, 64]  # hidden layers of G and of D
steps = 8000  # adversarial steps
refine_steps = 4000  # further steps for D, with G frozen
n_samples = 10_000  # samples scored for each method
chain_steps = 640  # proposals per MH-GAN chain, K
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
from itertools import product

import numpy as np
import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.experiments.trained import trained_gan
from ganeval_numba.companion.figures.mixtures import mode_panels, paired_scores_plot
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.metrics import mode_coverage
from ganeval_numba.models import refine_discriminator
from ganeval_numba.plots import reliability_plot
from ganeval_numba.sampling import (
    calibrate,
    calibration_z,
    discriminator_rejection_sample,
    mh_gan_sample,
)
from ganeval_numba.sampling.calibration import Calibration

notebook = Notebook("12_twenty_five_gaussians", globals())

# %% [markdown]
# ## Train, then let the discriminator catch up
#
# When training stops, the discriminator D is still chasing a moving generator G. So we freeze G,
# and train D alone for a while. Two sets of real rows are held back for the next section: one to
# correct D's logits, and one to check the correction.

# %%
grid = ge.GaussianMixture(np.ones(25), list(product(range(-2, 3), repeat=2)), 0.05**2)
train, calibration_rows, check_rows = np.split(grid.sample(76_800, rng=0), [64_000, 70_400])

config = ge.GANConfig(
    generator_hidden=hidden,
    discriminator_hidden=hidden,
    latent_mean=0,
    latent_std=1,
    initialisation="xavier",
    beta1=0.5,
    beta2=0.9,
    pretrain_steps=0,
    warmup_steps=0,
    steps=steps,
    batch_size=128,
    shuffle=True,
)
gans = [
    refine_discriminator(trained_gan(train, config, seed), train, steps=refine_steps, rng=seed)
    for seed in seeds
]

# %% [markdown]
# ## Calibrate
#
# D is *calibrated* if its probabilities mean what they say: among rows that it calls 80 % likely to
# be real, 80 % are. We try two corrections. The *logistic* one shifts and scales the logits, and
# the *isotonic* one may bend them along any rising curve. In the diagram, which shows the first
# seed, a calibrated D follows the diagonal.
#
# The legend gives Turner et al.'s statistic, $Z = \sum (y - D) / \sqrt{\sum D(1 - D)}$, where $y$
# is 1 for a real row and 0 for a generated one. $Z$ is far from 0 only if the logits are too high
# or too low on the whole. The p-value also tests their scale, so it can be small when $Z$ is not
# large.

# %%
calibrations, checks = [], []
for gan in gans:
    fake_rows, fake_check_rows = np.split(gan.sample(2 * len(check_rows), rng=1), 2)
    fitting = gan.logits(calibration_rows), gan.logits(fake_rows)
    calibrations.append(
        {name: calibrate(*fitting, method=name.lower()) for name in ("Logistic", "Isotonic")}
    )
    checks.append((gan.logits(check_rows), gan.logits(fake_check_rows)))

notebook.figure(reliability_plot(*checks[0], calibrations=calibrations[0]), "reliability")

# %%
passed = {"raw": 0, "isotonic": 0}
for fitted, logits in zip(calibrations, checks, strict=True):
    passed["raw"] += calibration_z(*logits).pvalue > 0.01
    passed["isotonic"] += calibration_z(*map(fitted["Isotonic"], logits)).pvalue > 0.01
notebook.record(seeds_calibrated=passed)
notebook.say(
    f"At the 1 % level, {passed['raw']} of the {len(seeds)} refined discriminators pass the check "
    f"as they are, and {passed['isotonic']} pass after isotonic calibration, which we use below."
)

# %% [markdown]
# ## Sample
#
# - **DRS** accepts a proposal with probability $e^{\ell - \ell_{\max}}$. That is exact for an ideal
#   D, but it accepts very few.
# - **DRS, γ at 95 %** is its authors' shortcut. It shifts the scores by $\gamma$, their 95th
#   percentile in a batch, so that many more pass. As in their paper, it uses the logits without
#   calibration.
# - **MH-GAN** starts a chain at a real row, moves to each proposal with probability
#   $\min(1, e^{\ell' - \ell})$, and keeps only the state after $K$ proposals. Each sample has its
#   own chain.


# %%
def draw_every_way(gan: ge.GAN, calibration: Calibration, rng: np.random.Generator) -> dict:
    """Return each method's samples, and how many generated rows it spent on each."""

    def logits(rows: np.ndarray) -> np.ndarray:
        return calibration(gan.logits(rows))

    results = {
        "DRS": discriminator_rejection_sample(gan.sample, logits, n_samples, rng=rng),
        "DRS, γ at 95 %": discriminator_rejection_sample(
            gan.sample, gan.logits, n_samples, gamma_percentile=95, rng=rng
        ),
        "MH-GAN": mh_gan_sample(gan.sample, logits, train, n_samples, steps=chain_steps, rng=rng),
    }
    return {"Plain GAN": (gan.sample(n_samples, rng), 1)} | {
        name: (result.samples, result.proposals / n_samples) for name, result in results.items()
    }


runs = [
    draw_every_way(gan, fitted["Isotonic"], np.random.default_rng([seed, 1]))
    for seed, gan, fitted in zip(seeds, gans, calibrations, strict=True)
]
shown = {name: runs[0][name][0] for name in ("Plain GAN", "DRS", "MH-GAN")}
notebook.figure(mode_panels(grid, shown), "samples")

# %% [markdown]
# ## Score
#
# A sample is of *high quality* if it lies within four standard deviations of a mode's centre, and a
# mode is *recovered* if it has at least one such sample. The Jensen-Shannon (JS) divergence says
# how far the modes' shares are from equal, with the stray samples as one more group. It is 0 at
# best. Real rows are scored too, to show what perfect looks like.

# %%
scores = []
for seed, run in zip(seeds, runs, strict=True):
    real_rows = {"Real": (grid.sample(n_samples, seed + 1), 0)}
    for method, (samples, cost) in (run | real_rows).items():
        found = mode_coverage(grid, samples)
        quality = 100 * found.high_quality.value
        scores.append((method, found.covered, quality, found.js_divergence, cost))

columns = ["Modes recovered", "High quality (%)", "JS of mode shares", "Proposals per sample"]
by_method = pd.DataFrame(scores, columns=["Method", *columns]).groupby("Method", sort=False)
mean, spread = by_method.mean(), by_method.std().fillna(0)

# %% [markdown]
# Each entry of the table is the mean over the seeds, plus or minus their standard deviation. The
# last column is the cost: how many rows the generator made for each one that was kept.

# %%
formats = dict(zip(columns, ["{:.1f}", "{:.1f}", "{:.3f}", "{:.0f}"], strict=True))
summary = pd.DataFrame(
    {
        name: mean[name].map(form.format) + " ± " + spread[name].map(form.format)
        for name, form in formats.items()
    }
)
notebook.table(summary, "scores")

keys = dict(zip(columns, ["modes", "high_quality", "js_divergence", "cost"], strict=True))
notebook.record(
    mean=mean.rename(columns=keys).to_dict("index"),
    standard_deviation=spread.rename(columns=keys).to_dict("index"),
)

# %% [markdown]
# The seeds differ, so the next figure follows each one from method to method.

# %%
per_seed = {name: np.column_stack([rows[name] for _, rows in by_method]) for name in columns[:3]}
notebook.figure(paired_scores_plot(per_seed, list(mean.index)), "scores")

# %% [markdown]
# Both samplers only choose among the generator's proposals. They can clear away the web and even
# out the modes, but a mode that G never visits stays empty. For the same reason, resampled rows
# cannot stand in for $p_r$ when the aim is to *evaluate* G.
#
# Next, [notebook 13](13_likelihood.ipynb) turns to the classic score of a generative model, its
# likelihood.
