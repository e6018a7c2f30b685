import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.datasets.table_faults import INVENTED, TABLE_FAULTS, plant, suitable_columns


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    height = rng.normal(170, 10, 2000)
    return pd.DataFrame(
        {
            "height": height,
            "weight": (height - 100 + rng.normal(0, 3, 2000)).astype(int),
            "luck": rng.random(2000),
            "eyes": rng.choice(["brown", "blue", "green"], 2000, p=[0.5, 0.3, 0.2]),
            "member": rng.random(2000) < 0.4,
        },
        index=np.arange(2000)[::-1],
    )


@pytest.mark.parametrize("fault", TABLE_FAULTS)
def test_a_fault_changes_its_column_and_no_other(table, fault):
    before = table.copy()
    for column in suitable_columns(table, fault):
        spoilt = plant(table, fault, column)
        assert spoilt.drop(columns=column).equals(table.drop(columns=column))
        assert list(spoilt[column].astype(str)) != list(table[column].astype(str))
    assert table.equals(before)


def test_each_fault_has_its_stated_size(table):
    def spoilt(fault, column="height", **options):
        return plant(table, fault, column, **options)[column]

    height = table["height"]
    assert abs(spoilt("shifted").mean() - height.mean()) == pytest.approx(height.std() / 2)
    assert spoilt("narrow").std() == pytest.approx(height.std() / 2)
    assert spoilt("wide", strength=2).std() == pytest.approx(4 * height.std())
    assert spoilt("constant").nunique() == 1
    assert (spoilt("out of range") < height.min()).sum() == 100
    assert spoilt("gaps").isna().sum() == 300
    assert set(spoilt("lost category", "eyes")) == {"brown", "blue"}
    assert (spoilt("invented category", "eyes") == INVENTED).sum() == 100
    assert (spoilt("shares", "eyes") == "blue").mean() == pytest.approx(0.58, abs=0.03)
    assert sorted(spoilt("lost relation")) == sorted(height)
    assert spoilt("lost relation").corr(height) == pytest.approx(0.4, abs=0.05)


def test_only_related_columns_can_lose_a_relation(table):
    assert suitable_columns(table, "lost relation") == ["height", "weight"]
    assert suitable_columns(table, "shares") == ["eyes", "member"]
    with pytest.raises(ge.InputError, match="column"):
        plant(table, "shifted", "age")
