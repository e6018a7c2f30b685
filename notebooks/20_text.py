# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Scoring generated text
#
# **Question.** How can generated text be scored, when there is no single right answer?
#
# **Answer.** It takes several scores, because each is fooled by something. Reversing the words of a
# summary leaves its ROUGE-1, a count of shared words, unchanged. A model that recites its training
# sentences covers about 95 % of the real ones, and only the scores of repetition and copying expose
# it. A random bag of words gets a precision above 0.9.
#
# Each score looks at one side of a text: the words that it shares with a reference, what it means,
# or how much it repeats. We try them on real prose, the docstrings of SciPy, with models so simple
# that we know what is wrong with each.
#
# **This notebook needs the `text` extra** (`pip install ".[text]"`), and downloads a 90 MB
# sentence model on its first run.

# %% tags=["parameters"]
n_documents = 60  # docstrings to summarise
n_sentences = 200  # sentences in each set: training, real, and each generator's
model = "sentence-transformers/all-MiniLM-L6-v2"  # embeds the sentences
seed = 0  # for the split, the generators and the intervals
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
from ganeval_numba.base.errors import require

for module in ("sacrebleu", "rouge_score", "sentence_transformers"):
    require(module, "text")

# %%
import re
import textwrap

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import ganeval_numba as ge
from ganeval_numba.companion.figures.scores import estimate_panels
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.faults import blur
from ganeval_numba.datasets.prose import markov_sentences, scipy_articles
from ganeval_numba.inputs import load_extractor
from ganeval_numba.metrics import (
    answer_agreement,
    bleu,
    captioning_bleu,
    distinct_n,
    embedding_distance,
    rouge,
    self_bleu,
    summary_stability,
)
from ganeval_numba.models import load_digits

notebook = Notebook("20_text", globals())
rng = np.random.default_rng(seed)
embed = load_extractor(model)
articles = scipy_articles()


def show_first(sets: dict[str, list[str]]) -> None:
    """Print the first text of each set."""
    for name, texts in sets.items():
        print(textwrap.fill(f"{name}: {texts[0]}", 88, subsequent_indent="    "))


# %% [markdown]
# ## Summaries against a reference
#
# A docstring opens with its authors' own one-line summary. That is the reference, and the rest of
# its prose is the document. Our summarisers each pick one sentence; the last also reverses its
# words, which keeps the vocabulary and ruins the text.

# %%
documents = [article for article in articles if len(article.sentences) >= 3][:n_documents]
sources = [" ".join(document.sentences) for document in documents]
references = [document.summary for document in documents]


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=\.) ", text)


summarisers = {
    "First sentence": lambda text: sentences_of(text)[0],
    "Longest sentence": lambda text: max(sentences_of(text), key=len),
    "Last sentence": lambda text: sentences_of(text)[-1],
    "First, reversed": lambda text: " ".join(sentences_of(text)[0][:-1].split()[::-1]) + ".",
}
summaries = {name: list(map(summarise, sources)) for name, summarise in summarisers.items()}
show_first({"Reference": references, **summaries})

# %% [markdown]
# **BLEU** asks how much of the summary is in the reference. An *n-gram* is a run of $n$ words. If
# $p_n$ is the share of the summary's n-grams that the reference has, and $r$ and $c$ are the
# lengths of the reference and the summary, then
#
# $$\mathrm{BLEU} = 100 \, \min(1, e^{1 - r/c}) \, (p_1 p_2 p_3 p_4)^{1/4}.$$
#
# **ROUGE** also asks how much of the reference is in the summary, and balances the two. ROUGE-1
# counts single words, and ROUGE-L the longest sequence of words that both have in the same order.
# The **embedding distance** compares meanings instead. A neural network turns each sentence into a
# vector, its *embedding*, and the distance between two of them is $1 - \cos(a, b)$.
#
# Two more checks need no reference. **Stability** shuffles a document's sentences and expects a
# similar summary. **Answer agreement** puts the same questions to the source and to the summary.
# Ours are fill-in-the-blank questions, answered by looking the words up; a question-answering model
# can take that function's place. In the figure, ↑ means that higher is better, and ↓ that lower is.


# %%
def fill_the_blank(question: str, text: str) -> str:
    found = re.search(re.escape(question.removesuffix("___")) + r"(\w+)", text)
    return found[1] if found else ""


questions = [[f"{start}___" for start in re.findall(r"\b(\w+ \w+ )\w+", text)] for text in sources]

