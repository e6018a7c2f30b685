import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeval_numba.base.errors import InputError
from ganeval_numba.data import text
from ganeval_numba.data.loading import load_samples
from ganeval_numba.data.tables import delimited
from ganeval_numba.data.tables import files as tables

VALUES = np.array(
    [[1.5, -2.25, 300.0], [0.125, 4.0, -0.5], [-7.75, 0.0625, 12.5], [2.0, 8.5, 1e-5]]
)
FRAME = pd.DataFrame(VALUES, columns=["x", "y", "z"])
TWO_LEVELS = FRAME.set_index([[0, 0, 1, 1], [0, 1, 0, 1]])
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
BARE = CLEAN.partition("\n")[2]
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")


def savetxt(**options):
    buffer = io.StringIO()
    np.savetxt(buffer, VALUES, **options)
    return buffer.getvalue()


def from_r(separator, corner):
    rows = [separator.join([f'"{n + 1}"', *map(str, row)]) for n, row in enumerate(VALUES)]
    return "\n".join([separator.join([*corner, '"x"', '"y"', '"z"']), *rows])


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, file="table.csv", **options):
        path = tmp_path / file
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_samples(path, **options)

    return write_and_load


NAMED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "padded": CLEAN.replace(",", " , "),
    "aligned with spaces": FRAME.to_string(index=False),
    "typographic minus": CLEAN.replace("-", "−"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n  \n", 2) + ",,\n,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": "x,y,z\n" + BARE.replace("\n", ",\n"),
    "left margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "title": "Samples of run 3\n" + CLEAN,
    "title with commas": "Samples, run 3, final\n\n" + CLEAN,
    "padded title": "Samples;;\n;;\n" + GERMAN,
    "export details": "Exported,2024-01-02\nRows,4\n\n" + CLEAN,
    "group names above": "position,,depth\n" + CLEAN,
    "separator hint": "sep=;\n" + GERMAN,
    "pandas index": FRAME.to_csv(),
    "pandas index of text": FRAME.set_axis(list("abcd")).to_csv(),
    "pandas shuffled index": FRAME.set_axis([7, 2, 90, 4]).to_csv(),
    "pandas index saved twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "pandas reset index": FRAME.set_axis([7, 2, 90, 4]).reset_index().to_csv(index=False),
    "row numbers under a hash": FRAME.rename_axis("#").to_csv(),
    "pandas index of two levels": TWO_LEVELS.to_csv(),
    "R write.table with decimal commas": from_r(" ", []).replace(".", ","),
    "R write.csv": from_r(",", ['""']),
    "R write.table": from_r(" ", []),
    "numpy header": savetxt(delimiter=",", header="x,y,z"),
    "numpy header and footer": savetxt(header="x y z", footer="end"),
    "numpy footer as wide as the rows": savetxt(header="x y z", footer="the very end"),
    "some trailing separators": CLEAN.replace("\n", ",\n", 3),
    "numpy header with spaces": savetxt(header="seed 3\nx y z"),
}
UNNAMED = {
    "bare": BARE,
    "byte-order mark": "\ufeff" + BARE,
    "numpy": savetxt(),
    "numpy with a comment": savetxt(delimiter=",", header="drawn with seed 3"),
    "numpy with a footer": savetxt(delimiter=",", footer="drawn with seed 3"),
    "title": "Samples of run 3\n" + BARE,
    "padded title": "Samples,,\n" + BARE,
    "decimal commas": GERMAN.partition("\n")[2],
    "index": FRAME.to_csv(header=False),
}


@pytest.mark.parametrize("form", NAMED)
def test_a_table_with_a_header_gives_the_clean_result(load, form):
    samples = load(NAMED[form])
    np.testing.assert_array_equal(samples.features, VALUES)
    assert samples.column_names == ("x", "y", "z")


@pytest.mark.parametrize("form", UNNAMED)
def test_a_table_without_a_header_keeps_its_first_row(load, form):
    samples = load(UNNAMED[form])
    np.testing.assert_array_equal(samples.features, VALUES)
    assert samples.column_names is None


