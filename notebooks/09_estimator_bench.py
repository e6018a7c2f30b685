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
# `reverse_kl` sees only two sets of samples. To mark it we need pairs for which both densities are
# known, so that the truth is a plain average over many fresh rows:
#
# $$\mathrm{KL}(p_g \,\Vert\, p_r) = \mathbb E_{x \sim p_g}\big[\log p_g(x) - \log p_r(x)\big].$$
#
# Gaussian mixtures alone would flatter an estimator that fits mixtures. But an invertible map
# applied to both samples changes no divergence, since its Jacobian cancels in the ratio. That gives
# bananas, swirls and waves with known answers. The report's GANs have an exact density too.
#
# At its default size this notebook takes about six minutes on two cores.

# %% tags=["parameters"]
seed = 0  # for every sample
rows = 5000  # in each sample
repeats = 10  # fresh samples of each pair, for the default method
other_methods = ["mixture", "knn", "kde", "classifier"]
other_repeats = 2  # the same, for each of the other methods
untuned_repeats = 5  # the same, for each pair that the estimator was not tuned on
max_features = 40  # wider pairs are left out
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
from ganeval_numba.companion.experiments.convergence import convergence
from ganeval_numba.companion.experiments.estimator_bench import mark, run_bench
from ganeval_numba.companion.experiments.trained import trained_gan
from ganeval_numba.companion.figures.estimator_bench import bench_figure
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.known_pairs import KnownPair, known_pairs
from ganeval_numba.datasets.untuned_pairs import untuned_pairs

notebook = Notebook("09_estimator_bench", globals())

# %% [markdown]
# ## The pairs

# %%
pairs = [pair for pair in known_pairs() if pair.features <= max_features]
config = ge.GANConfig(pretrain_steps=pretrain_steps, steps=steps)
for gan_seed in gan_seeds:
    gan = trained_gan(ge.report_dataset(), config, gan_seed)  # trained once, then cached
    state = "converged" if convergence(gan, ge.report_mixture()).converged else "unconverged"
    pairs.append(KnownPair(f"{state} GAN {gan_seed}", ge.report_mixture(), gan))
pairs.sort(key=lambda pair: pair.features)

# %% [markdown]
# One of them, once. The estimator is told nothing but the rows.

# %%
example = pairs[-1]
truth = example.truth(rng=seed)["reverse_kl"]
notebook.say(f"The reverse KL of the pair “{example.name}” is {truth:.3f} nats. The estimate:")
ge.reverse_kl(*example.sample(rows, seed))

# %% [markdown]
# ## Every method on every pair
#
# The default, `auto`, aims for a mean absolute error within 0.05 nats or 10 % in one or two
# dimensions. Beyond, it aims for 0.1 nats or 20 %, where the truth is under 3. An infinite truth
# has no target.

# %%
counts = {"auto": repeats, **dict.fromkeys(other_methods, other_repeats)}
trials = run_bench(pairs, counts, rows=rows, seed=seed, jobs=jobs or None)
marks = mark(trials)
notebook.record(marks=marks.to_dict("records"))
notebook.figure(bench_figure(marks), "errors")

# %% [markdown]
# The first panel in numbers: the mean absolute error of the reverse KL, in nats.

# %%
reverse = marks[marks["divergence"] == "reverse_kl"]
labels = ["pair", "features", "truth", "allowed"]
errors = reverse.pivot(index="pair", columns="method", values="error")[list(counts)]
notebook.table(
    reverse[labels].drop_duplicates().join(errors, on="pair").set_index("pair"), "errors"
)

# %% [markdown]
# ## Do the intervals hold?
#
# A 95 % interval should contain the truth in about 95 % of runs. A lower bound's interval ends at
# infinity and contains the truth cheaply, so we also count only the runs that carried no warning.

# %%
keys = ["method", "divergence"]
summary = pd.DataFrame(
    {
        "targets": marks.groupby(keys)["allowed"].count(),
        "missed": marks.groupby(keys)["missed"].sum(),
        "warned": trials.groupby(keys)["warned"].mean(),
        "covered": trials.groupby(keys)["covered"].mean(),
        "covered without a warning": trials[~trials["warned"]].groupby(keys)["covered"].mean(),
    }
).reindex(pd.MultiIndex.from_frame(marks[keys].drop_duplicates()))
notebook.table(summary, "summary")

# %% [markdown]
# ## What it shows

# %%
default = marks[marks["method"] == "auto"]
for divergence, row in summary.loc["auto"].iterrows():
    misses = default[default["missed"] & (default["divergence"] == divergence)]
    notebook.say(
        f"**`{divergence}`** meets {row['targets'] - row['missed']:.0f} of {row['targets']:.0f} "
        f"targets, and {row['covered']:.0%} of its intervals contain the truth. "
        + " ".join(
            f"On “{miss.pair}” it reads {miss.estimate:.2f} for {miss.truth:,.2f}, "
            f"and warns in {miss.warned:.0%} of runs."
            for miss in misses.itertuples()
        )
    )

# %% [markdown]
# A KL divergence is large when one sample has rows where the other has none. But $n$ rows cannot
# tell a probability of $1/n$ from one of $10^{-100}$, so no estimator can measure a log ratio much
# above $\log n$ there. The honest answer is then a lower bound, and that is the usual fate of the
# forward KL of a generator that is thin or has dropped a mode. JS is bounded, so it escapes this.
#
# The same rare rows make the *truths* of those forward KLs rough, since they are averages too.

# %% [markdown]
# ## Laws that it was not tuned on
#
# The default was designed with the pairs above in view, so they flatter it. The next ones were
# written down afterwards and are never used for tuning. Their target is the stricter one in every
# dimension: a mean absolute error within 0.05 nats or 10 %.

# %%
fresh = [pair for pair in untuned_pairs() if pair.features <= max_features]
fresh_trials = run_bench(fresh, {"auto": untuned_repeats}, rows=rows, seed=seed, jobs=jobs or None)
untuned = mark(fresh_trials).query("divergence == 'reverse_kl'").set_index("pair")
untuned["met"] = untuned["error"] <= (0.1 * untuned["truth"]).clip(lower=0.05)
notebook.table(untuned[["features", "truth", "estimate", "error", "met", "covered"]], "untuned")
notebook.say(
    f"`reverse_kl` meets {untuned['met'].sum()} of these {len(untuned)} targets, and "
    f"{untuned['covered'].mean():.0%} of its intervals contain the truth."
)

# %% [markdown]
# ## Hundreds of features
#
# No density can be fitted to image features. But two sets often differ in only a few directions,
# and those can be learnt on some rows and measured on the others. That gives a lower bound. Here
# four hidden directions differ by half a nat each, in three ways, and FID stands beside the bound.
# Notebook 18 does the same with real digits.

# %%
faults = {"none": (0, 1), "shifted": (1, 1), "wider": (0, 3.146**0.5), "narrower": (0, 0.1586**0.5)}
mixing = ortho_group.rvs(wide_features, random_state=seed)
wide = []
for fault, (shift, width) in faults.items():
    real, fake = np.random.default_rng(seed).normal(size=(2, 2 * rows, wide_features))
    fake[:, :4] = shift + width * fake[:, :4]
    real, fake = real @ mixing, fake @ mixing
    exact = 2 * (shift**2 + width**2 - 1 - 2 * np.log(width))
    wide.append((fault, exact, ge.reverse_kl(real, fake).value, ge.fid(real, fake).value))
notebook.table(pd.DataFrame(wide, columns=["fault", "true KL", "lower bound", "FID"]), "wide")
