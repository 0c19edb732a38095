import csv
import hashlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from elmbench.data import suites
from elmbench.data.load import iterate_datasets
from elmbench.files import shipped
from elmbench.settings.config import Config
from tests.samples import load_datasets

SUITE = shipped("datasets") / "suite"
ROWS = "size,kind\n1.5,a\n2.5,b\n1.25,a\n3.5,b\n"
MORE_ROWS = "size,kind\n1.75,a\n2.75,b\n"


def datasets(data, **settings):
    return load_datasets(Config(data=data, **settings), required=True)[0]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_the_uci_suite_holds_the_published_values_and_splits():
    found, digest = datasets("suite:uci"), hashlib.sha256()
    with (SUITE / "uci.csv").open(encoding="utf-8") as index:
        entries = list(csv.DictReader(index))
    assert len(found) == 85
    for dataset, entry in zip(found, entries, strict=True):
        sizes = (*dataset.features.shape, len(dataset.classes))
        assert (dataset.name, *map(str, sizes)) == tuple(entry.values())[:4]
        splits = dataset.published_splits
        for train, test in [("tune_train", "tune_val"), *((f"train{n}", f"test{n}") for n in range(4))]:
            assert not set(splits[train]) & set(splits[test])
        for array in (dataset.features, dataset.labels, *(splits[name] for name in sorted(splits))):
            digest.update(array.astype("<f8").tobytes())
    assert digest.hexdigest()[:16] == "492c5b238d09912f"  # of the study's own files


def test_the_small_suite_has_the_sets_of_at_most_1000_rows():
    found = datasets("suite:uci-small")
    assert (len(found), max(len(dataset.labels) for dataset in found)) == (63, 1000)


def test_the_regression_suite_keeps_every_column():
    found = datasets("suite:regression")
    assert len(found) == 9
    for dataset in found:
        frame = pd.read_csv(SUITE / "regression" / f"{dataset.name}.csv")
        for name in frame.select_dtypes(exclude="number"):
            frame[name] = frame[name].astype("category").cat.codes
        assert dataset.is_regression and not dataset.is_own
        assert_allclose(np.column_stack([dataset.features, dataset.labels]), frame, rtol=1e-14)
    assert {dataset.name: dataset.categorical for dataset in found if dataset.categorical} == {
        "abalone": (0,),
        "servo": (0, 1),
    }


def test_the_suites_are_under_8_megabytes():
    assert sum(path.stat().st_size for path in SUITE.rglob("*")) < 8e6


def test_a_set_is_read_only_when_it_is_asked_for(monkeypatch):
    read, names = suites._read_classification, []
    monkeypatch.setattr(
        suites, "_read_classification", lambda folder, name: names.append(name) or read(folder, name)
    )
    datasets("suite:uci/Pittsburg-Bridges-TYPE")
    next(iterate_datasets(Config(data="suite:uci"), True, {}))
    assert names == ["pittsburg-bridges-TYPE", "abalone"]


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        ("suite:keel", {}, "Choose from: uci, uci-small, uci-binary, uci-binary-small, uci-imbalanced"),
        ("suite:uci/pima", {}, "UCI withdrew it over permissions"),
        ("suite:uci-small/Pima", {}, "UCI withdrew it over permissions"),
        ("suite:uci/glas", {}, "Did you mean 'glass'?"),
        ("suite:uci-small/abalone", {}, "unknown dataset of suite:uci-small 'abalone'"),
        ("suite:uci/glass", {"target": "first"}, "target= can't change a suite"),
        ("nowhere/*.csv", {}, "nothing matches this pattern"),
    ],
)
def test_a_faulty_request_is_refused(data, settings, cause, refusal):
    assert cause in refusal(datasets, data, **settings)


def test_a_list_a_pattern_and_a_folder_are_one_study(tmp_path):
    write(tmp_path, {"a.csv": ROWS, "b.dat": ROWS, "README.txt": "Two tables", "b.names": "", "plot.png": ""})
    for data in ([str(tmp_path / "a.csv"), str(tmp_path / "b.dat")], str(tmp_path / "*"), str(tmp_path)):
        assert [(dataset.name, dataset.is_own) for dataset in datasets(data)] == [("a", True), ("b", True)]
    assert [dataset.name for dataset in datasets(str(tmp_path / "*.dat"))] == ["b"]


