import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from elmbench.data.description import describe
from elmbench.errors import UserError
from elmbench.files import shipped
from elmbench.settings.config import Config, DatasetConfig
from tests.samples import load_datasets

SNAPSHOTS = {  # rows, features, classes, and the start of the digest that stored results refer to
    "abalone": (4177, 8, 3, "7e905b40"),
    "australian": (690, 14, 2, "0184404d"),
    "german": (1000, 24, 2, "60ebd8b9"),
    "heart": (270, 13, 2, "88a459ea"),
    "ionosphere": (351, 34, 2, "704d4f06"),
    "iris": (150, 4, 3, "c21ced89"),
    "madelon": (2600, 500, 2, "19ffb8c8"),
    "optdigits": (5620, 64, 10, "dafea3ca"),
    "segmentation": (2310, 19, 7, "13a0b0cb"),
    "tae": (151, 5, 3, "08dafd1c"),
}


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_a_snapshot_is_read_whole_by_name_and_as_own_data(name, load_named, load):
    dataset, path = load_named(name), next(shipped("datasets").glob(f"{name}.csv*"))
    frame = pd.read_csv(path)
    assert (*dataset.features.shape, len(dataset.classes), dataset.digest[:8]) == SNAPSHOTS[name]
    assert_array_equal(dataset.features, frame.iloc[:, :-1])
    assert_array_equal(np.array(dataset.classes)[dataset.labels], frame.iloc[:, -1].astype(str))
    assert (dataset.origin, dataset.notes, dataset.categorical) == ("snapshot", (), ())
    assert_array_equal(load(path).features, dataset.features)


def test_every_named_set_is_shipped_or_says_how_to_supply_it(named_config, tmp_path):
    names = sorted(path.stem for path in (shipped("conf") / "dataset").iterdir())
    datasets, unavailable = load_datasets(named_config(*names), required=False)
    assert [dataset.name for dataset in datasets] == list(SNAPSHOTS)
    assert len(unavailable) == 9
    for name, remedy in unavailable.items():
        assert str(tmp_path / "data" / name) in remedy
        assert "Source: " in remedy


def test_a_set_asked_for_by_name_must_be_had(load_named, refusal):
    assert refusal(load_named, "usps").startswith(
        "usps: OpenML dataset 41082 isn't cached, and this run is offline"
    )


def test_data_dir_comes_first_and_a_named_set_keeps_its_columns(load_named, tmp_path):
    frame = pd.DataFrame({"a": range(30), "b": 1, "c": 0.5, "d": 2, "class": np.repeat(["x", "y"], 15)})
    (tmp_path / "data").mkdir()
    frame.to_csv(tmp_path / "data" / "Iris.CSV", index=False)
    assert load_named("iris").origin == "Iris.CSV"
    assert_array_equal(load_named("iris").features, frame.iloc[:, :4])

    frame.assign(a=0.1 * (frame.a % 7)).to_csv(tmp_path / "data" / "Iris.CSV")
    assert load_named("iris").features.shape == (30, 4)


def test_another_file_with_a_named_sets_name_is_named(load_named, refusal, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "heart.txt").write_text("Remember to buy a new heart monitor.\n")
    assert "heart.txt" in refusal(load_named, "heart")


def test_a_yaml_entry_names_a_file_of_ones_own(tmp_path):
    (tmp_path / "trial.csv").write_text("outcome,dose,site\na,1,p\nb,2,p\na,3,q\nb,5,q\n")
    spec = DatasetConfig(title="Our trial", path="trial.csv", target="outcome", groups="site")
    (dataset,), _ = load_datasets(Config(dataset={"trial": spec}, data_dir=str(tmp_path)), required=True)
    assert describe(dataset).splitlines() == [
        "Our trial (trial.csv): 4 rows, 1 feature, 2 classes, 0 repeated rows, 2 groups",
        "  label column outcome: a (2), b (2); the task is classification",
        "  rows with the same site stay in one fold",
    ]


def test_target_without_data_is_not_ignored(load_named, refusal):
    assert "dataset.NAME.target=" in refusal(load_named, "iris", target="petalwidth")


def test_a_csv_needs_no_heavy_library():
    code = (
        "import sys; from elmbench.settings.config import *; from elmbench.data.load import *;"
        "only_dataset(Config(dataset={'iris': DatasetConfig(openml_id=61)}));"
        "print({'openml', 'sklearn', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_misspelt_option_of_a_dataset_is_refused():
    config = Config(dataset={"iris": DatasetConfig(options={"feature": 4})})
    with pytest.raises(UserError, match="Did you mean 'features'"):
        load_datasets(config, required=True)