@pytest.mark.parametrize("above", ["", "sep=,\n", "Samples,run,three\n\n"])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_the_column_numbers_of_pandas_are_not_a_row(load, width, index, above):
    content = above + pd.DataFrame(VALUES[:, :width]).to_csv(index=index)
    np.testing.assert_array_equal(load(content).features, VALUES[:, :width])


@pytest.mark.parametrize("file", ["a.CSV", "a.tsv", "a.txt", "a.dat"])
def test_the_content_decides_the_separator(load, file):
    np.testing.assert_array_equal(load(savetxt(), file).features, VALUES)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x\n1,5\n2,25\n3\n", {}, [[1.5], [2.25], [3]]),
        ("1,5\n2,25\n-0,5\n", {}, [[1.5], [2.25], [-0.5]]),
        ("4,5\n2,25\n", {"decimal": ","}, [[4.5], [2.25]]),
        ("a,b\n4,5\n2,25\n", {}, [[4, 5], [2, 25]]),
        ("a;b\n1,250;2,500\n", {"decimal": ","}, [[1.25, 2.5]]),
        ("a;b\n1.250;2.500\n", {"decimal": "."}, [[1.25, 2.5]]),
        ("0,1,2\n5,5,3\n4,1,1\n", {"header": True}, [[5, 5, 3], [4, 1, 1]]),
        ("0,1,2\n5,5,3\n", {"header": False}, [[0, 1, 2], [5, 5, 3]]),
        ("0,0.5\n1,0.5\n2,0.5\n", {"keep_index": True}, [[0, 0.5], [1, 0.5], [2, 0.5]]),
        ("0\n1\n2\n3\n", {"header": False}, [[0], [1], [2], [3]]),
        ("# counts\n4,5\n2,25\n", {}, [[4, 5], [2, 25]]),
        ("x,yes\n0.5,True\n1.5,FALSE\n", {}, [[0.5, 1], [1.5, 0]]),
        ("True,False\nFalse,False\n", {}, [[1, 0], [0, 0]]),
        ("true,predicted\n0.5,1.5\n", {}, [[0.5, 1.5]]),
        ("x,genre\n0.5,war|epic\n1.5,noir|crime\n", {"ignore": "genre"}, [[0.5], [1.5]]),
        ("+1.5,.5,1E3\n", {}, [[1.5, 0.5, 1000]]),
        ("file,x\na.png,0.5\n", {"ignore": "file"}, [[0.5]]),
    ],
)
def test_doubtful_forms_follow_the_evidence_or_the_option(load, content, options, expected):
    np.testing.assert_array_equal(load(content, **options).features, expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n ,\n", "is empty"),
        ("x y z k\n1 2 3 a|b\n4 5 6 c|d\n7 8 9 a|b\n", "looks like data"),
        ("k,x,y\n# 5,0.5,1.5\nb,0.5,2.5\nb,1.5,2.5\nb,2.5,0.5\n", "looks like data|headers"),
        ("x,y\n", "no rows of data"),
        (BARE.replace("4.0", "-Inf"), "line 2, column 2: the value is infinite"),
        (BARE.replace("1.5", "about 1.5"), "line 1, column 1: 'about 1.5' is not a number"),
        pytest.param(CLEAN.replace("4.0", "4" * 100_000 + "x"), "not a number", id="long cell"),
        (CLEAN.replace("4.0", "4_0"), "'4_0' is not a number"),
        (CLEAN[:-10], "line 5 .* cut off"),
        (CLEAN + "1,2,3,4\n" + BARE, "line 6 .* 3 fields .* but 4"),
        (CLEAN + CLEAN, "line 6, column 'x': 'x' is not a number"),
        (CLEAN.replace("4.0", '"4.0'), "quotation marks"),
        ("x,y,z\nmm,mm,kg\n" + BARE, "both look like headers"),
        ("x,y,z\n,,kg\n" + BARE, "both look like headers"),
        ("x,y,z\n# in mm\n" + BARE, "both look like headers"),
        (FRAME.to_csv() + "Total,-4.125,10.3125,312\n", "line 6: 'Total' looks like a summary"),
        (GERMAN.replace(";", ","), "decimal commas"),
        (GERMAN.replace("300,0", "1.300,0"), "line 2, column 'z'.*thousands"),
        (GERMAN.replace("300,0", "1.300"), "line 2, column 'z'.*thousands"),
        ("a;b\n1,250;2,500\n", "fraction or a number of thousands"),
        ("a;b\n1.250;500\n", "fraction or a number of thousands"),
        ("0,1,2\n5,5,3\n4,1,1\n", "column names or a row of data"),
        ("400,450,500\n" + BARE * 2, "column names or a row of data"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN + "\0" * 9, "line 6 .* cut off"),
        ("400.5,401,401.5\n" + BARE.replace("300", "3") * 2, "column names or a row of data"),
        ("2019,2020\n" + "5,3\n4,7\n" * 3, "column names or a row of data"),
        ("1,2,3,4,5,6,7,8\n" + "9,0,4,4,1,0,9,2\n0,8,1,7,9,9,2,9\n" * 3, "names or a row"),
        ("a,a,b\n0,1,0\n" + BARE, "line 1 .* line 2 .* both look like headers"),
        ("a\tb\n14.036\t7\n512\t9\n", "fraction or a number of thousands"),
        (CLEAN.replace("x", "größe").encode("cp1252"), "UTF-8"),
    ],
)
def test_a_fault_is_named(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (FRAME.to_csv(header=False), "column 1 numbers or names the rows"),
        (FRAME.assign(**{"": range(4)}).to_csv(index=False), "column 4 numbers or names the rows"),
        (CLEAN + "-4.125,10.3125,312\n", "sum of the others"),
        ("Run 3\n" + CLEAN, "The text above line 2"),
        (CLEAN + ",,\n" + BARE, "Empty rows or comments lie"),
        (pd.DataFrame({"x": [np.nan, 0.5]}).to_csv(index=False), "Empty rows or comments lie"),
        ("4,5\n2,25\n", "two whole numbers"),
        (pd.DataFrame(VALUES).to_csv(index=False), "read as column names"),
        (FRAME.assign(label=1).to_csv(index=False), "'label' .* scored as a feature"),
        ("0.5,,2\n1.5,,4\n", "Column 2 .* is empty"),
        (FRAME.loc[[3, 1, 1, 0]].to_csv(header=False), "column '1' holds whole numbers"),
        (FRAME.rename_axis("draw").to_csv(), "'draw' holds whole numbers"),
        (TWO_LEVELS.to_csv(header=False), "column '2' holds whole numbers"),
        ("Run 3\n" + pd.Series(VALUES[:, 1]).add(0.1).to_csv(index=False), "0 on line 2 .* data"),
    ],
)
def test_every_assumption_leaves_a_note(load, content, note):
    assert pd.Series(load(content).notes).str.contains(note).any()


