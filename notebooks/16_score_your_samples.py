# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Score your own samples
#
# **Question.** How good is your own model, how sure is that, and what is wrong with it?
#
# **Answer.** Give this notebook a file of real samples and one of generated samples. It scores
# them, and shows the columns and rows that are to blame. With no files, it runs an example in which
# we planted two faults. The scorecard finds both: a category that holds a third of the real rows is
# missing, and 10 % of the generated rows are copies.
#
# Set the two paths in the next cell, or from a shell:
#
# ```
# papermill notebooks/16_score_your_samples.ipynb scored.ipynb \
#     -r real_path real.csv -r fake_path generated.csv
# ```
#
# `-r` keeps a path as text even if it looks like a number. Each path may be a table, an npy or npz
# file, a folder or zip file of images, or a txt file with one text on each line. A table may hold
# numbers, categories, booleans, dates and gaps.

# %% tags=["parameters"]
real_path = ""  # real samples; leave both paths empty to see an example
fake_path = ""  # generated samples
train_path = ""  # optional: what the model learnt from, to check for copies
extractor = ""  # for images or texts, such as fd-dinov2; empty takes the default
labels = ""  # optional: the column of class labels
types = []  # optional: kinds of columns, as the next section shows
ignore = []  # optional: columns to leave out
target = ""  # optional: a column that the generated rows should teach a predictor
scale = ""  # standard puts all columns on one scale, as a named table is; none keeps the units
metrics = "default"  # names or groups from `ganeval metrics`, separated by commas
seed = 0  # for the floors and the intervals
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import contextlib
import tempfile

import numpy as np
import pandas as pd
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("16_score_your_samples", globals())

# %% [markdown]
# ## Read the files
#
# `load_samples` reads each path, and notes whatever it skipped or assumed. If it asks for an
# option, such as `decimal` or `value_range`, add that to `options`. An item of `types` reads like
# `"zip=category"` or `"born=date"`.

# %%
if not all("=" in item for item in types):
    raise ge.InputError(f"Each of types must read like 'zip=category', unlike {types!r}.")
options = {
    "extractor": extractor or None,
    "labels": labels or None,
    "types": dict(map(str.strip, item.rsplit("=", 1)) for item in types),
    "ignore": ignore,
}


def load(*paths: str) -> list[ge.inputs.Samples | None]:
    """Read the real set, and then the others as it was read."""
    first = ge.inputs.load_samples(paths[0], **options)
    others = (ge.inputs.load_samples(p, like=first, **options) if p else None for p in paths[1:])
    return [first, *others]


# %% [markdown]
# With no paths, we make up a table of boxes and write it to three files, as untidy as real ones.


# %%
def example(kinds: int, rng: np.random.Generator) -> pd.DataFrame:
    """Draw 600 boxes of so many kinds."""
    kind = np.arange(600) % kinds
    sizes = np.array([[30, 20, 10], [60, 20, 20], [45, 45, 5]])[kind] * rng.normal(1, 0.1, (600, 3))
    boxes = pd.DataFrame(sizes.round(2), columns=["length", "width", "depth"])
    boxes["kind"] = np.array(["carton", "crate", "tray"])[kind]
    boxes["weight"] = np.where(rng.random(600) < 0.1, np.nan, sizes.prod(axis=1).round() / 1000)
    boxes["packed"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(366, size=600), "D")
    return boxes


def load_example() -> list[ge.inputs.Samples | None]:
    """Write real, generated and training boxes to files, and read those."""
    rng = np.random.default_rng(seed)
    held_out, learnt, generated = example(3, rng), example(3, rng), example(2, rng)
    generated[:60] = learnt[learnt["kind"] != "tray"][:60].to_numpy()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        held_out.to_csv("real.csv")
        learnt.to_csv("train.csv", index=False)
        generated.iloc[:, ::-1].to_csv("generated.csv", sep=";", decimal=",", index=False)
        return load("real.csv", "generated.csv", "train.csv")


# %%
if real_path and fake_path:
    real, fake, train = load(real_path, fake_path, train_path)
elif real_path or fake_path or train_path:
    raise ge.InputError("Give both real_path and fake_path, or no path at all for the example.")
else:
    real, fake, train = load_example()
    notebook.say(
        "No paths were given, so this is an example: the real boxes are of three kinds, the model "
        "has learnt only two, and a tenth of its rows are copies. One file has an index column. "
        "Another has semicolons, decimal commas and its columns in another order."
    )

print(*(samples for samples in (real, fake, train) if samples is not None), sep="\n")

# %% [markdown]
# ## The scorecard
#
# Start with the *verdict*, and the *reading* below it, which names each fault. Then compare
# each value with its *floor*, which is what real rows score in the model's place. No model can be
# expected to beat the floor. The interval says how far the value could move with other samples of
# this size. [Notebook 14](14_metric_tour.ipynb) explains the general metrics, and
# [notebook 25](25_table_synthesisers.ipynb) those for tables.

