"""The backbone, with stand-ins for the network's forward pass and for the hub."""

import json
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import elmbench
from elmbench.data.description import describe
from elmbench.data.encoder import resolve_scale
from elmbench.data.images import network
from elmbench.data.images.pixels import read_picture
from elmbench.winner import load_model
from tests.data.test_images import PICTURE, SAME_PICTURE, save
from tests.lab import Lab, set_home

COMMIT = "c0ffee" + "1" * 34
QUICK = (
    "model=relm",
    "grid.c=1",
    "grid.width=1",
    "cv.folds=2",
    "cv.repeats=1",
    "cv.resamples=20",
    "n_jobs=1",
)


def colour_statistics(picture):
    pixels = np.asarray(picture, np.float32).reshape(-1, 3)
    return np.concatenate([pixels.mean(axis=0), pixels.max(axis=0)])


def write_network(folder, weights="weights"):
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
        (folder / name).write_text(weights)
    return folder


def write_fruit(folder, count, seed=0):
    rng = np.random.default_rng(seed)
    for label, colour in (("ripe", (200, 0, 0)), ("unripe", (0, 102, 60))):
        for index in range(count):
            save(folder / label / f"{index}.png", (colour + rng.integers(0, 30, (5, 7, 3))).astype(np.uint8))
    return folder


def install_stand_ins(patch, home):
    """Returns a record of the networks that were loaded, the pictures that they saw, and the downloads."""
    calls = SimpleNamespace(loaded=[], pictures=[], downloads=[])

    def forward(pictures):
        calls.pictures += [picture for picture in pictures if picture.size != (224, 224)]  # but the trial
        return np.array([colour_statistics(picture) for picture in pictures])

    def snapshot_download(name, revision, allow_patterns, local_files_only=False):
        folder = home / "hub" / name / (revision or COMMIT)
        if not local_files_only:
            calls.downloads.append((name, revision))
            if name == "maker/net":
                write_network(folder)
        if not folder.exists():
            raise FileNotFoundError("It can't be reached.\nTry later.")
        return str(folder)

    set_home(patch, home)
    patch.setitem(sys.modules, "huggingface_hub", SimpleNamespace(snapshot_download=snapshot_download))
    patch.setattr(network, "load_network", lambda folder, n_threads: calls.loaded.append(folder) or forward)
    return calls


@pytest.fixture
def calls(monkeypatch, tmp_path):
    return install_stand_ins(monkeypatch, tmp_path)


@pytest.fixture
def fruit(tmp_path):
    return write_fruit(tmp_path / "fruit", 6)


def test_each_image_becomes_the_output_of_the_network(calls, fruit, load):
    dataset = load(fruit, backbone="maker/net")
    expected = [colour_statistics(Image.open(path)) for path in sorted(fruit.glob("*/*"))]
    assert_array_equal(dataset.features, expected)
    assert "12 rows, 6 features, 2 classes" in describe(dataset)
    assert f"maker/net, revision {COMMIT[:12]}" in describe(dataset)
    assert resolve_scale("auto", dataset) == "standard"


def test_only_a_run_on_the_pixels_of_own_images_suggests_a_backbone(calls, fruit, load, load_named, tmp_path):
    assert "backbone=facebook/dinov2-small" in describe(load(fruit))
    shutil.copytree(fruit / "ripe", tmp_path / "data/orl/s1")
    shutil.copytree(fruit / "unripe", tmp_path / "data/orl/s2")
    assert "backbone=" not in describe(load_named("orl"))
    assert not calls.downloads and not calls.loaded
    assert "backbone=" not in describe(load(fruit, backbone="maker/net"))
    assert load_named("orl", backbone="maker/net").features.shape == (12, 6)


def test_the_cache_goes_by_the_content_of_the_image_and_of_the_network(calls, fruit, load, tmp_path):
    shutil.copy(fruit / "ripe/0.png", fruit / "ripe/copy.png")
    first = load(fruit, backbone="maker/net")
    assert (len(calls.pictures), first.n_repeated) == (12, 1)

    moved, local = fruit.rename(tmp_path / "moved"), write_network(tmp_path / "local")
    assert load(moved, backbone="maker/net").digest == load(moved, backbone=str(local)).digest == first.digest
    assert (len(calls.loaded), len(calls.downloads)) == (1, 1)

    next((tmp_path / "cache").rglob("*.npy")).write_bytes(b"")
    assert load(moved, backbone="maker/net").digest == first.digest
    save(moved / "ripe/copy.png")
    assert load(moved, backbone="maker/net").n_repeated == 0
    assert len(calls.pictures) == 14

    load(moved, backbone=str(write_network(local, "other weights")))
    assert len(calls.pictures) == 27
    grey = load(moved, backbone=str(local), colour=False).features
    assert_array_equal(grey[:, 0], grey[:, 1])


@pytest.mark.parametrize("name", SAME_PICTURE)
def test_the_network_sees_the_same_picture_in_every_format(name, tmp_path):
    image, options = SAME_PICTURE[name]
    save(tmp_path / name, image, **options)
    picture = read_picture(tmp_path, name, is_grey=False).resize(PICTURE.shape[::-1], Image.Resampling.BOX)
    assert_allclose(np.asarray(picture, float), np.dstack([PICTURE] * 3), atol=1)


