"""No score of the user's own code is stale."""

import importlib
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from elmbench.cli.compose import compose_config
from elmbench.cli.study import compute
from elmbench.driver import load_study
from elmbench.settings.config import ModelConfig
from elmbench.study.fingerprint import fingerprint, forget_own_code, is_own
from elmbench.study.store import Store
from tests.lab import TINY, scores

MODEL = """
import importlib
from pathlib import Path

def scatter(train, r):
    from helper import factor
    from_file = float(Path(__file__).with_name("factor.txt").read_text())
    return train.moments.gram * factor * from_file * importlib.import_module("hidden").factor * 1
"""
SOURCES = ("variant.py", "helper.py", "hidden.py", "factor.txt")


@pytest.fixture
def config(lab):
    for name, text in zip(SOURCES, (MODEL, "factor = 1\n", "factor = 1\n", "1\n"), strict=True):
        lab.write(f"mine/{name}", text)
    lab.write("mine/model/variant.yaml", "variant:\n  penalty: variant.scatter\n")
    with lab.entered():
        yield compose_config(["dataset=iris", "model=variant", *TINY, "n_jobs=1", "cache_dir=cache"], "mine")


def test_an_unfinished_run_is_resumed_unless_a_file_that_the_model_read_has_changed(lab, config):
    study = load_study(config)
    [case] = study.cases
    with pytest.raises(KeyboardInterrupt), study.running():
        raise KeyboardInterrupt

    def is_resumed():
        forget_own_code()
        return Store(lab.folder / "cache/folds").load(case, case.splits[0], "variant") is not None

    for path in (lab.mine / name for name in SOURCES):
        assert is_resumed()
        text, status = path.read_text(), path.stat()
        path.write_text(text.replace("1\n", "25\n"))
        assert not is_resumed(), path.name
        path.write_text(text)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


COMPILED = """
import sqlite3
from pathlib import Path

def scatter(train, r, name):
    Path("notes.txt").exists()
    [(factor,)] = sqlite3.connect(Path(__file__).with_name("beside.db")).execute("pragma user_version")
    [(offset,)] = sqlite3.connect(name).execute("pragma user_version")
    return train.moments.gram * (factor + offset)
"""


@pytest.mark.parametrize(
    ("edited", "is_resumed"), [("mine/beside.db", False), ("given.db", False), ("notes.txt", True)]
)
def test_a_file_that_only_a_compiled_library_reads_counts_too(lab, config, edited, is_resumed):
    lab.write("mine/compiled.py", COMPILED)
    lab.write("notes.txt", "Nothing reads this.")
    for name in ("mine/beside.db", "given.db"):
        with closing(sqlite3.connect(name)) as database:
            database.execute("pragma user_version = 1")
    config.model["variant"] = ModelConfig(penalty="compiled.scatter", params={"name": "given.db"})
    study = load_study(config)
    with pytest.raises(KeyboardInterrupt), study.running():
        raise KeyboardInterrupt
    os.utime(edited, ns=(0, 0))
    [case] = study.cases
    assert (Store(lab.folder / "cache/folds").load(case, case.splits[0], "variant") is not None) == is_resumed


def test_a_finished_run_keeps_no_fold_and_an_edit_counts_in_the_same_process(lab, config):
    before = scores(compute(config))
    assert not lab.stored()
    lab.write(
        "mine/variant.py",
        MODEL.replace("* 1\n", "* 0\n"),
    )
    importlib.reload(sys.modules["variant"])
    after = compute(config)
    assert not after.failures
    assert scores(after) != before


def test_a_run_keeps_its_folds_although_another_finishes_first(lab, config):
    study = load_study(config)
    [case] = study.cases
    slower = Store(lab.folder / "cache/folds")
    with study.running():
        assert slower.load(case, case.splits[0], "variant")
    assert not lab.stored()
    assert slower.load(case, case.splits[0], "variant")


@pytest.mark.parametrize("field", ["estimator", "regressor", "penalty", "layer", "weights"])
@pytest.mark.parametrize("path", ["variant.thing", "variant:thing"])
def test_every_way_to_name_code_counts_as_the_users_own(lab, config, field, path):
    model = ModelConfig(**{field: path})
    forget_own_code()
    before = fingerprint(model)
    lab.write("mine/helper.py", "factor = 25\n")
    forget_own_code()
    assert is_own(model)
    assert fingerprint(model) != before


def test_objects_are_the_users_own_and_library_paths_are_not():
    assert is_own(ModelConfig(estimator=object()))
    assert is_own(ModelConfig(estimator="sklearn.svm.SVC", grid={"kernel": [print]}))
    assert not is_own(ModelConfig(estimator="sklearn.svm.SVC", params={"C": 1.0}, grid={"degree": [2, None]}))
    assert not is_own(ModelConfig(penalty="relm", weights="balanced"))
