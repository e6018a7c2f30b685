"""How a card's scores were made, in a sentence for the methods section of a paper."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from ganeval_numba.data.extractors.hugging_face import describe_extractor

if TYPE_CHECKING:
    from ganeval_numba.scorecard.card import InputRecord, Scorecard


def protocol(cards: Collection["Scorecard"], each: str = "") -> str:
    """Describe one card, or several of one evaluation: one for ``each`` model or run."""
    card = max(cards, key=len)
    real, fake, settings = card.inputs["real"], card.inputs["fake"], card.settings
    counts = " or ".join(sorted({_count(one.inputs["fake"].rows) for one in cards}))
    training = f" and {_set(card.inputs['train'], 'training')}" if "train" in card.inputs else ""
    takes_k = any("k" in card.metric(name).takes for name in card)
    options = [*[f"k = {settings['k']} neighbours"] * takes_k, f"random seed {settings['rng']}"]
    sentences = [
        f"We scored {counts} generated samples{each and f' per {each}'} against "
        f"{_set(real, 'real')}{training}, in {real.features:,} "
        f"dimension{'s' * (real.features != 1)}, using ganeval_numba {card.version} with "
        f"{' and '.join(options)}."
    ]
    if extractor := real.extractor or fake.extractor:
        sentences.append(f"Features are {describe_extractor(extractor)}.")
    if settings.get("scale"):
        sentences.append("For distances, each column was standardised by the real one.")
    if settings.get("chain"):
        sentences.append("The generated samples are what remained after thinning a Markov chain.")
    if rows := settings.get("pairwise_rows"):
        sentences.append(
            f"Metrics that compare samples one by one used {rows:,} of each large set."
        )
    for role in settings.get("stored_moments", ()) if "fid" in card else ():
        side = "generated" if role == "fake" else role
        sentences.append(f"FID used the mean and covariance stored with the {side} samples.")
    if "target" in settings:
        sentences.append(f"Usefulness is for predicting the column {settings['target']}.")
    return " ".join(sentences)


def _count(rows: int | None) -> str:
    return "the saved statistics of" if rows is None else f"{rows:,}"


def _set(record: "InputRecord", role: str) -> str:
    return f"{_count(record.rows)} {role} samples"
