"""The one reader of an evaluation's sets: the real one first, and every other in its terms."""

import os
import warnings
import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, as_array_pair, as_labels, as_samples
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.results import MethodNote, codes_of
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data import chains, sequences, weights
from ganeval_numba.data.encoding import Encoding, swamping_note
from ganeval_numba.data.loaders import is_shuffled
from ganeval_numba.data.loading import Source, read
from ganeval_numba.data.matching import match_to_all
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.rounding import reconciled, settled
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.statistics import check_statistics_path, store_statistics
from ganeval_numba.data.streams import is_stream
from ganeval_numba.data.table import Table, aligned

_OPTIONS = "Options for reading go to ganeval_numba.inputs.load_samples, whose result is accepted."


class Reader:
    """Reads sets by one set of options, and matches each to those that it has kept.

    Attributes
    ----------
    kept
        The real set, and any others of the real side, by role. Sequences are still their steps.
    """

    def __init__(self, options: ReadOptions, seed: int = 0) -> None:
        self.options, self._seed = options, seed
        self.kept: dict[str, Samples] = {}

    @property
    def real(self) -> Samples | None:
        """The first set that was kept."""
        return next(iter(self.kept.values()), None)

    def keep(self, role: str, source: Source | Moments, labels: ArrayLike | None = None) -> Samples:
        """Read a set of the real side, and keep it."""
        self.kept[role] = self.read(source, role, labels=labels)
        return self.kept[role]

    def read(
        self,
        source: Source | Moments,
        name: str,
        *,
        labels: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        beside: Sequence[Samples] = (),
        changes: Mapping[str, Any] | None = None,
    ) -> Samples:
        """Return every row of a set, matched to the kept sets and to any others ``beside`` it."""
        argument = "real_labels" if self.real is None else "fake_labels"
        for key, given in {argument: labels, "probabilities": probabilities}.items():
            if given is not None and is_shuffled(source):
                raise InputError(
                    f"The DataLoader shuffles its samples, so {key} would not line up with them. "
                    "Give its dataset instead, or let each batch bring its labels."
                )
        ReadOptions.of(changes or {})  # refuses a mistyped name
        options = replace(self.options, like=self.real, rng=self._generator(name), **changes or {})
        samples = read(source, name, options)
        if self.real is None and options.sequence is None and samples.groups is None:
            sequences.check_not_a_long_table(samples)
        if labels is not None or probabilities is not None:
            if samples.table is None:
                raise InputError(
                    f"{samples.name} holds only statistics, so it has no rows to label."
                )
            known = annotations(len(samples.table), samples.name, labels, argument, probabilities)
            samples = replace(samples, **known)
        return match_to_all([*self.kept.values(), *beside], samples)

    @cached_property
    def layout(self) -> sequences.Layout | None:
        """What the real sequences settle for every set, if the sets are sequences."""
        if not self.options.sequence or self.real is None:
            return None
        return sequences.Layout.of(self._whole_sequences(self.real))

    def real_units(self, samples: Samples) -> Samples:
        """Return a kept set as independent rows."""
        if self.layout is not None:
            return self._described(samples)
        is_chain = samples.groups is not None or chains.looks_like_a_chain(samples)
        return chains.thinned(samples) if self.options.chain and is_chain else samples

    def generated_units(
        self,
        samples: Samples,
        row_weights: ArrayLike | None = None,
        *,
        counts_repeats: bool = False,
    ) -> Samples:
        """Return generated samples as independent rows of the law that they stand for."""
        generator, chain = self._generator("weights"), self.options.chain
        if self.layout is not None:
            samples = self._described(samples)
        if row_weights is not None:
            if chain:
                raise InputError("weights are for independent rows. Thin the chain first.")
            return weights.by_weight(samples, row_weights, generator)
        if self.layout is not None or self.real is None:
            return samples
        if chain or (chain is None and chains.moves_like_a_chain(samples)):
            return chains.thinned(samples, is_declared=bool(chain))
        return weights.without_repeats(self.real, samples, generator) if counts_repeats else samples

    def _whole_sequences(self, steps: Samples) -> Samples:
        assert self.real is not None
        return sequences.independent_sequences(steps, sequences.piece_length(self.real))

    def _described(self, steps: Samples) -> Samples:
        return (
            self._real_described
            if steps is self.real
            else self._describe(steps, self._real_described)
        )

    @cached_property
    def _real_described(self) -> Samples:
        assert self.real is not None
        return self._describe(self.real, None)

    def _describe(self, steps: Samples, like: Samples | None) -> Samples:
        assert self.layout is not None
        return self.layout.described(self._whole_sequences(steps), like)

    def _generator(self, name: str) -> np.random.Generator:
        """Give each set its own numbers, so that two from one function are independent."""
        role = f"{len(self.kept)} {name}".encode(errors="replace")
        return np.random.default_rng([self._seed, zlib.crc32(role)])


