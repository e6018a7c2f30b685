"""Reading all of a PyTorch DataLoader, once. Training has other needs than scoring has."""

import numbers
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from ganeval_numba.base.results import Note


def is_one_set(source: Any) -> bool:
    """Whether ``source`` is a DataLoader or a Dataset, whose items are never whole sets."""
    return any(kind.__name__ in ("DataLoader", "Dataset") for kind in type(source).__mro__)


def is_shuffled(source: Any) -> bool:
    """Whether ``source`` is a DataLoader that picks its samples at random."""
    batch_sampler = getattr(source, "batch_sampler", None)
    samplers = (getattr(owner, "sampler", None) for owner in (source, batch_sampler))
    return any(
        "Random" in type(each).__name__ or getattr(each, "shuffle", None) is True
        for each in samplers
    )


def for_scoring(source: Any, name: str) -> tuple[Any, str]:
    """Return a loader that gives each sample once, and a note if the given one would not."""
    data = getattr(sys.modules.get("torch.utils"), "data", None)
    if data is None or not isinstance(source, data.DataLoader):
        return source, ""
    is_iterable = isinstance(source.dataset, data.IterableDataset)
    batches = source.batch_sampler
    sampler = None if is_iterable else getattr(batches, "sampler", source.sampler)
    causes = {
        "a share for one process": isinstance(sampler, data.DistributedSampler),
        "a random draw of them": isinstance(sampler, data.WeightedRandomSampler)
        or (
            isinstance(sampler, data.RandomSampler)
            and (sampler.replacement or len(sampler) != len(source.dataset))
        ),
    }
    cause = next((cause for cause, holds in causes.items() if holds), "")
    collate = collate_rows if source.collate_fn is data.default_collate else source.collate_fn
    drops = getattr(batches, "drop_last", False)
    workers = 0 if is_iterable else source.num_workers  # each would give all of an unsharded set
    is_ours_to_build = type(source) is data.DataLoader or cause or drops
    if not is_ours_to_build or type(batches) not in (data.BatchSampler, type(None)):
        return source, ""
    whole = data.DataLoader(
        source.dataset,
        batch_size=getattr(batches, "batch_size", None),
        sampler=None if cause else sampler,
        num_workers=workers,
        collate_fn=collate,
        worker_init_fn=source.worker_init_fn,
        multiprocessing_context=source.multiprocessing_context if workers else None,
        generator=source.generator,
    )
    text = f"Every sample of {name} was read once, although its sampler gives {cause}."
    return whole, Note(text, "loader_read_whole") if cause else ""


def collate_rows(samples: list[Any]) -> Any:
    """Collate as PyTorch does, except that a list of numbers is a row, and not many entries."""
    from torch.utils.data import default_collate

    return default_collate(list(map(_with_arrays, samples)))


def _with_arrays(sample: Any, *, is_entry: bool = False) -> Any:
    if isinstance(sample, Mapping):
        return {key: _with_arrays(entry, is_entry=True) for key, entry in sample.items()}
    if not isinstance(sample, list | tuple) or not sample:
        return sample
    if all(isinstance(each, numbers.Number) for each in sample):
        is_labelled = len(sample) == 2 and [*map(type, sample)] == [float, int]
        is_record = isinstance(sample, tuple) and is_labelled and not is_entry
        return sample if is_record else np.array(sample, np.float64)
    entries = [_with_arrays(entry, is_entry=True) for entry in sample]
    is_grid = all(isinstance(each, list) and len(each) == len(sample[0]) for each in sample)
    return np.array(entries) if is_grid and isinstance(entries[0], np.ndarray) else tuple(entries)