def test_what_a_backbone_cannot_do_gets_one_line(calls, fruit, load, load_text, refusal, monkeypatch):
    assert "can't be downloaded" in refusal(load, fruit, backbone="maker/absent")
    assert "lacks config.json" in refusal(load, fruit, backbone=str(fruit))
    assert "Leave out image_size=" in refusal(load, fruit, backbone="maker/net", image_size=[4, 4])
    assert "is a table" in refusal(load_text, "x,y\n1.5,a\n2.5,b\n3.1,a\n0.2,b\n", backbone="maker/net")
    assert "is a table" in refusal(load, "suite:uci/glass", backbone="maker/net")
    assert "backbone=" in refusal(elmbench.compare, np.eye(4), [0, 1, 0, 1], backbone="maker/net")
    assert calls.downloads == [("maker/absent", None)]

    (fruit / "ripe/0.png").write_text("no picture")
    assert "0.png can't be read" in refusal(load, fruit, backbone="maker/net")
    monkeypatch.setattr(network, "load_network", lambda *_: lambda pictures: np.full((1, 3), np.nan))
    assert "gives no features" in refusal(load, fruit, backbone="maker/net")


def test_a_missing_extra_gets_one_line(fruit, load, refusal, monkeypatch, tmp_path):
    for library in ("huggingface_hub", "torch"):
        monkeypatch.setitem(sys.modules, library, None)
    for name in ("maker/net", str(write_network(tmp_path / "local"))):
        assert 'pip install "elmbench[pretrained]"' in refusal(load, fruit, backbone=name)


def test_compare_is_quiet_if_asked_and_its_pipeline_takes_files(calls, fruit, capsys):
    settings = {"cv": {"folds": 2, "repeats": 1}, "n_jobs": 1, "backbone": "maker/net", "verbose": False}
    model = elmbench.compare(fruit, models=["ridge"], **settings).best_estimator
    assert capsys.readouterr().err == ""
    assert model.predict([fruit / "unripe/0.png", str(fruit / "ripe/0.png")]).tolist() == ["unripe", "ripe"]


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_fruit(folder / "fruit", 6)
    write_fruit(folder / "new", 2, seed=1)
    with pytest.MonkeyPatch.context() as patch:
        install_stand_ins(patch, folder)
        done = Lab(folder).run("data=fruit", "backbone=maker/net", "output_dir=run", *QUICK)
    assert "Features: 100%" in done.stderr
    return folder


@pytest.fixture
def received(finished_run, lab, calls):
    """The run and its images, on a machine that has never seen the backbone."""
    for name in ("run", "fruit", "new"):
        shutil.copytree(finished_run / name, lab.folder / name)
    return lab


def test_predict_downloads_the_recorded_revision_only_when_asked(received, calls):
    assert "pass backbone=maker/net" in received.run("predict", "run", "new", status=1).stderr
    assert not calls.downloads
    assert "4 labelled row(s): 100.0%" in received.run("predict", "run", "new", "backbone=maker/net").stdout
    received.run("predict", "run", "new")
    assert calls.downloads == [("maker/net", COMMIT)]
    written = pd.read_csv(received.folder / "predictions.csv")
    assert list(written.prediction) == ["ripe", "ripe", "unripe", "unripe"]
    files = [received.folder / "new" / file for file in written.file]
    assert_allclose(
        load_model(received.folder / "run").predict_proba(files)[:, 0], written.probability_ripe, atol=1e-7
    )
    assert "backbone=&#39;maker/net&#39;" in (received.folder / "run/report.html").read_text(encoding="utf-8")


def test_predict_takes_a_folder_with_the_same_files_and_remembers_it(received, calls):
    write_network(received.folder / "other", "other weights")
    assert "holds other files" in received.run("predict", "run", "new", "backbone=other", status=1).stderr
    local = write_network(received.folder / "local")
    received.run("predict", "run", "new", "backbone=local")
    assert "too good" in received.run("predict", "run", "fruit").stdout
    assert calls.loaded == [local.resolve()] * 2 and not calls.downloads


@pytest.mark.parametrize("fields", [("name",), ("revision",), ("name", "revision"), ("digest",)])
def test_a_saved_model_cannot_choose_a_folder(fields, received, calls):
    local, path = write_network(received.folder / "local"), received.folder / "run/saved_models/index.json"
    (local / "folder.txt").write_text(str(local))
    index = json.loads(path.read_bytes())
    index["schema"]["backbone"] |= dict.fromkeys(fields, str(local))
    path.write_text(json.dumps(index))
    assert "isn't found on this machine" in received.run("predict", "run", "new", status=1).stderr
    assert not calls.loaded and not calls.downloads


def test_check_loads_the_backbone_of_a_run_only_when_asked(received, calls):
    assert "add backbone=maker/net" in received.run("check", "run", status=1).stderr
    assert not calls.loaded and not calls.downloads
    assert "none moved" in received.run("check", "run", "backbone=maker/net", "n_jobs=1").stdout
