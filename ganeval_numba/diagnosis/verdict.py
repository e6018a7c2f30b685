"""The two or three sentences that open a card: how good, where worst, and whether it copies."""

from collections.abc import Mapping, Sequence

from ganeval_numba.base.results import Score
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.finding import DISCLOSURES, Finding

# How often a classifier picks the generated sample, up to which the words hold.
_GRADES = (
    (0.6, "are close to real ones"),
    (0.75, "differ noticeably from real ones"),
    (0.9, "are fairly easy to tell from real ones"),
    (1.0, "are easy to tell from real ones"),
)
# A precision or a recall this far under its floor outweighs the first of those.
_FAR_BELOW = 0.1


def verdict(
    findings: Sequence[Finding],
    scores: Mapping[str, Score],
    *,
    opening: str,
    on_copying: str,
    unit: str = "rows",
) -> str:
    """Put the sentences together. ``opening`` stands first if nothing is wrong with the samples."""
    faults = [each for each in findings if each.fault not in DISCLOSURES]
    if _is_classifier_blind(scores):
        scores = {name: score for name, score in scores.items() if name != "detection"}
    measured = _measured(scores, unit)
    if not faults:
        return " ".join(filter(None, [opening, measured and words.sentence(measured), on_copying]))
    area = scores.get("detection")
    grade = "differ from real ones"
    if area is not None and area.status == "ok":
        grade = next(text for most, text in _GRADES if area.value <= most)
        grade = "have a fault" if area.value < 0.45 else grade
    worst = next((each for each in faults if each.fault != "different"), faults[0])
    which = "The fault found" if len(faults) == 1 else f"The largest of {len(faults)} faults"
    which = which if worst is faults[0] else "The largest fault that could be located"
    title, evidence = map(words.continued, (worst.headline, worst.evidence))
    share = f", in about {words.percent(worst.size)} of the {unit}," if worst.size else ""
    # Evidence about one column opens with its name, and so says all that the title does. So
    # does that of a difference which was not located.
    is_whole = worst.fault == "different" or (len(worst.columns) == 1 and evidence[0] == "'")
    told = evidence if is_whole else f"{title}: {evidence}"
    return " ".join(
        [
            words.sentence(": ".join(filter(None, [f"the generated {unit} {grade}", measured]))),
            f"{which}{share} is that {words.first_sentence(told)}",
            on_copying,
        ]
    )


def _is_classifier_blind(scores: Mapping[str, Score]) -> bool:
    """Whether it calls the samples close to real ones, though their neighbours show otherwise."""
    area, shares = scores.get("detection"), (scores.get(name) for name in ("precision", "recall"))
    return (
        area is not None
        and area.value <= _GRADES[0][0]
        and any(
            each.interval[1] < each.floor - _FAR_BELOW
            for each in shares
            if each and each.status == "ok" and each.interval and each.floor
        )
    )


def _measured(scores: Mapping[str, Score], unit: str) -> str:
    """Return the plainest measure of how the samples stand beside real ones."""
    sound = {name: score for name, score in scores.items() if score.status != "unreliable"}
    if area := sound.get("detection"):
        return (
            f"shown one real and one generated {unit.removesuffix('s')}, a classifier picks the "
            f"generated one {words.percent(area.value)} of the time, where guessing gives 50 %"
        )
    precision, recall = sound.get("precision"), sound.get("recall")
    if precision and recall and precision.floor is not None and recall.floor is not None:
        return (
            f"{words.percent(precision.value)} of the generated {unit} lie among real ones and "
            f"{words.percent(recall.value)} of the real {unit} among generated ones, where a "
            f"perfect model scores {words.percent(precision.floor)} and "
            f"{words.percent(recall.floor)}"
        )
    if kl := sound.get("reverse_kl"):
        least = "at least " * (kl.status == "lower bound")
        return f"the reverse KL is {least}{words.number(kl.value, 2)}, where a perfect model's is 0"
    return ""
