# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A tour of the metrics
#
# The report resamples a GAN's output with its discriminator, to estimate the real distribution. Do
# the standard metrics agree that the result is nearer to the real data, and which of them notice
# what is still wrong? We score four sets of samples, and beside them fresh real rows, which show
# what a perfect model would get at this sample size.

# %% tags=["parameters"]
seed = 0  # the first training seed to try, and the seed of every sample
steps = 15000  # adversarial training steps
rows = 2000  # rows in each set of samples
thinning = 10  # proposals for each row that is kept, so that the exact chain rarely repeats
permutations = 199  # relabellings behind each p-value
controls = 39  # other training sets, to show how far C_T strays by chance
critic_steps = 1000  # training steps for the neural net divergence
geometry_draws = 20  # witness complexes for the Geometry Score; needs the topology extra
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.experiments.trained import converged_gan
from ganeval_numba.companion.figures.estimates import estimate_panels
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.plots.scatter import scatter_panels

notebook = Notebook("14_metric_tour", globals())
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The samples
#
# Notebooks 04 and 05 explain the samplers. `real`, drawn in grey, is held out: the GAN has seen
# only `train`.

# %%
gan = converged_gan(ge.GANConfig(steps=steps), seed=seed).gan
truth, train = ge.report_mixture(), ge.report_dataset()
real = truth.sample(rows, rng)

proposals = gan.sample(thinning * rows, rng)
logits = gan.logits(proposals)
kept = {
    "GAN": np.arange(rows),
    "Rejection": ge.rejection_sample(logits, rng=rng).indices,
    "MH, released": ge.metropolis_hastings(logits, rule="released", rng=rng).indices,
    "MH, exact": ge.metropolis_hastings(logits, rule="exact", rng=rng).indices[::thinning],
}
samples = {name: proposals[indices[:rows]] for name, indices in kept.items()}
notebook.figure(scatter_panels(samples, behind=real), "samples")
samples["Fresh real"] = truth.sample(rows, rng)


def tabulate(name: str, measure: Callable[[np.ndarray], dict]) -> pd.DataFrame:
    """Show and record ``measure(fake)``, a dictionary of numbers, for each set of samples."""
    table = pd.DataFrame({model: measure(fake) for model, fake in samples.items()})
    table = table.map(float).T.rename_axis("samples")
    notebook.table(table, name)
    return table


# %% [markdown]
# ## The scorecard
#
# One call gives the default metrics, each with an interval and the score of real against real rows.

# %%
ge.evaluate(real, samples["GAN"], train=train, rng=seed)

# %% [markdown]
# ## Distances, quality and diversity
#
# FID, KID, the sliced Wasserstein distance and the divergences compare the distributions as a
# whole. Precision and density ask whether generated rows lie among real ones, and recall and
# coverage whether real rows lie among generated ones. Cover precision looks for real rows
# inside the generated rows' own neighbourhoods, so it also falls when those crowd together. Entropy
# measures variety alone.

# %%
SHOWN = {
    "fid": "FID (lower is better)",
    "kid": "KID (lower)",
    "sliced_wasserstein": "Sliced Wasserstein (lower)",
    "reverse_kl": "Reverse KL, nats (lower)",
    "js_divergence": "JS divergence, nats (lower)",
    "knn_entropy": "Entropy, nats (like real)",
    "precision": "Precision (higher)",
    "density": "Density (higher)",
    "cover_precision": "Cover precision (higher)",
    "recall": "Recall (higher)",
    "coverage": "Coverage (higher)",
    "cover_recall": "Cover recall (higher)",
}
cards = {
    name: ge.evaluate(real, fake, metrics=list(SHOWN), floors=False, rng=seed)
    for name, fake in samples.items()
}
panels = {name: {SHOWN[key]: card[key] for key in SHOWN} for name, card in cards.items()}
notebook.figure(estimate_panels(panels), "scores")

# %%
values = {name: {metric: card[metric].value for metric in card} for name, card in cards.items()}
notebook.record(scores=values)


def differing(first: str, second: str) -> str:
    """Name the metrics on which two sets of samples have intervals that do not overlap."""
    ends = {
        metric: (cards[first][metric].interval, cards[second][metric].interval)
        for metric in cards[first]
    }
    apart = [metric for metric, (a, b) in ends.items() if a[1] < b[0] or b[1] < a[0]]
    return ", ".join(f"`{metric}`" for metric in apart) or "none"


before, after, perfect = (values[name] for name in ("GAN", "MH, exact", "Fresh real"))
notebook.say(
    f"Metrics that clearly tell the GAN from fresh real rows: {differing('GAN', 'Fresh real')}. "
    f"Metrics that exact Metropolis-Hastings clearly moves: {differing('GAN', 'MH, exact')}.\n\n"
    f"It takes precision from {before['precision']:.2f} to {after['precision']:.2f}, where real "
    f"rows get {perfect['precision']:.2f}, and recall from {before['recall']:.2f} to "
    f"{after['recall']:.2f}, where they get {perfect['recall']:.2f}. Resampling can drop bad "
    "proposals, but it cannot supply rows that the generator never proposes."
)

