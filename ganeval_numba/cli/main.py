"""The ``ganeval`` command group."""

import errno
import io
import sys
import warnings
from typing import Any

import click

from ganeval_numba.base.errors import GanevalError, InputError, MissingExtraError
from ganeval_numba.base.package import __version__
from ganeval_numba.cli.audit import audit
from ganeval_numba.cli.compare import compare, compare_methods
from ganeval_numba.cli.figures import figures
from ganeval_numba.cli.metrics import metrics
from ganeval_numba.cli.refine import refine
from ganeval_numba.cli.score import score
from ganeval_numba.cli.stats import stats
from ganeval_numba.cli.sweep import sweep


class _Commands(click.Group):
    """Reports this package's errors in a line or two: status 2 for bad input, otherwise 1."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows, redirected output is cp1252, which lacks signs such as ≥ and most scripts.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except GanevalError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError | MissingExtraError) else 1)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
                raise
            raise click.ClickException(f"The output is incomplete: {error.strerror}.") from error
        except MemoryError as error:
            raise click.ClickException(f"Out of memory. Use fewer rows. {error}") from error


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def ganeval() -> None:
    """Reproduce a report on evaluating GANs, and score your own generated samples."""


for command in (figures, score, compare, compare_methods, refine, audit, stats, metrics, sweep):
    ganeval.add_command(command)
