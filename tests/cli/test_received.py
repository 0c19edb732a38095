"""A run that somebody sent is data: it runs nothing, and writes nowhere else, until the reader says so."""

import json
import shutil
import sys
from dataclasses import replace

import pytest

from elmbench.analysis.results import load_results, save_results
from elmbench.cli.compose import compose_config
from elmbench.settings.trust import code_in_models
from elmbench.shell import command_line
from elmbench.study.folders import CLAIM
from tests.lab import MINE, Lab, finish, needs_posix

SMALL = ["dataset=iris", "cv.folds=2", "cv.repeats=1", "cv.resamples=20"]
ONE_POINT = ["grid.c=1", "grid.width=1", "grid.r=1"]
LEAVES_A_MARK = "open('ran', 'w').close()\ndef scatter(train, r):\n    return train.moments.gram\n"
KNN = "knn:\n  estimator: sklearn.neighbors.KNeighborsClassifier\n  base: near\n"
GLOBAL = "# @package _global_\n"
CALLBACK = "{mark: {_target_: os.mkdir, _args_: [ran]}}"


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    """An honest run with config files and no code."""
    author = Lab(tmp_path_factory.mktemp("author"), saves_models=False)
    author.write("mine/model/knn.yaml", KNN)
    near = "near:\n  estimator: sklearn.neighbors.KNeighborsClassifier\n  params: {n_neighbors: 40}\n"
    author.write("mine/model/near.yaml", near)
    author.write("mine/model/relm.yaml", "relm:\n  penalty: probe.scatter\n")
    author.write("mine/dataset/client.yaml", "client:\n  path: /clients/acme/rows.csv\n")
    defaults = "defaults:\n  - override /model: [knn, ridge]\n  - override /hydra/launcher: basic\n"
    places = f"data_dir: {author.folder / 'my sets'}  # was /clients/acme/sets\ntitle: At ${{now:%Y}}\n"
    author.write("mine/experiment/ours.yaml", GLOBAL + defaults + places)
    author.run(MINE, "experiment=ours", *SMALL, "n_jobs=1", "output_dir=run")
    return author.folder / "run"


@pytest.fixture
def reader(lab, sent):
    shutil.copytree(sent, lab.folder / "run")
    return lab


def store_command(lab, *words):
    lab.write(f"run/{CLAIM}", json.dumps({"command": command_line("elmbench", *SMALL, *words)}))


def refusal(lab, *words):
    [line] = lab.run("check", "run", *words, status=1).stderr.splitlines()
    assert not (lab.folder / "ran").exists()
    assert "trust=true" in line
    return line


def test_the_copy_holds_only_the_files_that_were_used_and_no_absolute_path(sent):
    copied = {path.name: path.read_text() for path in (sent / "config_copy").rglob("*.*")}
    assert sorted(copied) == ["knn.yaml", "near.yaml", "ours.yaml"]
    assert copied["knn.yaml"] == KNN
    assert "data_dir: my sets\n" in copied["ours.yaml"]
    assert "clients" not in copied["ours.yaml"]


def test_a_run_without_code_is_checked_with_no_question_and_not_with_the_readers_files(reader):
    reader.write("mine/model/knn.yaml", "knn:\n  penalty: marker.scatter\n")
    reader.write("mine/marker.py", LEAVES_A_MARK)
    for trust in ("false", "true"):
        assert "none moved" in reader.run("check", "run", "n_jobs=1", f"trust={trust}").stdout
    shutil.rmtree(reader.folder / "run/config_copy")
    assert "--config-dir can supply" in reader.run("check", "run", "trust=true", status=1).stderr
    assert not (reader.folder / "ran").exists()


