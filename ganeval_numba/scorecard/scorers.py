"""Calling the metrics' functions for a card.

Most are called as their rows in ``metrics/catalogue.py`` say. One that shares work with other
metrics, or with later models, has a scorer here, which gives the same result as the function.
"""

import math
import numbers
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.base.checks import FloatArray, as_rng
from ganeval_numba.base.errors import GanevalError, InputError
from ganeval_numba.base.intervals import InfluencedEstimate, share_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, HypothesisTest, MethodNote, Note, Score
from ganeval_numba.data.conditions import matched_pairs
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.table import aligned
from ganeval_numba.metrics.catalogue import NEEDS, Metric
from ganeval_numba.metrics.classifier_tests import ndb_test
from ganeval_numba.metrics.conditional import RETRIEVED, RetrievalScores, retrieval_precision_recall
from ganeval_numba.metrics.distances import PROJECTIONS, sliced_wasserstein
from ganeval_numba.metrics.divergence.divergences import Divergences, divergences_of
from ganeval_numba.metrics.frechet import fid_from_moments
from ganeval_numba.metrics.kernel_distances import KIDReader, cmmd_of, mean_kernels_within
from ganeval_numba.metrics.novelty.copies import (
    CopiedRows,
    copies_among,
)
from ganeval_numba.metrics.novelty.copying import (
    NearestRows,
    authenticity_from,
    nearest_training_rows,
)
from ganeval_numba.metrics.novelty.fld import MAX_CENTRES, FLDEstimate, FLDJudge
from ganeval_numba.metrics.novelty.membership import Membership, membership_of
from ganeval_numba.metrics.precision_recall import (
    COVER_BALL_FACTOR,
    COVER_K,
    PRDC,
    CoverReader,
    PRDCReader,
    PrecisionRecallCover,
    RealismReader,
)
from ganeval_numba.metrics.protocols import whole_set_notes
from ganeval_numba.metrics.tabular.detection import Detection, detection_of
from ganeval_numba.metrics.tabular.relations import PairRelations, relations_of
from ganeval_numba.metrics.tabular.shapes import ColumnShapes, shape_scores, shapes_of
from ganeval_numba.metrics.tabular.usefulness import usefulness_of
from ganeval_numba.pairwise.neighbours import nearest
from ganeval_numba.pairwise.pair_pass import Survey, TileReader, read_tiles
from ganeval_numba.ratio.estimates import TRUSTED_ROWS, rows_needed
from ganeval_numba.ratio.rows import MAX_ROWS
from ganeval_numba.scorecard.sides import Plan, Scoring, Side
from ganeval_numba.scorecard.spread import PARTS

# The rows a side that default metrics use. More would seldom change a verdict.
_DEFAULT_ROWS, _AUDITED_ROWS = 10_000, 3000


class Scorer(NamedTuple):
    """How a card gets the result of a metric's function.

    Attributes
    ----------
    compute
        Takes the :class:`Scoring`, in place of the function's own arguments.
    prepare
        Does the part that does not depend on the model.
    readers
        Makes its readers of the one pass over pairs, from the real and the generated survey.
    reach, cubic
        What those surveys must hold: this many neighbours, given ``k``, and cubic kernel sums.
    obstacle
        Why the rows cannot bear the metric, if so. It then runs only when it is asked for by name.
    floor_rows
        The most rows a side that its floor needs.
    heeds_conditions
        Whether it scores the other columns given those that the plan says were given.
    """

    compute: Callable[..., Any] | None = None
    prepare: Callable[[Scoring], object] | None = None
    readers: Callable[[Survey, Survey, Scoring], Sequence[TileReader]] | None = None
    reach: Callable[[int], int] = lambda _: 0
    cubic: bool = False
    obstacle: Callable[[Scoring], str] = lambda _: ""
    floor_rows: int | None = None
    heeds_conditions: bool = False


def scorer_of(metric: Metric) -> Scorer:
    """Return a metric's scorer, which is empty if its function is simply called."""
    return SCORERS.get(metric.source, Scorer()) if isinstance(metric.source, str) else Scorer()


class Results(NamedTuple):
    """The estimate of each planned metric that could run, and the reason for each other."""

    estimates: dict[str, Estimate]
    reasons: dict[str, str]


