"""Project tasks; ``invoke --list`` shows them. They only call the package and its tools."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from invoke.context import Context
from invoke.exceptions import Exit
from invoke.tasks import task

from ganeval_numba.base.errors import GanevalError
from ganeval_numba.cli.main import ganeval

ROOT = Path(__file__).parent


@task(
    iterable=["notebook", "parameter"],
    help={
        "notebook": "Run this notebook, such as 05. Repeat the flag, or separate names by commas.",
        "parameter": "Set a notebook parameter, as name=value. Repeatable.",
        "all": "Run every notebook, not just the report's 01 to 07.",
        "file": "YAML file of parameters.",
        "out": "Folder for the figures and results.json.",
        "jobs": "Notebooks to run at a time; one a core by default, up to four.",
        "pdf": "Write each figure as PDF too.",
    },
)
def figures(
    _: Context,
    notebook: list[str],
    parameter: list[str],
    all: bool = False,
    file: str = "",
    out: str = "",
    pdf: bool = False,
    jobs: str = "",
) -> None:
    """Regenerate the report's figures and numbers through papermill."""
    options = _options({"all": all, "pdf": pdf, "parameters-file": file, "out": out, "jobs": jobs})
    options.append(f"--default-out={os.path.relpath(ROOT / 'figures')}")
    names = [name for names in notebook for name in names.split(",")]
    _ganeval("figures", *options, *(f"--parameter={each}" for each in parameter), *names)


@task(
    help={
        "grid": "YAML file with the notebook and its grid; see `ganeval sweep --help`.",
        "out": "Folder for the runs, the table and the figure.",
        "jobs": "Runs at a time; one a core by default, up to four.",
        "scheduler": "Address of a Dask cluster to run on instead.",
    }
)
def sweep(_: Context, grid: str, out: str = "", jobs: str = "", scheduler: str = "") -> None:
    """Run a notebook over a grid of parameters, resuming where it stopped."""
    _ganeval("sweep", *_options({"out": out, "jobs": jobs, "scheduler": scheduler}), grid)


@task
def lab(_: Context) -> None:
    """Open the notebooks in JupyterLab."""
    from ganeval_numba.companion.runner.arithmetic import pinned_environment
    from ganeval_numba.companion.runner.pairing import keep_default_outputs

    keep_default_outputs(ROOT / "notebooks")
    # The last setting chooses this environment's kernel over a user-level one.
    environment = pinned_environment() | {"JUPYTER_PREFER_ENV_PATH": "1"}
    _python("-m", "jupyterlab", "--LabApp.default_url=/lab/tree/notebooks", environment=environment)


@task(
    help={
        "keep": "Where both sides have changed, the one to keep: py or ipynb.",
        "executed": "Then take the outputs from the default runs in figures/executed/.",
    }
)
def sync(_: Context, keep: str = "", executed: bool = False) -> None:
    """Make each notebook's .py and .ipynb agree, keeping the outputs that still apply."""
    from ganeval_numba.companion.runner import pairing

    try:
        for path in pairing.sync(ROOT / "notebooks", keep or None):
            print(pairing.told(path))
    except GanevalError as error:
        raise Exit(f"Error: {error}", code=2) from error
    refusals = []
    for run in sorted(ROOT.glob("figures/executed/*.ipynb")) if executed else ():
        if (source := ROOT / "notebooks" / f"{run.stem}.py").exists():
            try:
                for path in pairing.store_outputs(source, run):
                    print(pairing.told(path))
            except GanevalError as error:
                refusals.append(f"Error: {error}")
    if refusals:
        raise Exit("\n".join(refusals), code=2)


@task(
    help={
        "slow": "Run the slow tests instead: simulations, models, a browser, a cluster.",
        "coverage": "Report the lines and branches that no test reaches.",
    }
)
def test(_: Context, slow: bool = False, coverage: bool = False) -> None:
    """Run the tests, one process a core."""
    # Thread pools inside parallel workers would only fight over the same cores.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="passive")
    selection = "slow" if slow else "not slow"
    parallel = ["-m", "pytest", "-q", "-n", "auto", "--dist", "worksteal", "-m", selection]
    if not coverage:
        _python(*parallel)
        return
    # Coverage cannot see into machine code, so the kernels first run as plain Python.
    uncompiled = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    _python("-m", "pytest", "-q", "tests/kernels", "--cov", "--cov-report=", environment=uncompiled)
    _python(*parallel, "--cov", "--cov-append")


@task
def docs(_: Context) -> None:
    """Build the book into build/book/. Needs the 'docs' extra."""
    from ganeval_numba.base.errors import require

    try:
        require("myst_nb", "docs")
    except GanevalError as error:
        raise Exit(f"Error: {error}", code=2) from error
    # A build that reused the last one's pages would not repeat their warnings.
    options = ["--fail-on-warning", "--fresh-env", "--quiet", "--doctree-dir=build/doctrees"]
    _python("-m", "sphinx", *options, "--conf-dir=docs", ".", "build/book")
    print(os.path.relpath(ROOT / "build/book/index.html"))


@task
def lint(_: Context) -> None:
    """Check style with ruff and types with mypy."""
    _python("-m", "ruff", "check")
    _python("-m", "ruff", "format", "--check")
    _python("-m", "mypy")


@task(
    iterable=["name"],
    help={
        "name": "Run only this script of benchmarks/, such as kde. Repeatable.",
        "large": "Include the cases that take minutes.",
    },
)
def bench(_: Context, name: list[str], large: bool = False) -> None:
    """Time this package beside its peers. Needs the 'all' extra."""
    scripts = sorted({path.stem for path in ROOT.glob("benchmarks/*.py")} - {"outside", "timing"})
    if unknown := set(name) - set(scripts):
        raise Exit(f"Error: no benchmark {min(unknown)!r}. Choose from: {', '.join(scripts)}.", 2)
    # The calibration simulations measure no speed, and take long.
    for script in name or [script for script in scripts if "calibration" not in script]:
        _python(f"benchmarks/{script}.py", *_options({"large": large}))


@task(help={"cache": "Also delete the cached models and features."})
def clean(_: Context, cache: bool = False) -> None:
    """Delete executed notebooks, builds and tool caches. Figures stay."""
    from ganeval_numba.base.storage import cache_directory, remove_abandoned

    remove_abandoned(ROOT / "figures")
    patterns = ["build", "dist", "docs/api", ".*_cache", ".hypothesis"]
    patterns += ["figures/**/executed", "figures/.staging-*"]
    patterns += [f"{code}/**/__pycache__" for code in ("ganeval_numba", "tests", "benchmarks")]
    folders = [folder for pattern in patterns for folder in ROOT.glob(pattern)]
    folders += [cache_directory(kind) for kind in ("models", "locks", "features") if cache]
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _options(values: dict[str, str | bool]) -> list[str]:
    return [f"--{k}" if value is True else f"--{k}={value}" for k, value in values.items() if value]


def _ganeval(*arguments: str) -> None:
    try:
        ganeval(arguments, prog_name="ganeval")
    except SystemExit as finished:
        if finished.code:  # after a success, invoke may have more tasks to run
            raise


def _python(*arguments: str, environment: dict[str, str] | None = None) -> None:
    if status := subprocess.call([sys.executable, *arguments], cwd=ROOT, env=environment):
        raise Exit(code=status)
