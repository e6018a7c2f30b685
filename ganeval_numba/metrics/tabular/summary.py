"""What the table scores say of each column, as one table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import as_rng
from ganeval_numba.data.table import Table
from ganeval_numba.metrics.tabular.relations import MAX_COLUMNS, PairRelations, relations_of
from ganeval_numba.metrics.tabular.shapes import shapes_of

#: The entries of a column's record, and their types.
FIELDS = {
    "column": object,
    "kind": object,
    "shape": float,
    "shape_floor": float,
    "relations": float,
    "relations_floor": float,
    "worst_partner": object,
    "real_gaps": float,
    "fake_gaps": float,
    "unseen": float,
    "detection_clue": float,
}


def column_records(
    real: Table, fake: Table, details: Mapping[str, Any], seed: int
) -> list[dict[str, Any]]:
    """Describe each column, the one furthest below its two floors first.

    What a card's ``details`` lack is computed, unless the columns are too many to read.
    """
    shapes, relations = details.get("column_shapes"), details.get("pair_relations")
    if len(real.columns) <= MAX_COLUMNS and not (shapes and relations):
        shapes = shapes or shapes_of(real, fake, as_rng(seed))
        relations = relations or (relations_of(real, fake) if len(real.columns) > 1 else None)
    if shapes is None:
        return []
    frame = shapes.columns.join(_by_column(relations)) if relations else shapes.columns
    frame = frame.reindex(columns=list(FIELDS)[1:])
    if "detection" in details:
        frame["detection_clue"] = details["detection"].clues
    floors, scores = frame[["shape_floor", "relations_floor"]], frame[["shape", "relations"]]
    shortfalls = np.nansum((floors.to_numpy() - scores.to_numpy()).clip(0), axis=1)
    frame = frame.iloc[np.argsort(-shortfalls, kind="stable")].reset_index()
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def as_frame(records: list[dict[str, Any]]) -> pd.DataFrame:
    """Return the records of the columns as a table, indexed by their names."""
    return pd.DataFrame(records, columns=list(FIELDS)).astype(FIELDS).set_index("column")


def _by_column(relations: PairRelations) -> pd.DataFrame:
    """Return the weighted mean score and floor of each column's pairs, and its worst partner."""
    swapped = relations.pairs.rename(columns={"first": "second", "second": "first"})
    pairs = pd.concat([relations.pairs, swapped]).sort_index(kind="stable")
    weighted = pairs[["score", "floor"]].mul(pairs["weight"], axis=0).groupby(pairs["first"]).sum()
    by_column = pairs.groupby("first")
    means = weighted.div(by_column["weight"].sum(), axis=0)
    means.columns = ["relations", "relations_floor"]
    return means.assign(worst_partner=by_column["second"].first())
