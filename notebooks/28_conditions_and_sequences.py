# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Conditional models and sequences
#
# **Question.** How do you score a model that is given some of the columns, or one that makes whole
# series?
#
# **Answer.** Both are one idea: score only what the model had to supply. With `given`, the KL
# leaves out the given columns, and with `sequence`, each step is scored given the steps before.
# In the default run, the card clears a perfect model of each kind, and names a spread that is too
# small, a lost season and shuffled steps. Its KLs lie close to the exact ones.
#
# By the chain rule, the reverse KL of two columns is that of the first, plus that of the second
# given the first:
#
# $$\mathrm{KL}(x, y) = \mathrm{KL}(x) + \mathrm{KL}(y \mid x).$$
#
# A conditional model answers only for the last term. The data here are simulated, so that the exact
# answers are known.

# %% tags=["parameters"]
rows = 3000  # of the conditional model
series = 200  # in each set of sequences
steps = 48  # in each series
seed = 0  # for the data and the scores
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd
from scipy.signal import lfilter

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("28_conditions_and_sequences", globals())
rng = np.random.default_rng(seed)

# %% [markdown]
# ## A model of the response to a dose
#
# The real response scatters about a curve. One model is perfect. The other has the right curve, but
# only a third of the scatter at doses above 7.5. Both are sampled at the real doses, as is usual.

# %%
dose = rng.uniform(0, 10, rows)


def respond(scatter: np.ndarray) -> pd.DataFrame:
    """Draw a response to each dose."""
    return pd.DataFrame({"dose": dose, "response": rng.normal(20 * dose / (2 + dose), scatter)})


scatters = {"Perfect": np.ones(rows), "Too sure": np.where(dose > 7.5, 1 / 3, 1)}
real = respond(np.ones(rows))
cards = {
    name: ge.evaluate(real, respond(own), given=["dose"], rng=seed)
    for name, own in scatters.items()
}
exact = {name: np.mean((own**2 - 1) / 2 - np.log(own)) for name, own in scatters.items()}

# %% [markdown]
# Here is what the card says of the faulty model. It also says where among the doses it is worst.

# %%
print(*cards["Too sure"].reading, sep="\n")

# %% [markdown]
# ## A model of series
#
# Each real series has a season of 12 steps, plus noise that carries four fifths of itself over to
# the next step. One model has lost the season. Another shuffles the steps of perfect series, so its
# values are all right and only their order is wrong.


# %%
def draw(season: float = 1, carry: float = 0.8) -> np.ndarray:
    """Return an array of shape (series, steps, channels)."""
    noise = lfilter([1], [1, -carry], rng.normal(size=(series, 50 + steps)))[:, 50:]
    wave = 3 * np.sin(2 * np.pi * np.arange(steps) / 12 + rng.uniform(0, 2 * np.pi, (series, 1)))
    return (season * wave + noise)[..., np.newaxis]


windows = draw()
models = {"Perfect": draw(), "No season": draw(season=0), "Shuffled": rng.permuted(draw(), axis=1)}
notebook.figure(ge.plots.sequence_plot(windows, models["No season"]), "series")

# %% [markdown]
# With `sequence=True`, each series counts as one sample. A long table takes the names of its id and
# time columns instead, as in `sequence=("patient", "visit")`.

# %%
comparison = ge.compare(windows, models, sequence=True, rng=seed)
notebook.record(
    winner=comparison.winner,
    faults={
        name: [each.fault for each in card.diagnosis] for name, card in comparison.cards.items()
    },
)
for name, card in comparison.cards.items():
    print(f"{name}: {card.reading[0]}")
print(comparison.verdict)

# %% [markdown]
# ## Are the numbers right?
#
# Without the season, the KL between two such processes is known too. If the model carries over half
# of its noise in place of four fifths, its forecast of each step is off by 0.3 times the last
# value, whose variance is 4/3. That costs $0.3^2 \cdot \tfrac43 / 2 = 0.06$ nats a step.

# %%
found = {name: card["reverse_kl"] for name, card in cards.items()}
found["Short memory"] = ge.reverse_kl(draw(0), draw(0, carry=0.5), sequence=True, rng=seed)
exact["Short memory"] = 0.06
marks = pd.DataFrame(
    [(exact[name], each.value, *each.interval) for name, each in found.items()],
    index=pd.Index(found, name="model"),
    columns=["exact", "estimate", "low", "high"],
)
notebook.table(marks.round(3), "kl")

# %% [markdown]
# Next, [notebook 29](29_samplers.ipynb) checks samplers, whose draws depend on one another or carry
# weights.