def test_a_clean_file_has_no_notes(load):
    assert load(CLEAN).notes == load(BARE).notes == ()
    assert load("a,b\n3,1\n3,2\n5,2\n").notes == load("x\n0\n0.5\n1\n").notes == ()
    assert load(FRAME.assign(x=0.0).to_csv(index=False)).notes == ()


def test_an_index_that_looks_like_a_feature_is_settled_by_an_option(load):
    resampled = FRAME.loc[[3, 1, 1, 0]]
    np.testing.assert_array_equal(load(resampled.to_csv(header=False), ignore="1"), resampled)
    assert load(resampled.to_csv(header=False), keep_index=True).notes == ()


def test_an_unnamed_index_is_found_after_shuffling_and_filtering(load):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(20, 70, 300), "x": rng.normal(size=300)})
    frame["income"] = rng.integers(0, 10**7, 300)
    part = frame.sample(100, random_state=0)
    samples = load(part.to_csv(header=False))
    np.testing.assert_array_equal(samples.features, part)
    assert samples.row_name(0) == str(part.index[0])


def test_an_unnamed_index_is_found_where_joined_tables_restart_it(load):
    part = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)))
    joined = pd.concat([part, part + 1])
    np.testing.assert_array_equal(load(joined.to_csv(header=False)).features, joined)
    monthly = part.set_axis(np.arange(40) % 12 + 1)
    assert load(monthly.to_csv(header=False)).width == 3


