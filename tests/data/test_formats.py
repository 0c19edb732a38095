import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from elmbench.data import formats, table

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(12, 4)).round(2)
Y = np.resize([10, 2, 1], 12)
CODES = np.resize([2, 1, 0], 12)
MIXED = pd.DataFrame(
    {
        "size": np.where(np.arange(12) == 2, np.nan, X[:, 0]),
        "count": RANDOM.integers(0, 4, 12),
        "colour": np.resize(["red", "dark blue", None, "red"], 12),
        "smoker": np.resize([True, False], 12),
        "seen": pd.to_datetime("2024-01-01") + pd.to_timedelta(RANDOM.integers(0, 900, 12), "D"),
        "kind": Y,
    }
)
ARFF_HEADER = """% a comment
@RELATION my data
@ATTRIBUTE 'petal size'\tINTEGER
@attribute grade{3,1,2}
@attribute class {yes,no}
@DATA
"""


@pytest.mark.parametrize("suffix", [".xlsx", ".XLSX", ".parquet"])
def test_a_mixed_table_equals_its_csv(suffix, tmp_path, load, load_text):
    path = tmp_path / f"table{suffix}"
    with path.open("wb") as file:
        MIXED.to_parquet(file) if suffix == ".parquet" else MIXED.to_excel(
            file, index=False, engine="openpyxl"
        )
    dataset = load(path)
    assert dataset.digest == load_text(MIXED.to_csv(index=False)).digest
    assert (dataset.categorical, dataset.classes) == ((2, 3), ("1", "2", "10"))


def test_a_workbook_may_have_notes_a_title_and_a_margin(tmp_path, load, load_text):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Collected in spring"]}).to_excel(book, sheet_name="Notes", index=False)
        MIXED.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["B1"] = "Spring trial"
        book.sheets["Data"]["B20"] = "Source: the lab"
    assert load(tmp_path / "book.xlsx").digest == load_text(MIXED.to_csv(index=False)).digest


def test_numbers_stored_as_text_in_parquet_share_a_decimal_mark(tmp_path, load):
    pd.DataFrame({"a": ["1,5", "2"], "b": ["1,250", "3"], "kind": ["x", "y"]}).to_parquet(
        tmp_path / "t.parquet"
    )
    assert_array_equal(load(tmp_path / "t.parquet").features, [[1.5, 1.25], [2, 3]])


def test_two_sheets_of_data_need_a_choice(tmp_path, load, refusal):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        MIXED.to_excel(book, sheet_name="Spring", index=False)
        MIXED[:11].to_excel(book, sheet_name="Autumn", index=False)
    assert "sheets Spring, Autumn" in refusal(load, tmp_path / "book.xlsx")
    assert "no sheet 'Winter'" in refusal(load, tmp_path / "book.xlsx", sheet="Winter")
    assert len(load(tmp_path / "book.xlsx", sheet="autumn").labels) == 11


@pytest.mark.parametrize("index", [pd.Index(np.arange(12) ** 2), pd.Index(np.arange(12) ** 2, name="id")])
def test_a_parquet_index_is_neither_label_nor_feature_and_lists_are_spread(index, tmp_path, load):
    pd.DataFrame({"embedding": list(X), "kind": Y}, index).to_parquet(tmp_path / "table.parquet")
    dataset = load(tmp_path / "table.parquet")
    assert_array_equal(dataset.features, X)
    assert_array_equal(dataset.labels, CODES)


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,3,yes\n0,1,no\n?,2,yes\n",
        "1.5, 3, yes\r\n% halfway\r\n\r\n0, 1, no\r\n?, 2, yes\r\n",
        "1.5,'3','yes'\n0, '1',no\n?,2,yes\n",
        "1.5,'3','yes'\n0,\"1\",no\n?,2,yes\n",
        "{0 1.5}\n{1 1, 2 no}\n{0 ?, 1 2}\n",
    ],
)
def test_arff_plain_quoted_and_sparse(rows, load_text):
    dataset = load_text(ARFF_HEADER + rows, "table.arff")
    assert_array_equal(dataset.features, [[1.5, 2], [0, 0], [np.nan, 1]])
    assert_array_equal(dataset.labels, [1, 0, 1])
    assert dataset.categorical == (1,)


def test_arff_dates(load_text):
    text = "@relation r\n@attribute t date 'yyyy-MM-dd'\n@attribute c {a,b}\n@data\n'1970-01-02',a\n'1970-01-03',b\n"
    assert_array_equal(load_text(text, "table.arff").features, [[86400], [172800]])


