"""Build hook: ship each notebook's source, and the committed results, inside the wheel."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NotebookHook(BuildHookInterface):
    """Adds ``notebooks/*.py`` to the wheel as ``ganeval_numba/notebooks/*.py``.

    The committed results go with them, so that a run can say whether it has matched them.
    """

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """List the notebooks, except for an editable install, which reads the checkout's."""
        if version == "editable":
            return
        for source in Path(self.root, "notebooks").glob("*.py"):
            build_data["force_include"][str(source)] = f"ganeval_numba/notebooks/{source.name}"
        results = str(Path(self.root, "figures", "results.json"))
        build_data["force_include"][results] = "ganeval_numba/companion/committed_results.json"
