"""From a folder of images to features: against the bare forward passes, and from the cache."""

import os
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image
from skimage import data
from timing import best_time, report_overhead, report_speedup

from ganeval_numba.data.extractors.networks import CPU_PASS_SIZE
from ganeval_numba.inputs import load_extractor, load_samples

MODEL = "facebook/dinov2-small"
IMAGES = 64
ROUNDS = 3


def write_photos(folder: Path) -> list[Path]:
    """Write 256 × 256 PNG crops of a photograph."""
    photo = data.astronaut()
    files = [folder / f"{number:04}.png" for number in range(IMAGES)]
    for file, (top, left) in zip(
        files, np.random.default_rng(0).integers(256, size=(IMAGES, 2)), strict=True
    ):
        Image.fromarray(photo[top : top + 256, left : left + 256]).save(file, compress_level=1)
    return files


def main() -> None:
    """Print both ratios. The model is loaded beforehand on each side of the first."""
    with tempfile.TemporaryDirectory() as photos, tempfile.TemporaryDirectory() as cache:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # both sides on the CPU
        images = [Image.open(file) for file in write_photos(Path(photos))]
        processor = transformers.AutoImageProcessor.from_pretrained(MODEL, backend="pil")
        batches = processor(images, return_tensors="pt")["pixel_values"].split(CPU_PASS_SIZE)
        network = transformers.AutoModel.from_pretrained(MODEL)
        extractor = load_extractor(MODEL)
        extractor(np.stack(images[:CPU_PASS_SIZE]))  # loads our copy of the model, and warms up

        @torch.inference_mode()
        def forward_passes() -> torch.Tensor:
            return torch.cat([network(batch).pooler_output for batch in batches])

        bare = first = np.inf
        for turn in range(ROUNDS):  # in alternation, so that other load falls on both alike
            os.environ["GANEVAL_CACHE_DIR"] = f"{cache}/{turn}"
            seconds, expected = best_time(forward_passes, repeats=1)
            bare = min(bare, seconds)
            seconds, samples = best_time(lambda: load_samples(photos, extractor=extractor), 1)
            first = min(first, seconds)
        # By name, as a new process would: this includes finding and hashing the model's files.
        again, cached = best_time(lambda: load_samples(photos, extractor=MODEL))

    np.testing.assert_allclose(samples.features, expected, atol=1e-3)
    np.testing.assert_array_equal(cached.features, samples.features)
    work = f"DINOv2 features of {IMAGES} PNG files of 256 × 256"
    report_overhead(work, "bare forward passes", first, bare, target=1.15)
    report_speedup("The same from the cache", "first run", again, first, target=10)


if __name__ == "__main__":
    main()