def run(scoring: Scoring, label: str = "") -> Results:
    """Call each function once, for all the metrics that it computes."""
    reasons = {metric.name: unmet_needs(metric, scoring) for metric in scoring.plan.metrics}
    for metric in scoring.plan.metrics if scoring.plan.is_default and scoring.is_shown else ():
        reasons[metric.name] = reasons[metric.name] or _obstacle(metric, scoring)
    scoring.plan = plan = scoring.plan.only(
        row for row in scoring.plan.metrics if not reasons[row.name]
    )
    siblings: dict[Any, list[Metric]] = {}
    for metric in plan.metrics:
        siblings.setdefault(metric.source, []).append(metric)
    found: dict[str, Estimate] = {}
    for rows in progress_bar(siblings.values(), label=label, enabled=plan.progress and bool(label)):
        try:
            result = _call(rows[0], scoring)
            found |= {metric.name: _estimate_in(result, metric) for metric in rows}
        except (GanevalError, MemoryError) as error:
            reason = str(error) if isinstance(error, GanevalError) else "It ran out of memory."
            reasons |= {metric.name: reason for metric in rows}
    skipped = {name: reason for name, reason in reasons.items() if reason}
    return Results({name: found[name] for name in reasons if name not in skipped}, skipped)


def _obstacle(metric: Metric, scoring: Scoring) -> str:
    """Return why a metric that was not asked for by name would mislead here, if it would."""
    plan, scorer = scoring.plan, scorer_of(metric)
    if (
        plan.given
        and not (scorer.heeds_conditions or plan.layout)
        and not scoring.shares_conditions
    ):
        return MethodNote(
            "It would also judge the given columns, which differ.", "ignores_conditions"
        )
    is_about_training = metric.group == "generalisation" or "train_table" in metric.needs
    if (plan.given or plan.layout) and is_about_training:
        return MethodNote("It does not suit conditions or sequences.", "ignores_conditions")
    return scorer.obstacle(scoring)


def prepare(scoring: Scoring) -> None:
    """Do now what every model would ask of the real side. A metric reports its own failure."""
    usable = scoring.plan.only(row for row in scoring.plan.metrics if not unmet_needs(row, scoring))
    for scorer in _scorers_in(usable).values():
        with suppress(InputError):
            if scorer.prepare:
                scorer.prepare(scoring)
            if scorer.readers:
                _survey(scoring.real, usable)


def unmet_needs(metric: Metric, scoring: Scoring) -> str:
    """Return why ``metric`` cannot run on the scoring's inputs, or nothing if it can."""
    missing = []
    for need in (need for key, need in NEEDS.items() if key in metric.needs):
        side = getattr(scoring, need.side)
        if side is None or not side.has(need.attribute):
            missing.append(need.words)
    reason = f"It needs {' and '.join(missing)}." if missing else ""
    # Statistics in the place of rows cost a card its usual metrics, which is worth saying.
    has_rows = scoring.real.has_rows and scoring.fake.has_rows
    return MethodNote(reason) if scoring.plan.is_default and has_rows else reason


def as_score(estimate: Estimate) -> Score:
    """Return an estimate as a row of a scorecard, without whatever else it carries."""
    names = [each.name for each in fields(Score if isinstance(estimate, Score) else Estimate)]
    return Score(**{name: getattr(estimate, name) for name in names})


def _call(metric: Metric, scoring: Scoring) -> Any:
    if compute := scorer_of(metric).compute:
        result = compute(scoring, **metric.options)
    else:
        inputs = [attrgetter(f"{NEEDS[key].side}.{NEEDS[key].attribute}") for key in metric.needs]
        options = {name: scoring.settings[name] for name in metric.takes} | dict(metric.options)
        call = metric.function if metric.is_builtin else _Guarded(metric, scoring.is_shown)
        result = call(*(take(scoring) for take in inputs), **options)
    if metric.detail:
        scoring.details[metric.detail] = result
    return result


class _Guarded(NamedTuple):
    """A user's function, kept from changing the rows that the other metrics will see."""

    metric: Metric
    is_shown: bool

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        copies = [each.copy() if hasattr(each, "copy") else each for each in inputs]
        try:
            return self.metric.function(*copies, **options)
        except Exception as error:
            if self.is_shown:  # the user will want the traceback
                raise
            raise InputError(f"{self.metric.name} raised {error!r:.200}.") from error


