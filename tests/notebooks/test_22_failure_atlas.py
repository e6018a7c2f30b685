import pytest

SMALL = {
    "data": ["mixture"],
    "sizes": [300],
    "repeats": 2,
    "null_repeats": 39,
    "slow_repeats": 0,
    "slowest_repeats": 0,
    "diagnosis_repeats": 2,
    "table_repeats": 1,
    "seed": 1,
}


@pytest.mark.slow
def test_known_blind_spots_show_and_the_diagnosis_names_the_faults(run_notebook):
    numbers = run_notebook("22_failure_atlas", jobs=1, **SMALL)

    def rate(kind, metric, fault):
        return numbers[kind][metric][numbers["cells"].index(["mixture", fault, "strong"])]

    assert rate("power", "recall", "dropped modes") == 1
    assert rate("power", "precision", "invented mode") == 1
    assert rate("power", "training_distance", "memorised") == 1
    assert rate("power", "precision", "collapse") == 0 < rate("rewarded", "precision", "collapse")
    assert numbers["detected"]["fid"] < numbers["covered_by_defaults"]
    assert numbers["named_rightly"][0] > 0.75
    assert numbers["right_column"][0] > 0.75
