import pytest

pytestmark = pytest.mark.slow


def test_only_the_correct_samplers_are_cleared(run_notebook):
    numbers = run_notebook("29_samplers")

    cleared = {name for name, faults in numbers["faults"].items() if not faults}
    assert cleared == {"Importance sampling", "Exact Metropolis-Hastings"}
    exact = numbers["densities"][0]["KL, normalised"]
    assert numbers["reverse_kl"]["Proposal"]["value"] == pytest.approx(exact, rel=0.2)
