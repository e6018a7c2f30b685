import numpy as np

from ganeval_numba.data.samples import Samples
from ganeval_numba.scorecard.sides import Side


def test_a_survey_is_used_again_only_where_it_holds_enough():
    side = Side(Samples.of_array("real", np.random.default_rng(0).normal(size=(30, 9))))

    first = side.survey(3, cubic=False, progress=False)

    assert side.survey(2, cubic=False, progress=False) is first
    assert side.survey(4, cubic=False, progress=False).distances.shape == (30, 5)
    assert len(side.survey(3, cubic=True, progress=False).cubic_sums) == 30
