"""The samples of an evaluation: the real set, and how every other set is read to match it."""

import os
import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import as_choice, as_labels, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.batches import Batch, BatchOptions, as_batch, split
from ganeval_numba.data.chains import LOOKS_LIKE_A_CHAIN, looks_like_a_chain, thinned_chain
from ganeval_numba.data.collecting import Collector
from ganeval_numba.data.encoding import Encoding, swamping_note
from ganeval_numba.data.extractors.choice import ExtractorLike, load_extractor
from ganeval_numba.data.loaders import is_shuffled
from ganeval_numba.data.loading import Source, load_samples
from ganeval_numba.data.matching import match_to_all
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.samples import Samples


class ReadSets(NamedTuple):
    """The ``as_read`` of an earlier :class:`Intake`, which needs no reading or matching."""

    sets: dict[str, Samples]


class Intake:
    """Holds the real and the training set, and loads generated sets in the same terms.

    ``reading`` holds the options of ``load_samples``, and :class:`Evaluator` explains the others.

    Attributes
    ----------
    sets, as_read
        ``"real"`` and, if given, ``"train"``: encoded, and as they were before that.
    options
        Those that say how samples are read. The extractor is None unless it was given by name.
    swamping
        A note if a few of the real columns outweigh the others in every distance.
    """

    def __init__(
        self,
        real: Source | Moments | ReadSets,
        train: Source | None,
        *,
        real_labels: ArrayLike | None,
        target: Hashable,
        scale: str | None,
        chain: bool,
        extractor: ExtractorLike | None,
        seed: int,
        reading: Mapping[str, Any],
    ) -> None:
        self.chain = bool(chain)
        self.extractor = None if extractor is None else load_extractor(extractor)
        as_choice(scale, "scale", (None, "standard"))
        self._seed, self._reading = seed, reading
        name = os.fspath(extractor) if isinstance(extractor, str | os.PathLike) else None
        self.options = {**reading, "scale": scale, "chain": self.chain, "extractor": name}
        self.sets: dict[str, Samples] = {}
        if isinstance(real, ReadSets):
            self.sets |= real.sets
        else:
            _check_order(real, real_labels, "real_labels")
            self.sets["real"] = _annotated(self._load(real, "real"), real_labels, "real_labels")
        if target is not None:
            _check_target(target, self.real)
        if train is not None:
            self.sets["train"] = self._load(train, "train")
        self.encoding = Encoding(self.real, self.sets.get("train"), bool(scale))
        self.as_read = self.sets
        self.sets = {role: self.encoding.apply(each) for role, each in self.sets.items()}
        self.swamping = "" if scale else swamping_note(self.real)

    @property
    def real(self) -> Samples:
        """The real set."""
        return self.sets["real"]

    @property
    def joins_lists(self) -> bool:
        """Whether the caller has said that a list holds parts of one set: chains or batches."""
        return self.chain or self._reading.get("batched") is not None

    @property
    def list_options(self) -> BatchOptions:
        """What tells a generated list of images from a list of batches."""
        has_range = self._reading.get("value_range") is not None
        extracts = has_range or self.extractor is not None or self.real.extractor is not None
        return BatchOptions(width=self.real.width, extracts=extracts, has_range=has_range)

    def load_model(
        self,
        source: Source | Moments,
        name: str,
        labels: ArrayLike | None,
        probabilities: ArrayLike | None,
        beside: Sequence[Samples] = (),
        **reading: Any,
    ) -> Samples:
        """Load generated rows, and thin them if they are a chain. They are not yet encoded."""
        _check_order(source, labels, "fake_labels")
        _check_order(source, probabilities, "probabilities")
        samples = self._load(source, name, beside, chain=self._has_chains, **reading)
        samples = _annotated(samples, labels, "fake_labels", probabilities)
        if self.chain:
            return thinned_chain(samples)
        if looks_like_a_chain(samples):
            return replace(samples, is_serial=True).noted(LOOKS_LIKE_A_CHAIN)
        return samples

    def collector(self) -> Collector:
        """Return an empty collector of generated batches, whose whole :meth:`load_model` takes."""
        return Collector("fake", self.extractor, self._reading.get("value_range"), self._has_chains)

    def read_batch(
        self, item: Any, labels: ArrayLike | None, probabilities: ArrayLike | None
    ) -> Batch:
        """Return a copy of one generated batch, with whatever is known of its rows."""
        options = BatchOptions(key=self._reading.get("key"), labels=self._reading.get("labels"))
        batch = as_batch(split(item, "fake", options), "fake")
        self._check_width(batch)
        known = _annotations(len(batch), "the batch", labels, "fake_labels", probabilities)
        return replace(batch, **{key: values.copy() for key, values in known.items()})

    def _check_width(self, batch: Batch) -> None:
        """Refuse plain rows of another width now, and not when the last batch is in."""
        rows, real = batch.values, self.as_read["real"]
        if real.headings or not isinstance(rows, np.ndarray) or rows.ndim > 2 or rows.dtype.names:
            return  # a table may have columns that are left out
        if len(rows) and rows[0].size != real.width:
            raise InputError(
                f"The batch has shape {rows.shape}, but {real.name} has {real.width} features per "
                "row. Give the samples along the first axis, and a single one as row[None]."
            )

    @property
    def _has_chains(self) -> bool:
        return self.chain and not self.real.has_images  # beside images, three axes are images too

    def _load(
        self, source: Source | Moments, name: str, beside: Sequence[Samples] = (), **reading: Any
    ) -> Samples:
        """Load a set of samples, and match it to the real set and to any others ``beside`` it."""
        # Each set draws its own numbers, so that two from one function are independent.
        role = f"{len(self.sets)} {name}".encode(errors="replace")
        options = {
            "extractor": self.extractor,
            "rng": np.random.default_rng([self._seed, zlib.crc32(role)]),
            **self._reading,
            **reading,
        }
        samples = load_samples(source, name=name, like=self.sets.get("real"), **options)
        if samples.rows is not None and samples.rows < 2:
            raise InputError(f"{samples.name} has only {samples.rows} row: at least 2 are needed.")
        return match_to_all([*self.sets.values(), *beside], samples)


def _check_target(target: Hashable, real: Samples) -> None:
    from ganeval_numba.metrics.tabular.usefulness import place_of_target

    if real.statistics is not None or real.is_embedding:
        raise InputError(f"target names a column of a table, but {real.name} is not one.")
    place_of_target(target, real.headings)


def _annotated(
    samples: Samples, labels: ArrayLike | None, name: str, probabilities: ArrayLike | None = None
) -> Samples:
    if labels is None and probabilities is None:
        return samples
    if samples.statistics is not None:
        raise InputError(f"{samples.name} holds only statistics, so it has no rows to label.")
    known = _annotations(samples.rows or 0, samples.name, labels, name, probabilities)
    return replace(samples, **known)


def _annotations(
    rows: int, owner: str, labels: ArrayLike | None, name: str, probabilities: ArrayLike | None
) -> dict[str, Any]:
    known: dict[str, Any] = {}
    if labels is not None:
        known["labels"] = as_labels(labels, name, size=rows)
    if probabilities is not None:
        known["probabilities"] = table = as_samples(probabilities, "probabilities")
        if len(table) != rows:
            raise InputError(f"probabilities has {len(table)} rows, but {owner} has {rows}.")
    return known


def _check_order(source: Any, annotation: ArrayLike | None, name: str) -> None:
    if annotation is not None and is_shuffled(source):
        raise InputError(
            f"The DataLoader shuffles its samples, so {name} would not line up with them. Give its "
            "dataset instead, or let each batch bring its labels."
        )