def _estimate_in(result: Any, metric: Metric) -> Estimate:
    """Return the metric's part of a function's result, with the notes that go with it."""
    part = getattr(result, metric.part) if metric.part else result
    if isinstance(part, Estimate):
        return part
    value: Any = part.statistic if isinstance(part, HypothesisTest) else part
    if getattr(value, "shape", None) == ():  # a scalar of NumPy or PyTorch
        value = value.item()
    if not isinstance(value, numbers.Real | np.bool_) or not math.isfinite(value):
        raise InputError(f"It must return one finite number, but it returned {value!r:.60}.")
    notes, pvalue = getattr(result, "notes", ()), getattr(result, "pvalue", None)
    return Score(float(value), notes=notes, pvalue=pvalue)


# The one pass over pairs of rows


def _scorers_in(plan: Plan) -> dict[str, Scorer]:
    return {str(metric.source): scorer_of(metric) for metric in plan.metrics if metric.is_builtin}


def _survey(side: Side, plan: Plan) -> Survey:
    """Return the pass of a set against itself that the planned metrics need."""
    scorers = _scorers_in(plan).values()
    reaches = [scorer.reach(plan.k) for scorer in scorers]
    reach = max((each for each in reaches if each < side.rows), default=0)
    return side.survey(reach, any(scorer.cubic for scorer in scorers), plan.progress)


def _read_pairs(scoring: Scoring, function: str) -> Sequence[Any]:
    """Return a function's readers, once the shared pass has given them every tile."""
    plan, rows = scoring.plan, min(scoring.real.rows, scoring.fake.rows)
    if rows <= (reach := SCORERS[function].reach(plan.k)):
        raise InputError(f"It needs at least {reach + 1} rows a side, and one has {rows}.")
    if not scoring.readers:
        real, fake = _survey(scoring.real, plan), _survey(scoring.fake, plan)
        made = {
            name: scorer.readers(real, fake, scoring)
            for name, scorer in _scorers_in(plan).items()
            if scorer.readers and scorer.reach(plan.k) < rows
        }
        everyone = [reader for readers in made.values() for reader in readers]
        read_tiles(fake.points, real.points, everyone, progress=plan.progress)
        scoring.readers = made
    return scoring.readers[function]


def _kid_readers(real: Survey, fake: Survey, _: Scoring) -> list[TileReader]:
    return [KIDReader(real, fake)]


def _kid(scoring: Scoring) -> Estimate:
    estimate, influences = _read_pairs(scoring, "kid")[0].result()
    return InfluencedEstimate(**vars(estimate), influences=influences)


def _prdc_readers(real: Survey, fake: Survey, scoring: Scoring) -> list[TileReader]:
    by_products = [RealismReader(real, fake.points, scoring.plan.k)] if scoring.is_shown else []
    return [PRDCReader(real, fake, scoring.plan.k, "closed"), *by_products]


def _prdc(scoring: Scoring) -> PRDC:
    reader, *by_products = _read_pairs(scoring, "prdc")
    if by_products:
        scoring.details["realism"] = by_products[0].result()
    return reader.result()


def _cover_readers(real: Survey, fake: Survey, _: Scoring) -> list[TileReader]:
    return [CoverReader(real, fake, COVER_K, COVER_BALL_FACTOR)]


def _cover(scoring: Scoring) -> PrecisionRecallCover:
    return _read_pairs(scoring, "precision_recall_cover")[0].result()


# Other distances and tests


def _fid(scoring: Scoring) -> Estimate:
    real, fake = scoring.real, scoring.fake
    has_interval = scoring.purpose == "interval" and not isinstance(fake.rows_or_moments, Moments)
    sides = (real.rows_or_moments, fake.features) if has_interval else None
    estimate, influences = fid_from_moments(real.moments, fake.moments, sides)
    estimate = estimate.noted(*whole_set_notes(real.samples, fake.samples))
    return InfluencedEstimate(**vars(estimate), influences=influences)


def _real_kernels(scoring: Scoring) -> FloatArray:
    real, progress = scoring.real, scoring.plan.progress
    return real.remember("cmmd", lambda: mean_kernels_within(real.features, progress))


