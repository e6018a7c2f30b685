import pytest


@pytest.mark.slow
def test_truncation_smooths_and_rotation_moves_only_the_axis_scores(run_notebook):
    numbers = run_notebook("19_latent_space", steps=400, rival_steps=20, latents=600)

    lengths = list(numbers["path_length"].values())
    assert lengths[0] > lengths[1] > lengths[2] > 0
    trained, rotated, unrelated = numbers["disentanglement"].values()
    assert rotated["MIG"] > trained["MIG"] > unrelated["MIG"]
    separability = "Linear separability (1 is best)"
    assert rotated[separability] == pytest.approx(trained[separability])
    assert trained[separability] < 2 < 7 < unrelated[separability] <= 2**3
    assert numbers["fids"][0] < numbers["fids"][1]
