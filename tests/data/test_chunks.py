"""Later files are read as the training file was, a piece at a time."""

import gzip
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

from elmbench.data import formats, table
from elmbench.data.formats import read_chunks, read_table
from elmbench.data.schema import Schema
from elmbench.settings.config import DataOptions
from elmbench.winner.new_rows import read_new_rows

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
    monkeypatch.setattr(table, "CHUNK_CELLS", 300)
    pieces = list(read_chunks(tmp_path / name, DataOptions(), whole.schema))
    assert len(pieces) > 2 and len(whole.frame) == 450
    pd.testing.assert_frame_equal(pd.concat([piece.frame for piece in pieces]), whole.frame)


def test_memory_does_not_grow_with_the_rows_and_nothing_is_unpacked_to_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "CHUNK_CELLS", 1500)
    monkeypatch.setattr(formats, "_BLOCK", 1000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    peaks, path, like = [], tmp_path / "rows.csv.gz", Schema(["size", "count", "kind"])
    for n_rows in (10_000, 80_000):
        path.write_bytes(gzip.compress(b"size,count,kind\n" + b"1.5,2,a\n" * n_rows))
        tracemalloc.start()
        assert sum(len(piece.frame) for piece in read_chunks(path, DataOptions(), like)) == n_rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_one_row_of_words_is_read_by_the_training_files_header(read_text):
    schema = Schema(["colour", "shape", "kind"], target="kind")
    assert read_text("Shape;Colour\nflat;red\n", like=schema).to_dict("list") == {
        "Shape": ["flat"],
        "Colour": ["red"],
    }


def test_a_file_without_a_header_may_lack_its_label(read_text):
    schema = Schema(["column1", "column2", "column3"], has_header=False, target="column1")
    assert list(read_text("red,flat\n", like=schema)) == ["column2", "column3"]
    assert list(read_text("yes,red,flat\n", like=schema)) == schema.names


def test_arrays_to_predict_need_no_labels(tmp_path):
    samples = RANDOM.normal(size=(6, 3))
    np.savez(tmp_path / "train.npz", fea=samples, gnd=np.arange(6) % 2)
    np.savez(tmp_path / "new.npz", X=samples)
    schema = read_table(tmp_path / "train.npz", DataOptions()).schema
    (new,) = read_chunks(tmp_path / "new.npz", DataOptions(), schema)
    assert new.names == ["fea1", "fea2", "fea3"]
    assert_array_equal(new.frame, samples)


def test_images_to_predict_are_resized_as_the_training_images_were(tmp_path):
    pixels, options = RANDOM.random((6, 12 * 8)).round(2), DataOptions(image_size=[6, 4], target="first")
    np.savetxt(tmp_path / "train.txt", np.column_stack([np.arange(6) % 2, pixels]))
    np.savetxt(tmp_path / "new.txt", pixels[:1])
    train = read_table(tmp_path / "train.txt", options)
    (new,) = read_chunks(tmp_path / "new.txt", options, train.schema)
    assert new.names == train.names[1:] and len(new.names) == 24
    assert_array_equal(new.frame, train.frame.iloc[:1, 1:])


def test_a_first_row_of_0_1_2_among_whole_numbers_is_data_as_in_training(tmp_path):
    (tmp_path / "new.csv").write_text("0,1,2\n2,0,1\n1,1,0\n")
    [new] = read_chunks(tmp_path / "new.csv", DataOptions(), Schema(["a", "b", "c"], False))
    assert (new.names, len(new.frame)) == (["a", "b", "c"], 3)


def new_features(text, schema, tmp_path, **options):
    (tmp_path / "new.csv").write_text(text)
    return np.vstack([rows.features for rows in read_new_rows([tmp_path / "new.csv"], schema, options)])


def test_a_new_file_has_its_own_decimal_mark(load_text, tmp_path, refusal):
    schema = load_text("weight,income,label\n1.5,2836,a\n2.5,4839,b\n").schema
    assert new_features("weight;income\n70,5;4.500\n", schema, tmp_path).tolist() == [[70.5, 4500]]
    assert new_features("weight\tincome\n70\t4.500\n", schema, tmp_path).tolist() == [[70, 4.5]]
    assert new_features("weight\tincome\n70\t4.500\n", schema, tmp_path, decimal="comma")[0, 1] == 4500
    assert "decimal=comma" in refusal(new_features, "weight\tincome\n70\t4,500\n", schema, tmp_path)


def test_predicting_skips_no_row_that_has_a_value(load_text, tmp_path):
    schema = load_text("state,area,label\nAverage,1,a\nGood,2,b\nAverage,4,b\n").schema
    features = new_features("state,area\n-,-\nGood,3\nGood,\nAverage,5\n", schema, tmp_path)
    assert_array_equal(features, [[1, 3], [1, np.nan], [0, 5]])


def test_only_strays_of_a_form_that_training_had_are_missing_in_new_rows(load_text, tmp_path, refusal):
    rows = "".join(f"{size} kg,{'ab'[size % 2]}\n" for size in range(40, 70))
    schema = load_text(f"weight,label\n{rows}50 - 60,a\n-1,b\n", missing=["-1"]).schema
    assert_array_equal(new_features("weight\n7 kg\n1.5 - 2\n8\n", schema, tmp_path), [[7], [np.nan], [8]])
    assert '"missing=[5 lb]"' in refusal(new_features, "weight\n5 lb\n-1\n", schema, tmp_path)
    assert np.isnan(new_features("weight\n5 lb\n-1\n", schema, tmp_path, missing=["5 lb"])).all()


@pytest.mark.parametrize("stray", ["7", "?"])
def test_a_wide_table_is_read_alike_at_once_and_column_by_column(stray, load_text, monkeypatch):
    monkeypatch.setattr(table, "CHUNK_CELLS", 1500)
    frame = pd.DataFrame(RANDOM.normal(size=(30, 120)).round(2), dtype=object)
    frame.iloc[25, 60] = stray
    labels = np.resize(["1.1", "1.10", "2"], 30)
    at_once, by_column = (
        load_text(named.assign(label=labels).to_csv(index=False))
        for named in (frame.add_prefix("x"), frame.add_suffix("x"))
    )
    assert at_once.digest == by_column.digest and len(at_once.classes) == 3
