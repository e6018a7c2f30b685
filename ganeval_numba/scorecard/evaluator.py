"""``Evaluator``: the one way from samples to a scorecard or a comparison."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from inspect import signature
from typing import Any

from numpy.typing import ArrayLike

from ganeval_numba.base.checks import Seed, as_count, as_number, as_rng
from ganeval_numba.base.concurrency import run_tasks
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data.extractors.choice import ExtractorLike
from ganeval_numba.data.loading import Source, load_samples
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.samples import Samples
from ganeval_numba.metrics.catalogue import Metric, MetricChoices, select
from ganeval_numba.scorecard import comparison
from ganeval_numba.scorecard.assembly import assemble_card
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.entrants import at_equal_sizes, by_name, for_each
from ganeval_numba.scorecard.intake import Intake
from ganeval_numba.scorecard.methods import MethodComparison
from ganeval_numba.scorecard.ranking import Comparison
from ganeval_numba.scorecard.reference import Outcome, Reference
from ganeval_numba.scorecard.runs import by_method, check_distinct, check_not_runs, for_each_run
from ganeval_numba.scorecard.saving import load_real_side, save_real_side
from ganeval_numba.scorecard.sides import Plan, Side
from ganeval_numba.scorecard.thinning import ThinningReference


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
    n
        How many samples to draw from a function, and the most to take from an iterable that has
        no length.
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
        n: int | None = None,
        k: int = 5,
        rng: Seed = 0,
        progress: bool = False,
        **reading: Any,
    ) -> None:
        _check_option_names(reading)
        metrics = list(metrics) if isinstance(metrics, Iterator) else metrics  # it is read twice
        is_default = isinstance(metrics, str | None) and metrics in (None, "default")
        chosen = tuple(select(metrics))
        plan = Plan(chosen, as_count(k, "k"), _seed_of(rng), progress, target, is_default)
        ignore = list(ignore) if isinstance(ignore, Iterator) else ignore
        self._intake = Intake(
            real,
            train,
            real_labels=real_labels,
            target=target,
            scale=scale,
            chain=chain,
            extractor=extractor,
            seed=plan.seed,
            reading={"n": n, "types": types, "ignore": ignore, "progress": progress, **reading},
        )
        if self._intake.real.is_table or target is not None:
            plan = plan.only(select(metrics, for_table=True))
        self._plan = plan
        self._has_floors = bool(intervals if floors is None else floors)
        sides = {role: Side(_portable(samples)) for role, samples in self._intake.sets.items()}
        parts = sides["real"], sides.get("train"), plan, bool(intervals)
        self._reference = (
            ThinningReference(*parts, has_floors=self._has_floors)
            if is_default
            else Reference(*parts)
        )
        self._collected = self._intake.collector()

    @property
    def metrics(self) -> dict[str, Metric]:
        """The declarations of the metrics that it scores, by name."""
        return {metric.name: metric for metric in self._plan.metrics}

    @property
    def has_floors(self) -> bool:
        """Whether its cards have floors."""
        return self._has_floors

    def save(self, path: PathLike) -> None:
        """Write the real and training rows as they were read, and the options, to an npz file.

        Of images, it holds the features and the first image. It holds no code, and none of the
        batches from :meth:`update`.
        """
        shown = {"intervals": self._reference.intervals, "floors": self._has_floors}
        save_real_side(path, self._intake, self._plan, **shown)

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
        **reading
            Options of ``load_samples`` for these samples alone, such as ``n`` or ``value_range``.

        Raises
        ------
        InputError
            If the samples cannot be used, or none of the metrics can run on them.
        """
        model = self._intake.load_model(fake, "fake", fake_labels, probabilities, **reading)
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
        alpha, jobs = _checked(alpha, jobs)
        named = by_name(models)
        if not self._intake.joins_lists:
            check_not_runs(named, self._intake.real, self._intake.list_options)
        labels = for_each(named, fake_labels, "fake_labels", item_axes=1)
        tables = for_each(named, probabilities, "probabilities", item_axes=2)
        scored = self._score_each(self._load_each(named, labels, tables), jobs, scheduler)
        return comparison.of_models(scored, self._plan.metrics, alpha)

    def compare_methods(
        self,
        methods: Mapping[Any, Sequence[Source | Moments]],
        *,
        fake_labels: ArrayLike | Mapping[Any, Any] | None = None,
        probabilities: Mapping[Any, Sequence[ArrayLike]] | None = None,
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
        fake_labels, probabilities
            As for :meth:`score`: for each method's name, a list with an item for each run. One
            array of labels stands for all of a method's runs, or for those of every method.
        alpha, jobs, scheduler
            As for :meth:`compare`.
        """
        alpha, jobs = _checked(alpha, jobs)
        runs = by_method(methods)
        labels = for_each_run(runs, fake_labels, "fake_labels", item_axes=1)
        tables = for_each_run(runs, probabilities, "probabilities", item_axes=2)
        sources = {name: run for own in runs.values() for name, run in own.items()}
        fakes = self._load_each(sources, labels, tables)
        for own in runs.values():
            check_distinct([fakes[name] for name in own])
        scored = self._score_each(fakes, jobs, scheduler)
        grouped = {method: [scored[name] for name in own] for method, own in runs.items()}
        return comparison.of_methods(grouped, self._plan.metrics, alpha)

    def _load_each(
        self, sources: Mapping[str, Any], labels: Mapping[str, Any], tables: Mapping[str, Any]
    ) -> dict[str, Samples]:
        fakes: list[Samples] = []
        for name, source in sources.items():
            annotations = labels.get(name), tables.get(name)
            fakes.append(self._intake.load_model(source, name, *annotations, beside=fakes))
        encoded = map(self._intake.encoding.apply, at_equal_sizes(fakes, self._plan.seed))
        return dict(zip(sources, encoded, strict=True))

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
        return assemble_card(fake, outcome, self._intake, self._reference, self._has_floors)


def _checked(alpha: float, jobs: int | None) -> tuple[float, int | None]:
    level = as_number(alpha, "alpha", minimum=1e-9, maximum=0.5)
    return level, None if jobs is None else as_count(jobs, "jobs")


def _seed_of(rng: Seed) -> int:
    """Return the one integer that seeds everything, so that a card can record it."""
    generator = as_rng(rng)
    return as_count(generator.integers(2**31) if generator is rng else rng, "rng", minimum=0)


def _portable(samples: Samples) -> Samples:
    """Leave out what only a page needs: a picture is read from this machine's disk."""
    return replace(samples, picture=None, row_names=None, with_texts=None)


def _check_option_names(reading: Iterable[str]) -> None:
    """Refuse a mistyped option here, or Python would blame ``load_samples`` for it."""
    known = [*signature(Evaluator).parameters, *signature(load_samples).parameters]
    for name in reading:
        if name not in known:
            hint = "".join(f" Did you mean {each!r}?" for each in get_close_matches(name, known, 1))
            raise TypeError(f"There is no option {name!r}.{hint}")