# %%
settings = {"metrics": metrics, "target": target or None, "scale": scale or None, "rng": seed}
card = ge.evaluate(real, fake, train=train, **settings)
notebook.record(scorecard=card.to_dict())
real, fake = card.samples["real"], card.samples["fake"]  # now with their columns in one order
card

# %% [markdown]
# ## Which columns are wrong?
#
# The worst come first. `shape` scores a column alone and `relations` its pairs with the others,
# each from 0 to 1, where higher is better. The two `gaps` columns give the shares of empty cells,
# and `unseen` the share of generated cells outside the real range or categories. `detection_clue`
# is how much the column helps a classifier to tell the two sets apart.

# %%
if card.columns.empty:
    notebook.say("These samples have no columns to show one by one.")
else:
    notebook.table(card.columns.head(20), "worst_columns")
    worst = card.columns.index[:6]
    notebook.figure(ge.plots.columns_plot(real.to_frame(), fake.to_frame(), worst), "columns")

# %% [markdown]
# ## Which relations are wrong?
#
# The first two maps show how strongly each pair of columns is related, from 0 for not at all to 1.
# The third shows how far each pair's score falls short of its floor. A pair also falls short if its
# relation has changed its form, or if either of its columns is wrong by itself.

# %%
if "pair_relations" in card.details:
    notebook.figure(ge.plots.relations_plot(card.details["pair_relations"]), "relations")
else:
    notebook.say("This needs a table of several columns, and `pair_relations` among the metrics.")

# %% [markdown]
# ## Where do the sets differ?
#
# We draw both sets in two dimensions. Such a view cannot show that the sets agree, but it often
# shows how they differ.

# %%
if real.features is None or fake.features is None:
    notebook.say("A file of statistics has no rows to draw.")
else:
    notebook.figure(ge.plots.projection_plot(real, fake, rng=seed), "two_sets")

# %% [markdown]
# ## Which rows are copies?
#
# These are the six generated rows that lie closest to a training row, each with its original. Some
# pair is always the closest, so let the scorecard decide whether there are more than chance
# explains.

# %%
source = card.samples.get("train", real)
if "copied_rows" in card.details:
    pairs = card.details["copied_rows"].closest(6)
elif "nearest_training_rows" in card.details:
    pairs = card.details["nearest_training_rows"].closest(fake.rows)
    pairs = pairs.drop_duplicates("train_row").head(6)
else:
    pairs = pd.DataFrame({"fake_row": [], "train_row": []})
    notebook.say("This needs a table or `train_path`, and a metric of copying among the metrics.")

# %%
shown = []
for copy, original in zip(pairs["fake_row"], pairs["train_row"], strict=True):
    shown += [(fake, copy), (source, original)]
names = [f"{samples.name}, {samples.row_name(row)}" for samples, row in shown]
if shown and fake.picture and source.picture:
    pictures = np.array([Image.fromarray(s.picture(row)).resize((96, 96)) for s, row in shown])
    grid = ge.plots.sample_grid({"Generated": pictures[::2], "Training": pictures[1::2]})
    notebook.figure(grid, "copies")
if shown and not card.columns.empty:
    cells = pd.concat(samples.to_frame().iloc[[row], :20] for samples, row in shown)
    notebook.table(cells.astype(str).set_axis(pd.Index(names, name="closest pairs")), "copies")
else:
    print(*map("{} lies nearest to {}".format, names[::2], names[1::2]), sep="\n")

# %% [markdown]
# ## Which rows are to blame?
#
# Each real row has a ball that reaches to its fifth nearest real neighbour. A generated row outside
# all the balls is unrealistic, and a ball with no generated row in it marks something that the
# model does not produce. A few of each occur by chance, as the floors above show.

# %%
if "prdc" in card.details:
    balls = card.details["prdc"]
    unrealistic, uncovered = np.flatnonzero(~balls.realistic), np.flatnonzero(~balls.covered)
    notebook.record(unrealistic_rows=len(unrealistic), uncovered_rows=len(uncovered))
    notebook.say(
        f"{len(unrealistic):,} of the {fake.rows:,} generated rows ({1 - balls.precision:.1%}) "
        f"are unrealistic. {len(uncovered):,} of the {real.rows:,} real rows "
        f"({1 - balls.coverage:.1%}) have no generated row nearby. The first of each:"
    )
    print("Unrealistic:", ", ".join(fake.row_name(row) for row in unrealistic[:5]) or "none")
    print("Not covered:", ", ".join(real.row_name(row) for row in uncovered[:5]) or "none")
else:
    notebook.say("This needs the rows of both sets, and `prdc` named among the metrics.")

# %% [markdown]
# ## Keeping the results
#
# `card.to_frame()` gives the scores as a DataFrame and `card.save("scores.json")` keeps them.
# `ge.write_html(card, "scores.html")` writes one page that you can send to others: unlike this
# notebook, it shows no real row.
# `ganeval score` prints the same without a notebook, and `ganeval compare` ranks several models.
#
# Next, [notebook 17](17_two_sample_tests.ipynb) tests whether two sets of samples differ at all.
