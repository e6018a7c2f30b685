# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # FID's bias with sample size
#
# **Question.** Can FID rank two models the wrong way round, however often the experiment is
# repeated?
#
# **Answer.** It can. With 200 rows of 64 features, a perfect model has a mean FID of about 11
# instead of 0. This *bias* differs between models, so with 200 or 400 rows FID prefers the worse of
# our two. Two other scores, FID∞ and KID, rank them rightly on average at every size.
#
# The *Fréchet Inception distance* (FID) is the most widely used score for generated images. It fits
# one Gaussian to the real rows, with mean $\mu_r$ and covariance $\Sigma_r$, and another to the
# generated rows. It then measures the distance between the two, so lower is better:
#
# $$\mathrm{FID} = \lVert\mu_r - \mu_g\rVert^2
#   + \operatorname{tr}\big(\Sigma_r + \Sigma_g - 2(\Sigma_r\Sigma_g)^{1/2}\big).$$
#
# Chance errors in the fitted means and covariances add to that distance. With $n$ rows in each set,
# its mean is about $\mathrm{FID}_\infty + c/n$, where $\mathrm{FID}_\infty$ is the true value and
# $c$ depends on the model. There are two remedies. `fid_infinity` scores subsets of several sizes,
# and follows that line to infinite $n$. `kid`, the *kernel Inception distance*, is another measure
# of distance, whose estimate has no bias.

# %% tags=["parameters"]
seed = 0  # for every sample
features = 64  # width of the samples
sizes = [200, 400, 800, 1600, 3200]  # rows a side, rising
repeats = 100  # fresh samples at each size
wide_scale = 1.1  # standard deviation of one model; the real data have 1
narrow_scale = 0.85  # standard deviation of the other
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
from functools import partial

import numpy as np
import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.experiments.repetition import mean_scores
from ganeval_numba.companion.figures.scores import sample_size_figure
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("15_fid_bias", globals())
rng = np.random.default_rng(seed)


def draw(rng: np.random.Generator, rows: int, scale: float) -> tuple:
    """Return real rows, and the rows of a model whose standard deviation is `scale`."""
    return rng.normal(size=(rows, features)), rng.normal(scale=scale, size=(rows, features))


# %% [markdown]
# ## A perfect model does not score zero
#
# Here both samples come from $\mathcal N(0, I)$, so every true score is 0.

# %%
scores = {"FID": ge.fid, "FID∞": ge.metrics.fid_infinity, "KID": ge.kid}
perfect = mean_scores(partial(draw, rows=sizes[0], scale=1), scores, repeats=repeats, rng=rng)
notebook.record(perfect_model={score: mean.value for score, mean in perfect.items()})
notebook.say(
    f"Over {repeats} samples with {sizes[0]:,} rows of {features} features a side, the mean FID is "
    f"{perfect['FID']:.1f}. The mean FID∞ is {perfect['FID∞']:.2f}, and the mean KID "
    f"{perfect['KID']:.4f}."
)

# %% [markdown]
# ## Two imperfect models
#
# A model $\mathcal N(0, \sigma^2 I)$ in $d$ dimensions has the true scores
#
# $$\mathrm{FID} = d\,(\sigma - 1)^2, \qquad \mathrm{KID} = 3\,(\sigma^2 - 1)^2 / d.$$
#
# We score one that is too wide and one that is too narrow, many times at each size. The bars are
# 95 % intervals for the mean.

# %%
scales = {f"σ = {scale:g}": scale for scale in (wide_scale, narrow_scale)}
truths, means = {}, {}
for model, scale in scales.items():
    true_fid, true_kid = features * (scale - 1) ** 2, 3 * (scale**2 - 1) ** 2 / features
    truths[model] = {"FID": true_fid, "FID∞": true_fid, "KID": true_kid}
    means[model] = [
        mean_scores(partial(draw, rows=rows, scale=scale), scores, repeats=repeats, rng=rng)
        for rows in sizes
    ]
notebook.figure(sample_size_figure(sizes, means, truths), "bias")

# %%
table = pd.DataFrame(
    {"model": model, "rows": rows, **{name: mean.value for name, mean in by_score.items()}}
    for model in means
    for rows, by_score in zip(sizes, means[model], strict=True)
)
notebook.table(table, "means")
notebook.record(truths=truths)

# %% [markdown]
# ## What it shows
#
# For each score, the table lists the sample sizes at which its mean prefers the worse model, and
# counts the intervals in the figure that hold the true value.

# %%
verdicts = []
for score in scores:
    true_values = {model: truths[model][score] for model in truths}
    better = min(true_values, key=true_values.get)
    preferred = table.pivot(index="rows", columns="model", values=score).idxmin(axis=1)
    misranked = ", ".join(str(rows) for rows in preferred.index[preferred != better])
    bars = [(model, mean[score].interval) for model in means for mean in means[model]]
    held = sum(low <= true_values[model] <= high for model, (low, high) in bars)
    verdicts.append((score, better, misranked or "none", f"{held} of {len(bars)}"))

columns = ["score", "truly better", "sizes ranked wrongly", "intervals that hold the truth"]
notebook.table(pd.DataFrame(verdicts, columns=columns), "verdicts")

# %% [markdown]
# Equal sample sizes do not make FID fair, because the bias differs between models, and averaging
# more runs does not shrink it. FID∞ removes the term in $1/n$. A little bias remains when rows are
# few, from smaller terms and because a negative result is reported as 0. KID is right on average at
# any size, but noisy on few rows, so read its interval. Beside FID, `ge.evaluate` prints its
# *floor*, the score of real rows against other real rows, which shows how much of a value is bias.
#
# Next, [notebook 16](16_score_your_samples.ipynb) scores samples of your own.