ARRAYS = {
    "fea and gnd": {"fea": X, "gnd": Y[:, None]},
    "X and Y, and another vector": {"X": X, "Y": Y, "is_test": Y % 2},
    "samples in columns": {"X": X.T, "gnd": Y[:, None]},
    "any names": {"spectra": X, "species": Y},
    "one-hot labels": {"X": X, "Y": np.eye(3)[CODES]},
    "text labels": {"X": X, "y": np.array(["ant", "bee", "wasp"])[CODES]},
    "a stack of images": {"X": X.reshape(12, 2, 2), "y": Y},
    "training and test parts": {"x_train": X[:8], "y_train": Y[:8], "x_test": X[8:], "y_test": Y[8:]},
    "an array per column": {**{f"x{index}": column for index, column in enumerate(X.T)}, "kind": Y},
}
MATLAB_ONLY = {
    "sparse": {"fea": sparse.csc_matrix(X), "gnd": Y},
    "a cell array": {"X": X, "Y": np.array(["ant", "bee", "wasp"], object)[CODES]},
    "a struct": {"set": {"X": X, "Y": Y}},
}


@pytest.mark.parametrize(
    ("form", "suffix"),
    [*((form, ".npz") for form in ARRAYS), *((form, ".mat") for form in ARRAYS | MATLAB_ONLY)],
)
def test_arrays_in_each_convention(form, suffix, tmp_path, load):
    path, arrays = tmp_path / f"arrays{suffix}", (ARRAYS | MATLAB_ONLY)[form]
    savemat(path, arrays) if suffix == ".mat" else np.savez(path, **arrays)
    assert_array_equal(load(path).features, X)
    assert_array_equal(load(path).labels, CODES)


def test_target_and_groups_name_arrays(tmp_path, load):
    np.savez(tmp_path / "a.npz", X=X, y=Y % 2, mood=Y, person=np.arange(12) // 3)
    dataset = load(tmp_path / "a.npz", target="mood", groups="person")
    assert_array_equal(dataset.features, X)
    assert_array_equal(dataset.labels, CODES)
    assert_array_equal(dataset.groups, np.arange(12) // 3)


def test_a_matrix_of_pixels_is_recognised_and_bytes_dont_wrap(tmp_path, load):
    noise = RANDOM.integers(0, 256, (12, 256), np.uint8)
    savemat(tmp_path / "noise.mat", {"fea": noise, "gnd": Y})
    savemat(tmp_path / "smooth.mat", {"fea": noise[:, ::8].repeat(8, axis=1), "gnd": Y})
    assert load(tmp_path / "smooth.mat").images
    assert not load(tmp_path / "noise.mat").images
    assert load(tmp_path / "noise.mat").features.dtype == np.float64


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": X}, "Its arrays are: X (12, 4)"),
        ({"X": X, "y": Y[:9]}, "there are 9 labels"),
        ({"X": X, "y": X}, "not one class per sample"),
        ({"X": X * 1j, "y": Y}, "not real numbers"),
        ({"X": X, "y": Y.astype(object)}, "can't be read safely"),
    ],
)
def test_arrays_that_dont_fit_are_refused(arrays, cause, tmp_path, load, refusal):
    np.savez(tmp_path / "a.npz", **arrays)
    assert cause in refusal(load, tmp_path / "a.npz")


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".npz", ".mat"])
def test_a_truncated_file_is_named(suffix, share, tmp_path, load, refusal):
    path = tmp_path / f"cut{suffix}"
    {
        ".xlsx": MIXED.to_excel,
        ".parquet": MIXED.to_parquet,
        ".npz": lambda path: np.savez(path, X=X, y=Y),
        ".mat": lambda path: savemat(path, {"X": X, "y": Y}, do_compression=True),
    }[suffix](path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert refusal(load, path).startswith(f"cut{suffix}")


def test_a_path_may_have_spaces_accents_and_a_tilde(tmp_path, load, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    MIXED.to_csv(tmp_path / "données (copy 2).csv", index=False)
    assert load("~/données (copy 2).csv").name == "données (copy 2)"


def test_what_is_no_table_is_refused(tmp_path, load, load_text, refusal):
    assert "no such file or folder" in refusal(load, tmp_path / "absent.csv")
    assert "can't read .docx files" in refusal(load_text, "text", "report.docx")
    assert "no @data line" in refusal(load_text, "a,b\n1,2\n", "table.arff")
    assert "not valid ARFF" in refusal(load_text, ARFF_HEADER + "{9 1}\n", "table.arff")


def test_the_limits_are_kept(load_text, refusal, monkeypatch):
    monkeypatch.setattr(table, "MAX_VALUES", 50)
    assert "12 × 6 values; the limit is 50" in refusal(load_text, MIXED.to_csv(index=False))
    monkeypatch.setitem(formats.MAX_MEGABYTES, ".csv", 0)
    assert "the limit for .csv is 0" in refusal(load_text, MIXED.to_csv(index=False))
