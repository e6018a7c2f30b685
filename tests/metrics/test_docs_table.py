"""docs/metrics.md follows the table of metrics, and quotes notebook 17's measurements."""

import json
from pathlib import Path

from ganeval_numba.metrics.catalogue import catalogue
from ganeval_numba.metrics.declaration import GROUPS

ROOT = Path(__file__).parents[2]


def table_rows(heading):
    page = (ROOT / "docs/metrics.md").read_text("utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [line for line in section.splitlines() if line.startswith("| ")][1:]


def test_each_group_lists_its_metrics_as_the_table_does():
    for group in GROUPS:
        assert table_rows(group.capitalize()) == [
            f"| `{row.name}` | {row.meaning} | {row.range_text} | {row.direction_text} | "
            f"{row.needs_text} |"
            for row in catalogue().values()
            if row.group == group
        ], "update docs/metrics.md"


def test_the_rejection_rates_are_the_measured_ones():
    results = json.loads((ROOT / "figures/results.json").read_text("utf-8"))
    numbers = results["notebooks"]["17_two_sample_tests"]["numbers"]
    expected = []
    for situation, *rates in map(dict.values, numbers["false_alarms"] + numbers["power"]):
        expected.append(f"| {situation} | {' | '.join(f'{100 * rate:.1f}' for rate in rates)} |")
    assert table_rows("Two-sample tests") == expected, "update docs/metrics.md"