def annotations(
    rows: int, owner: str, labels: ArrayLike | None, name: str, probabilities: ArrayLike | None
) -> dict[str, Any]:
    """Return checked labels and class probabilities for so many rows, under their fields' names."""
    known: dict[str, Any] = {}
    if labels is not None:
        known["labels"] = as_labels(labels, name, size=rows)
    if probabilities is not None:
        known["probabilities"] = table = as_samples(probabilities, "probabilities")
        if len(table) != rows:
            raise InputError(f"probabilities has {len(table)} rows, but {owner} has {rows}.")
    return known


# A metric that is called directly has no card for notes, so what it assumes is told in a warning.


def read_direct(reader: Reader, sources: Mapping[str, Any]) -> list[Samples]:
    """Read the named arguments of a direct call, the real one first, and warn of their notes."""
    notes: list[str] = []
    for name, source in sources.items():
        try:
            samples = reader.keep(name, source)
        except InputError as error:
            takes_options = "(--" in str(error) and _OPTIONS not in str(error)
            raise InputError(f"{error} {_OPTIONS}" if takes_options else str(error)) from error
        said = source.notes if isinstance(source, Samples) else ()
        notes += [
            note
            for note in samples.notes
            if note not in said and not isinstance(note, MethodNote)
            if "by_position" not in codes_of([note])
        ]
    if notes:
        warnings.warn(" ".join([*notes, _OPTIONS]), GanevalWarning, stacklevel=5)
    return list(reader.kept.values())


def read_sets(**sources: Any) -> list[Samples]:
    """Read and match the arguments of a direct call as ``evaluate`` does, each with features."""
    return encoded(read_direct(Reader(ReadOptions()), sources))


def encoded(sets: Sequence[Samples]) -> list[Samples]:
    """Give matched sets their features, and warn if a few columns of a table swamp the rest."""
    encoding = Encoding(sets[0])
    sets = [encoding.apply(side) if side.encoded is None else side for side in sets]
    if sets[0].is_table and (note := swamping_note(sets[0])):
        warnings.warn(note, GanevalWarning, stacklevel=5)
    return sets


def read_source(source: Any, name: str) -> Any:
    """Read a file or a stream of batches, and return anything else as it is."""
    if not (isinstance(source, str | os.PathLike) or is_stream(source)):
        return source
    return read_direct(Reader(ReadOptions(sequence=False)), {name: source})[0]


def as_sample_pair(
    real: Any,
    fake: Any,
    *,
    min_rows: int = 2,
    keep_float32: bool = False,
    names: tuple[str, str] = ("real", "fake"),
) -> tuple[FloatArray, FloatArray]:
    """Return two sets of any kind as arrays of features, with the same columns."""
    if not (isinstance(real, np.ndarray) and isinstance(fake, np.ndarray)):
        real, fake = read_sets(**dict(zip(names, (real, fake), strict=True)))
    first, second = as_array_pair(real, fake, names, min_rows=min_rows, keep_float32=keep_float32)
    first, second = settled(first), reconciled(first, second)
    common = np.result_type(first, second)
    return first.astype(common, copy=False), second.astype(common, copy=False)


def read_tables(*, min_rows: int = 2, **sources: Any) -> list[Table]:
    """Read the arguments of a direct call as aligned tables, under the first's own labels."""
    sets = read_direct(Reader(ReadOptions()), sources)
    check_rows(sets, min_rows)
    names = own_labels(next(iter(sources.values())), sets[0])
    return [table.renamed(names) for table in aligned(*(side.cells for side in sets))]


def own_labels(source: Any, samples: Samples) -> list[Hashable]:
    """Return what the caller calls the columns: a DataFrame's labels, or an array's numbers."""
    labels = {str(label): label for label in getattr(source, "columns", ())}
    names = samples.headings if samples.is_table else range(samples.width)
    return [labels.get(str(name), name) for name in names]


def independent_draws(real: Any, fake: Any, chain: bool | None) -> tuple[Any, Any, tuple[str, ...]]:
    """Read both sets of a direct test as independent rows, with notes on any that were thinned."""
    reader = Reader(ReadOptions(chain=chain))
    first, second = read_direct(reader, {"real": real, "fake": fake})
    sets = reader.real_units(first), reader.generated_units(second)
    notes = [note for side in sets for note in side.notes if note not in first.notes + second.notes]
    return sets[0], sets[1], tuple(notes)


def check_rows(sets: Sequence[Samples], fewest: int) -> None:
    """Refuse a set that has too few rows."""
    for side in sets:
        if side.rows is not None and side.rows < fewest:
            raise InputError(
                f"{side.name} has too few rows: {side.rows}, where at least {fewest} are needed."
            )


def write_statistics(samples: Source, path: PathLike) -> None:
    """Save the mean and covariance of a set, which is all that FID needs of it.

    The npz file has the entries ``mu`` and ``sigma`` that pytorch-fid and clean-fid read. It also
    records the row count, the extractor and the column names, where they are known.

    Parameters
    ----------
    samples
        What :func:`load_samples` takes or returns.
    path
        The file to write. Its name must end in ``.npz``.
    """
    check_statistics_path(path)
    store_statistics(read_direct(Reader(ReadOptions()), {"samples": samples})[0], path)