@pytest.mark.parametrize("header", [False, True])
def test_a_wide_table_of_whole_numbers_needs_no_option(load, header):
    pixels = np.random.default_rng(0).integers(17, size=(20, 64))
    content = pd.DataFrame(pixels).to_csv(index=False, header=header)
    np.testing.assert_array_equal(load(content).features, pixels)


def test_a_txt_file_of_numbers_is_never_embedded_as_sentences(load):
    assert load("x,kind\n0.5,cat\n1.5,dog\n", "table.txt").column_names == ("x", "kind")
    with pytest.raises(InputError, match=r"not a number|fields"):
        load(str(VALUES[:, :2]), "table.txt")


@pytest.mark.parametrize("gap", ["", "nan", "NA", "#N/A"])
@pytest.mark.parametrize("content", [CLEAN, BARE, GERMAN])
def test_a_missing_value_is_a_gap(load, content, gap):
    frame = load(content.replace("4.0", gap).replace("4,0;", f"{gap};")).to_frame()
    np.testing.assert_array_equal(frame, np.where(VALUES == 4, np.nan, VALUES))


def test_labels_come_from_the_named_column(load):
    frame = FRAME.assign(Kind=["caf\u00e9", "NA", "cafe\u0301 ", "two\nlines"])
    samples = load(frame.to_csv(index=False), labels="kind")
    np.testing.assert_array_equal(samples.features, VALUES)
    assert samples.labels.tolist() == ["café", "NA", "café", "two\nlines"]
    assert samples.notes == ()
    assert load("0.5,3\n1.5,1\n", labels="2").labels.tolist() == [3, 1]
    assert load("x,k\n0.5,3.0\n1.5,1.0\n", labels="k").labels.tolist() == [3, 1]
    assert load("x,k\n0.5,7\n1.5,007\n", labels="k").labels.tolist() == ["7", "007"]
    assert "different classes" in load("x,k\n0.5,cat\n1.5,Cat\n", labels="k").notes[0]
    with pytest.raises(InputError, match="line 3, column 'k' has no label"):
        load("x,k\n0.5,cat\n1.5,\n", labels="k")
    with pytest.raises(InputError, match="one column 'kind'"):
        load(CLEAN, labels="kind")


def test_blocks_join_up_and_late_faults_keep_their_line(load, monkeypatch):
    monkeypatch.setattr(delimited, "_CHARACTERS_PER_BLOCK", 200)
    np.testing.assert_array_equal(load(BARE * 30).features, np.tile(VALUES, (30, 1)))
    with pytest.raises(InputError, match="line 121, column 2"):
        load(BARE * 30 + "1,?,3\n")


def test_oversized_text_is_refused(load, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_CHARACTERS", 10)
    with pytest.raises(InputError, match="line beyond the limit"):
        load(CLEAN)
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 10)
    with pytest.raises(InputError, match="too large"):
        load(CLEAN)


def test_a_table_of_words_alone_keeps_its_first_row_or_its_header(load):
    words = "New York,cat\nSan Jose,dog\nNew York,cat\n"
    with pytest.raises(InputError, match="column names or a row of data"):
        load(words)
    assert load(words, header=False).rows == load("city,pet\n" + words).rows == 3
    assert load("city\nNew York\nSan Jose\n").to_frame()["city"].tolist() == [
        "New York",
        "San Jose",
    ]


def test_rows_are_named_by_their_lines(load):
    samples = load('Run 3\n\nx,kind\n0.5,"two\n\nlines"\n\n# pause\n1.5,b\n', labels="kind")
    assert list(samples.row_names) == ["line 4", "line 9"]


