"""A program written against a release must keep working.

Each line of ``stored/names-*.txt`` is a public name of that release, with its parameters if it had
any. A parameter that ends in ``=`` had a default. Never regenerate these files.
"""

import dataclasses
import inspect
from functools import reduce
from pathlib import Path

import ganeval_numba as ge

RELEASED = [
    line
    for path in sorted(Path(__file__).with_name("stored").glob("names-*.txt"))
    for line in path.read_text().splitlines()
]


def test_every_released_name_is_still_there():
    def exists(name):
        *owners, last = name.split(".")
        owner = reduce(getattr, owners, ge)
        fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
        return hasattr(owner, last) or last in {field.name for field in fields}

    assert RELEASED
    assert [line for line in RELEASED if not exists(line.partition("(")[0])] == []


def test_every_released_call_still_binds_each_argument_to_the_same_parameter():
    for line in (line for line in RELEASED if "(" in line):
        name, _, listed = line.removesuffix(")").partition("(")
        signature = inspect.signature(reduce(getattr, name.split("."), ge))
        parameters = [each for each in listed.split(", ") if each not in ("", "*")]
        positional = [each.rstrip("=") for each in listed.split("*")[0].split(", ") if each]

        assert list(signature.bind_partial(*positional).arguments) == positional, line
        signature.bind(**{each.rstrip("="): None for each in parameters})
        signature.bind(**{each: None for each in parameters if not each.endswith("=")})
