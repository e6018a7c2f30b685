"""Where a running notebook's files wait until it has succeeded."""

import atexit
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from ganeval_numba.base.storage import staging_folder
from ganeval_numba.companion.runner.committed import (
    changed_parameters,
    committed_results,
    why_different,
)
from ganeval_numba.companion.runner.completion import Completion
from ganeval_numba.companion.runner.publishing import UNDER_RUNNER, check_destination, publish
from ganeval_numba.companion.runner.results_file import agree, plain, write_results


class Destination:
    """Keeps a notebook's files and entry in ``staging``. The runner takes them from there."""

    def __init__(self, name: str, staging: Path | None) -> None:
        self.name, self.staging = name, staging

    def update(self, entry: dict[str, Any]) -> None:
        """Take note of the entry as it stands."""
        if self.staging is not None:
            write_results(self.staging, {self.name: entry})

    def save(self) -> None:
        """Put the files into the output folder, unless that is the runner's job."""


class _WithoutRunner(Destination):
    """In JupyterLab or plain papermill, does the runner's part: saving, and comparing numbers."""

    _latest: ClassVar[dict[str, ExitStack]] = {}

    def __init__(self, name: str, folder: Path | None) -> None:
        # Running the cells again starts afresh, and what the earlier pass left is dropped.
        self._latest.pop(name, ExitStack()).close()
        super().__init__(name, None)
        self._committed = committed_results().get(name, {})
        self._entry: dict[str, Any] = {}
        self._unsaved = False
        if folder is not None:
            self._folder = folder.absolute()
            check_destination(self._folder)
            self._latest[name] = resources = ExitStack()
            self.staging = resources.enter_context(staging_folder())
            atexit.register(resources.close)
            completion = Completion(name, self.save, self._explain_gaps)
            resources.callback(completion.cancel)
            if completion.is_interactive:
                print(
                    f"Files go to {self._folder.resolve()} once every cell has run without an "
                    "error, or when you call notebook.save()."
                )

    def update(self, entry: dict[str, Any]) -> None:
        self._entry, self._unsaved = entry, True
        committed, current = self._committed, plain(entry)
        if committed.get("parameters") != current["parameters"]:
            return
        shared = current["numbers"].keys() & committed["numbers"].keys()
        if not all(agree(current["numbers"][key], committed["numbers"][key]) for key in shared):
            cause = why_different(committed, os.environ)
            _note(f"This run's numbers differ from the committed ones. {cause}")
            self._committed = {}  # once is enough

    def save(self) -> None:
        if self.staging is None or not self._unsaved:
            return
        publish(self.name, self._entry, self.staging, self._folder)
        self._unsaved = False
        changed = changed_parameters(self._entry["parameters"], self._committed)
        detail = f" Unlike the committed run, this one has {', '.join(changed)}." * bool(changed)
        print(f"Saved to {self._folder.resolve()}.{detail}")

    def _explain_gaps(self) -> None:
        _note(
            "Nothing was saved, since some cells have failed or have not run. Run all cells, or "
            "call notebook.save() to save what there is."
        )


def open_destination(name: str, folder: Path | None) -> Destination:
    """Return the destination of a notebook whose ``output_dir`` is ``folder``."""
    kind = Destination if os.environ.get(UNDER_RUNNER) else _WithoutRunner
    return kind(name, folder)


def _note(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr)