# %% [markdown]
# PRD draws the whole trade-off. With $P$ and $Q$ the real and generated shares of k-means clusters,
# each slope $\lambda$ gives a precision $\sum \min(\lambda P, Q)$ and a recall
# $\sum \min(P, Q/\lambda)$.

# %%
curves = {name: ge.metrics.prd(real, fake, rng=seed) for name, fake in samples.items()}
notebook.figure(ge.plots.prd_plot(curves), "prd")

# %% [markdown]
# ## Can the samples be told from real ones?
#
# These are p-values: a small one says that the samples are not from the real distribution. Notebook
# 17 measures how far each test can be trusted.

# %%
options = {"permutations": permutations, "rng": seed}
pvalues = tabulate(
    "pvalues",
    lambda fake: {
        "MMD": ge.mmd_test(real, fake, **options).pvalue,
        "Energy": ge.metrics.energy_test(real, fake, **options).pvalue,
        "C2ST": ge.metrics.classifier_test(real, fake, rng=seed).pvalue,
        "1-NN": ge.metrics.nearest_neighbour_test(real, fake, **options).pvalue,
        "NDB": ge.metrics.ndb_test(real, fake, **options).pvalue,
    },
)
counts = ", ".join(f"{name}: {count}" for name, count in (pvalues <= 0.05).sum(axis=1).items())
notebook.say(f"Tests, of {pvalues.shape[1]}, that reject at the 5 % level. {counts}.")

# %% [markdown]
# ## Are they copies?
#
# A copying model lies nearer to the training rows than fresh real rows do: its AuthPct falls to
# 0, and its data-copying statistic $C_T$ far below 0. A large positive $C_T$ means underfitting.

# %%
novelty = tabulate(
    "novelty",
    lambda fake: {
        "Median distance": np.median(ge.metrics.nearest_training_rows(train, fake).distances),
        "AuthPct": ge.metrics.authenticity(train, fake),
        "C_T": ge.metrics.data_copying(train, real, fake, rng=seed),
    },
)
copier = ge.metrics.data_copying(train, real, rng.choice(train, rows), rng=seed)
unseen = (truth.sample(len(train), rng) for _ in range(controls))
chance = [ge.metrics.data_copying(other, real, samples["GAN"], rng=seed).value for other in unseen]
notebook.record(copier=copier.value, controls=[min(chance), max(chance)])
notebook.say(
    f"The GAN has $C_T$ = {novelty.loc['GAN', 'C_T']:.1f}, where a model that returns training "
    f"rows would have {copier:.1f}. A thin model meets few training rows, so its $C_T$ is noisy. "
    f"As a control, put {controls} sets that the GAN never saw in place of `train`: they give "
    f"{min(chance):.1f} to {max(chance):.1f}. These are its closest pairs:"
)
ge.metrics.nearest_training_rows(train, samples["GAN"]).closest(3)

# %% [markdown]
# ## Further scores
#
# The Inception Score needs a classifier; here it is the chance of each mode, so 2 is the maximum.
# The Vendi score counts distinct samples, at a resolution of a quarter of a mode's standard
# deviation. Realism is 1 or more for a row that lies in a dense part of the real data. The neural
# net divergence trains a fresh critic, and the Geometry Score compares numbers of loops.


# %%
def further_scores(fake: np.ndarray) -> dict:
    resolution = np.sqrt(truth.covariances[0, 0, 0]) / 4
    scores = {
        "Inception Score": ge.inception_score(logits=-0.5 * truth.mahalanobis(fake) ** 2),
        "Vendi": ge.metrics.vendi_score(fake[:1000], kernel="gaussian", bandwidth=resolution),
        "Median realism": np.median(ge.metrics.realism(real, fake)),
        "Net divergence": ge.metrics.neural_net_divergence(
            real, fake, steps=critic_steps, rng=seed
        ),
    }
    with suppress(ge.MissingExtraError):
        scores["Geometry Score"] = ge.metrics.geometry_score(
            real, fake, draws=geometry_draws, rng=seed
        )
    return scores


further = tabulate("further", further_scores)
of_gan, of_real = further.loc["GAN"], further.loc["Fresh real"]
notebook.say(
    f"The GAN's Inception Score is {of_gan['Inception Score']:.2f}, against "
    f"{of_real['Inception Score']:.2f} for real rows: it does not look inside a mode. The Vendi "
    f"score does, and counts {of_gan['Vendi']:.0f} distinct samples against {of_real['Vendi']:.0f}."
    + ("" if "Geometry Score" in further else " The Geometry Score needs the `topology` extra.")
)
