import pytest
from click.testing import CliRunner

from ganeval_numba.cli.main import ganeval

WINDOWS = CliRunner(charset="cp1252")


@pytest.mark.parametrize(
    "words", [["metrics"], ["--help"], *([name, "--help"] for name in ganeval.commands)], ids=str
)
def test_listings_survive_an_encoding_without_their_signs(words):
    result = WINDOWS.invoke(ganeval, words, catch_exceptions=False)
    assert result.exit_code == 0
    assert result.stdout
