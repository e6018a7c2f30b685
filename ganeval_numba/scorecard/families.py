"""How each family in the metric table is computed from a trial.

A function returns the results of its family's rows by name. The table's ``family`` is the
function's name. Costly imports wait until a family is asked for, by way of ``ge.metrics``.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from ganeval_numba import metrics
from ganeval_numba.core.checks import FloatArray
from ganeval_numba.core.results import Estimate, HypothesisTest
from ganeval_numba.metrics.distance import frechet
from ganeval_numba.scorecard.card import Score
from ganeval_numba.scorecard.spread import PARTS, skewed_mean
from ganeval_numba.scorecard.trial import Trial

_PROJECTIONS, _RETRIEVED = 256, 10


@dataclass(frozen=True)
class InfluencedEstimate(Estimate):
    """An estimate with each real and each generated row's influence on it, for ``compare``."""

    influences: list[FloatArray] = field(default_factory=list, compare=False)


Readings: TypeAlias = Mapping[str, Estimate | HypothesisTest]

FAMILIES: dict[str, Callable[[Trial], Readings]] = {}


def _family(compute: Callable[[Trial], Readings]) -> Callable[[Trial], Readings]:
    FAMILIES[compute.__name__.removeprefix("_")] = compute
    return compute


@_family
def _fid(trial: Trial) -> Readings:
    real, fake = trial.real, trial.fake
    sides = None
    if trial.purpose == "interval" and fake.has_rows:
        sides = real.features if real.has_rows else real.moments, fake.features
    estimate, influences = frechet.fid_from_moments(real.moments, fake.moments, sides)
    return {"fid": InfluencedEstimate(**vars(estimate), influences=influences)}


@_family
def _fid_infinity(trial: Trial) -> Readings:
    estimate = metrics.fid_infinity(
        trial.real.features if trial.real.has_rows else trial.real.moments,
        trial.fake.features,
        interval=trial.purpose == "interval",
        rng=trial.plan.seed,
        progress=trial.plan.progress,
    )
    return {"fid_infinity": estimate}


@_family
def _kid(trial: Trial) -> Readings:
    estimate, influences = trial.reader("kid").result()
    return {"kid": InfluencedEstimate(**vars(estimate), influences=influences)}


@_family
def _prdc(trial: Trial) -> Readings:
    result = trial.details["prdc"] = trial.reader("prdc").result()
    if trial.is_shown:
        trial.details["realism"] = trial.reader("realism").result()
    names = ("precision", "recall", "density", "coverage")
    return {name: Estimate(getattr(result, name), notes=result.notes) for name in names}


@_family
def _cover(trial: Trial) -> Readings:
    result = trial.reader("cover").result()
    return {
        "cover_precision": Estimate(result.precision, notes=result.notes),
        "cover_recall": Estimate(result.recall, notes=result.notes),
    }


@_family
def _prd(trial: Trial) -> Readings:
    curve = metrics.prd(*trial.pair, rng=trial.plan.seed, progress=trial.plan.progress)
    trial.details["prd"] = curve
    return {
        "prd_precision": Estimate(curve.f1_8, notes=curve.notes),
        "prd_recall": Estimate(curve.f8, notes=curve.notes),
    }


@_family
def _divergences(trial: Trial) -> Readings:
    from ganeval_numba.metrics.divergence.divergences import estimate_divergences

    result = estimate_divergences(*trial.pair, rng=trial.plan.seed)
    return {name: getattr(result, name) for name in ("reverse_kl", "forward_kl", "js_divergence")}


@_family
def _sliced_wasserstein(trial: Trial) -> Readings:
    # A part gets its share of the directions too, so that their noise scales as the rows' does.
    projections = _PROJECTIONS // (PARTS if trial.purpose == "part" else 1)
    distance = metrics.sliced_wasserstein(*trial.pair, projections=projections, rng=trial.plan.seed)
    return {"sliced_wasserstein": distance}


@_family
def _neural_net_divergence(trial: Trial) -> Readings:
    plan = trial.plan
    estimate = metrics.neural_net_divergence(*trial.pair, rng=plan.seed, progress=plan.progress)
    return {"neural_net_divergence": estimate}


@_family
def _geometry_score(trial: Trial) -> Readings:
    plan = trial.plan
    estimate = metrics.geometry_score(*trial.pair, rng=plan.seed, progress=plan.progress)
    return {"geometry_score": estimate}


