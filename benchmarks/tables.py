"""The table scores beside SDMetrics on diamonds, and with --large a card of a million rows.

It needs plotnine, for the table, and SDMetrics: see docs/speed.md.
"""

import importlib.util
import sys
import warnings

import numpy as np
from plotnine.data import diamonds
from timing import best_time, report_memory, report_speedup, seconds_and_megabytes

import ganeval_numba as ge
from ganeval_numba.datasets.synthesisers import gaussian_copula

#: SDMetrics would take half an hour for the closest records of all the diamonds.
RECORD_ROWS = 3000

# Of the 20 columns, four are categories, one is a date and one has gaps.
MILLION_ROWS = """
import numpy as np, pandas as pd, ganeval_numba as ge
def table(seed, rows=1_000_000):
    values = np.random.default_rng(seed).normal(size=(20, rows))
    values[1:] += values[0]
    columns = {f"x{place}": column for place, column in enumerate(values)}
    for name in ("x1", "x2", "x3", "x4"):
        codes = np.digitize(columns[name], [-2, -1, 0, 1, 2])
        columns[name] = pd.Categorical.from_codes(codes, list("abcdef"))
    columns["x5"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(99 * values[5]), "D")
    columns["x6"] = np.where(values[7] > 2, np.nan, np.exp(values[6]))
    return pd.DataFrame(columns)
"""


def beside_sdmetrics() -> None:
    """Time the column and pair scores, and the closest records."""
    from sdmetrics.reports.single_table import QualityReport
    from sdmetrics.single_table.privacy.dcr_utils import calculate_dcr

    real = diamonds.astype(dict.fromkeys(["cut", "color", "clarity"], object))
    fake = gaussian_copula(real, len(real))
    kinds = {n: "numerical" if c.dtype.kind in "if" else "categorical" for n, c in real.items()}
    metadata = {"columns": {name: {"sdtype": kind} for name, kind in kinds.items()}}

    with warnings.catch_warnings(action="ignore"):
        theirs, _ = best_time(lambda: QualityReport().generate(real, fake, metadata, verbose=False))
    scores = ge.metrics.column_shapes, ge.metrics.pair_relations
    ours, _ = best_time(lambda: [score(real, fake) for score in scores])
    report_speedup(f"Shapes and pairs, {len(real):,} rows", "SDMetrics", ours, theirs, target=1)
    ours, _ = best_time(lambda: ge.evaluate(real, fake, metrics=scores))
    report_speedup("Their card, with intervals and a reading", "SDMetrics", ours, theirs)

    train, fake = real.sample(RECORD_ROWS, random_state=0), fake[:RECORD_ROWS]
    theirs, expected = best_time(lambda: calculate_dcr(fake, train, metadata), repeats=1)
    ours, found = best_time(lambda: ge.metrics.closest_records(train, fake))
    np.testing.assert_allclose(found.distances, expected, atol=1e-12)
    report_speedup(f"Closest records, {RECORD_ROWS:,} rows", "SDMetrics", ours, theirs, target=50)
    ours, _ = best_time(lambda: ge.metrics.copied_rows(train, fake))
    report_speedup("Copies with their chance rate", "SDMetrics", ours, theirs, target=50)


def a_million_rows() -> None:
    """Score a million rows against a million. The memory includes the tables themselves."""
    seconds, megabytes = seconds_and_megabytes(MILLION_ROWS, "ge.evaluate(table(0), table(1))")
    report_memory(f"The default card of a million rows, in {seconds:.0f} s", megabytes, 4000)


if __name__ == "__main__":
    if importlib.util.find_spec("sdmetrics"):
        beside_sdmetrics()
    else:
        print("SDMetrics is not installed, so nothing is timed beside it.")
    if "--large" in sys.argv:
        a_million_rows()
