"""The scores that SDMetrics has too, on the penguins."""

import numpy as np
import pytest

from ganeval_numba.datasets.penguins import load_penguins
from ganeval_numba.datasets.synthesisers import gaussian_copula
from ganeval_numba.metrics import closest_records, column_shapes, pair_relations

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tables():
    pytest.importorskip("sdmetrics")
    penguins = load_penguins().sample(frac=1, random_state=0)
    train, held_out = (penguins[start::2].reset_index(drop=True) for start in (0, 1))
    return train, held_out, gaussian_copula(train, 250)


def test_column_shapes(tables):
    from sdmetrics.single_column import KSComplement, TVComplement

    _, real, fake = (table.dropna() for table in tables)
    for name, column in column_shapes(real, fake).columns.iterrows():
        peer = TVComplement if column["kind"] == "category" else KSComplement
        assert column["shape"] == pytest.approx(peer.compute(real[name], fake[name]))


def test_pairs_of_categories(tables):
    from sdmetrics.column_pairs import ContingencySimilarity

    _, real, fake = (table[["species", "island", "sex"]] for table in tables)
    for pair in pair_relations(real, fake).pairs.itertuples():
        names = [pair.first, pair.second]
        assert pair.score == pytest.approx(ContingencySimilarity.compute(real[names], fake[names]))


def test_distances_to_the_closest_record(tables):
    from sdmetrics.single_table.privacy.dcr_utils import calculate_dcr

    train, _, fake = tables
    kinds = {n: "numerical" if c.dtype.kind in "if" else "categorical" for n, c in train.items()}
    metadata = {"columns": {name: {"sdtype": kind} for name, kind in kinds.items()}}
    expected = calculate_dcr(fake, train, metadata)
    np.testing.assert_allclose(closest_records(train, fake).distances, expected, atol=1e-12)