@pytest.mark.parametrize(
    "file", ["a.csv.gz", "a.CSV.bz2", "a.csv.xz", "a.csv.zip", "a.txt.gz", "a.xlsx", "a.feather"]
)
def test_other_containers_give_the_same_table(tmp_path, file):
    path = tmp_path / file
    writers = {".xlsx": FRAME.to_excel, ".feather": FRAME.to_feather}
    writers.get(path.suffix, FRAME.to_csv)(path)
    pd.testing.assert_frame_equal(load_samples(path).to_frame(), FRAME)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=f"Cannot read .*{file}"):
        load_samples(path)


def test_a_sheet_may_have_a_title_and_is_chosen_by_key(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME.to_excel(book, sheet_name="real", index=False, startrow=3, startcol=1)
        book.sheets["real"]["A2"] = "Samples of run 3"
        (FRAME + 1).to_excel(book, sheet_name="fake")
    first = load_samples(tmp_path / "a.xlsx")
    np.testing.assert_array_equal(first, VALUES)
    assert first.row_name(0) == "row 5"
    assert "'fake'" in " ".join(first.notes)
    np.testing.assert_array_equal(load_samples(tmp_path / "a.xlsx", key="fake"), VALUES + 1)


def test_a_zip_file_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("run/a.csv", "__MACOSX/run/._a.csv", "README.txt"):
            archive.writestr(name, CLEAN)
    np.testing.assert_array_equal(load_samples(tmp_path / "a.zip"), VALUES)
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(InputError, match=r"both run/a\.csv and b\.csv"):
        load_samples(tmp_path / "a.zip")


def test_the_limit_counts_unpacked_text(load, monkeypatch):
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked, is too large"):
        load(gzip.compress(BARE.encode() * 100), "a.csv.gz")


def test_parquet_keeps_its_index_out_of_the_features(tmp_path):
    FRAME.assign(kind=list("abab")).set_axis([7, 2, 90, 4]).to_parquet(tmp_path / "a.parquet")
    samples = load_samples(tmp_path / "a.parquet", labels="kind")
    np.testing.assert_array_equal(samples.features, VALUES)
    assert (samples.labels.tolist(), samples.row_name(2)) == (list("abab"), "90")


def test_parquet_may_hold_a_column_of_vectors(tmp_path):
    pd.DataFrame({"embedding": list(VALUES.astype("f4"))}).to_parquet(tmp_path / "a.parquet")
    samples = load_samples(tmp_path / "a.parquet")
    np.testing.assert_array_equal(samples.features, VALUES.astype("f4"))
    assert samples.column_names[1] == "embedding[1]"


def test_the_limit_counts_the_values_inside_vectors(tmp_path, monkeypatch):
    pd.DataFrame({"vector": list(VALUES)}).to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(tables, "MAX_VALUES", 11)
    with pytest.raises(InputError, match="too large: 12 values"):
        load_samples(tmp_path / "a.parquet")


def test_truncated_parquet_is_refused(load):
    with pytest.raises(InputError, match="cut off"):
        load(FRAME.to_parquet()[:-20], "a.parquet")


def test_a_dataframe_follows_the_same_rules():
    np.testing.assert_array_equal(load_samples(pd.read_csv(io.StringIO(FRAME.to_csv()))), VALUES)
    with pytest.raises(InputError, match=r"fake, row 2 .* column 'y'"):
        load_samples(FRAME.assign(y=[1, 1, np.inf, 2]), name="fake")


@given(
    rows=st.integers(1, 70),
    width=st.integers(1, 4),
    scale=st.integers(-200, 200),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
    header=st.booleans(),
)
def test_whatever_pandas_writes_comes_back_exactly(
    tmp_path_factory, rows, width, scale, marks, header
):
    values = np.random.default_rng(rows).normal(size=(rows, width)) * 10.0**scale
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    frame = pd.DataFrame(values).add_prefix("f")
    frame.to_csv(path, sep=marks[0], decimal=marks[1], header=header, index=header)
    decimal = marks[1] if width == 1 else None
    np.testing.assert_array_equal(load_samples(path, decimal=decimal).features, values)
