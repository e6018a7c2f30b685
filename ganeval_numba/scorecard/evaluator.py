"""``Evaluator``: the one way from samples to a scorecard or a comparison."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ganeval_numba.core.chains import LOOKS_LIKE_A_CHAIN, looks_like_a_chain, thinned_chain
from ganeval_numba.core.checks import (
    Seed,
    as_choice,
    as_count,
    as_labels,
    as_number,
    as_rng,
    as_samples,
)
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.matching import match_to_all
from ganeval_numba.core.moments import Moments
from ganeval_numba.core.progress import progress_bar
from ganeval_numba.core.results import Score
from ganeval_numba.core.samples import Samples
from ganeval_numba.core.swamping import swamping_note
from ganeval_numba.core.tables.encoding import Encoding
from ganeval_numba.core.workers import run_tasks
from ganeval_numba.inputs.extractors.choice import ExtractorLike, load_extractor
from ganeval_numba.inputs.loading import Source, load_samples
from ganeval_numba.metrics.catalogue import MetricChoices, select
from ganeval_numba.metrics.trial import Plan, Side
from ganeval_numba.scorecard.card import InputRecord, Scorecard
from ganeval_numba.scorecard.diagnosis.reading import Diagnosis, diagnose, not_diagnosed
from ganeval_numba.scorecard.differences import Entry, differences
from ganeval_numba.scorecard.entrants import at_equal_sizes, by_name, for_each
from ganeval_numba.scorecard.export import text_table
from ganeval_numba.scorecard.ranking import Comparison
from ganeval_numba.scorecard.reference import Outcome, Reference
from ganeval_numba.scorecard.thinning import ThinningReference


class Evaluator:
    """Scores any number of models against one real set, whose share of the work is done once.

    A metric that cannot run on an input is listed in the card's ``skipped``, with the reason.
    Metrics that need the same distances share one pass over them.

    Parameters
    ----------
    real
        An array, a DataFrame, a path or anything else that ``load_samples`` takes or returns. A
        mean and covariance, from a file or as ``Moments``, are enough for FID. An array is not
        copied, so leave it unchanged while the evaluator is in use.
    train
        The rows that the model learnt from, for the generalisation metrics. ``real`` should then
        be held out from training.
    metrics
        Names of metrics, families (``"prdc"``) or groups (``"diversity"``), or ``"default"`` or
        ``"all"``; ``ganeval metrics`` lists them. A function ``f(real, fake) -> float`` of two
        arrays is scored under its own name, and counts as better nearer to its floor unless
        :class:`~ganeval_numba.metrics.Metric` declares otherwise. Of more than 250,000 rows, the
        default metrics that compare rows one by one use 50,000; named metrics use them all.
    intervals
        Give each metric a 95 % interval for its mean value at these sample sizes. Rows are assumed
        to be independent, unless ``chain`` is set.
    floors
        Also score real rows in the model's place, and diagnose the model's faults. By default,
        whenever there are intervals.
    real_labels
        Each real row's class, for the class-conditional metrics.
    target
        A column of a table, for the usefulness of the generated rows in predicting it.
    types, ignore
        The kinds of a table's columns, such as ``{"zip": "category"}``, where they would be read
        otherwise, and the columns to leave out.
    scale
        ``"standard"`` centres and scales every column by the real one. A real table with
        categories, dates or gaps is always scaled; other samples keep their units by default.
    chain
        The generated rows are successive draws of a Markov chain, or of several, shaped (chains,
        draws, features). They are thinned until they count as independent, with a note.
    extractor
        What turns images or texts into features.
    k
        The neighbour that the metrics based on neighbours measure to.
    **reading
        Other options of ``load_samples``, such as ``header``, ``decimal`` or ``keep_index``.

    Examples
    --------
    >>> import ganeval_numba as ge
    >>> truth = ge.report_mixture()
    >>> evaluator = ge.Evaluator(truth.sample(500, rng=0), metrics="fid")
    >>> fake = truth.sample(500, rng=1)
    >>> [round(evaluator.score(fake + [shift, 0])["fid"].value) for shift in (0, 1, 2)]
    [0, 1, 4]
    """

    def __init__(
        self,
        real: Source | Moments,
        train: Source | None = None,
        metrics: MetricChoices = None,
        intervals: bool = True,
        *,
        floors: bool | None = None,
        real_labels: ArrayLike | None = None,
        target: Hashable = None,
        types: Mapping[Any, str] | None = None,
        ignore: Iterable[str] | None = None,
        scale: str | None = None,
        chain: bool = False,
        extractor: ExtractorLike | None = None,
        k: int = 5,
        rng: Seed = 0,
        progress: bool = False,
        **reading: Any,
    ) -> None:
        # One integer seeds everything, so that a card can record it.
        generator = as_rng(rng)
        seed = as_count(generator.integers(2**31) if generator is rng else rng, "rng", minimum=0)
        metrics = list(metrics) if isinstance(metrics, Iterator) else metrics  # it is read twice
        is_default = isinstance(metrics, str | None) and metrics in (None, "default")
        self._plan = Plan(
            tuple(select(metrics)), as_count(k, "k"), seed, progress, target, is_default
        )
        self._chain = bool(chain)
        self._has_floors = bool(intervals if floors is None else floors)
        self._extractor = None if extractor is None else load_extractor(extractor)
        as_choice(scale, "scale", (None, "standard"))
        ignore = list(ignore) if isinstance(ignore, Iterator) else ignore
        self._reading = {"types": types, "ignore": ignore, **reading}
        self._sets: dict[str, Samples] = {}
        self._sets["real"] = _annotated(self._load(real, "real"), real_labels, "real_labels")
        if target is not None:
            _check_target(target, self._sets["real"])
        if self._sets["real"].is_table or target is not None:
            self._plan = self._plan.only(select(metrics, for_table=True))
        if train is not None:
            self._sets["train"] = self._load(train, "train")
        self._encoding = Encoding(self._sets["real"], self._sets.get("train"), bool(scale))
        self._sets = {role: self._encoding.apply(each) for role, each in self._sets.items()}
        self._swamping = "" if scale else swamping_note(self._sets["real"])
        sides = {role: Side(_portable(samples)) for role, samples in self._sets.items()}
        parts = sides["real"], sides.get("train"), self._plan, bool(intervals)
        self._reference = (
            ThinningReference(*parts, has_floors=self._has_floors)
            if is_default
            else Reference(*parts)
        )

    def score(
        self,
        fake: Source | Moments,
        *,
        fake_labels: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
    ) -> Scorecard:
        """Score one model's samples.

        Parameters
        ----------
        fake
            In any form that ``real`` may take.
        fake_labels
            Each generated row's class, for the class-conditional metrics.
        probabilities
            A classifier's p(class | row) for each generated row, for the Inception Scores.

        Raises
        ------
        InputError
            If the samples cannot be used, or none of the metrics can run on them.
        """
        samples = self._encoding.apply(self._load_model(fake, "fake", fake_labels, probabilities))
        return self._card(samples, self._reference.score(samples))

    def compare(
        self,
        models: Mapping[Any, Source | Moments] | Sequence[Source | Moments],
        *,
        fake_labels: ArrayLike | Mapping[Any, ArrayLike] | None = None,
        probabilities: Mapping[Any, ArrayLike] | None = None,
        alpha: float = 0.05,
        jobs: int | None = 1,
        scheduler: str | None = None,
    ) -> Comparison:
        """Rank models on each metric, and give the interval of each difference between two.

        Most metrics change with the sample size, so larger samples are thinned at random to the
        smallest one's size. Without intervals there are values but no verdicts.

        Parameters
        ----------
        models
            The samples of at least two models: a mapping from their names, or a list.
        fake_labels, probabilities
            As for :meth:`score`, for each model: a mapping from its name, or a list. One
            array of labels stands for every model.
        alpha
            The chance of calling any pair different, on any metric, when it is not. Bonferroni's
            correction spreads it over all pairs and metrics, so fewer of them give more power.
        jobs
            How many processes score models at once; None starts one per core.
        scheduler
            The address of a Dask scheduler, whose workers then score the models. It needs the
            ``cluster`` extra, and no shared disk.
        """
        alpha = as_number(alpha, "alpha", minimum=1e-9, maximum=0.5)
        jobs = None if jobs is None else as_count(jobs, "jobs")
        named = by_name(models)
        labels = for_each(named, fake_labels, "fake_labels", item_axes=1)
        tables = for_each(named, probabilities, "probabilities", item_axes=2)
        fakes: list[Samples] = []
        for name, source in named.items():
            fakes.append(self._load_model(source, name, labels.get(name), tables.get(name), fakes))
        fakes = list(map(self._encoding.apply, at_equal_sizes(fakes, self._plan.seed)))
        outcomes = dict(zip(named, self._score_all(fakes, jobs, scheduler), strict=True))
        cards = dict(zip(named, map(self._card, fakes, outcomes.values()), strict=True))

        def entries(metric: str) -> list[Entry]:
            return [
                Entry(name, card[metric], outcomes[name].spreads.get(metric))
                for name, card in cards.items()
                if metric in card
            ]

        scored = [(metric, entries(metric.name)) for metric in self._plan.metrics]
        rows = min((fake.rows for fake in fakes if fake.rows), default=0)
        return Comparison(cards, differences(scored, rows, alpha), alpha)

    def _load_model(
        self,
        source: Source | Moments,
        name: str,
        labels: ArrayLike | None,
        probabilities: ArrayLike | None,
        beside: Sequence[Samples] = (),
    ) -> Samples:
        """Load generated rows, and thin them if they are a chain."""
        # Beside real images, three axes are images too.
        has_chains = self._chain and self._sets["real"].picture is None
        samples = self._load(source, name, beside, has_chains=has_chains)
        samples = _annotated(samples, labels, "fake_labels", probabilities)
        if self._chain:
            return thinned_chain(samples)
        if looks_like_a_chain(samples):
            return replace(samples, is_serial=True).noted(LOOKS_LIKE_A_CHAIN)
        return samples

    def _load(
        self,
        source: Source | Moments,
        name: str,
        beside: Sequence[Samples] = (),
        *,
        has_chains: bool = False,
    ) -> Samples:
        """Load a set of samples, and match it to the real set and to any others ``beside`` it."""
        progress = self._plan.progress
        samples = load_samples(
            source,
            name=name,
            extractor=self._extractor,
            like=self._sets.get("real"),
            chain=has_chains,
            progress=progress,
            **self._reading,
        )
        if samples.rows is not None and samples.rows < 2:
            raise InputError(f"{samples.name} has only {samples.rows} row: at least 2 are needed.")
        return match_to_all([*self._sets.values(), *beside], samples)

    def _score_all(
        self, models: Sequence[Samples], jobs: int | None, scheduler: str | None
    ) -> list[Outcome]:
        reference = self._reference
        if scheduler is not None or jobs != 1:
            reference.prepare(like=next((m for m in models if m.statistics is None), models[0]))
            reference = copy(reference)
            reference.plan = replace(self._plan, progress=False)
        tasks = list(map(_portable, models))
        done = run_tasks(
            type(reference).score, tasks, shared=reference, jobs=jobs, scheduler=scheduler
        )
        bar = progress_bar(done, label="Models", enabled=self._plan.progress, total=len(tasks))
        return [outcome for _, outcome in sorted(bar)]

    def _card(self, fake: Samples, outcome: Outcome) -> Scorecard:
        """Put one model's outcome together with its floors, its reading and a record of the run."""
        if not outcome.scores:
            reasons = text_table.remarks({name: [why] for name, why in outcome.skipped.items()})
            raise InputError(f"No metric can run on {fake.name}. {' '.join(reasons)}")
        sets = {"real": self._sets["real"], "fake": fake} | self._sets
        notes = [note for samples in sets.values() for note in samples.notes]
        if extractor := sets["real"].extractor or fake.extractor:
            notes.append(
                f"Features from {extractor}: values from different extractors do not compare."
            )
        if self._encoding.scales:
            notes.append("For distances between rows, each column is scaled by the real one.")
        swamped = [row.name for row in self._plan.metrics if self._swamping and row.has_units]
        scores = {
            name: score.noted(self._swamping, status="unreliable") if name in swamped else score
            for name, score in outcome.scores.items()
        }
        floor_notes = list[str]()
        if self._has_floors:
            scores, floor_notes = self._reference.floors.beside(scores, fake.rows)
        else:
            scores = {name: replace(s, floor=None, floor_rows=None) for name, s in scores.items()}
        diagnosis = self._diagnose(sets, scores)
        settings: dict[str, Any] = {
            "metrics": [metric.name for metric in self._plan.metrics],
            "k": self._plan.k,
            "intervals": self._reference.intervals,
            "floors": self._has_floors,
            "rng": self._plan.seed,
            **({"scale": "standard"} if self._encoding.scales else {}),
            **({"chain": True} if self._chain else {}),
            **({} if self._plan.target is None else {"target": str(self._plan.target)}),
        }
        return Scorecard(
            scores,
            outcome.skipped,
            {role: InputRecord.of(samples) for role, samples in sets.items()},
            settings,
            tuple(dict.fromkeys([*notes, *outcome.notes, *floor_notes])),
            diagnosis=diagnosis.findings,
            reading=diagnosis.reading,
            details=outcome.details,
            samples=sets,
            # Without its function, so that the card can be pickled and saved.
            own_metrics={
                row.name: replace(row, source="")
                for row in self._plan.metrics
                if not row.is_builtin
            },
        )

    def _diagnose(self, sets: dict[str, Samples], scores: Mapping[str, Score]) -> Diagnosis:
        if not self._has_floors:
            return not_diagnosed("It comes with the floors, which were not computed.")
        plan = self._plan
        return diagnose(
            sets["real"], sets["fake"], sets.get("train"), plan.seed, scores, plan.metrics
        )


def _check_target(target: Hashable, real: Samples) -> None:
    from ganeval_numba.metrics.tabular.coding import place_of_target  # slow to import

    if real.statistics is not None or real.extractor:
        raise InputError(f"target names a column of a table, but {real.name} is not one.")
    place_of_target(target, real.frame_columns)


def _annotated(
    samples: Samples, labels: ArrayLike | None, name: str, probabilities: ArrayLike | None = None
) -> Samples:
    if labels is None and probabilities is None:
        return samples
    if samples.statistics is not None:
        raise InputError(f"{samples.name} holds only statistics, so it has no rows to label.")
    rows = samples.rows or 0
    if labels is not None:
        samples = replace(samples, labels=as_labels(labels, name, size=rows))
    if probabilities is not None:
        table = as_samples(probabilities, "probabilities")
        if len(table) != rows:
            raise InputError(f"probabilities has {len(table)} rows, but {samples.name} has {rows}.")
        samples = replace(samples, probabilities=table)
    return samples


def _portable(samples: Samples) -> Samples:
    """Leave out what only a page needs: a picture is read from this machine's disk."""
    return replace(samples, picture=None, row_names=None, with_texts=None)
