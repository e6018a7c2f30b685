"""docs/metrics.md follows the table of metrics, and quotes notebook 17's measurements."""

import json
import runpy
from pathlib import Path

from ganeval_numba.metrics.catalogue import METRICS

ROOT = Path(__file__).parents[2]


def table_rows(heading):
    page = (ROOT / "docs/metrics.md").read_text("utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [line for line in section.splitlines() if line.startswith("| ")][1:]


def test_the_tables_of_metrics_are_current():
    update = runpy.run_path(str(ROOT / "docs/book/metric_tables.py"))["with_metric_tables"]
    page = (ROOT / "docs/metrics.md").read_text("utf-8")
    assert page == update(page), "run python docs/book/metric_tables.py"
    assert [name for name in METRICS if f"| `{name}` |" not in page] == []


def test_the_rejection_rates_are_the_measured_ones():
    results = json.loads((ROOT / "figures/results.json").read_text("utf-8"))
    numbers = results["notebooks"]["17_two_sample_tests"]["numbers"]
    expected = []
    for situation, *rates in map(dict.values, numbers["false_alarms"] + numbers["power"]):
        expected.append(f"| {situation} | {' | '.join(f'{100 * rate:.1f}' for rate in rates)} |")
    assert table_rows("Two-sample tests") == expected, "update docs/metrics.md"
