import pytest


@pytest.mark.slow
def test_the_kept_epoch_has_the_lowest_fid_and_real_images_beat_it(run_notebook):
    pytest.importorskip("torch")
    numbers = run_notebook("26_training_loop", epochs=20, every=5, n_samples=300)

    assert numbers["best_epoch"] == 5 * (1 + numbers["fid"].index(min(numbers["fid"])))
    _, kept, real = numbers["afresh"]
    assert kept["fid"] == pytest.approx(min(numbers["fid"]), rel=0.3)
    assert real["fid"] < kept["fid"] / 3
    assert real["recall"] > 0.9 > kept["recall"]
