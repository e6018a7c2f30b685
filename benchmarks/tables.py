"""The table scores and the default card beside SDMetrics, and how the card grows with a table.

It needs plotnine, for the table, and SDMetrics: see docs/speed.md.
"""

import importlib.util
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from outside import outputs, outside_folder
from plotnine.data import diamonds
from timing import best_time, report_memory, report_overhead, report_speedup, seconds_and_megabytes

import ganeval_numba as ge
from ganeval_numba.datasets.synthesisers import gaussian_copula

#: SDMetrics would take half an hour for the closest records of all the diamonds.
RECORD_ROWS = 3000


def mixed_table(seed: int, rows: int, width: int = 20) -> pd.DataFrame:
    """Draw related columns. Of each 20, four are categories, one is a date and one has gaps."""
    values = np.random.default_rng(seed).normal(size=(width, rows))
    columns = {}
    for place, own in enumerate(values):
        own, kind = own + values[place - place % 20], place % 20
        if 1 <= kind <= 4:
            own = np.array(list("abcdef"))[np.digitize(own, [-2, -1, 0, 1, 2])]
        elif kind == 5:
            own = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(99 * own), "D")
        elif kind == 6:
            own = np.where(values[place + 1] > 2, np.nan, np.exp(own))
        columns[f"x{place}"] = own
    return pd.DataFrame(columns)


def metadata_of(table: pd.DataFrame) -> dict:
    """Describe a table as SDMetrics wants."""
    kinds = {n: "numerical" if c.dtype.kind in "if" else "categorical" for n, c in table.items()}
    return {"columns": {name: {"sdtype": kind} for name, kind in kinds.items()}}


def quality_report(real: pd.DataFrame, fake: pd.DataFrame) -> float:
    """Return the seconds that SDMetrics' quality report takes."""
    from sdmetrics.reports.single_table import QualityReport

    metadata = metadata_of(real)
    with warnings.catch_warnings(action="ignore"):
        return best_time(lambda: QualityReport().generate(real, fake, metadata, verbose=False))[0]


def beside_sdmetrics() -> None:
    """Time the column and pair scores, and the closest records."""
    from sdmetrics.single_table.privacy.dcr_utils import calculate_dcr

    real = diamonds.astype(dict.fromkeys(["cut", "color", "clarity"], object))
    fake = gaussian_copula(real, len(real))
    metadata, theirs = metadata_of(real), quality_report(real, fake)
    scores = ge.metrics.column_shapes, ge.metrics.pair_relations
    ours, _ = best_time(lambda: [score(real, fake) for score in scores])
    report_speedup(f"Shapes and pairs, {len(real):,} rows", "SDMetrics", ours, theirs, target=1)

    train, fake = real.sample(RECORD_ROWS, random_state=0), fake[:RECORD_ROWS]
    theirs, expected = best_time(lambda: calculate_dcr(fake, train, metadata), repeats=1)
    ours, found = best_time(lambda: ge.metrics.closest_records(train, fake))
    np.testing.assert_allclose(found.distances, expected, atol=1e-12)
    report_speedup(f"Closest records, {RECORD_ROWS:,} rows", "SDMetrics", ours, theirs, target=50)
    ours, _ = best_time(lambda: ge.metrics.copied_rows(train, fake))
    report_speedup("Copies with their chance rate", "SDMetrics", ours, theirs, target=50)


def card_of_adult() -> None:
    """Time the default card, with its intervals, reading and audit, on Adult as it comes."""
    ((_, (train, real, fake)),) = outputs(outside_folder("synthesisers"), ["adult_gretel"])
    ours, _ = best_time(lambda: ge.evaluate(real, fake, train=train))
    report_overhead("The default card of Adult", "SDMetrics", ours, quality_report(real, fake), 10)


def growth() -> None:
    """Time the default card on ten times the rows, and on four times the columns."""
    for small, large, target in (((10_000, 20), (100_000, 20), 4), ((1000, 500), (1000, 2000), 4)):
        pairs = ([mixed_table(seed, *size) for seed in (0, 1)] for size in (small, large))
        first, second = (best_time(partial(ge.evaluate, *pair), 2)[0] for pair in pairs)
        work, other = (f"{rows:,} × {width:,}" for rows, width in (large, small))
        report_overhead(f"The default card of {work}", other, second, first, target)


def a_million_rows() -> None:
    """Score a million rows against a million. The memory includes the tables themselves."""
    setup = f"import sys; sys.path.append({sys.path[0]!r}); from tables import ge, mixed_table"
    work = "ge.evaluate(mixed_table(0, 10**6), mixed_table(1, 10**6))"
    seconds, megabytes = seconds_and_megabytes(setup, work)
    report_memory(f"The default card of a million rows, in {seconds:.0f} s", megabytes, 4000)


if __name__ == "__main__":
    growth()
    if "--large" in sys.argv:
        a_million_rows()
    if importlib.util.find_spec("sdmetrics"):
        beside_sdmetrics()
        card_of_adult()
    else:
        print("SDMetrics is not installed, so nothing is timed beside it.")
