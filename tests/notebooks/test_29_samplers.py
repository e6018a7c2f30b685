import pytest

pytestmark = pytest.mark.slow


def test_only_the_correct_samplers_are_cleared(run_notebook):
    numbers = run_notebook("29_samplers")

    cleared = {name for name, faults in numbers["faults"].items() if not faults}
    assert cleared == {"Importance sampling", "Exact Metropolis-Hastings"}
    proposal, gaussian = numbers["densities"]
    low, high = numbers["reverse_kl"]["Gaussian"]["interval"]
    assert low < gaussian["KL, normalised"] < high
    assert (proposal["status"], gaussian["status"]) == ("ok", "lower bound")
