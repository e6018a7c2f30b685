import math

import pandas as pd
import pytest

from ganeval_numba.base.errors import InputError
from ganeval_numba.companion.experiments.estimator_bench import allowed_error, mark, run_bench
from ganeval_numba.companion.figures.scores import bench_figure
from ganeval_numba.datasets.known_pairs import known_pairs

TRIALS = pd.DataFrame(
    {
        "pair": "shifted",
        "features": 2,
        "method": "auto",
        "divergence": "reverse_kl",
        "truth": 1.0,
        "estimate": [0.8, 1.4],
        "error": [0.2, 0.4],
        "covered": [True, False],
        "warned": False,
    }
)


@pytest.mark.parametrize(
    ("truth", "features", "allowed"),
    [
        (0.1, 2, 0.05),
        (4, 2, 0.4),
        (math.inf, 2, math.nan),
        (0, 3, 0.1),
        (2, 32, 0.4),
        (3, 8, math.nan),
    ],
)
def test_allowed_errors(truth, features, allowed):
    assert allowed_error(truth, features) == pytest.approx(allowed, nan_ok=True)


def test_repeats_are_averaged_marked_and_drawn():
    marks = mark(TRIALS)

    assert marks[["estimate", "error", "covered", "allowed", "missed"]].values.tolist() == [
        pytest.approx([1.1, 0.3, 0.5, 0.1, True])
    ]
    assert bench_figure(marks).axes[0].collections[0].get_offsets()[0, 0] == pytest.approx(3)


def test_a_pair_gets_fresh_samples_whatever_else_is_run():
    first, second = known_pairs()[:2]

    alone = run_bench([second], {"knn": 2}, rows=200)
    together = run_bench([first, second], {"mixture": 1, "knn": 2}, rows=200)

    pd.testing.assert_frame_equal(alone, together.tail(6).reset_index(drop=True))
    assert alone["estimate"].nunique() == 6
    assert alone["error"].tolist() == (alone["estimate"] - alone["truth"]).abs().tolist()


def test_an_unknown_method_is_refused_before_any_work():
    with pytest.raises(InputError, match="'auto'"):
        run_bench([], {"mixtures": 1}, rows=200)
