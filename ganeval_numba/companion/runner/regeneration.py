"""Regenerating figures: a notebook's files replace the earlier ones only once it has succeeded."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ganeval_numba.companion.runner.catalogue import read_notebook
from ganeval_numba.companion.runner.execution import execute
from ganeval_numba.companion.runner.parameters import (
    OUTPUT_PARAMETERS,
    check_overrides,
    declared_parameters,
)
from ganeval_numba.companion.runner.results_file import read_results, update_results
from ganeval_numba.core.errors import InputError


def assign_overrides(names: Sequence[str], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Give each notebook the overrides that it declares. Each must suit at least one of them."""
    if reserved := [name for name in OUTPUT_PARAMETERS if name in overrides]:
        raise InputError(f"{reserved[0]} is set by the runner. Use --out and --pdf.")
    declared = {name: _settable_parameters(name) for name in names}
    anywhere = {key: value for defaults in declared.values() for key, value in defaults.items()}
    check_overrides({key: overrides[key] for key in overrides if key not in anywhere}, anywhere)
    return {
        name: check_overrides(
            {key: overrides[key] for key in overrides if key in defaults}, defaults
        )
        for name, defaults in declared.items()
    }


def regenerate(
    name: str,
    parameters: Mapping[str, Any],
    folder: Path,
    *,
    pdf: bool = False,
    progress: bool = False,
) -> dict[str, Any]:
    """Run one notebook, move its files into ``folder``, and return its results entry."""
    read_results(folder)  # an unreadable file should stop us now, not after the work
    try:
        folder.mkdir(parents=True, exist_ok=True)
        workspace = tempfile.TemporaryDirectory(prefix=".staging-", dir=folder)
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}.") from error
    with workspace:
        staging = Path(workspace.name).absolute()
        settings = {**parameters, "output_dir": str(staging), "pdf": pdf}
        execute(name, settings, folder / "executed" / f"{name}.ipynb", progress=progress)
        entry = read_results(staging)[name]
        for file in staging.glob(f"{name[:2]}_*"):
            file.replace(folder / file.name)
    update_results(folder, name, entry)
    return entry


def _settable_parameters(name: str) -> dict[str, Any]:
    declared = declared_parameters(read_notebook(name))
    return {key: value for key, value in declared.items() if key not in OUTPUT_PARAMETERS}
