"""Files that hold a set's mean and covariance, in the form that other FID tools use."""

from typing import Any

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike, check_writable, read_arrays, write_arrays
from ganeval_numba.data.arrays import StoredArray
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.samples import Samples

_KIND = "ganeval statistics"
_VERSION = 1


def store_statistics(samples: Samples, path: PathLike) -> None:
    """Write a set's mean and covariance, and what is known of its origin."""
    moments = samples.statistics or samples.whole_set or Moments.of(samples, samples.name)
    known: dict[str, Any] = {
        "rows": moments.rows,
        "extractor": samples.extractor,
        "fingerprint": samples.fingerprint,
        "column_names": samples.column_names,
    }
    entries = {key: value for key, value in known.items() if value is not None}
    entries |= {"mu": moments.mean, "sigma": moments.covariance}
    write_arrays(path, entries, kind=_KIND, version=_VERSION)


def check_statistics_path(path: PathLike) -> None:
    """Refuse a name by which no tool would recognise the file, or that cannot be written."""
    if not str(path).endswith(".npz"):
        raise InputError(f"Statistics are saved as npz, so {path} must end in .npz.")
    check_writable(path)


def read_statistics(path: PathLike, keys: list[str]) -> Samples:
    """Read and check ``mu`` and ``sigma`` from an npz file, ours or another tool's."""
    ours = "format" in keys and str(StoredArray.find(path, "format").load()) == _KIND
    entries = read_arrays(path, kind=_KIND, version=_VERSION) if ours else {}
    source = entries or {key: StoredArray.find(path, key).load() for key in ("mu", "sigma")}
    plain = {key: value.tolist() for key, value in entries.items() if key not in ("mu", "sigma")}
    try:
        moments = Moments(source["mu"].ravel(), source["sigma"], plain.get("rows"))
    except InputError as error:
        raise InputError(f"Cannot use the mu and sigma of {path}: {error}") from error
    return Samples(
        str(path),
        statistics=moments,
        extractor=plain.get("extractor"),
        fingerprint=plain.get("fingerprint"),
        column_names=tuple(plain.get("column_names", ())) or None,
    )