reference_rows = embed(references)
summary_scores = {}
for name, texts in summaries.items():
    overlap = rouge(references, texts, stem=True)
    summary_scores[name] = {
        "BLEU ↑": bleu(references, texts, lowercase=True, rng=seed),
        "ROUGE-1 ↑": overlap.rouge1,
        "ROUGE-L ↑": overlap.rouge_l,
        "Embedding distance ↓": embedding_distance(reference_rows, embed(texts)),
        "Stability ↑": summary_stability(
            [document.sentences for document in documents], summarisers[name], rng=seed
        ),
        "Answer agreement ↑": answer_agreement(sources, texts, questions, fill_the_blank),
    }
notebook.figure(estimate_panels(summary_scores), "summaries")

values = pd.DataFrame(summary_scores).map(float)
notebook.table(values.round(3), "summaries")
notebook.record(summaries=values.to_dict())

# %% [markdown]
# ROUGE-1 cannot see the reversal at all, and the embedding distance barely does. BLEU and answer
# agreement both collapse, because they depend on the order of the words.
#
# ## Free text against a corpus
#
# A generator of free text has no reference for each sample, so we compare two sets. Our generators
# are *Markov chains*, which draw each word given the last few. With no memory, a chain makes a bag
# of words, and with a long one it recites its training set. A collapsed model knows only ten
# sentences. We also score the training sentences themselves. They are real, so they show what to
# aim for on every score but the one for copying.

# %%
prose = rng.permutation([text for one in articles for text in (one.summary, *one.sentences)])
train, real = prose[:n_sentences].tolist(), prose[n_sentences : 2 * n_sentences].tolist()
generated = {
    "Training set": train,
    "Bag of words": markov_sentences(train, n_sentences, order=0, rng=rng),
    "Memory of 1 word": markov_sentences(train, n_sentences, order=1, rng=rng),
    "Memory of 4 words": markov_sentences(train, n_sentences, order=4, rng=rng),
    "Collapsed": markov_sentences(train[:10], n_sentences, order=1, rng=rng),
}
show_first(generated)

# %% [markdown]
# **Self-BLEU** scores each sample with all the others as references, so a high value means
# repetition. **Distinct-2** is the share of word pairs that are different, so a low value does.
# Neither sees nonsense.
#
# Once the sentences are embedded, the metrics of [notebook 14](14_metric_tour.ipynb) apply too.
# **KID** is a distance between the two sets. **Precision** is the share of generated sentences that
# lie among real ones, and **coverage** the share of real ones with a generated one nearby.
# **Authenticity** is the share that are not suspiciously near a training sentence, so 0 means
# copying.

# %%
real_rows, train_rows = embed(real), embed(train)
metrics = ["kid", "prdc", "authenticity"]
set_scores = {}
for name, texts in generated.items():
    card = ge.evaluate(real_rows, embed(texts), train=train_rows, metrics=metrics, rng=seed)
    set_scores[name] = {
        "Self-BLEU": self_bleu(texts),
        "Distinct-2": distinct_n(texts, n=2),
        "KID ↓": card["kid"],
        "Precision ↑": card["precision"],
        "Coverage ↑": card["coverage"],
        "Authenticity (%)": card["authenticity"],
    }
notebook.figure(estimate_panels(set_scores), "generators")

values = pd.DataFrame(set_scores).map(float)
notebook.record(generators=values.to_dict())
reciter = values["Memory of 4 words"]
notebook.say(
    f"The chain with a memory of 4 words covers {reciter['Coverage ↑']:.0%} of the real sentences, "
    f"and its authenticity is {reciter['Authenticity (%)']:.1f} %."
)

# %% [markdown]
# The bag of words is nonsense, yet its precision is high. This embedding reflects what a sentence
# is about far more than whether it is grammatical, so always read some samples too.
#
# ## Text as a judge of images
#
# Captioning BLEU scores a text-to-image model: caption its images, and compare each caption with
# the prompt. Here the images are handwritten digits, a nearest-neighbour classifier writes the
# captions, and blur stands for a poor generator.

# %%
known, digits = load_digits(rng=seed).split(1500)
reader = KNeighborsClassifier(1).fit(known.rows, known.labels)
prompts = [f"a handwritten digit {label}" for label in digits.labels]


def caption(image: np.ndarray) -> str:
    return f"a handwritten digit {reader.predict(image.reshape(1, -1))[0]}"


sharp = captioning_bleu(prompts, digits.images, caption, rng=seed)
blurred = captioning_bleu(prompts, blur(digits, 1.5).images, caption, rng=seed)
notebook.record(captioning_bleu={"real": sharp.value, "blurred": blurred.value})
notebook.say(
    f"Real digits score {sharp:.1f}, which is this captioner's ceiling. Blurred ones score "
    f"{blurred:.1f}."
)

# %% [markdown]
# Next, [notebook 21](21_human_studies.ipynb) asks people to be the judges.
