import numpy as np
import pandas as pd

from ganeval_numba.companion.figures.atlas import power_map, rows_map

GROUPS = {"fid": "overall", "recall": "diversity"}


def table(values, *levels):
    return pd.DataFrame(values, index=list(GROUPS), columns=pd.MultiIndex.from_product(levels))


def test_each_kind_of_data_gets_its_own_columns_in_the_given_order():
    values = np.linspace(-1, 1, 16).reshape(2, 8)
    signed = table(values, ["ring", "digits"], ["noise", "blur"], ["weak", "strong"])
    ring, digits, _ = power_map(signed, GROUPS, bold=["recall"]).axes
    assert np.array_equal(digits.images[0].get_array(), values[:, 4:])
    assert digits.get_title() == "Digits"
    assert [label.get_text() for label in digits.get_xticklabels()] == ["noise", "blur"]
    assert [label.get_fontweight() for label in ring.get_yticklabels()] == ["normal", "bold"]


def test_rows_are_written_in_their_cells_and_a_miss_is_blank():
    rows = table([[np.nan, 50], [400, np.nan]], ["ring"], ["noise", "blur"])
    [axes] = rows_map(rows, GROUPS, bold=[]).axes
    written = {text.get_text(): text.get_position() for text in axes.texts}
    assert written.keys() == {"50", "400", "overall", "diversity"}
    assert (written["50"], written["400"]) == ((1.5, 0.5), (0.5, 1.5))
