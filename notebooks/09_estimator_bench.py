# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can the estimate be trusted? A bench with known answers
#
# **Question.** `ge.reverse_kl` estimates a divergence from two sets of samples alone. How close
# does it come to the truth, and do its intervals hold?
#
# **Answer.** It comes close. With 5,000 rows in each set, its mean error is within 0.05 nats or
# 10 % on 14 of 16 problems that it was not tuned on, and on 28 of the 29 that it was. About 97 % of
# its 95 % intervals hold the truth. Where one set has rows far from any of the other's, it can give
# only a lower bound, and it nearly always says so.
#
# To mark an estimator, we need pairs of distributions whose densities are both known: $p_r$ for the
# real rows, and $p_g$ for the generated ones. The true reverse Kullback-Leibler (KL) divergence, in
# nats, is then a plain average over many fresh rows:
#
# $$\mathrm{KL}(p_g \,\Vert\, p_r) = \mathbb E_{x \sim p_g}\big[\log p_g(x) - \log p_r(x)\big].$$
#
# A bench of Gaussian mixtures alone would flatter an estimator that fits mixtures. But bending both
# distributions by the same invertible map changes no divergence, since the stretching cancels in
# the ratio of the densities. That gives us bananas, swirls and waves with known answers. The
# report's GANs have an exact density too.
#
# At its default size this notebook takes several minutes.

# %% tags=["parameters"]
seed = 0  # for every sample
rows = 5000  # in each sample
repeats = 10  # fresh samples of each pair, for the default method
other_methods = ["mixture", "knn", "kde", "classifier"]
other_repeats = 2  # the same, for each of the other methods
untuned_repeats = 5  # the same, for each pair that the estimator was not tuned on
max_features = 40  # wider pairs are left out
table_rows = 10000  # in each sample of a mixed table
wide_features = 512  # in the last section
gan_seeds = [1, 20, 27, 0, 2]  # one trained GAN each; not all converge
pretrain_steps = 10000  # steps that fit D to a histogram of the data
steps = 15000  # adversarial steps
jobs = 0  # processes; 0 starts one per core. The results do not depend on it
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd
from scipy.stats import ortho_group

import ganeval_numba as ge
from ganeval_numba.companion.experiments.estimator_bench import mark, run_bench
from ganeval_numba.companion.experiments.trained import convergence, trained_gan
from ganeval_numba.companion.figures.scores import bench_figure
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.known_pairs import KnownPair, known_pairs
from ganeval_numba.datasets.penguins import load_penguins
from ganeval_numba.datasets.synthesisers import gan_rows, noisy_copies
from ganeval_numba.datasets.table_laws import known_tables
from ganeval_numba.datasets.untuned_pairs import untuned_pairs

notebook = Notebook("09_estimator_bench", globals())

# %% [markdown]
# ## The pairs
#
# A *pair* is a real and a generated distribution. In most of them the generator has one simple
# fault, such as a shift or a dropped mode. We add five of the report's GANs, each paired with the
# true distribution of the report's data.

# %%
pairs = [pair for pair in known_pairs() if pair.features <= max_features]
config = ge.GANConfig(pretrain_steps=pretrain_steps, steps=steps)
for gan_seed in gan_seeds:
    gan = trained_gan(ge.report_dataset(), config, gan_seed)  # trained once, then cached
    state = "converged" if convergence(gan, ge.report_mixture()).converged else "unconverged"
    pairs.append(KnownPair(f"{state} GAN {gan_seed}", ge.report_mixture(), gan))
pairs.sort(key=lambda pair: pair.features)

# %% [markdown]
# We start with one estimate for one pair. The estimator is told nothing but the rows.

# %%
example = pairs[-1]
truth = example.truth(rng=seed)["reverse_kl"]
notebook.say(f"The reverse KL of the pair “{example.name}” is {truth:.3f} nats. The estimate:")
ge.reverse_kl(*example.sample(rows, seed))

# %% [markdown]
# ## Every method on every pair
#
# Four simple methods each rest on one tool: fitted Gaussian mixtures (`mixture`), distances to
# nearest neighbours (`knn`), kernel density estimates (`kde`), or a classifier's logits
# (`classifier`). The default, `auto`, lets the data choose its models. Each method estimates the
# reverse KL, the *forward* KL, in which the two densities change places, and the *Jensen-Shannon*
# (JS) divergence, which compares each density with their average.
#
# In one or two dimensions, the default's *target* is a mean absolute error within 0.05 nats or 10 %
# of the truth, whichever is larger. In more dimensions it is 0.1 nats or 20 %, if the truth is
# under 3 nats. An infinite truth has no target. The figure divides each error by its target, so a
# mark in the grey band is a miss.

