import pytest

from ganeval_numba.base.errors import MissingExtraError
from ganeval_numba.companion.runner.regeneration import assign_overrides, regenerate


@pytest.fixture
def run_notebook(tmp_path):
    """Run a notebook as `ganeval figures` does, into tmp_path, and return its recorded numbers."""

    def run(name, **overrides):
        try:
            entry = regenerate(name, assign_overrides([name], overrides)[name], tmp_path)
        except MissingExtraError as error:
            pytest.skip(str(error))
        assert any(file.endswith(".png") for file in entry["files"])
        assert all((tmp_path / file).stat().st_size for file in entry["files"])
        return entry["numbers"]

    return run
