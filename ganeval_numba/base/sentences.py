"""Lists as a sentence gives them."""

from collections.abc import Sequence


def listed(items: Sequence[str], most: int = 5) -> str:
    """Return "a, b and c", with a count in the place of those past ``most``."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def all_quoted(names: Sequence[object]) -> str:
    """Return "'a', 'b' and 'c'", leaving none out."""
    return listed([repr(name) for name in names], len(names))