# %%
counts = {"auto": repeats, **dict.fromkeys(other_methods, other_repeats)}
trials = run_bench(pairs, counts, rows=rows, seed=seed, jobs=jobs or None)
marks = mark(trials)
notebook.record(marks=marks.to_dict("records"))
notebook.figure(bench_figure(marks), "errors")

# %% [markdown]
# ### The default method, pair by pair
#
# This table gives the reverse KL by the default method, in nats. `estimate` and `error` are the
# mean estimate and the mean absolute error over the repeats, and `allowed` is the target for that
# error. `covered` is the share of repeats whose 95 % interval holds the truth. `warned` is the
# share in which the estimate called itself a lower bound or unreliable.

# %%
reverse = marks[marks["divergence"] == "reverse_kl"]
tuned = reverse[reverse["method"] == "auto"].set_index("pair")
shown = ["features", "truth", "estimate", "error", "allowed", "covered", "warned"]
notebook.table(tuned[shown].round(3), "tuned")

# %% [markdown]
# The one large error is on the pair `far apart`, whose two distributions hardly overlap. There the
# estimate calls itself a lower bound every time.
#
# ### The methods side by side
#
# Here is the figure's first panel in numbers: each method's mean absolute error for the reverse KL,
# in nats.

# %%
targets = tuned[["features", "truth", "allowed"]]
errors = reverse.pivot(index="pair", columns="method", values="error")[list(counts)]
notebook.table(targets.join(errors).round(3), "errors")

# %% [markdown]
# Fitted mixtures alone do nearly as well as the default on these pairs. Each of the other three
# methods misses a third or more of its targets.
#
# ## Do the intervals hold?
#
# A 95 % interval should contain the truth in about 95 % of runs. A lower bound's interval ends at
# infinity and contains the truth cheaply, so we also count only the runs that carried no warning.

# %%
keys = ["method", "divergence"]
by_pair, by_trial = marks.groupby(keys), trials.groupby(keys)
without_warning = trials[~trials["warned"]].groupby(keys)
summary = pd.DataFrame(
    {
        "targets": by_pair["allowed"].count(),
        "missed": by_pair["missed"].sum(),
        "warned": by_trial["warned"].mean(),
        "covered": by_trial["covered"].mean(),
        "covered without a warning": without_warning["covered"].mean(),
    }
).reindex(pd.MultiIndex.from_frame(marks[keys].drop_duplicates()))
notebook.table(summary, "summary")

# %% [markdown]
# For the default method, that comes to this:

# %%
notebook.say(
    "\n".join(
        f"- `{divergence}` meets {row['targets'] - row['missed']:.0f} of {row['targets']:.0f} "
        f"targets, and {row['covered']:.0%} of its intervals hold the truth."
        for divergence, row in summary.loc["auto"].iterrows()
    )
)

# %% [markdown]
# ## Where the default misses
#
# These are all the targets that the default method misses.

# %%
misses = marks.query("method == 'auto' and missed").reset_index(drop=True)
shown = ["divergence", "pair", "truth", "estimate", "covered", "warned"]
notebook.table(misses[shown].round(2), "misses")

# %% [markdown]
# A KL divergence is large when one sample has rows where the other has none. But $n$ rows cannot
# tell a probability of $1/n$ from one of $10^{-100}$, so no estimator can measure a log ratio much
# above $\log n$ there. The honest answer is then a lower bound, and that is the usual fate of the
# forward KL of a generator that is thin or has dropped a mode. The JS divergence never exceeds
# $\log 2$, so it escapes this trouble.
#
# The same rare rows make the *truths* of those forward KLs rough, since they are averages too.

# %% [markdown]
# ## Pairs that it was not tuned on
#
# The default was designed with the pairs above in view, so they flatter it. The next ones were
# written down afterwards and are never used for tuning. Their target is the stricter one in every
# dimension: a mean absolute error within 0.05 nats or 10 %.

