# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Likelihood: hard to measure, and not the same as quality
#
# **Question.** Why not score a generator by the likelihood that it gives to real data?
#
# **Answer.** There are two reasons. It is hard to measure: in 64 dimensions the simplest estimate,
# Parzen windows, is off by about 40 nats, and only a slow one, annealed importance sampling, comes
# within half a nat. And it says little about the samples: a model of digits whose samples are 99 %
# noise loses just 4.6 nats, and still beats a model whose samples look far better.
#
# The *log-likelihood* is the average of $\ln p(x)$ over held-out data, where $p$ is the model's
# density. Its unit is the nat, and higher is better. A generator $G$, also called a *decoder*,
# turns a random latent $z$ into a sample. If we add Gaussian noise of variance $v$ to its output,
# it has a density, but only as an integral over all latents:
#
# $$p(x) = \int p(z)\, \mathcal N(x;\, G(z),\, vI)\, dz.$$
#
# There are three usual ways to estimate it.
#
# - **Parzen windows** put a small Gaussian on each of many generated samples. This is a kernel
#   density estimate by another name.
# - The **evidence lower bound** (ELBO) asks a second model, the *encoder*, which latents probably
#   made $x$. The **importance-weighted** bound tightens it by averaging over many such latents.
# - **Annealed importance sampling** (AIS) finds those latents itself. It starts from random ones,
#   and moves them in many small steps towards those that explain $x$.
#
# For a linear decoder $G(z) = Wz$ the answer is known, $\mathcal N(0,\, WW^\top + vI)$, so we can
# measure the error of each.

# %% tags=["parameters"]
dimensions = [2, 4, 8, 16, 32, 64]  # of the data; the latent has half as many
noise_variance = 0.025  # v
n_test = 50  # rows scored in each dimension
n_windows = 10_000  # generated samples behind the Parzen estimate
importance_samples = 1000  # K of the importance-weighted bound
annealing_steps = 1000  # temperatures of AIS
chains = 8  # AIS chains for each row
noise_share = 0.99  # of the spoilt digit model
seed = 0  # for the decoders, the rows and the chains
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd
import sklearn.mixture

import ganeval_numba as ge
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.companion.figures.scores import likelihood_error_plot
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.known_answers import LinearGaussian
from ganeval_numba.density import bidirectional_monte_carlo
from ganeval_numba.metrics import average_log_likelihood, elbo, parzen_log_likelihood
from ganeval_numba.models import load_digits
from ganeval_numba.plots import sample_grid

notebook = Notebook("13_likelihood", globals())
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The error of each estimate as the dimension grows
#
# The test rows are simulated from the model, so AIS can also run backwards from the latents that
# made them. That gives an upper bound, and the two directions trap the truth between them without
# knowing it. To be fair to the others, we choose the width of the Parzen windows on separate rows,
# and give the ELBO the best encoder that has a diagonal covariance. The figure and the table show
# each estimate minus the truth, in nats.


# %%
def errors_in(features: int) -> dict[str, ge.Estimate]:
    """Return each method's mean error over the test rows, with its interval."""
    model = LinearGaussian(max(1, features // 2), features, noise_variance, rng)
    noise = {"noise_variance": noise_variance, "rng": rng}
    sandwich = bidirectional_monte_carlo(
        model.decoder, n_test, steps=annealing_steps, chains=chains, **noise
    )
    test = sandwich.samples

    fake, validation = model.marginal.sample(n_windows, rng), model.marginal.sample(500, rng)
    bandwidth = parzen_log_likelihood(test, fake, validation=validation).bandwidth

    def bound(draws: int) -> list[float]:
        # A row at a time, so that each can be compared with its own exact value.
        options = noise | {"importance_samples": draws}
        return [elbo([row], model.encode, model.decoder, **options).value for row in test]

    per_row = {
        "AIS": sandwich.lower.per_row,
        "Parzen": ge.GaussianKDE(fake, bandwidth).log_density(test),
        "AIS backwards": sandwich.upper.per_row,
        "ELBO": bound(1),
        "Importance-weighted": bound(importance_samples),
    }
    exact = model.marginal.log_density(test)
    return {name: mean_estimate(values - exact) for name, values in per_row.items()}


errors = pd.DataFrame(map(errors_in, dimensions), index=pd.Index(dimensions, name="Dimension"))
notebook.figure(likelihood_error_plot(dimensions, errors.to_dict("list")), "estimators")

# %%
values = errors.map(float)
notebook.table(values.round(2), "errors")

# %%
highest = values.loc[max(dimensions)]
gap = highest["AIS backwards"] - highest["AIS"]
notebook.record(dimensions=dimensions, errors=values.to_dict("list"))
notebook.say(
    f"In {highest.name} dimensions, Parzen windows are off by {abs(highest['Parzen']):.1f} nats "
    f"and AIS by {abs(highest['AIS']):.2f}. The gap between the two directions of AIS is {gap:.2f}."
)

# %% [markdown]
# ## Likelihood is not sample quality
#
# Even the exact number would not say whether samples look right. The argument is from Theis, van
# den Oord and Bethge (2015). Take a good model $p$, and replace 99 % of its samples by noise $q$:
#
# $$\ln(0.01\,p + 0.99\,q) \ge \ln p - \ln 100.$$
#
# The model loses at most $\ln 100 = 4.6$ nats, which is little beside the gaps between models in
# many dimensions. Conversely, a model that replays its training set has perfect samples and next to
# no density anywhere else. We build both on 8 × 8 digits, with the 17 grey levels jittered so that
# the data have a density. Every model is a Gaussian mixture, so every likelihood is exact.

# %%
digits = load_digits(rng=rng).rows
train, test = np.split((16 * digits + rng.random(digits.shape)) / 17, [1400])
identity = np.eye(train.shape[1])

fitted = sklearn.mixture.GaussianMixture(10, reg_covar=1e-3, random_state=seed).fit(train)
models = {
    "Good": ge.GaussianMixture(fitted.weights_, fitted.means_, fitted.covariances_),
    "Mostly noise": ge.GaussianMixture(
        [*(1 - noise_share) * fitted.weights_, noise_share],
        [*fitted.means_, np.full(len(identity), 0.5)],
        [*fitted.covariances_, identity / 12],
    ),
    "One Gaussian": ge.GaussianMixture([1], [train.mean(axis=0)], np.cov(train.T)),
    "Memoriser": ge.GaussianMixture(np.ones(len(train)), train, 0.02**2),
}

# %% [markdown]
# Each row of the figure shows ten samples of one model, beside its mean log-likelihood on the test
# digits. Higher is better.

# %%
scores = {name: average_log_likelihood(test, model.log_density) for name, model in models.items()}
pictures = {
    f"{name}\n{scores[name].value:.1f} nats": model.sample(10, rng).clip(0, 1).reshape(-1, 8, 8)
    for name, model in models.items()
}
notebook.figure(sample_grid(pictures, value_range=(0, 1)), "quality")

# %%
good, spoilt, simple, memoriser = (score.value for score in scores.values())
notebook.record(digit_log_likelihood={name: score.value for name, score in scores.items()})
notebook.say(
    f"With {noise_share:.0%} of its samples replaced by noise, the model loses {good - spoilt:.1f} "
    f"nats, and {'still beats' if spoilt > simple else 'falls behind'} the single Gaussian by "
    f"{abs(spoilt - simple):.1f}. The memoriser scores {memoriser:,.0f}."
)

# %% [markdown]
# So a high likelihood does not promise good samples, and good samples do not promise a high
# likelihood.
#
# Next, [notebook 14](14_metric_tour.ipynb) tours the metrics that need only samples.
