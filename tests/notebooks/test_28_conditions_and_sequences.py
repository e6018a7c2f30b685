import pytest

pytestmark = pytest.mark.slow


def test_each_fault_is_named_and_each_kl_is_near_the_exact_one(run_notebook):
    numbers = run_notebook("28_conditions_and_sequences")

    assert (numbers["winner"], numbers["faults"]["Perfect"]) == ("Perfect", [])
    assert "lost season" in numbers["faults"]["No season"]
    assert "lost dependence" in numbers["faults"]["Shuffled"]
    for row in numbers["kl"]:
        assert row["estimate"] == pytest.approx(row["exact"], abs=0.05)