def test_every_dataset_gets_a_name_of_its_own_and_a_suite_keeps_its_names(tmp_path):
    write(tmp_path, {"iris.csv": ROWS, "old/iris.csv": ROWS, "a[1].csv": ROWS})
    files = [str(tmp_path / name) for name in ("iris.csv", "old/iris.csv", "iris.csv", "a[1].csv")]
    found = datasets([*files, "suite:uci/iris", "suite:uci-small/iris"])
    assert [dataset.name for dataset in found] == ["iris_2", "iris_3", "a[1]", "iris"]


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train.csv", "test.csv"),
        ("pots_train.csv", "pots_test.csv"),
        ("pots-10-1tra.dat", "pots-10-1tst.dat"),
        ("pots.tra", "pots.tes"),
        ("pots", "pots.t"),
        ("train/pots.csv", "test/pots.csv"),
    ],
)
def test_a_training_file_beside_its_test_file_is_a_given_split(train, test, tmp_path):
    write(tmp_path, {train: ROWS, test: MORE_ROWS})
    (dataset,) = datasets(str(tmp_path))
    assert_array_equal(dataset.features[dataset.test_rows].ravel(), [1.75, 2.75])
    assert datasets(str(tmp_path / train), test=str(tmp_path / test))[0].digest == dataset.digest


def test_a_test_file_without_labels_is_left_out(tmp_path):
    write(tmp_path, {"train.csv": ROWS, "test.csv": "size\n1.75\n2.75\n"})
    (dataset,) = datasets(str(tmp_path))
    assert (len(dataset.labels), dataset.test_rows) == (4, None)
    assert dataset.notes[0].startswith("left out test.csv")


def test_names_that_only_contain_train_or_test_are_separate_tables(tmp_path):
    write(tmp_path, {"strain.csv": ROWS, "stest.csv": ROWS, "blood_test.csv": ROWS})
    assert [dataset.test_rows for dataset in datasets(str(tmp_path))] == [None] * 3


def test_a_test_file_belongs_to_one_other_file(tmp_path, refusal):
    write(tmp_path, {"a.csv": ROWS, "b.csv": ROWS})
    table = str(tmp_path / "a.csv")
    assert "is the training file" in refusal(datasets, table, test=table)
    assert "there is no such file" in refusal(datasets, table, test="absent.csv")
    assert "but data= names 2" in refusal(datasets, str(tmp_path), test=table)


def test_a_folder_of_images_may_hold_a_table(tmp_path):
    from PIL import Image

    write(tmp_path, {"labels.csv": ROWS, "ant/notes.txt": "", "bee/notes.txt": ""})
    for shade, file in enumerate(["ant/1.png", "ant/2.png", "bee/1.png", "bee/2.png"]):
        Image.new("L", (4, 4), 50 * shade).save(tmp_path / file)
    assert [dataset.classes for dataset in datasets(str(tmp_path))] == [("ant", "bee")]


def test_the_binary_suites_hold_the_sets_of_two_classes():
    binary = [data for data in datasets("suite:uci") if len(data.classes) == 2]
    assert [data.name for data in datasets("suite:uci-binary")] == [data.name for data in binary]
    assert len(datasets("suite:uci-binary-small")) == sum(len(data.labels) <= 1000 for data in binary)


def test_the_imbalanced_suite_sets_the_smallest_rare_class_of_20_rows_against_the_rest():
    expected = {}
    for whole in datasets("suite:uci"):
        sizes = np.bincount(whole.labels).tolist()
        if rare := [size for size in sizes if size >= 20 and 5 * size <= sum(sizes)]:
            expected[whole.name] = whole.features, whole.labels == sizes.index(min(rare))
    found = datasets("suite:uci-imbalanced")
    assert [dataset.name for dataset in found] == list(expected)
    for dataset in found:
        assert_array_equal(dataset.features, expected[dataset.name][0])
        assert_array_equal(dataset.labels, expected[dataset.name][1])
    ratios = [round(len(dataset.labels) / dataset.labels.sum() - 1) for dataset in found]
    assert (len(found), min(ratios), max(ratios)) == (27, 4, 244)
    small = [dataset.name for dataset in found if len(dataset.labels) <= 1000]
    assert list(suites.suite_members("uci-imbalanced-small")) == small


def test_a_set_and_its_imbalanced_version_are_two_datasets():
    found = datasets(["suite:uci/glass", "suite:uci-imbalanced/glass", "suite:uci-imbalanced-small/glass"])
    assert [(dataset.name, len(dataset.classes)) for dataset in found] == [("glass", 6), ("glass_2", 2)]
