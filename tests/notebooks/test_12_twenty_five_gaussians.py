import pytest


@pytest.mark.slow
def test_both_samplers_improve_a_barely_trained_generator(run_notebook):
    numbers = run_notebook(
        "12_twenty_five_gaussians",
        seeds=[0],
        hidden=[48, 48],
        steps=300,
        refine_steps=3000,
        n_samples=1000,
        chain_steps=40,
    )

    mean = numbers["mean"]
    assert mean["Real"]["modes"] == 25
    assert mean["Real"]["high_quality"] > 99.5
    for method in ("DRS", "MH-GAN"):
        assert mean[method]["high_quality"] > mean["Plain GAN"]["high_quality"] + 5
    assert 41 <= mean["MH-GAN"]["cost"] <= 81