@_family
def _mmd_test(trial: Trial) -> Readings:
    from ganeval_numba.metrics.two_sample.mmd import mmd_test

    plan = trial.plan
    test = mmd_test(
        *trial.pair, permutations=trial.permutations, rng=plan.seed, progress=plan.progress
    )
    return {"mmd_test": test}


@_family
def _energy_test(trial: Trial) -> Readings:
    plan = trial.plan
    test = metrics.energy_test(
        *trial.pair, permutations=trial.permutations, rng=plan.seed, progress=plan.progress
    )
    # The test's statistic grows with the rows; the distance itself compares with a floor.
    distance = test.statistic * (1 / trial.real.rows + 1 / trial.fake.rows)
    return {"energy_test": replace(test, statistic=distance)}


@_family
def _classifier_test(trial: Trial) -> Readings:
    return {"classifier_test": metrics.classifier_test(*trial.pair, rng=trial.plan.seed)}


@_family
def _nearest_neighbour_test(trial: Trial) -> Readings:
    plan = trial.plan
    test = metrics.nearest_neighbour_test(
        *trial.pair, permutations=trial.permutations, rng=plan.seed, progress=plan.progress
    )
    return {"nearest_neighbour_test": test}


@_family
def _ndb_test(trial: Trial) -> Readings:
    from ganeval_numba.core.intervals import share_estimate

    test = metrics.ndb_test(*trial.pair, permutations=trial.permutations, rng=trial.plan.seed)
    trial.details["ndb"] = test
    # Parts of the rows would have too few bins to vary, so the interval is that of a count of bins.
    share = share_estimate(int(test.different.sum()), len(test.different))
    return {"ndb_test": Score(test.statistic, share.interval, test.notes, pvalue=test.pvalue)}


@_family
def _vendi_score(trial: Trial) -> Readings:
    return {"vendi_score": metrics.vendi_score(trial.fake.features)}


@_family
def _knn_entropy(trial: Trial) -> Readings:
    plan = trial.plan
    estimate = metrics.knn_entropy(trial.fake.features, k=plan.k, progress=plan.progress)
    return {"knn_entropy": estimate}


@_family
def _inception_score(trial: Trial) -> Readings:
    from ganeval_numba.metrics.image.inception_score import inception_score

    return {"inception_score": inception_score(trial.fake.probabilities)}


@_family
def _class_inception(trial: Trial) -> Readings:
    scores = metrics.class_inception_scores(trial.fake.probabilities, trial.fake.labels)
    return {"between_class_is": scores.between, "within_class_is": scores.within}


@_family
def _per_class_fid(trial: Trial) -> Readings:
    result = trial.details["per_class_fid"] = metrics.per_class_fid(*trial.labelled)
    return {"per_class_fid": result.mean}


@_family
def _gan_train(trial: Trial) -> Readings:
    return {"gan_train": metrics.gan_train(*trial.labelled)}


@_family
def _gan_test(trial: Trial) -> Readings:
    return {"gan_test": metrics.gan_test(*trial.labelled)}


@_family
def _retrieval(trial: Trial) -> Readings:
    # Among fewer real rows a query retrieves as large a share, which keeps both scores' scale.
    wanted = _RETRIEVED * trial.real.rows / (trial.real.whole or trial.real).rows
    k = max(1, round(wanted))
    scores = metrics.retrieval_precision_recall(*trial.labelled, k=k, progress=trial.plan.progress)
    recall = replace(scores.recall, value=scores.recall.value * (wanted / k))
    return {"retrieval_precision": scores.precision, "retrieval_recall": recall}


@_family
def _novelty(trial: Trial) -> Readings:
    from ganeval_numba.metrics.novelty.copying import authenticity_from

    assert trial.train is not None
    pair = trial.train.features, trial.fake.features
    closest = metrics.nearest_training_rows(*pair, progress=trial.plan.progress)
    trial.details["nearest_training_rows"] = closest
    copies = f"{closest.copies:,} generated rows are exact copies of training rows."
    notes = (copies,) if closest.copies else ()
    return {
        "authenticity": authenticity_from(closest, trial.train.spacings),
        "training_distance": skewed_mean(closest.distances, notes),
    }


@_family
def _data_copying(trial: Trial) -> Readings:
    assert trial.train is not None
    plan = trial.plan
    estimate = metrics.data_copying(
        trial.train.features, *trial.pair, rng=plan.seed, progress=plan.progress
    )
    return {"data_copying": estimate}
