import numpy as np

from ganeval_numba.data.samples import Samples
from ganeval_numba.metrics.catalogue import select
from ganeval_numba.metrics.trial import Plan, Side


def test_a_survey_is_used_again_only_where_it_holds_enough():
    side = Side(Samples("real", np.random.default_rng(0).normal(size=(30, 9))))

    def survey(metrics, k):
        return side.survey(Plan(tuple(select(metrics)), k, seed=0, progress=False))

    first = survey("precision", k=3)

    assert survey("precision", k=2) is first
    assert survey("precision", k=4).distances.shape == (30, 5)
    assert len(survey("kid", k=3).cubic_sums) == 30