# %%
fresh = [pair for pair in untuned_pairs() if pair.features <= max_features]
fresh_trials = run_bench(fresh, {"auto": untuned_repeats}, rows=rows, seed=seed, jobs=jobs or None)
untuned = mark(fresh_trials).query("divergence == 'reverse_kl'").set_index("pair")
untuned["met"] = untuned["error"] <= (0.1 * untuned["truth"]).clip(lower=0.05)
shown = ["features", "truth", "estimate", "error", "met", "covered", "warned"]
notebook.table(untuned[shown].round(3), "untuned")
notebook.say(
    f"`reverse_kl` meets {untuned['met'].sum()} of these {len(untuned)} targets, and "
    f"{untuned['covered'].mean():.0%} of its intervals hold the truth."
)

# %% [markdown]
# ## Mixed tables
#
# Real tables have categories, heaps and gaps, and a real synthesiser has many faults at once. To
# get a known answer there too, we fit one law with an exact density to the Palmer penguins (Horst,
# Hill and Gorman, 2020; CC0), and another to a synthesiser's imitation of them. A `network` draws
# each column given two others, and `classes` is a mixture of ten hidden classes.
#
# For such tables the estimator uses the chain rule: the KL is a sum, over the columns, of each
# one's KL given those before it. A small network reads each term.

# %%
penguins = load_penguins()
imitations = {
    "Blurred rows": (noisy_copies(penguins, 5000, noise=0.3, rng=seed), ("network", "network")),
    "GAN": (gan_rows(penguins, 5000, rng=seed), ("classes", "classes")),
    "Independent columns": (penguins, ("classes", "independent")),
}
tables = {}
for name, (imitation, families) in imitations.items():
    real, fake, exact = known_tables(penguins, imitation, families, rows=table_rows, rng=seed)
    found, shapes = ge.reverse_kl(real, fake, rng=seed), ge.metrics.column_shapes(real, fake)
    tables[name] = exact, found.value, *found.interval, shapes.value
columns = ["true KL", "estimate", "low", "high", "column shapes"]
notebook.table(pd.DataFrame(tables, columns).T.rename_axis("model").round(3), "tables")

# %% [markdown]
# The last column scores each column by itself, where 1 is ideal. The model with independent columns
# has lost every relation, and yet it wins there. By the KL it is the worst of the three.
#
# The estimates tend to read low, because some of a law's detail is too rare to learn from these
# rows, and so their intervals reach further up than down.
# [Accuracy](../docs/accuracy.md#the-kl-estimator) has the results on other tables.

# %% [markdown]
# ## Hundreds of features
#
# The features of images have too many dimensions for a density to be fitted. But two sets often
# differ in only a few directions, which can be learnt on some rows and measured on the others. That
# gives a lower bound. Here four hidden directions differ by half a nat each, because they are
# shifted, wider or narrower. Beside the bound stands FID, the usual score for images, which
# [notebook 15](15_fid_bias.ipynb) explains. [Notebook 18](18_real_digits.ipynb) does the same with
# real digits.

# %%
# The shift and the standard deviation of a unit Gaussian. Each fault gives a KL of half a nat.
faults = {"none": (0, 1), "shifted": (1, 1), "wider": (0, 3.146**0.5), "narrower": (0, 0.1586**0.5)}
hidden = 4
rotation = ortho_group.rvs(wide_features, random_state=seed)

wide = []
for fault, (shift, width) in faults.items():
    real, fake = np.random.default_rng(seed).normal(size=(2, 2 * rows, wide_features))
    fake[:, :hidden] = shift + width * fake[:, :hidden]
    real, fake = real @ rotation, fake @ rotation
    exact = hidden * (shift**2 + width**2 - 1 - 2 * np.log(width)) / 2
    wide.append((fault, exact, ge.reverse_kl(real, fake).value, ge.fid(real, fake).value))
wide = pd.DataFrame(wide, columns=["fault", "true KL", "lower bound", "FID"])
notebook.table(wide.round(3), "wide")

# %% [markdown]
# The bound is 0 when there is no fault, and finds three quarters or more of each true value. FID is
# about 13 with no fault at all. Beyond that, it makes the shift look about three times as bad as
# the narrowing, although the two are equal in nats.
#
# Next, [notebook 10](10_forward_vs_reverse.ipynb) explains how the forward and the reverse KL
# differ.
