# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Score, repair and audit a synthetic table
#
# **Question.** A synthesiser has made a poor copy of a table. What is wrong with it, can that be
# mended without retraining, and is the result safe to share?
#
# **Answer.** In the default run, the card finds that the synthesiser has lost the relations between
# columns, and a classifier picks out its rows 81 % of the time. Keeping the best 500 of its 20,000
# rows brings that to about 60 %, where guessing gives 50 %. An attack on those rows finds no more
# training rows than chance explains, while it finds most of them from blurred copies.
#
# The three steps rest on the report's one idea, the ratio of the generated to the real density.
# Its mean is a score. Choosing rows by it repairs the model. And if it is higher at the training
# rows than at other real rows, the model gives them away.
#
# The default table is the Palmer penguins (Horst, Hill and Gorman, 2020; CC0). Set `data` to a file
# of your own: categories, dates and gaps need no preparation.

# %% tags=["parameters"]
data = ""  # a table file; empty takes the penguins
generated = 20000  # rows that the synthesiser makes
kept = 500  # rows that the repair keeps
seed = 0  # for the split, the synthesiser, the repair and the scores
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import ganeval_numba as ge
from ganeval_numba.companion.figures.scores import scores_figure
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.penguins import load_penguins
from ganeval_numba.datasets.synthesisers import gaussian_copula, noisy_copies

notebook = Notebook("27_score_repair_audit", globals())

# %% [markdown]
# ## Score
#
# The synthesiser is a *Gaussian copula*, which keeps each column's values and one correlation for
# each pair. It learns from `train`. No fit ever sees the rows of `held_out`, so they can judge.

# %%
table = ge.inputs.load_samples(data or load_penguins(), name=data or "penguins").to_frame()
train, held_out = train_test_split(table, test_size=0.6, random_state=seed)
fake = gaussian_copula(train, generated, rng=seed)

evaluator = ge.Evaluator(held_out, train, metrics=["reverse_kl", "table"], rng=seed)
cards = {"As generated": evaluator.score(fake[:kept])}
cards["As generated"]

# %% [markdown]
# ## Repair
#
# `refine` learns the ratio from the training rows, and keeps the generated rows that bring the
# whole closest to them. It changes no row, and it drops copies of real ones.

# %%
result = ge.refine(train, fake, n=kept, rng=seed, held_out=held_out)
notebook.record(repair=result.to_dict())
result

# %% [markdown]
# A repair must be judged by more than the measure that it aims at, so we score the kept rows
# afresh. The red marks are the *floors*, which real rows score in the model's place.

# %%
cards["Repaired"] = evaluator.score(result.to_frame())
questions = {
    "reverse_kl": "Reverse KL, nats\n(lower is better)",
    "detection": "Can be told apart\n(½ is best)",
    "pair_relations": "Pairs match\n(higher is better)",
    "column_shapes": "Columns match\n(higher is better)",
}
notebook.figure(scores_figure(cards, questions), "scores")
notebook.record(
    scores={name: {key: card[key].value for key in card} for name, card in cards.items()}
)
print(cards["Repaired"].verdict)

# %% [markdown]
# ## Audit
#
# Could someone who holds the generated rows tell whether a penguin was in the training set? The
# audit plays that attacker. It ranks training and held-out rows together, and counts the training
# rows that it finds while it wrongly picks 10 % of the others. Guessing finds 10 %.
#
# The repair looked at the training rows, so its output needs the audit as much as the model's does.
# For contrast we add a model that only blurs the training rows.

# %%
releases = {
    "As generated": fake[:kept],
    "Repaired": result.to_frame(),
    "Blurred copies": noisy_copies(train, kept, noise=0.2, rng=seed),
}
audits = {
    name: ge.audit(train, rows, held_out=held_out, rng=seed) for name, rows in releases.items()
}
found = pd.DataFrame(
    [(each.value, *each.interval, each.leaks) for each in audits.values()],
    index=pd.Index(audits, name="rows"),
    columns=["found", "low", "high", "leaks"],
)
notebook.table(found.round(2), "audits")
notebook.figure(audits["Blurred copies"].figure(), "attack")

# %% [markdown]
# An audit can show a leak, but never that there is none: a stronger attack may find more.
#
# ## The same repair on images
#
# `refine` takes images too, and hands back those that it keeps as they were given. Here a crude
# model of 8 × 8 digits draws from one Gaussian for each class.

# %%
digits, rng = load_digits(), np.random.default_rng(seed)
learnt, unseen, classes, _ = train_test_split(
    digits.data / 16, digits.target, test_size=0.4, random_state=seed
)
classes = [learnt[classes == digit] for digit in range(10)]
draws = np.vstack([rng.multivariate_normal(own.mean(0), np.cov(own.T), 800) for own in classes])
learnt, unseen, draws = (
    side.clip(0, 1).reshape(-1, 8, 8) for side in (learnt, unseen, rng.permutation(draws))
)

options = {"extractor": "pixels:8", "rng": seed}
chosen = ge.refine(learnt, draws, n=len(unseen), held_out=unseen, **options)
images = {
    "Real": learnt[: len(unseen)],
    "As generated": draws[: len(unseen)],
    "Repaired": chosen.samples,
}
notebook.figure(
    ge.plots.sample_grid({name: own[:20] for name, own in images.items()}, columns=20), "digits"
)

judge = ge.Evaluator(unseen, metrics=["fid", "precision", "recall"], intervals=False, **options)
values = {name: judge.score(own).to_frame()["value"] for name, own in images.items()}
notebook.table(pd.DataFrame(values).T.rename_axis(index="images", columns=None).round(2), "digits")
notebook.say(f"The verdict of `refine` on these images is “{chosen.verdict}”.")

# %% [markdown]
# The gain is modest. The kept digits are more varied, and their FID is nearer to that of real ones,
# but they are just as noisy. Choosing among samples cannot supply detail that none of them has.
#
# Next, [notebook 28](28_conditions_and_sequences.ipynb) scores models that are given some columns,
# and models of series.
