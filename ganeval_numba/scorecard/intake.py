"""The samples of an evaluation: the real set, and how every other set is read to match it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ganeval_numba.core.chains import LOOKS_LIKE_A_CHAIN, looks_like_a_chain, thinned_chain
from ganeval_numba.core.checks import as_choice, as_labels, as_samples
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.matching import match_to_all
from ganeval_numba.core.moments import Moments
from ganeval_numba.core.samples import Samples
from ganeval_numba.core.swamping import swamping_note
from ganeval_numba.core.tables.encoding import Encoding
from ganeval_numba.inputs.extractors.choice import ExtractorLike, load_extractor
from ganeval_numba.inputs.loading import Source, load_samples


class Intake:
    """Holds the real and the training set, and loads generated sets in the same terms.

    ``reading`` holds the options of ``load_samples``, and :class:`Evaluator` explains the others.

    Attributes
    ----------
    sets
        ``"real"`` and, if given, ``"train"``, both encoded.
    swamping
        A note if a few of the real columns outweigh the others in every distance.
    """

    def __init__(
        self,
        real: Source | Moments,
        train: Source | None,
        *,
        real_labels: ArrayLike | None,
        target: Hashable,
        scale: str | None,
        chain: bool,
        extractor: ExtractorLike | None,
        reading: Mapping[str, Any],
    ) -> None:
        self.chain = bool(chain)
        self.extractor = None if extractor is None else load_extractor(extractor)
        as_choice(scale, "scale", (None, "standard"))
        self._reading = reading
        self.sets: dict[str, Samples] = {}
        self.sets["real"] = _annotated(self._load(real, "real"), real_labels, "real_labels")
        if target is not None:
            _check_target(target, self.real)
        if train is not None:
            self.sets["train"] = self._load(train, "train")
        self.encoding = Encoding(self.real, self.sets.get("train"), bool(scale))
        self.sets = {role: self.encoding.apply(each) for role, each in self.sets.items()}
        self.swamping = "" if scale else swamping_note(self.real)

    @property
    def real(self) -> Samples:
        """The real set."""
        return self.sets["real"]

    def load_model(
        self,
        source: Source | Moments,
        name: str,
        labels: ArrayLike | None,
        probabilities: ArrayLike | None,
        beside: Sequence[Samples] = (),
    ) -> Samples:
        """Load generated rows, and thin them if they are a chain. They are not yet encoded."""
        # Beside real images, three axes are images too.
        has_chains = self.chain and self.real.picture is None
        samples = self._load(source, name, beside, has_chains=has_chains)
        samples = _annotated(samples, labels, "fake_labels", probabilities)
        if self.chain:
            return thinned_chain(samples)
        if looks_like_a_chain(samples):
            return replace(samples, is_serial=True).noted(LOOKS_LIKE_A_CHAIN)
        return samples

    def _load(
        self,
        source: Source | Moments,
        name: str,
        beside: Sequence[Samples] = (),
        *,
        has_chains: bool = False,
    ) -> Samples:
        """Load a set of samples, and match it to the real set and to any others ``beside`` it."""
        samples = load_samples(
            source,
            name=name,
            extractor=self.extractor,
            like=self.sets.get("real"),
            chain=has_chains,
            **self._reading,
        )
        if samples.rows is not None and samples.rows < 2:
            raise InputError(f"{samples.name} has only {samples.rows} row: at least 2 are needed.")
        return match_to_all([*self.sets.values(), *beside], samples)


def _check_target(target: Hashable, real: Samples) -> None:
    from ganeval_numba.metrics.tabular.coding import place_of_target  # slow to import

    if real.statistics is not None or real.is_embedding:
        raise InputError(f"target names a column of a table, but {real.name} is not one.")
    place_of_target(target, real.frame_columns)


def _annotated(
    samples: Samples, labels: ArrayLike | None, name: str, probabilities: ArrayLike | None = None
) -> Samples:
    if labels is None and probabilities is None:
        return samples
    if samples.statistics is not None:
        raise InputError(f"{samples.name} holds only statistics, so it has no rows to label.")
    rows = samples.rows or 0
    if labels is not None:
        samples = replace(samples, labels=as_labels(labels, name, size=rows))
    if probabilities is not None:
        table = as_samples(probabilities, "probabilities")
        if len(table) != rows:
            raise InputError(f"probabilities has {len(table)} rows, but {samples.name} has {rows}.")
        samples = replace(samples, probabilities=table)
    return samples
