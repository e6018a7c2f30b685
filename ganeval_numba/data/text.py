"""Text files, plain or compressed, a line at a time, and the files that make up a table."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.base.storage import NUMPY_READ_ERRORS, PathLike
from ganeval_numba.data.limits import MAX_LINE_CHARACTERS, MAX_TEXT_BYTES, check_limit

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".dat", ".txt")
ARROW_FORMATS = {
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".feather": "Feather",
    ".arrow": "Feather",
}
DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def stream_lines(path: PathLike) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, with their line ends. A zip file must hold one such file."""
    suffix, size = Path(path).suffix.lower(), 0
    try:
        check_limit(str(path), Path(path).stat().st_size, MAX_TEXT_BYTES, "bytes")
        if suffix == ".zip":
            file = zipfile.Path(path, zipped_texts(path)[0]).open(encoding="utf-8-sig")
        else:
            file = DECOMPRESSORS.get(suffix, open)(path, "rt", encoding="utf-8-sig")
        with file:
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                size += len(line)
                if len(line) > MAX_LINE_CHARACTERS or size > MAX_TEXT_BYTES:
                    check_limit(f"{path}, unpacked,", size, MAX_TEXT_BYTES, "characters")
                    raise InputError(
                        f"{path} has a line beyond the limit of {MAX_LINE_CHARACTERS:,} "
                        "characters. Put one sample on each line."
                    )
                yield line
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Save it again as UTF-8 ('CSV UTF-8' in a spreadsheet)."
        ) from error
    except (*NUMPY_READ_ERRORS, lzma.LZMAError) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}."
        ) from error


def zipped_texts(path: PathLike) -> list[str]:
    """Return a zip file's tables, or else its txt files, without macOS's hidden companions."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
    texts = [name for name in names if name.lower().endswith(TEXT_SUFFIXES)]
    return [name for name in texts if not name.lower().endswith(".txt")] or texts


def table_parts(folder: Path) -> list[Path]:
    """Return the files of a table that Spark, Dask or Arrow wrote as a folder, if it is one."""
    files = (
        file
        for file in folder.rglob("*")
        if not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
        if file.is_file()
    )
    parts = []
    for file in files:
        is_text_part = file.name.startswith("part") and {".csv", ".tsv"} & set(file.suffixes)
        if not (is_text_part or file.suffix.lower() in ARROW_FORMATS):
            return []
        parts.append(file)
    return sorted(part for part in parts if part.stat().st_size)


def read_lines(path: PathLike) -> tuple[list[str], list[str]]:
    """Return the texts of a file that holds one on each line, and a note on any empty lines."""
    texts = [line.strip() for line in stream_lines(path)]
    while texts and not texts[-1]:
        texts.pop()
    if not texts:
        raise InputError(f"{path} is empty.")
    if all(texts):
        return texts, []
    if not any(map(all, pairwise(texts))):
        note = f"Empty lines part all the texts of {path}, and were skipped."
        return list(filter(None, texts)), [Note(note, "spaced_texts")]
    note = (
        f"{texts.count(''):,} of the {len(texts):,} lines of {path} are empty, and were scored as "
        "empty texts. If they are no outputs, delete them."
    )
    return texts, [Note(note, "empty_texts")]
