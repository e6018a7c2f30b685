"""Text files, a line at a time."""

from collections.abc import Iterator
from pathlib import Path

from ganeval_numba.core.errors import InputError
from ganeval_numba.core.storage import PathLike
from ganeval_numba.inputs.limits import MAX_LINE_CHARACTERS, MAX_TEXT_BYTES, check_limit


def stream_lines(path: PathLike) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, with their line ends."""
    try:
        check_limit(str(path), Path(path).stat().st_size, MAX_TEXT_BYTES, "bytes")
        with Path(path).open(encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{path} has a line beyond the limit of {MAX_LINE_CHARACTERS:,} "
                        "characters. Put one sample on each line."
                    )
                yield line
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it again as UTF-8 ('CSV UTF-8' in a spreadsheet)."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_lines(path: PathLike) -> list[str]:
    """Return the texts of a file that holds one on each line. Blank lines hold none."""
    texts = [text for line in stream_lines(path) if (text := line.strip())]
    if not texts:
        raise InputError(f"{path} is empty.")
    return texts