def _cmmd(scoring: Scoring) -> Estimate:
    sets = [scoring.real.samples, scoring.fake.samples]
    return cmmd_of(scoring.pair, _real_kernels(scoring), sets, scoring.plan.progress)


def _sliced_wasserstein(scoring: Scoring) -> Estimate:
    # A part gets its share of the directions too, so that their noise scales as the rows' does.
    projections = PROJECTIONS // (PARTS if scoring.purpose == "part" else 1)
    return sliced_wasserstein(*scoring.pair, projections=projections, rng=scoring.plan.seed)


def _ndb(scoring: Scoring) -> Score:
    permutations = scoring.settings["permutations"]
    test = ndb_test(*scoring.pair, permutations=permutations, rng=scoring.plan.seed)
    scoring.details["ndb"] = test
    # Parts of the rows would have too few bins to vary, so the interval is that of a count of bins.
    share = share_estimate(int(test.different.sum()), len(test.different))
    return Score(test.statistic, share.interval, test.notes, pvalue=test.pvalue)


def _retrieval(scoring: Scoring) -> RetrievalScores:
    # Among fewer real rows a query retrieves as large a share, which keeps both scores' scale.
    real, fake = scoring.real, scoring.fake
    wanted = RETRIEVED * real.rows / (real.whole or real).rows
    k = max(1, round(wanted))
    scores = retrieval_precision_recall(
        *scoring.pair, real.labels, fake.labels, k=k, progress=scoring.plan.progress
    )
    return replace(scores, recall=replace(scores.recall, value=scores.recall.value * (wanted / k)))


# Divergences


def _lack_of_rows(scoring: Scoring) -> str:
    real, rows = scoring.real.samples, min(scoring.real.rows, scoring.fake.rows)
    is_smooth = not real.is_mixed and not scoring.plan.given
    needed = rows_needed(rows, real.width, "auto") if is_smooth else TRUSTED_ROWS
    reason = Note(f"It needs {needed:,} rows in each set to be reliable.", "too_few_rows")
    return reason if rows < needed and scoring.plan.layout is None else ""


def _divergences(scoring: Scoring, method: str = "auto") -> Divergences:
    real, fake, plan = scoring.real, scoring.fake, scoring.plan
    most = MAX_ROWS if not plan.is_default else _DEFAULT_ROWS if scoring.is_shown else _AUDITED_ROWS
    fits: dict[bytes, Any] = real.remember("fits", dict)
    found = divergences_of(
        real.own, fake.own, method, plan.seed, fits, plan.given, plan.layout, most
    )
    if scoring.is_shown and real.samples.is_table and plan.layout is None:
        found = replace(found, reverse_kl=found.reverse_kl.noted(*found.reverse_kl.source_notes()))
    scoring.details["reverse_kl"] = found.reverse_kl
    return found


# Novelty


def _nearest_training_rows(scoring: Scoring) -> NearestRows:
    assert scoring.train is not None
    if "nearest_training_rows" not in scoring.details:
        pair = scoring.train.features, scoring.fake.features
        found = nearest_training_rows(*pair, progress=scoring.plan.progress)
        scoring.details["nearest_training_rows"] = found
        if scoring.purpose == "floor" and found.copies:
            overlap = (
                f"{found.copies:,} of {scoring.fake.rows:,} real rows are also training rows. The "
                "generalisation metrics need real rows that were held out from training."
            )
            scoring.notes.append(Note(overlap, "real_in_train"))
    return scoring.details["nearest_training_rows"]


def _authenticity(scoring: Scoring) -> Estimate:
    assert scoring.train is not None
    found, rows = _nearest_training_rows(scoring), scoring.train.features
    if len(rows) < 2:
        raise InputError("It needs at least 2 training rows.")
    # Only the training rows that some sample is nearest to need their own neighbours.
    spacings = scoring.train.remember("spacings", lambda: np.full(len(rows), np.nan))
    if len(wanted := np.unique(found.indices[np.isnan(spacings[found.indices])])):
        spacings[wanted] = nearest(rows[wanted], rows, 2)[0][:, 1]
    return authenticity_from(found, spacings)


