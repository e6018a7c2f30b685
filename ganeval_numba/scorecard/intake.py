"""The samples of an evaluation: the real side, and each model's rows made ready beside it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.batches import Batch, as_batch, split
from ganeval_numba.data.collecting import Collector
from ganeval_numba.data.encoding import Encoding, names_its_columns, swamping_note
from ganeval_numba.data.loading import Source
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import Reader, annotations, check_rows


class Intake:
    """Holds the real and the training set, and loads generated sets in the same terms.

    Attributes
    ----------
    sets
        ``"real"`` and, if given, ``"train"``, as independent rows with features.
    swamping
        A note if a few of the real columns outweigh the others in every distance.
    """

    def __init__(self, reader: Reader, scale: str | None) -> None:
        self.reader, self.scale = reader, as_choice(scale, "scale", (None, "standard", "none"))
        units = {role: reader.real_units(samples) for role, samples in reader.kept.items()}
        check_rows(list(units.values()), 2)
        is_standard = scale == "standard" or (scale is None and names_its_columns(units["real"]))
        self.encoding = Encoding(units["real"], units.get("train"), is_standard)
        self.sets = {role: self.encoding.apply(samples) for role, samples in units.items()}
        self.swamping = "" if is_standard else swamping_note(self.real)

    @property
    def real(self) -> Samples:
        """The real set."""
        return self.sets["real"]

    def load_models(
        self,
        sources: Mapping[str, Source | Moments],
        known: Mapping[str, Mapping[str, Any]],
        changes: Mapping[str, Any] | None = None,
    ) -> list[Samples]:
        """Return each model's independent rows, not yet encoded.

        ``known`` has the ``labels``, ``probabilities`` and ``weights`` of each, by its name.
        """
        as_read: list[Samples] = []
        for name, source in sources.items():
            own = {key: known[key].get(name) for key in ("labels", "probabilities")}
            as_read.append(self.reader.read(source, name, beside=as_read, changes=changes, **own))
        check_rows(as_read, 2)
        return [
            self.reader.generated_units(samples, known["weights"].get(name), counts_repeats=True)
            for name, samples in zip(sources, as_read, strict=True)
        ]

    def collector(self) -> Collector:
        """Return an empty collector of generated batches, whose whole can be scored."""
        return Collector("fake", replace(self.reader.options, like=self.reader.real))

    def read_batch(
        self, item: Any, labels: ArrayLike | None, probabilities: ArrayLike | None
    ) -> Batch:
        """Return a copy of one generated batch, with whatever is known of its rows."""
        batch = as_batch(split(item, "fake", self.reader.options), "fake")
        rows, real = batch.values, self.real
        # Plain rows of another width are refused now, and not when the last batch is in.
        is_plain = isinstance(rows, np.ndarray) and rows.ndim <= 2 and not rows.dtype.names
        if is_plain and not real.is_table and len(rows) and rows[0].size != real.width:
            raise InputError(
                f"The batch has shape {rows.shape}, but {real.name} has {real.width} features per "
                "row. Give the samples along the first axis, and a single one as row[None]."
            )
        known = annotations(len(batch), "the batch", labels, "fake_labels", probabilities)
        return replace(batch, **{key: values.copy() for key, values in known.items()})
