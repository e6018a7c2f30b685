"""A study that a person can take in a browser, written as one self-contained page."""

import base64
import hashlib
import io
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ganeval_numba.base.checks import FloatArray, Seed, as_choice, as_count, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.storage import PathLike, check_html_path, write_text
from ganeval_numba.data.images.pixels import ImageBatch, ValueRange, as_images
from ganeval_numba.studies.answers import FORMAT_VERSION, TRIAL_COLUMNS
from ganeval_numba.studies.design import (
    REAL,
    UNNAMED,
    Staircase,
    StudyDesign,
    check_model_names,
    study_design,
)

# The page holds its images in one string, and browsers refuse strings past about 500 MB.
MAX_VALUES = 250_000_000
MAX_IMAGES = 100_000

_MASKS = 16
_IMAGES_PER_MASK = 4
_USUAL_SIDE = 256


def write_study(
    real: ArrayLike | None,
    fake: ArrayLike | Mapping[str, ArrayLike],
    path: PathLike,
    *,
    mode: str = "untimed",
    trials: int | None = None,
    blocks: int | None = None,
    feedback: bool = False,
    staircase: Staircase | None = None,
    title: str | None = "Image study",
    zoom: int | None = None,
    value_range: ValueRange = None,
    rng: Seed = 0,
    progress: bool = False,
) -> Path:
    """Write a study as one HTML file, which needs no server and makes no request.

    Each participant gets a fresh random choice and order of the images, sees none twice, and ends
    by saving a CSV file for :func:`~ganeval_numba.inputs.read_study_answers`. Nothing on screen
    tells where an image came from, but the page's source does: participants must be honest.

    Parameters
    ----------
    real
        Images of shape (n, H, W) or (n, H, W, C). A pairwise study may leave them out with None.
    fake
        One model's images, or a mapping from each model's name to its images. All have the size
        and channels of ``real``, since any difference would give them away. An unnamed model is
        called "model", or is named after its page if read beside another unnamed one.
    path
        Where to write the page.
    mode
        "untimed" asks whether an image is real (HYPE∞). "timed" asks the same after a countdown,
        a brief exposure and four masks (HYPE-time). "pairwise" asks which of two looks more real.
    trials
        Trials in a block: by default 100 untimed, 150 timed or 60 pairwise.
    blocks
        Blocks for each model, or in all if pairwise: by default 3 if timed, otherwise 1.
    feedback
        Say after each answer whether it was right, as the HYPE paper does. People then learn, and
        make fewer errors.
    staircase
        How a timed study adapts its exposure.
    title
        The heading that participants see.
    zoom
        Screen pixels for each image pixel; by default small images are enlarged to about 256.
        Images shrink if the window is too small to show them beside the buttons.
    value_range
        The values of black and white: by default those of uint8 or uint16, or else (0, 1).
    rng
        A seed or a Generator, for the masks.
    progress
        Show a progress bar.

    Returns
    -------
    pathlib.Path
        The page.
    """
    design = study_design(mode, trials, blocks, staircase)
    if as_choice(feedback, "feedback", (False, True)) and mode == "pairwise":
        raise InputError("feedback needs a right answer, and a pairwise preference has none.")
    check_html_path(path)
    rng = as_rng(rng)
    sources = _sources(real, fake, value_range)
    _check_supply(sources, design)
    height, width = next(iter(sources.values())).pixels.shape[1:3]
    usual_zoom = max(1, _USUAL_SIDE // max(height, width))
    zoom = as_count(usual_zoom if zoom is None else zoom, "zoom", maximum=_USUAL_SIDE)

    pictures = {
        name: [
            _png(batch.scaled(slice(row, row + 1))[0])
            for row in progress_bar(range(len(batch)), label=name, enabled=progress)
        ]
        for name, batch in sources.items()
    }
    study = {
        **asdict(design),
        "feedback": bool(feedback),
        "formatVersion": FORMAT_VERSION,
        "fingerprint": _fingerprint(pictures),
        "columns": TRIAL_COLUMNS,
        "masks": [_png(_mask(sources, rng)) for _ in range(_MASKS if mode == "timed" else 0)],
        "sources": [
            {"name": name, "real": name == REAL, "images": images}
            for name, images in pictures.items()
        ],
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ganeval_numba.studies"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = templates.get_template("page.html").render(
        study=study, title=title or "Image study", width=width, height=height, zoom=zoom
    )
    write_text(path, page)
    return Path(path)


def _sources(
    real: ArrayLike | None,
    fake: ArrayLike | Mapping[str, ArrayLike],
    value_range: ValueRange,
) -> dict[str, ImageBatch]:
    sources = {} if real is None else {REAL: as_images(real, "real", value_range=value_range)}
    if isinstance(fake, Mapping):
        check_model_names(list(fake), "fake")
        for name, images in fake.items():
            sources[name] = as_images(images, f"fake[{name!r}]", value_range=value_range)
    else:
        sources[UNNAMED] = as_images(fake, "fake", value_range=value_range)
    shapes = {name: batch.pixels.shape[1:] for name, batch in sources.items()}
    if len(set(shapes.values())) > 1:
        raise InputError(
            f"Images of different shapes would give their source away: {shapes}. Bring them to one "
            "size and one number of channels."
        )
    count = sum(map(len, sources.values()))
    limit = min(MAX_IMAGES, MAX_VALUES // math.prod(next(iter(shapes.values()))))
    if count > limit:
        raise InputError(
            f"One page holds up to {limit:,} images of this size, not {count:,}. Pass fewer."
        )
    return sources


def _check_supply(sources: dict[str, ImageBatch], design: StudyDesign) -> None:
    """Refuse a study that would repeat an image, which people notice and take as a clue."""
    total = design.trials * design.blocks
    if design.mode == "pairwise":
        if len(sources) < 2:
            raise InputError("A pairwise study needs two models, or one and the real images.")
        rounds, extra = divmod(total, math.comb(len(sources), 2))
        needed = dict.fromkeys(sources, rounds * (len(sources) - 1) + min(extra, len(sources) - 1))
    elif REAL not in sources:
        raise InputError(f"real is None, but a study in mode {design.mode!r} needs real images.")
    else:
        needed = dict.fromkeys(sources, total // 2) | {REAL: total // 2 * (len(sources) - 1)}
    for name, batch in sources.items():
        if len(batch) < needed[name]:
            raise InputError(
                f"This study shows up to {needed[name]} images from {name!r}, none twice, but has "
                f"only {len(batch)}. Pass more images, or lower trials or blocks."
            )


def _fingerprint(pictures: dict[str, list[str]]) -> str:
    """Identify the generated images, so that answers about different ones can be told apart."""
    digest = hashlib.sha256()
    for name in sorted(pictures.keys() - {REAL}):
        for picture in sorted(pictures[name]):
            digest.update(picture.encode())
    return "f" + digest.hexdigest()[:10]  # the letter stops a spreadsheet from seeing a number


def _mask(sources: dict[str, ImageBatch], rng: np.random.Generator) -> FloatArray:
    """Return noise with the colours and power spectrum of a few images, but none of their form."""
    batches = list(sources.values())
    picks = [batches[index] for index in rng.integers(len(batches), size=_IMAGES_PER_MASK)]
    blend = np.mean([batch.scaled(rng.integers(len(batch), size=1))[0] for batch in picks], axis=0)
    height, width = blend.shape[:2]
    # The phases of real noise have the symmetry that keeps the result real.
    phases = np.angle(np.fft.rfft2(rng.standard_normal((height, width))))[..., np.newaxis]
    colour = blend.mean(axis=(0, 1))
    spectrum = np.fft.rfft2(blend - colour, axes=(0, 1)) * np.exp(1j * phases)
    texture = np.fft.irfft2(spectrum, s=(height, width), axes=(0, 1))
    # Averaging lowered the contrast, and a faint mask would not stop the afterimage.
    return np.clip(colour + math.sqrt(_IMAGES_PER_MASK) * texture, 0, 1)


def _png(image: FloatArray) -> str:
    """Encode an (H, W, C) image without loss past 8 bits, so no source gains artefacts."""
    levels = np.rint(255 * image).astype(np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels).save(buffer, format="png")
    return base64.b64encode(buffer.getvalue()).decode("ascii")
