import struct
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl.styles import Font
from pyarrow.parquet import write_table
from scipy import sparse
from scipy.io import savemat
from scipy.ndimage import gaussian_filter

from elmbench.data import formats, table
from elmbench.data.formats import read_table
from elmbench.data.schema import Schema
from elmbench.settings.config import DataOptions
from elmbench.winner.new_rows import read_new_rows
from tests.lab import set_home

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
        "target": Y,
    }
)
ARFF_HEADER = """% a comment
@RELATION my data
@ATTRIBUTE 'petal size'\tINTEGER
@attribute grade{3,1,2}
@attribute class {yes,no} % two kinds, it's said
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
    assert (dataset.categorical, dataset.classes) == ((2, 3, 5, 6), ("1", "2", "10"))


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
        "1.5 3 yes % the first\n0\t1\tno%the second\n?  '2' yes\n",
        "1.5, 3, yes\n0, 1, no\n<null>, 2, yes\n",
        "{0 1.5}\n{1 1, 2 no}\n{0 ?, 1 2}\n",
    ],
)
def test_arff_plain_quoted_and_sparse(rows, load_text):
    dataset = load_text(ARFF_HEADER + rows, "table.arff")
    assert_array_equal(dataset.features, [[1.5, 2], [0, 0], [np.nan, 1]])
    assert_array_equal(dataset.labels, [1, 0, 1])
    assert dataset.categorical == (1,)


@pytest.mark.parametrize(
    ("form", "day"), [("", "1970-01-{}T00:00:00"), ('"dd/MM/yyyy HH:mm"', '"{}/01/1970 00:00"')]
)
def test_arff_dates_are_read_as_any_dates_are(form, day, load_text):
    header = f"@relation r\n@attribute t date {form}\n@attribute c {{a,b}}\n@data\n"
    dataset = load_text(f"{header}{day.format(12)},a\n?,a\n{day.format(13)},b\n")
    assert_array_equal(dataset.features[:, 0] / 86400, [11, np.nan, 12])


@pytest.mark.parametrize("remark", ["'5% of, all'", r"'it\'s'"])
def test_arff_strings_and_classes_stay_text(remark, read_text):
    header = "@relation r\n@attribute s string\n@attribute r string\n@attribute c {1.1,1.10,NA}\n@data\n"
    read = read_text(f"{header}007,{remark},1.1\n8,x,1.10\n?,x,NA\n")
    assert (list(read.s), list(read.c)) == (["007", "8", ""], ["1.1", "1.10", "NA"])
    assert read.r.iloc[0] == remark[1:-1].replace("\\", "")


KEEL = """@relation toy
@attribute Kind{very calm, windy}
@attribute size real[0.0,10.0]
@attribute spare integer [0, 9]
@attribute flag {a, b}
@inputs size, flag
@outputs Kind
@data
very calm, 2.5, 1, a
windy, <null>, 2, a
windy, 4, 3, b
very calm, 1, 3, b
"""


def test_keel_declares_its_inputs_and_its_label(load_text, refusal):
    dataset = load_text(KEEL, "toy.dat")
    assert (dataset.target, dataset.classes) == ("Kind", ("very calm", "windy"))
    assert_array_equal(dataset.features, [[2.5, 0], [np.nan, 0], [4, 1], [1, 1]])
    several = KEEL.replace("@outputs Kind", "@outputs Kind, spare")
    assert "several targets: Kind, spare" in refusal(load_text, several, "toy.dat")
    assert load_text(several, "toy.dat", target="kind").digest == dataset.digest


LIBSVM = "# counts\n+1 1:14 3:29\n-1 2:20.5 # a remark\n+1\n-1 1:12 2:30 3:1e1\n"


@pytest.mark.parametrize(
    "text", [LIBSVM, LIBSVM.replace(" 1:", " 0:").replace(" 2:", " 1:").replace(" 3:", " 2:")]
)
def test_libsvm_counts_from_zero_or_one_and_has_its_label_first(text, load_text):
    dataset = load_text(text, "counts.txt")
    assert_array_equal(dataset.features, [[14, 0, 29], [0, 20.5, 0], [0, 0, 0], [12, 30, 10]])
    assert_array_equal(dataset.labels, [1, 0, 1, 0])


def test_a_libsvm_test_file_takes_the_training_width(read_text):
    schema = Schema(list(read_text(LIBSVM)), target="target")
    for text in ("1 2:7\n", "1 2:7 9:1\n"):
        assert list(read_text(text, like=schema).iloc[0]) == [0, 7, 0, "1"]


def test_times_of_day_are_not_libsvm_and_a_vast_index_is_refused(read_text, refusal):
    assert read_text("1 09:30 12:00\n2 10:15 13:00\n").column2.iloc[0] == "09:30"
    assert read_text("ann 10:30 12:00\nbob 10:15 13:00\n").column2.iloc[0] == "10:30"
    assert list(read_text("unit#,volt:ac,load\n1,4.1,6\n2,7.0,9\n")) == ["unit#", "volt:ac", "load"]
    assert list(read_text("cat 1:0.5\ndog 2:1\n").target) == ["cat", "dog"]
    assert "the limit is" in refusal(read_text, "1 2000000000:1\n-1 1:1\n")
    assert "not valid LIBSVM" in refusal(read_text, "1,2 1:1\n3 2:1\n")


ARRAYS = {
    "fea and gnd": {"fea": X, "gnd": Y[:, None]},
    "X and Y, and another vector": {"X": X, "Y": Y, "is_test": Y % 2},
    "samples in columns": {"X": X.T, "gnd": Y[:, None]},
    "any names": {"spectra": X, "species": Y},
    "one-hot labels": {"X": X, "Y": np.eye(3)[CODES]},
    "text labels": {"X": X, "y": np.array(["ant", "bee", "wasp"])[CODES]},
    "a stack of images": {"X": X.reshape(12, 2, 2), "y": Y},
    "samples and their transpose": {"X": X, "Xt": X.T, "y": Y},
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


def test_matlab_7_3(tmp_path, load):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "new.mat", "w", userblock_size=512) as file:
        for name, array in {"fea": X, "gnd": Y[:, None]}.items():
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "new.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert_array_equal(load(tmp_path / "new.mat").features, X)
    assert_array_equal(load(tmp_path / "new.mat").labels, CODES)


def test_one_matrix_is_a_table_without_a_header(tmp_path, load):
    savemat(tmp_path / "last.mat", {"toy": np.column_stack([X, Y])}, format="4")
    savemat(tmp_path / "first.mat", {"toy": np.column_stack([Y, X])})
    np.save(tmp_path / "last.npy", np.column_stack([X, Y]))
    for dataset in (
        load(tmp_path / "last.mat"),
        load(tmp_path / "first.mat", target="first"),
        load(tmp_path / "last.npy"),
    ):
        assert_array_equal(dataset.features, X)
        assert_array_equal(dataset.labels, CODES)


PARTS = (X[:8], Y[:8], X[8:], Y[8:])
SPLITS = [
    *(
        dict(zip(names.split(), PARTS, strict=True))
        for names in (
            "x_train y_train x_test y_test",
            "trainX trainY testX testY",
            "X y Xt yt",
            "Xtr Ytr Xte Yte",
            "train_data train_labels test_data test_labels",
            "train train_labels test test_labels",
            "fea gnd fea_test gnd_test",
        )
    ),
    {"train": {"X": X[:8], "y": Y[:8]}, "test": {"X": X[8:], "y": Y[8:]}},
    {"TrainingSet": np.column_stack(PARTS[:2]), "TestingSet": np.column_stack(PARTS[2:])},
    {"X": X, "y": Y, "X_train": X[:8], "y_train": Y[:8], "X_test": X[8:], "y_test": Y[8:]},
    {"x_train": X[:5], "y_train": Y[:5], "x_val": X[5:8], "y_val": Y[5:8], "x_test": X[8:], "y_test": Y[8:]},
]


@pytest.mark.parametrize("arrays", SPLITS, ids=" ".join)
def test_training_and_test_arrays_stay_a_given_split(arrays, tmp_path):
    savemat(tmp_path / "split.mat", arrays)
    read = read_table(tmp_path / "split.mat", DataOptions())
    assert_array_equal(read.frame, np.column_stack(PARTS[:2]))
    assert_array_equal(read.test.frame, np.column_stack(PARTS[2:]))


def test_test_rows_without_labels_are_left_out_and_named(tmp_path, load):
    np.savez(tmp_path / "a.npz", x_train=X[:9], y_train=Y[:9], x_test=X[9:])
    dataset = load(tmp_path / "a.npz")
    assert (len(dataset.labels), dataset.test_rows) == (9, None)
    assert "left out the 3 rows of its unlabelled test part" in dataset.notes


@pytest.mark.parametrize(
    "stored",
    [
        {"cells": np.array([X, Y, "text"], object)},
        {"X": X, "y": np.array([Y[:3], Y], object)},
        {"set": {"name": "toy", "inner": {"empty": []}}},
        {"cells": np.array([[X, "a"], [Y, "b"]], object)},
    ],
)
def test_a_struct_or_cell_array_that_is_no_table_gets_a_message(stored, tmp_path, load, refusal):
    savemat(tmp_path / "odd.mat", stored)
    assert refusal(load, tmp_path / "odd.mat").startswith("odd.mat: can't tell the samples")


def test_target_and_groups_name_arrays(tmp_path, load):
    np.savez(tmp_path / "a.npz", X=X, y=Y % 2, mood=Y, person=np.arange(12) // 3)
    dataset = load(tmp_path / "a.npz", target="mood", groups="person")
    assert_array_equal(dataset.features, X)
    assert_array_equal(dataset.labels, CODES)
    assert_array_equal(dataset.groups, np.arange(12) // 3)


@pytest.mark.parametrize("side", [2, 16])
def test_an_array_of_subjects_becomes_the_groups_and_no_feature(side, tmp_path, load):
    samples = RANDOM.normal(size=(12, side, side))
    samples = samples if side > 2 else samples.reshape(12, 4)
    np.savez(tmp_path / "a.npz", X=samples, y=Y, subject=np.arange(12) // 2, fine_label=Y)
    dataset = load(tmp_path / "a.npz")
    assert_array_equal(dataset.features, samples.reshape(12, -1))
    assert_array_equal(dataset.groups, np.arange(12) // 2)


def smooth_images(*shape):
    return gaussian_filter(RANDOM.normal(size=(12, *shape)), 2, axes=(1, 2)).round(3)


@pytest.mark.parametrize("form", ["stack", "rows", "columns", "text"])
def test_image_size_applies_to_images_in_a_table(form, tmp_path, load):
    images = smooth_images(28, 20)
    expected = images.reshape(12, 14, 2, 10, 2).mean(axis=(2, 4))
    path = tmp_path / ("images.csv" if form == "text" else "images.mat")
    if form == "text":
        pd.DataFrame(images.reshape(12, -1), pd.Index(Y, name="label")).add_prefix("p").to_csv(path)
    elif form == "columns":  # as MATLAB's reshape leaves them
        savemat(path, {"fea": images.reshape(12, -1, order="F"), "gnd": Y})
        expected = expected.transpose(0, 2, 1)
    else:
        savemat(path, {"X": images if form == "stack" else images.reshape(12, -1), "y": Y})
    dataset = load(path, image_size=[14, 10])
    assert_allclose(dataset.features, expected.reshape(12, -1), atol=1e-6)
    assert_array_equal(dataset.labels, CODES)
    assert dataset.images


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("axis", [1, 3])
def test_image_size_keeps_the_colours_apart(flat, axis, tmp_path, load):
    images = smooth_images(16, 16, 3)
    stored = np.moveaxis(images, 3, axis)
    np.savez(tmp_path / "a.npz", X=stored.reshape(12, -1) if flat else stored, y=Y)
    expected = np.moveaxis(images.reshape(12, 8, 2, 8, 2, 3).mean(axis=(2, 4)), 3, 1)
    assert_allclose(load(tmp_path / "a.npz", image_size=[8, 8]).features, expected.reshape(12, -1), atol=1e-6)


def test_image_size_is_refused_for_a_table_that_holds_no_images(load_text, refusal):
    assert "needs complete images" in refusal(load_text, MIXED.to_csv(index=False), image_size=[8, 8])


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
        ({"a": X, "b": X + 1}, "Its arrays are: a (12, 4), b (12, 4)"),
        (
            {"x_train": X, "y_train": Y, "x_test": X[:, :3], "y_test": Y},
            "other columns than its training part",
        ),
        ({"X": X, "y": Y[:9]}, "there are 9 labels"),
        ({"X": X, "y": X}, "not one class per sample"),
        ({"X": X * 1j, "y": Y}, "complex numbers"),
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
    set_home(monkeypatch, tmp_path)
    MIXED.to_csv(tmp_path / "données (copy 2).csv", index=False)
    assert load("~/données (copy 2).csv").name == "données (copy 2)"


def test_what_is_no_table_is_refused(tmp_path, load, load_text, refusal):
    assert "no such file or folder" in refusal(load, tmp_path / "absent.csv")
    for text in ("%PDF-1.7", '[{"a": 1}]', "<!DOCTYPE html>", "\x89PNG" + "\0" * 9):
        assert "is no table in a format" in refusal(load_text, text)
    assert "not valid ARFF" in refusal(load_text, "a,b\n1,2\n", "table.arff")
    assert "not valid ARFF" in refusal(load_text, ARFF_HEADER + "{9 1}\n", "table.arff")


def test_an_option_that_the_format_has_no_use_for_is_refused(load_text, refusal):
    assert "sheet= has no meaning" in refusal(load_text, MIXED.to_csv(index=False), sheet="Data")
    assert "separator= has no meaning" in refusal(load_text, KEEL, separator=";")


def test_the_limits_are_kept(load_text, refusal, monkeypatch):
    monkeypatch.setattr(table, "MAX_VALUES", 50)
    assert "12 × 6 values; the limit is 50" in refusal(load_text, MIXED.to_csv(index=False))
    monkeypatch.setitem(formats.MAX_MEGABYTES, "text", 0)
    assert "the limit for a text file, 0 MB" in refusal(load_text, MIXED.to_csv(index=False))


def test_arrays_named_subjects_or_groups_are_not_passed_over(tmp_path, load, refusal):
    people = np.arange(12) // 2
    np.savez(tmp_path / "a.npz", X=X, y=Y, subjects=people)
    assert_array_equal(load(tmp_path / "a.npz").groups, people)
    np.savez(tmp_path / "a.npz", X=X, y=Y, groups=people)
    assert "Pass groups=groups" in refusal(load, tmp_path / "a.npz")
    assert_array_equal(load(tmp_path / "a.npz", groups="groups").groups, people)
    assert load(tmp_path / "a.npz", groups="none").groups is None


@pytest.mark.parametrize("row", ["0,1,no,{2}", "{1 1, 2 no}, {0.5}"])
def test_weighted_arff_rows_are_refused_with_the_cause(row, load_text, refusal):
    assert "and no weight" in refusal(load_text, f"{ARFF_HEADER}1.5,3,yes\n{row}\n", "table.arff")


def test_a_duration_in_parquet_is_read_as_seconds(tmp_path, load):
    waits = pd.to_timedelta(["1.5s", None, "90s"])
    pd.DataFrame({"wait": waits, "kind": [*"aba"]}).to_parquet(tmp_path / "t.pq")
    assert_array_equal(load(tmp_path / "t.pq").features.ravel(), [1.5, np.nan, 90])


def test_a_competitions_example_of_a_submission_is_no_table(tmp_path, load):
    (tmp_path / "set").mkdir()
    MIXED.to_csv(tmp_path / "set/train.csv", index=False)
    (tmp_path / "set/sample_submission.csv").write_text("id,target\n1,0\n2,0\n")
    assert len(load(tmp_path / "set").labels) == 12


@pytest.mark.parametrize(("width", "new"), [(4, X[:1]), (4, X[0]), (1, X[:2, :1])])
def test_a_vector_to_predict_is_one_row_or_one_feature(width, new, tmp_path):
    np.save(tmp_path / "new.npy", new)
    like = Schema([*(f"X{column + 1}" for column in range(width)), "y"], target="y")
    read = read_table(tmp_path / "new.npy", DataOptions(), like)
    assert read.names == like.names[:-1]
    assert_array_equal(read.frame, np.atleast_2d(new))


def test_integer_categories_in_parquet_stay_categories_and_bytes_are_text(tmp_path, load):
    zones, towns = pd.Categorical(np.resize([30, 10, 20, 10], 12)), np.resize([b"Oslo", b"Bern"], 12)
    pd.DataFrame({"zone": zones, "town": towns, "label": Y}).to_parquet(tmp_path / "t.parquet")
    readings = load(tmp_path / "t.parquet").schema.features
    assert [reading.categories for reading in readings] == [["10", "20", "30"], ["Bern", "Oslo"]]


def test_arrays_that_are_not_used_are_named(tmp_path, load):
    np.savez(tmp_path / "a.npz", X=X[:7], y=Y[:7], X2=X[7:], y2=Y[7:])
    assert "left out the arrays X2, y2" in load(tmp_path / "a.npz").notes


SMALL_WHEN_PACKED = {
    "table.csv.gz": ("text", lambda path, frame: frame.to_csv(path)),
    "table.csv.zip": ("text", lambda path, frame: frame.to_csv(path)),
    "table.xlsx": ("workbook", lambda path, frame: frame.to_excel(path)),
    "table.parquet": ("Parquet", lambda path, frame: frame.to_parquet(path)),
    "table.npz": (
        "NumPy",
        lambda path, frame: np.savez_compressed(path, X=np.zeros((999, 999)), y=frame.label),
    ),
}


@pytest.mark.parametrize("name", SMALL_WHEN_PACKED)
def test_the_limit_holds_for_what_a_file_expands_to(name, tmp_path, load, refusal, monkeypatch):
    kind, save = SMALL_WHEN_PACKED[name]
    save(tmp_path / name, pd.DataFrame({"text": "long " * 400, "label": np.arange(999) % 2}))
    assert (tmp_path / name).stat().st_size < 1e6
    monkeypatch.setitem(formats.MAX_MEGABYTES, kind, 1 if kind != "workbook" else 0.05)
    assert f"the limit for a {kind} file" in refusal(load, tmp_path / name)


def test_lists_and_far_cells_count_before_they_are_unpacked(tmp_path, load, refusal, monkeypatch):
    pd.DataFrame({"embedding": list(np.zeros((12, 99))), "kind": Y}).to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        MIXED.to_excel(book, sheet_name="Data")
        book.sheets["Data"]["AB900"] = "stray"
    monkeypatch.setattr(table, "MAX_VALUES", 1000)
    assert "12 × 100 values" in refusal(load, tmp_path / "t.parquet")
    assert "900 × 28 values" in refusal(load, tmp_path / "t.xlsx")


def test_the_fields_of_a_struct_count_before_they_are_unpacked(tmp_path, load, refusal, monkeypatch):
    h5py = pytest.importorskip("h5py")
    large = np.zeros((12, 20_000))
    for name, array in {"small": X, "packed": large, "sparse": sparse.csc_array(large)}.items():
        savemat(tmp_path / f"{name}.mat", {"set": {"X": X, "y": Y, "spare": array}}, do_compression=True)
    with h5py.File(tmp_path / "new.mat", "w", userblock_size=512) as file:
        file.create_dataset("set/X", large.shape, float)
    with (tmp_path / "new.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    monkeypatch.setattr(table, "MAX_VALUES", 1000)
    monkeypatch.setitem(table.MAX_MEGABYTES, "MATLAB", 1)
    assert_array_equal(load(tmp_path / "small.mat").features, X)
    assert "the limit for a MATLAB file" in refusal(load, tmp_path / "packed.mat")
    for name in ("sparse.mat", "new.mat"):
        assert "12 × 20,000 values; the limit is 1,000" in refusal(load, tmp_path / name)


def test_only_matlab_7_3_needs_h5py(tmp_path, load, refusal, monkeypatch):
    for library in ("h5py", "pymatreader"):
        monkeypatch.setitem(sys.modules, library, None)
    savemat(tmp_path / "old.mat", {"set": {"X": X, "y": Y}})
    (tmp_path / "new.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert_array_equal(load(tmp_path / "old.mat").features, X)
    assert 'pip install "elmbench[matlab]"' in refusal(load, tmp_path / "new.mat")


def test_a_matlab_object_beside_the_samples_is_left_out(tmp_path, load):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    savemat(path := tmp_path / "a.mat", {"X": X, "y": Y})
    flags, texts = element(6, struct.pack("<II", 17, 0)), (b"title", b"MCOS", b"string")
    reference = [(6, struct.pack("<II", 13, 0)), (5, struct.pack("<ii", 6, 1)), (1, b"")]
    reference.append((6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)))
    names = b"".join(element(1, text) for text in texts)
    string = element(14, flags + names + element(14, b"".join(element(*part) for part in reference)))
    path.write_bytes(path.read_bytes() + string)
    assert_array_equal(load(path).features, X)
    assert load(path).notes[0].startswith("left out the arrays")


def test_an_empty_cell_that_is_formatted_does_not_count_as_extent(tmp_path, load, load_text):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        MIXED.to_excel(book, sheet_name="Data", index=False)
        book.sheets["Data"]["XFD1048576"].font = Font(bold=True)
    assert load(tmp_path / "t.xlsx").digest == load_text(MIXED.to_csv(index=False)).digest


def test_a_folder_of_parquet_parts_is_one_table(tmp_path, load, load_text, refusal):
    (folder := tmp_path / "export").mkdir()
    for number in range(12):
        MIXED[number : number + 1].to_parquet(folder / f"part-{number}-c000.snappy.parquet", index=False)
    for name in ("_SUCCESS", "._SUCCESS.crc"):
        (folder / name).touch()
    dataset = load(folder)
    assert (dataset.name, dataset.digest) == ("export", load_text(MIXED.to_csv(index=False)).digest)
    pieces = read_new_rows([folder], dataset.input_schema, {})
    assert_array_equal(np.vstack([rows.features for rows in pieces]), dataset.features)
    MIXED.drop(columns="size").to_parquet(folder / "part-12.parquet")
    assert "differ in their columns" in refusal(load, folder)
    (folder / "_delta_log").mkdir()
    assert "Delta table" in refusal(load, folder)


def test_the_subfolders_of_a_parquet_table_give_a_column(tmp_path, load):
    frame = pd.DataFrame(X, columns=[*"abcd"]).assign(kind=np.repeat(["ant", "big bee"], 6))
    for part, rows in {"train": frame[:10], "test": frame[10:]}.items():
        rows.to_parquet(tmp_path / "set" / f"{part}.parquet", partition_cols=["kind"], index=False)
    dataset = load(tmp_path / "set")
    assert_array_equal(dataset.features, X)
    assert (dataset.classes, dataset.test_rows.tolist()) == (("ant", "big bee"), [10, 11])


def test_a_column_of_tensors_is_spread(tmp_path, load):
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(X.reshape(12, 2, 2))
    write_table(pa.table({"embedding": tensors, "kind": Y}), tmp_path / "t.parquet")
    assert_array_equal(load(tmp_path / "t.parquet").features, X)
