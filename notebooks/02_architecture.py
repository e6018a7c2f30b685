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
# How small can a GAN be? The report's generator and discriminator each have one hidden layer of
# ReLU units $f$:
#
# $$G(z) = W_2^G f(W_1^G z + b_1^G) + b_2^G, \qquad
#   D(x) = \sigma\big(W_2^D f(W_1^D x + b_1^D) + b_2^D\big).$$
#
# Its Eq. 9 leaves the biases out, but the authors' networks have them, and so do ours.

# %% tags=["parameters"]
seed = 0  # training tries seeds from here upward, until a run converges
max_tries = 40  # how many seeds it may try
hidden_units = 30  # in the hidden layer of G and of D
initialisation = "truncated_normal"  # or "normal", "uniform", "xavier"
pretrain_steps = 10000  # steps that fit D to a histogram of the data
steps = 15000  # adversarial steps
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import ganeval_numba as ge
from ganeval_numba.companion.experiments.trained import converged_gan
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.plots.architecture import architecture_figure

notebook = Notebook("02_architecture", globals())

# %% [markdown]
# ## The trained model
#
# The diagram is drawn from the model that the next notebooks use. Notebook 03 explains how it is
# trained, and why the first seed may not do.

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
notebook.figure(architecture_figure(gan), "architecture")

# %%
sizes = len(gan.generator.parameters), len(gan.discriminator.parameters)
notebook.record(generator_parameters=sizes[0], discriminator_parameters=sizes[1])
notebook.say(f"G has {sizes[0]} parameters and D has {sizes[1]}, biases included.")

# %% [markdown]
# ## How many of G's units bend it?
#
# The prior $z \sim \mathcal N\big((0.5, 0.5),\, 0.01 I\big)$ is narrow. A unit that is always off
# over it does nothing, and one that is always on is linear. Only those that switch can bend one
# Gaussian into two modes.

# %%
latents = gan.sample_latents(10_000, rng=seed)
on = latents @ gan.generator.weights[0].T + gan.generator.biases[0] > 0
always, never = on.all(axis=0).sum(), (~on).all(axis=0).sum()
switching = hidden_units - always - never

notebook.record(switching_units=switching)
notebook.say(
    f"Over {len(latents):,} latents, {switching} of G's {hidden_units} hidden units switch; "
    f"{always} are always on and {never} always off. Between switches G is affine, which is what "
    "lets notebook 07 compute its density exactly."
)
