"""Later files are read as the training file was, a piece at a time."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

from elmbench.data import formats
from elmbench.data.formats import read_chunks, read_table
from elmbench.data.schema import Schema
from elmbench.settings.config import DataOptions

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": np.where(RANDOM.random(450) < 0.1, np.nan, RANDOM.normal(size=450).round(3)),
        "remark": RANDOM.choice(["plain", "with, a comma", 'a "quote"', "two\nlines", "Total"], 450),
        "kind": RANDOM.choice(["a", "b"], 450),
    }
)
ARFF = "@relation r\n@attribute size real\n@attribute kind {a,b}\n@data\n"
WRITERS = {
    "table.csv": lambda path: FRAME.to_csv(path, index=False),
    "table.csv.gz": lambda path: FRAME.to_csv(path, index=False, sep=";", encoding="utf-16"),
    "numbers.txt": lambda path: np.savetxt(path, RANDOM.normal(size=(450, 3))),
    "table.parquet": FRAME.to_parquet,
    "table.arff": lambda path: path.write_text(ARFF + "1.5,a\n% remark\n?,b\n" * 225),
    "table.svm": lambda path: dump_svmlight_file(np.eye(450, 3), np.arange(450) % 2, str(path)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_pieces_add_up_to_the_whole_file(name, tmp_path, monkeypatch):
    WRITERS[name](tmp_path / name)
    whole = read_table(tmp_path / name, DataOptions())
    monkeypatch.setattr(formats, "CHUNK_CELLS", 1)
    pieces = list(read_chunks(tmp_path / name, DataOptions(), whole.schema))
    assert len(pieces) > 3 and len(whole.lines) == 450
    assert all(piece.names == whole.names for piece in pieces)
    assert [line for piece in pieces for line in piece.lines] == list(whole.lines)
    for index in range(len(whole.names)):
        assert_array_equal(
            np.concatenate([piece.as_written(index) for piece in pieces]), whole.as_written(index)
        )


def test_memory_does_not_grow_with_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "CHUNK_CELLS", 1500)
    peaks = []
    for n_rows in (2_000, 16_000):
        (tmp_path / "rows.csv").write_text("size,count,kind\n" + "1.5,2,a\n" * n_rows)
        tracemalloc.start()
        assert sum(len(piece.lines) for piece in read_chunks(tmp_path / "rows.csv", DataOptions())) == n_rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_one_row_of_words_is_read_by_the_training_files_header(read_text):
    schema = Schema(["colour", "shape", "kind"], target="kind")
    table = read_text("Shape;Colour\nflat;red\n", like=schema)
    assert (table.names, table.columns) == (["Shape", "Colour"], [["flat"], ["red"]])


def test_a_file_without_a_header_may_lack_its_label(read_text):
    schema = Schema(["column1", "column2", "column3"], has_header=False, target="column1")
    assert read_text("red,flat\n", like=schema).names == ["column2", "column3"]
    assert read_text("yes,red,flat\n", like=schema).names == schema.names


def test_the_training_files_decimal_mark_settles_a_doubt(read_text):
    schema = read_text("size\tkind\n1,5\ta\n2,25\tb\n").schema
    assert read_text("size\tkind\n1,234\ta\n", like=schema).decimal == ","
    assert read_text("size,kind\n1.5,a\n", like=schema).decimal == "."


def test_a_row_to_predict_may_hold_only_its_id(read_text):
    table = read_text("id,size,count\nC1,1,2\nC2,,\nC3,2,1\n", like=Schema(["id", "size", "count", "kind"]))
    assert list(table.columns[0]) == ["C1", "C2", "C3"]


def test_arrays_to_predict_need_no_labels(tmp_path):
    samples = RANDOM.normal(size=(6, 3))
    np.savez(tmp_path / "train.npz", fea=samples, gnd=np.arange(6) % 2)
    np.savez(tmp_path / "new.npz", X=samples)
    schema = read_table(tmp_path / "train.npz", DataOptions()).schema
    (table,) = read_chunks(tmp_path / "new.npz", DataOptions(), schema)
    assert table.names == ["fea1", "fea2", "fea3"]
    assert_array_equal(np.transpose(table.columns), samples)


def test_images_to_predict_are_resized_as_the_training_images_were(tmp_path):
    pixels, options = RANDOM.random((6, 12 * 8)).round(2), DataOptions(image_size=[6, 4], target="first")
    np.savetxt(tmp_path / "train.txt", np.column_stack([np.arange(6) % 2, pixels]))
    np.savetxt(tmp_path / "new.txt", pixels[:1])
    train = read_table(tmp_path / "train.txt", options)
    (new,) = read_chunks(tmp_path / "new.txt", options, train.schema)
    assert new.names == train.names[1:] and len(new.names) == 24
    assert_array_equal(np.ravel(new.columns), np.array(train.columns[1:])[:, 0])


def test_a_first_row_of_0_1_2_among_whole_numbers_is_data_as_in_training(tmp_path):
    (tmp_path / "new.csv").write_text("0,1,2\n2,0,1\n1,1,0\n")
    [table] = read_chunks(tmp_path / "new.csv", DataOptions(), Schema(["a", "b", "c"], False))
    assert (table.names, len(table.lines)) == (["a", "b", "c"], 3)
