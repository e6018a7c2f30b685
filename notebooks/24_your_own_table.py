# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The report's method on your own table
#
# **Question.** Can the report's idea, resampling by a discriminator, improve a model of a real
# table?
#
# **Answer.** It can if the model has faults that the real rows reveal. In the default example, a
# table of 569 rows, it cuts a crude model's reverse KL from about 1 nat to about 0.2. For a GAN
# that already fits well it finds nothing to repair, and says so.
#
# The *reverse KL* ([notebook 07](07_reverse_kl.ipynb)) measures how much a model produces that the
# data would not. It is 0 for a perfect model. To use a table of your own, set `data` in the next
# cell, or run:
#
# ```
# ganeval figures 24 -p data=mine.csv --out mine
# ```

# %% tags=["parameters"]
data = ""  # a csv, tsv or parquet file; empty takes an example that comes with scikit-learn
columns = []  # the columns to model, such as ["carat", "price"]; empty takes all of numbers
rows = 2000  # how many refined rows to make
seed = 0  # for the split, the training and the resampling
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import ganeval_numba as ge
from ganeval_numba.companion.experiments.own_table import read_table
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("24_your_own_table", globals())

# %% [markdown]
# ## Load the table
#
# The GAN learns numbers, so we take the columns of numbers that vary, and the rows without gaps.
# Two fifths of the rows are set aside. Nothing is trained on them, and they judge every result.

# %%
if not data:
    notebook.say(
        "No `data` was given. The example is three measurements of cell nuclei, from the Breast "
        "Cancer Wisconsin (Diagnostic) data of Wolberg, Street and Mangasarian."
    )
example = load_breast_cancer(as_frame=True).data[["mean radius", "mean concavity", "mean texture"]]
table, notes = read_table(data or example, columns)
train, held_out = train_test_split(table, test_size=0.4, random_state=seed)

for note in notes:
    print(f"Note: {note}")
notebook.say(
    f"We use {table.shape[1]} columns. Of {len(table):,} rows, {len(train):,} are for training "
    f"and {len(held_out):,} are held out."
)
train.head()

# %% [markdown]
# ## Train a GAN
#
# `ge.fit_gan` needs no tuning, and works in the table's own units. It checks itself on some
# training rows that it keeps back, by trying to tell them from its samples. An accuracy near 0.5
# means that it can only guess.

# %%
gan = ge.fit_gan(train, rng=seed)
notebook.say(str(gan.held_out))

# %% [markdown]
# ## Refine its samples
#
# A discriminator estimates how much likelier each generated row is under the real data than under
# the model, and rows are kept in proportion to that ratio. If it finds nothing to repair, `refine`
# says so and keeps every row. That is common when the model is good and the real rows are few.
#
# The result gives the reverse KL before and after, measured on the held-out rows. It also gives the
# *likelihood gain*, which is positive if the resampling made those rows likelier.

# %%
result = ge.refine(train, gan, n=rows, held_out=held_out, rng=seed)
notebook.record(gan=result.to_dict())
result

# %%
notebook.figure(result.figure(), "refined_gan")

# %% [markdown]
# ## Refine anyone's model
#
# `refine` needs only rows. These come from a crude model, one Gaussian with the table's mean and
# covariance, which knows nothing of skew, clusters or impossible values.

# %%
draws = np.random.default_rng(seed).multivariate_normal(train.mean(), train.cov(), 10 * rows)
crude = ge.refine(
    train, pd.DataFrame(draws, columns=table.columns), n=rows, held_out=held_out, rng=seed
)
notebook.record(gaussian=crude.to_dict())
crude

# %%
notebook.figure(crude.figure(), "refined_gaussian")

# %% [markdown]
# ## Keep the rows
#
# `to_frame()` gives the refined rows under the table's column names, and `save` writes them.
# With `data` and an output folder, they go to `24_refined.csv`.

# %%
if data and (path := notebook.output_path("refined.csv")):
    result.save(path)
result.to_frame().head()

# %% [markdown]
# Next, [notebook 25](25_table_synthesisers.ipynb) compares four ways to make a synthetic table,
# with categories and gaps.