def _fld(scoring: Scoring) -> FLDEstimate:
    assert scoring.train is not None
    plan, sides = scoring.plan, (scoring.train, scoring.real, scoring.fake)
    train = scoring.train.features
    if scoring.model_rows:
        # A perfect model's scores depend on the training rows for each centre, which a floor keeps.
        share = min(scoring.fake.rows, MAX_CENTRES) / min(scoring.model_rows, MAX_CENTRES)
        train = train[as_rng(plan.seed).permutation(len(train))[: round(share * len(train))]]
    judge = FLDJudge(train, scoring.real.features, plan.seed, plan.progress)
    judge.baselines = scoring.real.remember(("fld baselines", plan.seed, len(train)), dict)
    return judge.score(scoring.fake.features, [side.samples for side in sides])


# Copies


def _copied_rows(scoring: Scoring) -> CopiedRows:
    plan, train = scoring.plan, scoring.train.samples if scoring.train else None
    return copies_among(scoring.real.own, scoring.fake.own, train, plan.seed, plan.given)


def _membership(scoring: Scoring) -> Membership:
    assert scoring.train is not None
    plan, (train, real, fake) = scoring.plan, aligned(scoring.train.table, *scoring.tables)
    most = {"most_rows": _AUDITED_ROWS} if plan.is_default else {}
    return membership_of(train, real, fake, as_rng(plan.seed), progress=plan.progress, **most)


# Tables


def _column_shapes(scoring: Scoring) -> ColumnShapes | float:
    if scoring.is_shown:
        return shapes_of(*scoring.tables, as_rng(scoring.plan.seed))
    return float(shape_scores(*scoring.tables).mean())


def _pair_relations(scoring: Scoring) -> PairRelations:
    return relations_of(*scoring.tables)


def _detection(scoring: Scoring) -> Detection:
    plan, (real, fake) = scoring.plan, scoring.tables
    generator, most = as_rng(plan.seed), {"most_rows": _DEFAULT_ROWS} if plan.is_default else {}
    if is_paired := bool(plan.given and not plan.layout):
        real, fake = matched_pairs(real, fake, plan.given)
    return detection_of(real, fake, generator, with_clues=True, are_paired=is_paired, **most)


def _lack_of_target(scoring: Scoring) -> str:
    reason = "It needs the name of a column to predict, as target (--target)."
    return MethodNote(reason, "needs_target") if scoring.plan.target is None else ""


def _usefulness(scoring: Scoring) -> Score:
    if reason := _lack_of_target(scoring):
        raise InputError(reason)
    score = usefulness_of(*scoring.tables, scoring.plan.target, as_rng(scoring.plan.seed))
    train, real = aligned((scoring.train or scoring.real).table, scoring.real.table)
    if np.array_equal(train.cells, real.cells, equal_nan=True):
        caution = (
            "This is tested on the real rows. If the model learnt from them, it can score well "
            "by copying: pass its training rows as train (--train), and other rows as real."
        )
        return score.noted(Note(caution, "tested_on_training_rows"))
    return score


#: By the name of the function in ``ge.metrics`` that each stands for.
SCORERS = {
    "kid": Scorer(_kid, readers=_kid_readers, cubic=True),
    "prdc": Scorer(_prdc, readers=_prdc_readers, reach=lambda k: k),
    "precision_recall_cover": Scorer(
        _cover, readers=_cover_readers, reach=lambda _: COVER_K * COVER_BALL_FACTOR
    ),
    "fid": Scorer(_fid, prepare=lambda scoring: scoring.real.moments.factor),
    "cmmd": Scorer(_cmmd, prepare=_real_kernels),
    "sliced_wasserstein": Scorer(_sliced_wasserstein),
    "ndb_test": Scorer(_ndb),
    "retrieval_precision_recall": Scorer(_retrieval),
    # Its floor is near 0 at any size, so a small one will do.
    "estimate_divergences": Scorer(
        _divergences, obstacle=_lack_of_rows, floor_rows=1000, heeds_conditions=True
    ),
    "nearest_training_rows": Scorer(_nearest_training_rows),
    "authenticity": Scorer(_authenticity),
    "fld": Scorer(_fld),
    "copied_rows": Scorer(_copied_rows, heeds_conditions=True),
    "membership": Scorer(_membership),
    "column_shapes": Scorer(_column_shapes),
    "pair_relations": Scorer(_pair_relations),
    "detection": Scorer(_detection, heeds_conditions=True),
    "usefulness": Scorer(_usefulness, obstacle=_lack_of_target, heeds_conditions=True),
}
