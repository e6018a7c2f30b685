"""``invoke figures`` from cold caches, here and in another checkout or git revision.

    python benchmarks/figures.py [PATH or REVISION] [--repeats N] [--bytecode]

Each run gets an empty Numba cache, an empty model cache and a new output folder.
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from timing import report_overhead

ROOT = Path(__file__).parents[1]
LAST_RELEASE = "c10070e"


def checkout_of(other: str, scratch: Path) -> Path:
    """Return a folder as it is, or unpack a revision of this repository."""
    if Path(other).is_dir():
        return Path(other).resolve()
    archive = subprocess.run(["git", "-C", ROOT, "archive", other], stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"{other} is neither a folder nor a revision of this repository.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(scratch / "other", filter="data")
    return scratch / "other"


def cold_run(checkout: Path, environment: dict[str, str]) -> tuple[float, float]:
    """Return the wall time and the processor time of one run."""
    with tempfile.TemporaryDirectory() as scratch:
        caches = {"NUMBA_CACHE_DIR": f"{scratch}/numba", "GANEVAL_CACHE_DIR": f"{scratch}/models"}
        before, started = os.times(), time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "invoke", "figures", "--out", f"{scratch}/figures"],
            cwd=checkout,
            env=environment | caches | {"PYTHONPATH": str(checkout)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        wall, after = time.perf_counter() - started, os.times()
    return wall, sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    """Time both sides in turn, and compare the best run of each."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", nargs="?", default=LAST_RELEASE, help="a path or a revision")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--large", action="store_true", help="take the best of three runs")
    parser.add_argument(
        "--bytecode",
        action="store_true",
        help="compile Python's bytecode in an untimed first run, for an environment that has none",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sides = {"this checkout": ROOT, options.other: checkout_of(options.other, Path(scratch))}
        environment = dict(os.environ)
        if options.bytecode:
            environment |= {"PYTHONPYCACHEPREFIX": f"{scratch}/pyc", "PYTHONDONTWRITEBYTECODE": ""}
            for checkout in sides.values():
                cold_run(checkout, environment)
        walls: dict[str, list[float]] = {label: [] for label in sides}
        for _ in range(3 if options.large else options.repeats):
            for label, checkout in sides.items():
                wall, processor = cold_run(checkout, environment)
                walls[label].append(wall)
                print(
                    f"{label}: {wall:.1f} s, with {processor:.1f} s of processor time", flush=True
                )
    ours, theirs = map(min, walls.values())
    report_overhead("invoke figures, cold", options.other, ours, theirs, target=0.75)


if __name__ == "__main__":
    main()
