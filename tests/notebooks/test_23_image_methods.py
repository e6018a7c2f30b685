import pytest


@pytest.mark.slow
def test_each_method_catches_its_fault_and_misses_its_blind_spot(run_notebook):
    numbers = run_notebook("23_image_methods", patch_side=256, steps=400, segmenter_epochs=4)

    pixels, spectral, tasks = (numbers[key] for key in ("pixels", "spectral_distance", "tasks"))
    assert pixels["Shifted"]["PSNR, dB (higher)"] < pixels["Cubic"]["PSNR, dB (higher)"]
    assert spectral["Shifted"] == pytest.approx(0, abs=1e-9)
    assert spectral["Cubic"] > 3
    assert tasks["Ignores labels"]["FID"] == tasks["GAN"]["FID"]
    assert tasks["Ignores labels"]["Within-class IS"] > tasks["GAN"]["Within-class IS"]
    assert tasks["Drops classes"]["GAN-train accuracy"] < 0.55
    assert tasks["Real (training set)"]["Retrieval precision"] > 0.9
    assert numbers["mean_iou"]["Real"] > numbers["mean_iou"]["Ignores labels"]
