import pytest

from ganeval_numba.base.results import Score
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.scorecard.comparison import Entry, differences
from ganeval_numba.scorecard.spread import Spread


@pytest.mark.parametrize(("floor_rows", "better"), [(1000, "near"), (250, None)])
def test_a_floor_from_few_rows_is_too_noisy_to_pick_a_winner(floor_rows, better):
    # The floor is 0.1 from the midpoint. The margin of that distance is 0.076, or else 0.131.
    entries = [
        Entry(name, Score(value, floor=1.9, floor_rows=(1000, floor_rows)), Spread(0.001))
        for name, value in (("near", 1.0), ("far", 3.0))
    ]

    (found,) = differences([(Metric("own", direction="match"), entries)], rows=1000, alpha=0.05)

    assert found.is_clear
    assert found.better == better
