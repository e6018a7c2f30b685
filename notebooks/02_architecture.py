# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 2: the two networks
#
# **Question.** How small can a GAN be?
#
# **Answer.** It can be very small. For the report's data, in the default run, the generator has
# 152 parameters and the discriminator 121. Only 5 of that generator's 30 hidden units ever switch
# on or off, so those five do all the work of shaping its samples.
#
# The generator G takes a *latent* $z$, a random vector drawn from a fixed distribution called the
# *prior*. The discriminator D takes a point $x$ and returns the probability that it is real. In the
# report, each has one hidden layer of ReLU units, $f(a) = \max(0, a)$:
#
# $$G(z) = W_2^G f(W_1^G z + b_1^G) + b_2^G, \qquad
#   D(x) = \sigma\big(W_2^D f(W_1^D x + b_1^D) + b_2^D\big).$$
#
# Here the $W$ are weights, the $b$ are biases, and $\sigma$ is the logistic function. The report's
# Eq. 9 leaves the biases out, but the authors' networks have them, and so do ours.
#
# Networks this small seldom learn other data. If you set `data` to a table of your own,
# `ge.fit_gan` rescales the columns and trains deeper ones. Its latents come from a mixture of
# Gaussians that roughly fits the table already, and its G adds a learnt correction to them.
#
# “The report” is *Evaluating GANs using Efficient Real-World Estimate* (Saxena, Mathur and Ranka).
# Its authors' repository is [gan-mcmc](https://github.com/vaibhavsaxena11/gan-mcmc).

# %% tags=["parameters"]
data = ""  # the file of a table of your own; empty runs the report's experiment
columns = []  # with data: the columns to model, such as ["carat", "price"]; empty takes any numbers
drop_gaps = True  # with data: leave out the rows that have gaps; False leaves out such columns
seed = 0  # the report's training tries seeds from here upward, until a run converges
max_tries = 40  # without data: how many seeds it may try
hidden_units = 30  # without data: in the hidden layer of G and of D
initialisation = "truncated_normal"  # without data: or "normal", "uniform", "xavier"
pretrain_steps = 10000  # without data: steps that fit D to a histogram of the data
steps = 15000  # without data: adversarial steps
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("02_architecture", globals())
experiment = notebook.experiment()
gan = notebook.trained_gan(experiment)  # trained once, then cached

# %% [markdown]
# ## The trained model
#
# The diagram is drawn from the model that the next notebooks use. [Notebook 03](03_generator.ipynb)
# explains how it is trained.

# %%
notebook.figure(ge.plots.architecture_plot(gan, title="Figure 2: the two networks"), "architecture")

# %%
sizes = len(gan.generator.parameters), len(gan.discriminator.parameters)
notebook.record(generator_parameters=sizes[0], discriminator_parameters=sizes[1])
notebook.say(f"G has {sizes[0]:,} parameters and D has {sizes[1]:,}, biases included.")

# %% [markdown]
# ## How many of G's units bend it?
#
# A unit that is off for every latent that the prior draws does nothing, and one that is always on
# is linear. Only those that switch can bend the prior into another shape. Between switches G is a
# linear map plus a shift, which is what lets [notebook 07](07_reverse_kl.ipynb) compute the density
# of the report's G exactly.

# %%
latents = gan.sample_latents(10_000, rng=seed)
on = latents @ gan.generator.weights[0].T + gan.generator.biases[0] > 0
units, always, never = on.shape[1], on.all(axis=0).sum(), (~on).all(axis=0).sum()
switching = units - always - never

notebook.record(switching_units=switching)
notebook.say(
    f"Over {len(latents):,} latents, {switching} of the {units} units in G's first hidden layer "
    f"switch; {always} are always on and {never} always off."
)
if experiment.truth:
    notebook.say(
        r"The report's prior, $z \sim \mathcal N\big((0.5, 0.5),\, 0.01 I\big)$, is narrow, and "
        "those units alone must bend it into two modes."
    )

# %% [markdown]
# Next, [notebook 03](03_generator.ipynb) trains the networks and looks at the samples.