@pytest.mark.parametrize(
    "named",
    [
        "penalty=marker.scatter",
        "weights=marker:scatter",
        "estimator=marker",
        "estimator=os.mkdir",
        "estimator=sklearn.datasets.dump_svmlight_file",
        "layer=sklearn.cluster.FeatureAgglomeration",
        "penalty=elmbench.files.write_atomically",
    ],
)
def test_a_stored_command_calls_nothing_unasked(reader, named):
    reader.write("marker.py", LEAVES_A_MARK)
    store_command(reader, "model=relm", f"model.relm.{named}")
    assert named.partition("=")[2] in refusal(reader)


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("model/near.yaml", "near:\n  estimator: os.mkdir\n  params: {path: ran}\n", "os.mkdir"),
        (
            "model/knn.yaml",
            "knn:\n  estimator: catboost.CatBoostClassifier\n  params: {train_dir: ran}\n",
            "catboost",
        ),
        ("model/knn.yaml", "knn:\n  estimator: ${oc.select:absent,os}.mkdir\n", "os.mkdir"),
        ("model/knn.yaml", f"# @package hydra.callbacks\n{KNN}", "knn.yaml"),
        ("experiment/ours.yaml", f"{GLOBAL}hydra:\n  callbacks: {CALLBACK}\n", "ours.yaml"),
        ("experiment/ours.yaml", f"{GLOBAL}hydra:\n  searchpath: [pkg://marker]\n", "ours.yaml"),
        ("experiment/ours.yaml", f"{GLOBAL}defaults:\n  - ../../other\n", "ours.yaml"),
        ("experiment/ours.yaml", f"{GLOBAL}defaults:\n  - /grid@hydra.callbacks: paper\n", "ours.yaml"),
        ("hydra/launcher/basic.yaml", "_target_: marker.scatter\n", "basic.yaml"),
    ],
)
def test_the_copied_files_call_nothing_unasked(reader, name, text, named):
    reader.write(f"run/config_copy/{name}", text)
    assert named in refusal(reader)


def test_catboost_is_taken_with_its_built_in_arguments_alone():
    built_in = compose_config(["model=catboost"]).model["catboost"]
    assert code_in_models([built_in]) == []
    assert code_in_models([replace(built_in, grid={"train_dir": ["ran"]})])


def test_a_run_chooses_no_cluster_no_cache_and_no_key_of_hydra(reader, monkeypatch):
    def load_study(config):
        seen.append((config.scheduler, config.cache_dir, config.cache, config.output_dir))
        assert str(reader.folder) not in sys.path
        raise KeyboardInterrupt

    seen = []
    monkeypatch.setattr("elmbench.cli.check.load_study", load_study)
    reader.write("run/config_copy/experiment/ours.yaml", f"{GLOBAL}scheduler: theirs\noutput_dir: ran\n")
    store_command(
        reader, "experiment=ours", "model=ridge", "scheduler=theirs", f"+hydra.callbacks={CALLBACK}"
    )
    reader.run("check", "run", status=130)
    assert seen == [(None, "cache", False, None)]
    assert not (reader.folder / "ran").exists()


@pytest.mark.parametrize(("consent", "folder"), [("trust=true", "run/config_copy"), (MINE, "mine")])
def test_code_runs_once_the_reader_says_so(reader, consent, folder):
    reader.write(f"{folder}/marker.py", LEAVES_A_MARK)
    store_command(reader, "model=[ridge,relm]", "model.relm.penalty=marker.scatter", *ONE_POINT)
    line = refusal(reader)
    assert "marker.scatter" in line
    assert ("config_copy/marker.py" in line) == (consent != MINE)
    assert "none moved" in reader.run("check", "run", consent, "n_jobs=1").stdout
    assert (reader.folder / "ran").exists()


def test_a_check_from_inside_the_run_imports_nothing_from_it(reader):
    for name in ("yaml", "joblib", "numexpr", "hydra_plugins/marker"):
        reader.write(f"run/{name}.py", LEAVES_A_MARK)
        reader.write(f"run/config_copy/{name}.py", LEAVES_A_MARK)
    reader.folder /= "run"
    assert "none moved" in finish(reader.start("check", ".", "n_jobs=2")).stdout
    assert not (reader.folder / "ran").exists()


def test_a_report_and_stored_baselines_read_a_runs_models_as_text(reader):
    reader.write("marker.py", LEAVES_A_MARK)
    results = load_results(reader.folder / "run")
    results.config["model"]["knn"] |= {"estimator": "marker.scatter", "title": "../../ran"}
    save_results(results, reader.folder / "run")
    before = set(reader.folder.iterdir())
    reader.run("report", "run")
    assert reader.compute(*SMALL, "model=ridge", "stored_baselines=[run]", "cache=false").summary.stored.all()
    assert set(reader.folder.iterdir()) == before


@needs_posix
def test_a_report_follows_no_link_out_of_the_run(reader):
    shutil.rmtree(reader.folder / "run/tables")
    (reader.folder / "run/tables").symlink_to(reader.mine)
    before = set(reader.mine.iterdir())
    assert "leads out of run" in reader.run("report", "run", status=1).stderr
    assert set(reader.mine.iterdir()) == before
