import json
from dataclasses import replace

import pytest

from elmbench import Model
from elmbench.errors import UserError
from elmbench.settings.config import Config, CrossValidationConfig
from elmbench.study.folders import CLAIM, check_folder, check_index, claim, new_folder, reserved


def test_new_folders_never_collide(tmp_path):
    assert len({new_folder("study", tmp_path) for _ in range(5)}) == 5


def test_a_users_file_with_one_of_our_names_is_refused(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(UserError, match=r"already holds summary\.csv"):
        check_folder(tmp_path, Config())
    with pytest.raises(UserError, match="is a file"):
        check_folder(tmp_path / "summary.csv", Config())


def test_a_users_index_page_is_refused(tmp_path):
    (tmp_path / "index.html").write_text("<p>My notes on elmbench")
    with pytest.raises(UserError, match="didn't write it"):
        check_index(tmp_path)


def test_a_run_may_gain_a_dataset_but_not_lose_or_change_one(tmp_path):
    claim(tmp_path, Config(), {"iris": "1"})
    claim(tmp_path, replace(Config(), n_jobs=1, data_dir="sets"), {"iris": "1", "madelon": "2"})
    for digests in ({"iris": "1"}, {"iris": "1", "madelon": "3"}):
        with pytest.raises(UserError, match=r"other data \(madelon\)"):
            check_folder(tmp_path, Config(), digests)


def test_a_run_that_stops_with_nothing_written_gives_its_folder_back(tmp_path):
    folder = new_folder("study", tmp_path)
    with pytest.raises(KeyboardInterrupt), reserved(folder, Config(), {}):
        with pytest.raises(UserError, match="other settings"):
            check_folder(folder, Config(seed=1))
        raise KeyboardInterrupt
    assert not folder.exists()


def test_a_run_may_gain_a_model_but_not_lose_or_change_one(tmp_path):
    relm, elm = Model(penalty="relm"), Model(penalty="elm")
    claim(tmp_path, Config(model={"relm": relm}), {})
    claim(tmp_path, Config(model={"elm": elm, "relm": relm}, focus="elm"), {})
    for models in ({"relm": relm}, {"relm": elm, "elm": elm}):
        with pytest.raises(UserError, match=r"other settings \(model\.(elm|relm)\)"):
            check_folder(tmp_path, Config(model=models))


def test_a_folder_of_the_first_release_may_be_reused(tmp_path):
    settings = {"metric": "accuracy", "cv": {"folds": 5}, "model": {"svm": {"estimator": "SVC"}}}
    settings["model"]["kernel_elm"] = {"estimator": "KernelRidge"}
    (tmp_path / CLAIM).write_text(json.dumps({"settings": settings, "data": {}}))
    models = {"svm": Model(estimator="SVC", regressor="SVR"), "kernel_elm": Model(kind="kernel")}
    config = Config(model=models, cv=CrossValidationConfig(one_repeat_above=10000))
    check_folder(tmp_path, config)
    with pytest.raises(UserError, match=r"other settings \(metric\)"):
        check_folder(tmp_path, replace(config, metric="macro_f1"))
    with pytest.raises(UserError, match=r"other settings \(cv.folds\)"):
        check_folder(tmp_path, replace(config, cv=CrossValidationConfig(folds=3)))
