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
# **Question.** The report resamples a GAN's output to estimate the real distribution. Do the
# standard metrics agree that the result is nearer to the real data, and which of them notice what
# is still wrong?
#
# **Answer.** It is a little nearer. Resampling removes stray points, so precision rises from 0.95
# to 0.99 and FID falls by more than half. But the samples stay as thin as before. They cover 13 %
# of the real rows, where fresh real rows cover 97 %, and the reverse KL only falls from about 4
# nats to 3.5. The metrics of variety see this clearly, while those of quality alone call the result
# nearly perfect.
#
# We score the report's GAN and three resampled versions of it. Beside them we score fresh real
# rows, which show what a perfect model would get at this sample size. The
# [list of metrics](../docs/metrics.md) gives the source of each metric.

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
from ganeval_numba.companion.figures.scores import estimate_panels
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.display.plots.plane import scatter_panels

notebook = Notebook("14_metric_tour", globals())
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The samples
#
# The samplers are rejection sampling ([notebook 04](04_rejection_sampling.ipynb)), and the released
# and the exact rule of Metropolis-Hastings (MH; [notebook 05](05_metropolis_hastings.ipynb)). The
# rows of `real`, drawn in grey, are held out: the GAN has seen only `train`.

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

# %% [markdown]
# ## The scorecard
#
# One call gives a *scorecard* of the default metrics. Each has a 95 % interval and a *floor*, which
# is what real rows score in the model's place. Above the table, the *reading* names the faults that
# were found. The next sections explain the metrics.

# %%
ge.evaluate(real, samples["GAN"], train=train, rng=seed)

# %% [markdown]
# ## Distances, quality and diversity
#
# Five metrics compare the two distributions as a whole, and are 0 for a perfect model.
#
# - **FID**, the Fréchet Inception distance, compares their means and covariances. **KID**, the
#   kernel Inception distance, compares moments up to the third.
# - The **sliced Wasserstein distance** is how far the points must move to match, along random
#   directions.
# - The **reverse KL** and **JS** divergences compare the densities
#   ([notebook 10](10_forward_vs_reverse.ipynb)).
#
# Six more draw a ball round each row that reaches its few nearest neighbours, and see what falls
# inside.
#
# - *Quality*: **precision** is the share of generated rows that lie in a real row's ball, and
#   **density** counts how many such balls hold each one.
# - *Diversity*: **recall** is the share of real rows that lie in a generated row's ball, and
#   **coverage** the share of real balls that hold a generated row.
# - **Cover precision** and **cover recall** ask for several rows of the other set in each ball. So
#   cover precision also falls when the generated rows crowd together.
#
# Last, **entropy** measures how widely the samples spread, without looking at the real rows.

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
    apart = []
    for metric in cards[first]:
        lows, highs = zip(
            cards[first][metric].interval, cards[second][metric].interval, strict=True
        )
        if max(lows) > min(highs):
            apart.append(f"`{metric}`")
    return ", ".join(apart) or "none"


notebook.say(
    f"- Metrics that clearly tell the GAN from fresh real rows: {differing('GAN', 'Fresh real')}.\n"
    f"- Metrics that exact Metropolis-Hastings clearly moves: {differing('GAN', 'MH, exact')}."
)

# %% [markdown]
# A *PRD curve*, for precision and recall of distributions, draws the whole trade-off between
# quality and diversity. It sorts all the rows into clusters, in which the real rows have shares $P$
# and the generated ones $Q$. Each slope $\lambda$ then gives a precision $\sum \min(\lambda P, Q)$
# and a recall $\sum \min(P, Q/\lambda)$. A perfect model reaches the top right corner. In the
# legend, $F_{1/8}$ sums up the precision and $F_8$ the recall.

# %%
curves = {name: ge.metrics.prd(real, fake, rng=seed) for name, fake in samples.items()}
notebook.figure(ge.plots.prd_plot(curves), "prd")

# %% [markdown]
# ## Can the samples be told from real ones?
#
# The table holds the p-values of five tests. A small one says that the samples are not from the
# real distribution, and with 199 permutations, 0.005 is the least that most of them can give.
# [Notebook 17](17_two_sample_tests.ipynb) explains the tests, and measures how far each can be
# trusted.


