# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Four synthesisers of a table
#
# **Question.** What makes a synthetic table good, and can one score tell?
#
# **Answer.** No one score can. On the default table, all four of our synthesisers get the single
# columns about right, but two of them lose relations between columns. The one that looks best
# merely copies: over 95 % of its rows are training rows with a little noise, and a search for exact
# matches finds almost none of them. Of the three that make new rows, the GAN comes closest to the
# real table, although a classifier can still tell its rows apart better than by guessing.
#
# A *synthesiser* is a model that makes new rows for a table. Its rows should look like real ones,
# column by column and in their relations. They should teach a predictor what real rows would, and
# they should not give the real rows away. Here four synthesisers learn from half of a real table,
# and each is scored against the other half.
#
# The default table is the Palmer penguins (Horst, Hill and Gorman, 2020; CC0). Set `data` to a file
# of your own: categories, dates and gaps need no preparation.

# %% tags=["parameters"]
data = ""  # a table file; empty takes the penguins
target = ""  # the column to predict; empty takes the penguins' body mass, and otherwise none
max_rows = 2000  # the most rows in each half
noise = 0.02  # what the copier adds to a number, in standard deviations of its column
seed = 0  # for the split, the synthesisers and the scores
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import textwrap

import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.figures.scores import scores_figure
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.penguins import load_penguins
from ganeval_numba.datasets.synthesisers import (
    gan_rows,
    gaussian_copula,
    independent_columns,
    noisy_copies,
)

notebook = Notebook("25_table_synthesisers", globals())

# %% [markdown]
# ## The table
#
# We shuffle the rows and split them in two. The synthesisers learn from `train`, and are judged
# against `held_out`.

# %%
source = ge.inputs.load_samples(data or load_penguins(), name=data or "penguins")
table = source.to_frame().sample(frac=1, random_state=seed)
rows = min(len(table) // 2, max_rows)
train, held_out = table[:rows], table[rows : 2 * rows]
predicted = target or (None if data else "body_mass_g")
evaluator = ge.Evaluator(held_out, train, metrics="table", target=predicted, rng=seed)
print(source)
train.head()

# %% [markdown]
# ## The synthesisers
#
# - **Independent columns** draws each cell from its own column, and so loses every relation.
# - **A Gaussian copula** ties those draws together by the correlations of their ranks.
# - **A GAN** from `ge.fit_gan` can learn clusters and curves too, given enough rows.
# - **A noisy copier** repeats the training rows with a little noise on their numbers.

# %%
fakes = {
    "Independent columns": independent_columns(train, rows, rng=seed),
    "Gaussian copula": gaussian_copula(train, rows, rng=seed),
    "GAN": gan_rows(train, rows, rng=seed),
    "Noisy copier": noisy_copies(train, rows, noise=noise, rng=seed),
}
comparison = evaluator.compare(fakes)
cards = comparison.cards

# %% [markdown]
# ## The scores
#
# Read each score against its *floor*, which is what real rows score at this size.
#
# - `column_shapes` says how well each column's distribution matches, and `pair_relations` does the
#   same for pairs of columns. Both run from 0 to 1.
# - `detection` is how well a classifier tells generated rows from real ones, where ½ is guessing.
# - `usefulness` is how well a predictor of the `target` column does on real rows, after learning
#   from generated ones.
# - `copied_rows` is the share of rows that lie suspiciously near a training row, and `exact_copies`
#   the share that equal one.

# %%
questions = {
    "column_shapes": "Columns match\n(higher is better)",
    "pair_relations": "Pairs match\n(higher is better)",
    "detection": "Can be told apart\n(½ is best)",
    "usefulness": "Teaches a predictor\n(higher is better)",
    "copied_rows": "Copies rows\n(lower is better)",
}
notebook.figure(scores_figure(cards, questions), "scores")

# %%
scores = pd.concat({model: card.to_frame() for model, card in cards.items()}, names=["model"])
notebook.table(scores[["value", "low", "high", "floor"]], "scores")

# %% [markdown]
# Which differences are beyond doubt? The verdicts below are cautious, because they are meant to be
# all right at once, with 95 % confidence. So two intervals may lie apart without giving a verdict.

# %%
verdicts = []
for metric in comparison.metrics:
    if beaten := [each.model for each in comparison.ranking(metric) if each.rank > 1]:
        verdicts.append(f"- Clearly beaten on `{metric}`: {', '.join(beaten)}.")
    else:
        verdicts.append(f"- On `{metric}`, no difference is beyond doubt at {rows:,} rows.")
notebook.say("\n".join(verdicts))

# %% [markdown]
# Good columns are cheap: drawing each one by itself is enough. And a copier has the shapes,
# the relations and the usefulness of real rows, so those scores alone would choose it.
#
# ## What each card says
#
# Each scorecard also has a *reading*, which names the faults that it finds in the table's own
# terms. Here are up to three findings for each synthesiser.

# %%
notebook.record(faults={model: [f.fault for f in card.diagnosis] for model, card in cards.items()})
for model, card in cards.items():
    print(model)
    for sentence in card.reading[:3]:
        print(textwrap.fill(sentence, 88, initial_indent="  - ", subsequent_indent="    "))

# %% [markdown]
# ## What the copula loses
#
# One correlation for each pair cannot hold clusters, such as a size that depends on the species.
# The first two maps show the strength of each pair's relation, from 0 to 1, and the third shows
# where the copula falls short of real rows.

# %%
relations = cards["Gaussian copula"].details["pair_relations"]
notebook.figure(ge.plots.relations_plot(relations), "copula_relations")

# %% [markdown]
# ## The GAN's worst columns
#
# A GAN has to learn each column's shape, which the others take from the training rows.

# %%
worst = cards["GAN"].columns.index[:6]
notebook.figure(ge.plots.columns_plot(held_out, fakes["GAN"], worst), "gan_columns")

# %% [markdown]
# ## Copying, with no rows held out
#
# Often the model has seen every real row. We can still tell how many near copies to expect by
# chance, by treating each training row in turn as if it were generated. A small p-value says that a
# model makes more than that.

# %%
found = {model: ge.metrics.copied_rows(train, fake, rng=seed) for model, fake in fakes.items()}
copying = pd.DataFrame(
    [(each.exact.value, each.value, each.floor, each.pvalue) for each in found.values()],
    index=pd.Index(found, name="model"),
    columns=["exact copies", "near copies", "near by chance", "p"],
)
notebook.table(copying, "copying")

# %% [markdown]
# A search for exact matches alone would have missed the copier.
#
# Next, [notebook 26](26_training_loop.ipynb) scores a model from inside its training loop.
