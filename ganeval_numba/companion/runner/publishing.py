"""Moving a notebook's files from their staging folder to the output folder, once it succeeded."""

import shutil
from pathlib import Path
from typing import Any

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import atomic_path, check_writable
from ganeval_numba.companion.runner.committed import keep_committed_results
from ganeval_numba.companion.runner.results_file import FILE_NAME, read_results, update_results

#: Set in the environment of the runner's kernels, whose ``output_dir`` is a staging folder.
UNDER_RUNNER = "GANEVAL_UNDER_RUNNER"


def check_destination(folder: Path, *files: str) -> None:
    """Refuse, before the work, a folder that cannot take the results or the other ``files``."""
    for path in (folder / file for file in (FILE_NAME, *files)):
        try:
            check_writable(path)
        except InputError as error:
            raise InputError(
                f"{error} Make {path.parent} a folder that you can write to, or choose another "
                "output folder."
            ) from error
    read_results(folder)


def publish(name: str, entry: dict[str, Any], staging: Path, folder: Path) -> None:
    """Replace the notebook's files in ``folder`` by those in ``staging``, and then its entry."""
    keep_committed_results(folder)
    for file in filter(Path.is_file, staging.glob(f"{name[:2]}_*")):
        with atomic_path(folder / file.name) as temporary:
            shutil.copyfile(file, temporary)
    update_results(folder, name, entry)
