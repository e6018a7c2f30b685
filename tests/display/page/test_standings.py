import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.display.page.writing import by_mean_rank, conclusions

REAL, GOOD, OTHER = np.random.default_rng(0).normal(size=(3, 300, 2))


@pytest.mark.parametrize(
    ("models", "metrics", "expected"),
    [
        (
            {"far": OTHER + 3, "good": GOOD},
            "fid,coverage",
            [
                "Only good is not clearly beaten on any metric.",
                "On fid and coverage, good is clearly the best.",
            ],
        ),
        (
            {"a": GOOD, "b": OTHER},
            "fid",
            [
                "No model is clearly better than another, on any metric.",
                "On fid, we cannot tell at this sample size which of a and b is best.",
            ],
        ),
        (
            {"narrow": GOOD / 5, "wide": OTHER * 4},
            "precision,recall",
            [
                "No model is best throughout: each is clearly beaten on some metric.",
                "On precision, narrow is clearly the best.",
                "On recall, wide is clearly the best.",
            ],
        ),
    ],
)
def test_the_conclusions_are_those_of_the_construction(models, metrics, expected):
    assert conclusions(ge.compare(REAL, models, metrics=metrics)) == expected


def test_models_are_ordered_by_their_mean_rank():
    models = {"far": OTHER + 2, "farther": OTHER + 5, "good": GOOD}
    assert by_mean_rank(ge.compare(REAL, models, metrics="fid")) == ["good", "far", "farther"]