# %%
def tabulate(name: str, measure: Callable[[np.ndarray], dict]) -> pd.DataFrame:
    """Show and record `measure(fake)`, a dictionary of numbers, for each set of samples."""
    table = pd.DataFrame({model: measure(fake) for model, fake in samples.items()})
    table = table.map(float).T.rename_axis("samples")
    notebook.table(table, name)
    return table


def p_values(fake: np.ndarray) -> dict:
    options = {"permutations": permutations, "rng": seed}
    return {
        "MMD": ge.mmd_test(real, fake, **options).pvalue,
        "Energy": ge.metrics.energy_test(real, fake, **options).pvalue,
        "C2ST": ge.metrics.classifier_test(real, fake, rng=seed).pvalue,
        "1-NN": ge.metrics.nearest_neighbour_test(real, fake, **options).pvalue,
        "NDB": ge.metrics.ndb_test(real, fake, **options).pvalue,
    }


pvalues = tabulate("pvalues", p_values)

# %% [markdown]
# ## Are they copies?
#
# A model that copies lies nearer to the training rows than fresh real rows do. The table gives the
# median distance to the nearest training row, and two scores built on such distances.
#
# - **AuthPct**, or authenticity, is the percentage of samples that are further from their nearest
#   training row than that row is from its own nearest neighbour. It is 0 for a copier. Compare it
#   with the value for fresh real rows, not with 100.
# - The **data-copying statistic** $C_T$ is near 0 for fresh real rows, and far below 0 for a
#   copier. Far above 0, it means that the model fits the data poorly.


# %%
def novelty_scores(fake: np.ndarray) -> dict:
    return {
        "Median distance": np.median(ge.metrics.nearest_training_rows(train, fake).distances),
        "AuthPct": ge.metrics.authenticity(train, fake),
        "C_T": ge.metrics.data_copying(train, real, fake, rng=seed),
    }


novelty = tabulate("novelty", novelty_scores)

# %% [markdown]
# The GAN's $C_T$ is below 0. Is that copying? A generator this thin passes near only a few training
# rows, so its $C_T$ is noisy. Two controls show what to expect. One is a model that simply returns
# training rows. The other scores our GAN against "training sets" that it never saw.

# %%
copier = ge.metrics.data_copying(train, real, rng.choice(train, rows), rng=seed)
unseen = (truth.sample(len(train), rng) for _ in range(controls))
chance = [ge.metrics.data_copying(other, real, samples["GAN"], rng=seed).value for other in unseen]
notebook.record(copier=copier.value, controls=[min(chance), max(chance)])
notebook.say(
    f"The GAN scores {novelty.loc['GAN', 'C_T']:.1f}, and the copier {copier.value:.1f}. Against "
    f"{controls} sets that it never saw, the GAN scores {min(chance):.1f} to {max(chance):.1f}."
)

# %% [markdown]
# So the GAN's score is within the range of chance. These are the three generated rows that lie
# nearest to a training row.

# %%
ge.metrics.nearest_training_rows(train, samples["GAN"]).closest(3)

# %% [markdown]
# ## Further scores
#
# - The **Inception Score** is high if a classifier is sure of each sample's class, and the classes
#   are equally common. Here the classes are the two modes, so 2 is the maximum.
# - The **Vendi score** is the effective number of different samples. Here two count as different if
#   they are more than about a quarter of a mode's standard deviation apart.
# - **Realism** is 1 or more for a row that lies in a dense part of the real data.
# - The **neural net divergence** is how far a freshly trained network can part the two sets.
# - The **Geometry Score** compares the numbers of loops that the two sets form. Like the last, it
#   is 0 at best.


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
if "Geometry Score" not in further:
    notebook.say("The Geometry Score needs the `topology` extra.")

# %% [markdown]
# The Inception Score and realism see nothing wrong, while the Vendi score finds a tenth of the real
# variety. So always read a metric of diversity beside one of quality.
#
# Next, [notebook 15](15_fid_bias.ipynb) shows how FID depends on the number of rows.
