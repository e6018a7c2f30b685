"""``evaluate``: from whatever holds two sets of samples to their scorecard."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ganeval_numba.core.checks import Seed, as_count, as_labels, as_rng, as_samples
from ganeval_numba.core.errors import InputError
from ganeval_numba.inputs.extractors.choice import ExtractorLike, load_extractor
from ganeval_numba.inputs.loading import Source, load_samples
from ganeval_numba.inputs.samples import Samples, make_comparable
from ganeval_numba.metrics.distance.moments import Moments
from ganeval_numba.scorecard.card import InputRecord, Scorecard
from ganeval_numba.scorecard.diagnosis.reading import diagnose, not_diagnosed
from ganeval_numba.scorecard.export import text_table
from ganeval_numba.scorecard.reference import Outcome, Reference, prepare, score_model
from ganeval_numba.scorecard.table import select
from ganeval_numba.scorecard.trial import Plan


def evaluate(
    real: Source | Moments,
    fake: Source | Moments,
    *,
    metrics: str | Iterable[str] | None = None,
    train: Source | None = None,
    real_labels: ArrayLike | None = None,
    fake_labels: ArrayLike | None = None,
    probabilities: ArrayLike | None = None,
    extractor: ExtractorLike | None = None,
    k: int = 5,
    intervals: bool = True,
    floors: bool | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> Scorecard:
    """Score generated samples against real ones, with intervals and real-against-real floors.

    A metric that cannot run on this input is listed in ``skipped`` with the reason. Metrics that
    need the same distances share one pass over them.

    Parameters
    ----------
    real, fake
        Arrays, DataFrames, paths or anything else that ``load_samples`` takes or returns. A mean
        and covariance, from a file or as ``Moments``, are enough for FID.
    metrics
        Names of metrics, families (``"prdc"``) or groups (``"diversity"``), or ``"default"`` or
        ``"all"``. ``ganeval metrics`` lists them.
    train
        The rows that the model learnt from, for the generalisation metrics. ``real`` should then
        be held out from training.
    real_labels, fake_labels
        Each row's class, for the class-conditional metrics.
    probabilities
        A classifier's p(class | row) for each generated row, for the Inception Scores.
    extractor
        What turns images or texts into features.
    k
        The neighbour that sets each ball's radius in precision, recall, density and coverage, and
        that ``knn_entropy`` measures to.
    intervals
        Give each metric a 95 % interval for its mean value at these sample sizes. Rows are assumed
        to be independent.
    floors
        Also score real rows in the model's place, and diagnose the model's faults. By default,
        whenever there are intervals.

    Raises
    ------
    InputError
        If an input cannot be used, or none of the metrics can run on it.
    """
    plan = make_plan(metrics, k, rng, progress)
    sources = {"real": real, "fake": fake} | ({} if train is None else {"train": train})
    loaded = dict(zip(sources, load_all(sources.items(), extractor, progress), strict=True))
    loaded["real"] = _annotate(loaded["real"], real_labels, "real_labels", None)
    loaded["fake"] = _annotate(loaded["fake"], fake_labels, "fake_labels", probabilities)
    floors = intervals if floors is None else floors
    reference = prepare(
        loaded["real"],
        loaded.get("train"),
        [loaded["fake"]],
        plan,
        intervals=intervals,
        floors=floors,
    )
    return make_card(loaded, reference, score_model(reference, loaded["fake"]), floors=floors)


def make_plan(metrics: str | Iterable[str] | None, k: int, rng: Seed, progress: bool) -> Plan:
    """Check the settings. One integer seeds everything, so a card's JSON can record it."""
    generator = as_rng(rng)
    seed = generator.integers(2**31) if generator is rng else rng
    return Plan(
        tuple(select(metrics)), as_count(k, "k"), as_count(seed, "rng", minimum=0), progress
    )


def load_all(
    sources: Iterable[tuple[str, Any]], extractor: ExtractorLike | None, progress: bool
) -> list[Samples]:
    """Load each source, and match it to the first. Data in memory takes the name paired with it."""
    extractor = None if extractor is None else load_extractor(extractor)
    loaded: list[Samples] = []
    for name, source in sources:
        if isinstance(source, Moments):
            source = Samples(name, statistics=source)
        samples = load_samples(source, name=name, extractor=extractor, progress=progress)
        if samples.rows is not None and samples.rows < 2:
            raise InputError(f"{samples.name} has only {samples.rows} row: at least 2 are needed.")
        for earlier in _standards(loaded, samples):
            samples = make_comparable(earlier, samples)
        loaded.append(samples)
    return loaded


def make_card(
    samples: Mapping[str, Samples], reference: Reference, outcome: Outcome, *, floors: bool
) -> Scorecard:
    """Put one model's outcome together with the record of its inputs and settings."""
    if not outcome.scores:
        reasons = text_table.remarks({name: [why] for name, why in outcome.skipped.items()})
        raise InputError(f"No metric can run on {samples['fake'].name}. {' '.join(reasons)}")
    notes = [note for side in samples.values() for note in side.notes]
    if extractor := samples["real"].extractor or samples["fake"].extractor:
        notes.append(f"Features from {extractor}: values from different extractors do not compare.")
    plan = reference.plan
    if floors:
        train = samples["train"].features if "train" in samples else None
        diagnosis = diagnose(samples["real"].features, samples["fake"].features, train, plan.seed)
    else:
        diagnosis = not_diagnosed("It comes with the floors, which were not computed.")
    return Scorecard(
        outcome.scores,
        outcome.skipped,
        {
            role: InputRecord(side.name, side.rows, side.width, side.extractor, side.fingerprint)
            for role, side in samples.items()
        },
        {
            "metrics": [metric.name for metric in plan.metrics],
            "k": plan.k,
            "intervals": bool(reference.intervals),
            "floors": bool(floors),
            "rng": plan.seed,
        },
        tuple(dict.fromkeys([*notes, *reference.notes])),
        diagnosis=diagnosis.findings,
        reading=diagnosis.reading,
        details=outcome.details,
        samples=samples,
    )


def _standards(loaded: list[Samples], new: Samples) -> list[Samples]:
    """Return the first set, and the first with column names or an extractor if ``new`` has one.

    So the other sets agree with one another even where the real set records neither.
    """
    named = [side for side in loaded if side.column_names and new.column_names]
    extracted = [side for side in loaded if side.fingerprint and new.fingerprint]
    return list(dict.fromkeys([*loaded[:1], *named[:1], *extracted[:1]]))


def _annotate(
    samples: Samples, labels: ArrayLike | None, name: str, probabilities: ArrayLike | None
) -> Samples:
    if labels is None and probabilities is None:
        return samples
    if samples.features is None:
        raise InputError(f"{samples.name} holds only statistics, so it has no rows to label.")
    rows = len(samples.features)
    if labels is not None:
        samples = replace(samples, labels=as_labels(labels, name, size=rows))
    if probabilities is not None:
        table = as_samples(probabilities, "probabilities")
        if len(table) != rows:
            raise InputError(f"probabilities has {len(table)} rows, but fake has {rows}.")
        samples = replace(samples, probabilities=table)
    return samples
