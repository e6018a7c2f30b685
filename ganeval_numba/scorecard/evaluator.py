"""``Evaluator``: the one way from samples to a scorecard or a comparison."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

from numpy.typing import ArrayLike

from ganeval_numba.base.checks import Seed, as_count, as_number, as_rng
from ganeval_numba.base.concurrency import run_tasks
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import is_watched, progress_bar
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data.conditions import places_given
from ganeval_numba.data.extractors.choice import load_extractor
from ganeval_numba.data.loading import Source
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.options import ReadOptions, as_names
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import Reader
from ganeval_numba.metrics.catalogue import Metric, MetricChoices, select
from ganeval_numba.metrics.tabular.usefulness import place_of_target
from ganeval_numba.scorecard import comparison
from ganeval_numba.scorecard.assembly import assemble_card
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.entrants import (
    at_equal_sizes,
    by_method,
    by_name,
    check_distinct,
    check_not_runs,
    for_each,
    for_each_run,
)
from ganeval_numba.scorecard.intake import Intake
from ganeval_numba.scorecard.methods import MethodComparison
from ganeval_numba.scorecard.ranking import Comparison
from ganeval_numba.scorecard.reference import Outcome, Reference
from ganeval_numba.scorecard.saving import ReadSets, load_real_side, save_real_side
from ganeval_numba.scorecard.sides import Plan, Side


class Evaluator:
    """Scores any number of models against one real set, whose share of the work is done once.

    A metric that cannot run on an input is listed in the card's ``skipped``, with the reason.
    Metrics that need the same distances share one pass over them.

    Parameters
    ----------
    real
        An array, a DataFrame, a path, a DataLoader, a sampling function or anything else that
        ``load_samples`` takes or returns. A mean and covariance, from a file or as ``Moments``, are
        enough for FID. An array is not copied, so leave it unchanged while the evaluator is in use.
    train
        The rows that the model learnt from, for the generalisation metrics. ``real`` should then
        be held out from training.
    metrics
        Names of metrics, families (``"prdc"``) or groups (``"diversity"``), or ``"default"`` or
        ``"all"``; ``ganeval metrics`` lists them. A function ``f(real, fake) -> float`` of two
        arrays is scored under its own name, and counts as better nearer to its floor unless
        :class:`~ganeval_numba.metrics.Metric` declares otherwise. Default metrics may use a random
        part of a large set; named metrics use as many rows as their functions do.
    intervals
        Give each metric a 95 % interval for its mean value at these sample sizes.
    floors
        Also score real rows in the model's place, and diagnose the model's faults. By default,
        whenever there are intervals.
    real_labels
        Each real row's class, for the class-conditional metrics.
    target
        A column of a table, for the usefulness of the generated rows in predicting it.
    given
        The columns that a conditional model was given. The KL, detection, the reading and the
        search for copies then concern the other columns, given those. Columns that are the same on
        both sides, row for row, count as given anyway.
    scale
        ``"standard"`` centres and scales every column by the real one before distances are
        measured. That is the default for a table with named columns, and ``"none"`` keeps its
        units. A table with categories, dates or gaps is always scaled. Arrays and extracted
        features keep their units by default.
    k
        The neighbour that the metrics based on neighbours measure to.
    **reading
        Options of :func:`~ganeval_numba.inputs.load_samples`, which apply to every set: ``types``,
        ``ignore``, ``sequence``, ``chain``, ``extractor``, ``n`` and the rest. ``progress`` is on
        in a terminal and in Jupyter.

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
        given: Iterable[Hashable] | None = None,
        scale: str | None = None,
        k: int = 5,
        rng: Seed = 0,
        **reading: Any,
    ) -> None:
        metrics = list(metrics) if isinstance(metrics, Iterator) else metrics  # it is read twice
        is_default = isinstance(metrics, str | None) and metrics in (None, "default")
        chosen, k, seed = select(metrics), as_count(k, "k"), _seed_of(rng)
        options = ReadOptions.of(
            {"progress": is_watched(), **reading}, signature(Evaluator).parameters
        )
        if options.extractor is not None:
            options = replace(options, extractor=load_extractor(options.extractor))
        reader = Reader(options, seed)
        if isinstance(real, ReadSets):
            reader.kept |= real.sets
        else:
            reader.keep("real", real, real_labels)
        given = as_names(given)
        places = tuple(places_given(given, reader.kept["real"]))
        if train is not None:
            reader.keep("train", train)
        self._intake = intake = Intake(reader, scale)
        if target is not None:
            if intake.real.table is None or intake.real.is_embedding:
                raise InputError(
                    f"target names a column of a table, but {intake.real.name} is not one."
                )
            place_of_target(target, intake.real.table)
        if intake.real.is_table or target is not None or given:
            chosen = select(metrics, for_table=True)
        self._plan = Plan(
            tuple(chosen), k, seed, options.progress, target, is_default, places, reader.layout
        )
        has_floors = bool(intervals if floors is None else floors)
        sides = {role: Side(_portable(samples)) for role, samples in intake.sets.items()}
        self._reference = Reference(
            sides["real"], sides.get("train"), self._plan, bool(intervals), has_floors
        )
        self._collected = intake.collector()
        own = {"target": target, "given": given, "scale": scale, "k": k, "rng": seed}
        self._options = reading | own | {"intervals": bool(intervals), "floors": has_floors}

    @property
    def metrics(self) -> dict[str, Metric]:
        """The declarations of the metrics that it scores, by name."""
        return {metric.name: metric for metric in self._plan.metrics}

    @property
    def has_floors(self) -> bool:
        """Whether its cards have floors."""
        return self._reference.has_floors

    def save(self, path: PathLike) -> None:
        """Write the real and training rows as they were read, and the options, to an npz file.

        It holds only the scored columns, and of images and texts only their features. If the
        extractor is your own code, it also holds the first real sample, to recognise that again.
        """
        save_real_side(path, self._intake.reader, self._plan, self._options)

    @classmethod
    def load(cls, path: PathLike, **options: Any) -> "Evaluator":
        """Return the evaluator that was saved, without reading or extracting the real side again.

        Parameters
        ----------
        path
            A file from :meth:`save`.
        **options
            Options that replace the saved ones, such as ``metrics``. Metrics and an ``extractor``
            that are your own code must be given again. Another extractor is refused.
        """
        sets, options = load_real_side(path, options)
        return cls(sets, **options)

    def score(
        self,
        fake: Source | Moments,
        *,
        fake_labels: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        name: str = "fake",
        **reading: Any,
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
        weights
            One weight for each generated row, as from importance sampling. Every metric then uses
            rows that are drawn in proportion to them. Rows that repeat count as weights too.
        name
            What the card calls samples in memory.
        **reading
            Options of ``load_samples`` for these samples alone, such as ``n`` or ``value_range``.

        Raises
        ------
        InputError
            If the samples cannot be used, or none of the metrics can run on them.
        """
        given = {"labels": fake_labels, "probabilities": probabilities, "weights": weights}
        known = {key: {name: values} for key, values in given.items()}
        (model,) = self._intake.load_models({name: fake}, known, reading)
        samples = self._intake.encoding.apply(model)
        return self._card(samples, self._reference.score(samples))

    def update(
        self,
        batch: Any,
        real: bool = False,
        *,
        fake_labels: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> None:
        """Add one batch of generated samples to those that :meth:`compute` will score.

        The batch is copied, and of images only the features are kept. A batch that is refused
        leaves the earlier ones as they were.

        Parameters
        ----------
        batch
            An array, a tensor, a DataFrame or a list of texts, with the samples along the first
            axis. It may be paired with its labels, or be a dictionary, as a DataLoader gives it.
        real
            Always False, so that a call written for torchmetrics works or says what to do.
        fake_labels, probabilities
            As for :meth:`score`, for the rows of this batch.
        value_range
            The values of black and white in this batch, if they differ from the real images'.
        """
        if real is not False:
            raise InputError(
                "update takes only generated samples. The real ones are given once, as in "
                "Evaluator(real_loader), and labels as update(batch, fake_labels=labels)."
            )
        self._collected.add(self._intake.read_batch(batch, fake_labels, probabilities), value_range)

    def compute(self) -> Scorecard:
        """Score all the batches since the last :meth:`reset`, as :meth:`score` would. They stay."""
        if not len(self._collected):
            raise InputError("There is nothing to score yet. Call update(batch) before compute().")
        return self.score(self._collected.whole())

    def reset(self) -> None:
        """Forget the generated batches. The real side and the work done on it are kept."""
        self._collected = self._intake.collector()

    def compare(
        self,
        models: Mapping[Any, Source | Moments] | Sequence[Source | Moments],
        *,
        fake_labels: ArrayLike | Mapping[Any, ArrayLike] | None = None,
        probabilities: Mapping[Any, ArrayLike] | None = None,
        weights: Mapping[Any, ArrayLike] | Sequence[ArrayLike] | None = None,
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
        fake_labels, probabilities, weights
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
        alpha, jobs = _checked(alpha, jobs)
        named = by_name(models)
        options = replace(self._intake.reader.options, like=self._intake.reader.real)
        if not (options.chain or options.sequence) and options.batched is None:
            check_not_runs(named, self._intake.real, options)
        known = _shared_out(partial(for_each, named), fake_labels, probabilities, weights)
        scored = self._score_each(self._load_each(named, known), jobs, scheduler)
        return comparison.of_models(scored, self._plan.metrics, alpha)

    def compare_methods(
        self,
        methods: Mapping[Any, Sequence[Source | Moments]],
        *,
        fake_labels: ArrayLike | Mapping[Any, Any] | None = None,
        probabilities: Mapping[Any, Sequence[ArrayLike]] | None = None,
        weights: Mapping[Any, Sequence[ArrayLike]] | None = None,
        alpha: float = 0.05,
        jobs: int | None = 1,
        scheduler: str | None = None,
    ) -> MethodComparison:
        """Rank training methods by their mean scores, allowing for the spread between their runs.

        Parameters
        ----------
        methods
            For each method's name, a list with the samples of each of its runs. Runs must be
            trained independently: checkpoints of one run vary too little. Give 5 or more.
        fake_labels, probabilities, weights
            As for :meth:`score`: for each method's name, a list with an item for each run. One
            array of labels stands for all of a method's runs, or for those of every method.
        alpha, jobs, scheduler
            As for :meth:`compare`.
        """
        alpha, jobs = _checked(alpha, jobs)
        runs = by_method(methods)
        known = _shared_out(partial(for_each_run, runs), fake_labels, probabilities, weights)
        sources = {name: run for own in runs.values() for name, run in own.items()}
        fakes = self._load_each(sources, known)
        for own in runs.values():
            check_distinct([fakes[name] for name in own])
        scored = self._score_each(fakes, jobs, scheduler)
        grouped = {method: [scored[name] for name in own] for method, own in runs.items()}
        return comparison.of_methods(grouped, self._plan.metrics, alpha)

    def _load_each(
        self, sources: Mapping[str, Any], known: Mapping[str, Mapping[str, Any]]
    ) -> dict[str, Samples]:
        fakes = at_equal_sizes(self._intake.load_models(sources, known), self._plan.seed)
        return dict(zip(sources, map(self._intake.encoding.apply, fakes), strict=True))

    def _score_each(
        self, fakes: Mapping[str, Samples], jobs: int | None, scheduler: str | None
    ) -> dict[str, comparison.Scored]:
        outcomes = self._score_all(list(fakes.values()), jobs, scheduler)
        return {
            name: comparison.Scored(self._card(fake, outcome), outcome.spreads)
            for (name, fake), outcome in zip(fakes.items(), outcomes, strict=True)
        }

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
        return assemble_card(fake, outcome, self._intake, self._reference)


def _checked(alpha: float, jobs: int | None) -> tuple[float, int | None]:
    level = as_number(alpha, "alpha", minimum=1e-9, maximum=0.5)
    return level, None if jobs is None else as_count(jobs, "jobs")


def _seed_of(rng: Seed) -> int:
    """Return the one integer that seeds everything, so that a card can record it."""
    generator = as_rng(rng)
    return as_count(generator.integers(2**31) if generator is rng else rng, "rng", minimum=0)


def _portable(samples: Samples) -> Samples:
    """Leave out what only a page needs: a picture is read from this machine's disk."""
    return replace(samples, picture=None, row_names=None, unscored={})


def _shared_out(
    share: Callable[[Any, str, int], dict[str, Any]], labels: Any, probabilities: Any, weights: Any
) -> dict[str, dict[str, Any]]:
    """Return what is known of each model's rows, as ``Intake.load_models`` takes it."""
    return {
        "labels": share(labels, "fake_labels", 1),
        "probabilities": share(probabilities, "probabilities", 2),
        "weights": share(weights, "weights", 1),
    }
