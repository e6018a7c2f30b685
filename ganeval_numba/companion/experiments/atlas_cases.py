"""The cases of the failure atlas: labelled data, and nine faults at any strength."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from ganeval_numba.base.checks import FloatArray, as_choice, as_count
from ganeval_numba.datasets import faults
from ganeval_numba.datasets.digits import Digits, load_digits


class Fault(NamedTuple):
    """A fault's family, as the diagnosis should name it, and its moderate size in ``unit``."""

    family: str
    moderate: float
    unit: str


_ROWS, _RADII = "of the rows", "mode radii"

FAULTS = {
    "dropped modes": Fault("missing", 0.2, "of the modes"),
    "collapse": Fault("narrow", 0.3, _RADII),
    "invented mode": Fault("unrealistic", 0.1, _ROWS),
    "outliers": Fault("unrealistic", 0.1, _ROWS),
    "noise": Fault("distorted", 1.0, _RADII),
    "blur": Fault("distorted", 0.5, _RADII),
    "shift": Fault("distorted", 0.5, _RADII),
    "memorised": Fault("copies", 0.2, _ROWS),
    "noisy copies": Fault("copies", 0.2, _ROWS),
}
#: Stands in a fault's place for a perfect model.
NO_FAULT = "none"
#: Each strength, as a multiple of a fault's moderate size.
STRENGTHS = {"weak": 0.25, "moderate": 1.0, "strong": 2.0}
#: A set cannot be larger if train, real and the most depleted fake are to share no digit.
MAX_ROWS = 400

_POOL = 1797  # as many as there are digits


class Case(NamedTuple):
    """Three sets of equal size, and a classifier's view of the fake.

    Only a fault of copying gives two of the sets a row in common.
    """

    train: Digits
    real: Digits
    fake: Digits
    probabilities: FloatArray


@dataclass(frozen=True, eq=False)
class Source:
    """Labelled data with ten modes.

    Attributes
    ----------
    pool
        Returns distinct rows in random order.
    nowhere
        The centre of a mode that the data do not have.
    copy_noise
        How far a noisy copy lies from its original, in mode radii.
    """

    pool: Callable[[np.random.Generator], Digits]
    nowhere: FloatArray
    copy_noise: float

    @cached_property
    def radius(self) -> float:
        """The mode radius: the root mean square distance from a row to its mode's centre."""
        return faults.typical_length(faults.within_modes(self.pool(np.random.default_rng(0))))

    @cached_property
    def classifier(self) -> Pipeline:
        """Stands in for the Inception network. It takes rows in mode radii."""
        pool = self.pool(np.random.default_rng(0))
        model = make_pipeline(StandardScaler(with_std=False), LogisticRegression(max_iter=1000))
        return model.fit(pool.rows / self.radius, pool.labels)

    def draw(self, fault: str, strength: float, rows: int, generator: np.random.Generator) -> Case:
        """Return fresh sets, with ``strength`` times the moderate size of a fault in the fake."""
        train, rest = self.pool(generator).split(as_count(rows, "rows", maximum=MAX_ROWS))
        real, rest = rest.split(rows)
        if as_choice(fault, "fault", [NO_FAULT, *FAULTS]) == NO_FAULT:
            fake = rest.split(rows)[0]
        else:
            fake = self._spoil(fault, strength * FAULTS[fault].moderate, train, rest, generator)
        return Case(train, real, fake, self.classifier.predict_proba(fake.rows / self.radius))

    def _spoil(
        self, fault: str, size: float, train: Digits, spare: Digits, generator: np.random.Generator
    ) -> Digits:
        rows, distance = len(train), size * self.radius
        fake = spare.split(rows)[0]
        noise = generator.standard_normal(fake.images.shape)
        match fault:
            case "dropped modes":
                return faults.thin_modes(spare, size, rng=generator).split(rows)[0]
            case "collapse":
                return faults.move(fake, -faults.within_modes(spare)[:rows], distance)
            case "invented mode":
                return faults.invent_mode(fake, size, self.nowhere, rng=generator)
            case "outliers":
                return faults.add_outliers(fake, size, rng=generator)
            case "noise":
                return faults.move(fake, noise, distance)
            case "blur":
                return faults.move(fake, faults.blur(fake, 1).images - fake.images, distance)
            case "shift":
                return faults.move(fake, noise[0], distance)
            case "memorised":
                return faults.mix_in(fake, train, size, rng=generator)
            case _:
                copies = faults.move(train, noise, self.copy_noise * self.radius)
                return faults.mix_in(fake, copies, size, rng=generator)


def load_source(name: str) -> Source:
    """Return the 8 × 8 ``"digits"``, the ``"mixture"``, or ``"mnist"``, which needs its extra."""
    if as_choice(name, "data", ("digits", "mixture", "mnist")) == "mixture":
        return _mixture()
    return _digit_source(load_digits("sklearn" if name == "digits" else "mnist"))


def _digit_source(digits: Digits) -> Source:
    """Return a source whose invented mode is a 4 lying on its side."""

    def shuffled(generator: np.random.Generator) -> Digits:
        order = generator.permutation(len(digits))
        return Digits(digits.images[order], digits.labels[order])

    return Source(shuffled, digits.images[digits.labels == 4].mean(axis=0).T, copy_noise=0.25)


def _mixture() -> Source:
    """Return ten Gaussians on a ring, as pictures of two pixels. The invented mode is its hub."""
    angles = 2 * np.pi * np.arange(10) / 10
    centres = 0.5 + 0.3 * np.column_stack([np.cos(angles), np.sin(angles)])

    def sampled(generator: np.random.Generator) -> Digits:
        labels = generator.integers(10, size=_POOL)
        return Digits(generator.normal(centres[labels], 0.02)[:, np.newaxis], labels)

    # Rows lie far closer together in a plane, so less noise hides a copy as well.
    return Source(sampled, np.full((1, 2), 0.5), copy_noise=0.05)
