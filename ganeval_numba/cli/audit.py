"""``ganeval audit``."""

from typing import Any

import click

from ganeval_numba.cli.options import (
    AS_JSON,
    FIGURE,
    SEED,
    SEQUENCE,
    SOURCE,
    print_json,
    reading_options,
    write_figure,
)


@click.command()
@click.argument("train", type=SOURCE)
@click.argument("fake", type=SOURCE)
@click.option(
    "--held-out",
    type=SOURCE,
    required=True,
    help="Real rows of the same population that the model never saw.",
)
@FIGURE
@SEED
@AS_JSON
@SEQUENCE
@reading_options
def audit(train: str, fake: str, figure: str | None, as_json: bool, **options: Any) -> None:
    """Test whether generated rows give away who was in the training set.

    TRAIN holds the rows that the model learnt from, and FAKE all that would be released. The audit
    can show a leak, but never that there is none.
    """
    from ganeval_numba.base.storage import to_json
    from ganeval_numba.scorecard import audit as auditing

    result = auditing.audit(train, fake, **options | {"sequence": options["sequence"] or False})
    if as_json:
        print_json(to_json(result.to_dict()))
    else:
        click.echo(str(result))
    write_figure(result, figure)
