"""Regenerating figures: a notebook's files replace the earlier ones only once it has succeeded."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import staging_folder
from ganeval_numba.companion.runner.catalogue import read_notebook
from ganeval_numba.companion.runner.execution import NotebookError, execute
from ganeval_numba.companion.runner.kernel import Kernel, running_kernel
from ganeval_numba.companion.runner.parameters import (
    OUTPUT_PARAMETERS,
    check_computed,
    check_overrides,
    declared_parameters,
    parameters_cell,
)
from ganeval_numba.companion.runner.publishing import check_destination, publish
from ganeval_numba.companion.runner.results_file import read_results


def assign_overrides(names: Sequence[str], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Give each notebook the overrides that it declares. Each must suit at least one of them."""
    if reserved := [name for name in OUTPUT_PARAMETERS if name in overrides]:
        raise InputError(f"{reserved[0]} is set by the runner. Use --out and --pdf.")
    declared = {name: settable_parameters(name) for name in names}
    anywhere = {key: value for defaults in declared.values() for key, value in defaults.items()}
    check_overrides({key: overrides[key] for key in overrides if key not in anywhere}, anywhere)
    for name in names if overrides else ():
        check_computed(parameters_cell(read_notebook(name)), overrides)
    if len({type(each["data"]) for each in declared.values() if "data" in each}) > 1:
        # To 01 to 07 `data` is a file, and to the atlas a list of built-in sets, without suffixes.
        is_file = isinstance(data := overrides.get("data"), str) and bool(Path(data).suffix)
        for defaults in declared.values():
            if isinstance(defaults.get("data"), str) != is_file:
                defaults.pop("data", None)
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
    kernel: Kernel | None = None,
) -> dict[str, Any]:
    """Run one notebook, put its files into ``folder``, and return its entry, not yet rounded."""
    check_destination(folder, executed_copy(name))
    own_kernel = nullcontext(kernel) if kernel else running_kernel()
    with staging_folder(folder) as staging, own_kernel as kernel:
        settings = {**parameters, "output_dir": str(staging), "pdf": pdf}
        execute(name, settings, folder / executed_copy(name), kernel, progress=progress)
        entry = staged_entry(name, staging)
        publish(name, entry, staging, folder)
    return entry


def executed_copy(name: str) -> str:
    """Return where, in the output folder, a notebook is kept with its outputs."""
    return f"executed/{name}.ipynb"


def staged_entry(name: str, staging: Path) -> dict[str, Any]:
    """Return what a notebook that has finished recorded in ``staging``."""
    if (entry := read_results(staging).get(name)) is None:
        raise NotebookError(
            f"{name} ran, but recorded nothing under its name. The cell after its parameters "
            f'needs the line `notebook = Notebook("{name}", globals())`.'
        )
    return entry


def settable_parameters(name: str) -> dict[str, Any]:
    """Return the parameters that a user may set, with their defaults."""
    try:
        declared = declared_parameters(read_notebook(name))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return {key: value for key, value in declared.items() if key not in OUTPUT_PARAMETERS}
