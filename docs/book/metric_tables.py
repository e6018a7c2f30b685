"""Write the tables of ``docs/metrics.md`` from the metrics' declarations."""

import re
from pathlib import Path

from ganeval_numba.metrics.catalogue import GROUPS, select


def with_metric_tables(page: str) -> str:
    """Return ``page`` with the table under each group's heading brought up to date."""
    for group in GROUPS:
        rows = [
            f"| `{row.name}` | {row.meaning} | {row.range_text} | {row.direction_text} | "
            f"{row.needs_text} | `{row.call_text}` |\n"
            for row in select(group)
        ]
        head = f"## {group.capitalize()}\n\n| Metric | What it is | Range | Better | Needs | "
        table = f"{head}In `ge.metrics` |\n{'|---' * 6}|\n{''.join(rows)}"
        page = re.sub(rf"## {group.capitalize()}\n\n(\|.*\n)*", table, page)
    return page


if __name__ == "__main__":
    metrics = Path(__file__).parents[1] / "metrics.md"
    metrics.write_text(with_metric_tables(metrics.read_text("utf-8")), "utf-8", newline="\n")
