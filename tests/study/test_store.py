import random
import shutil
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from elmbench import Model
from elmbench.cli.compose import compose_config
from elmbench.cli.study import compute
from elmbench.driver import load_study
from elmbench.engine.splits import TIMED
from elmbench.files import PACKAGE
from elmbench.settings.catalogue import read_catalogue
from elmbench.study import fingerprint, workers
from elmbench.study.models import grid_points
from elmbench.study.records import Fit
from elmbench.study.store import Store
from tests.lab import TINY

FIT = Fit(np.arange(60, dtype=np.int8).reshape(2, 30) % 3, 0.25, {"gap": [1e-9, float("inf")]})
BASE = compose_config(
    ["dataset=iris", "model=[relm,drop_relm]", *TINY, "grid.p=0.5", "grid.lam=1", "n_jobs=1"]
)


@pytest.fixture
def config(tmp_path):
    return replace(deepcopy(BASE), cache_dir=str(tmp_path))


@pytest.fixture
def fitted(monkeypatch):
    """Returns the dataset, repeat and model of each fit since it was last called."""
    log, fit_split = [], workers.fit_split

    def logged(dataset, split, settings, models, *part):
        log.extend((dataset.name, split.repeat, name) for name in models)
        return fit_split(dataset, split, settings, models, *part)

    monkeypatch.setattr(workers, "fit_split", logged)
    return lambda: {log.pop() for _ in range(len(log))}


@pytest.fixture
def stored(config, tmp_path):
    [case] = load_study(config).cases
    Store(tmp_path).save(case, case.splits[0], "relm", FIT)
    return case, case.splits[0], next(tmp_path.rglob("*.npz"))


def scores(results):
    return results.summary.drop(columns="seconds").sort_values(["dataset", "model"], ignore_index=True)


def test_only_what_is_new_is_fitted(config, fitted):
    first = compute(config)
    assert len(fitted()) == 4
    assert_frame_equal(compute(config).summary, first.summary)
    assert not fitted()
    config.cv.repeats = 3
    compute(config)
    assert fitted() == {("iris", 2, "relm"), ("iris", 2, "drop_relm")}
    config.model["mvelm"] = Model(penalty="mvelm")
    compute(config)
    assert {model for _, _, model in fitted()} == {"mvelm"}
    config.dataset |= compose_config(["dataset=tae"]).dataset
    compute(config)
    assert {dataset for dataset, repeat, _ in fitted() if repeat != TIMED} == {"tae"}
    compute(config)
    assert not fitted()


def test_without_the_cache_nothing_is_read_or_kept(config, fitted, tmp_path):
    compute(replace(config, cache=False))
    assert not list(tmp_path.rglob("*.npz"))
    compute(config)
    fitted()
    compute(replace(config, cache=False))
    assert len(fitted()) == 4


def test_scores_depend_on_neither_workers_nor_order_nor_company():
    def run(*overrides):
        """`expected` allows for the choice among the run's models, so it alone depends on them."""
        return scores(compute(compose_config([*TINY, "cache=false", *overrides]))).drop(columns="expected")

    alone = run("dataset=iris", "model=[drop_mvelm,geelm]", "n_jobs=1")
    crowd = run("dataset=[tae,iris]", "model=[geelm,relm,drop_mvelm]", "n_jobs=2")
    assert_frame_equal(crowd.query("dataset == 'iris' and model != 'relm'").reset_index(drop=True), alone)


def test_a_fit_comes_back_as_it_was_saved(stored, tmp_path):
    case, split, _ = stored
    fit = Store(tmp_path).load(case, split, "relm")
    assert np.array_equal(fit.predictions, FIT.predictions)
    assert (fit.predictions.dtype, fit.seconds, fit.details) == (np.int8, FIT.seconds, FIT.details)


def test_damage_never_changes_a_loaded_fit(stored, tmp_path):
    case, split, path = stored
    whole, store, rng = path.read_bytes(), Store(tmp_path), random.Random(0)
    for position in range(len(whole)):
        path.write_bytes(whole[:position])
        assert store.load(case, split, "relm") is None
        path.write_bytes(
            whole[:position] + bytes([whole[position] ^ rng.randrange(1, 256)]) + whole[position + 1 :]
        )
        if fit := store.load(case, split, "relm"):  # the byte was one that zip doesn't use
            assert np.array_equal(fit.predictions, FIT.predictions)
            assert (fit.seconds, fit.details) == (FIT.seconds, FIT.details)


def test_damaged_and_swapped_files_are_recomputed(config, fitted, tmp_path):
    first = compute(config)
    cut, swapped, source, *_ = tmp_path.rglob("*.npz")
    cut.write_bytes(cut.read_bytes()[:100])
    shutil.copy(source, swapped)
    fitted()
    assert_frame_equal(scores(compute(config)), scores(first))
    assert swapped.read_bytes() != source.read_bytes()
    assert 1 <= len(fitted()) <= 2


def test_the_key_holds_all_that_decides_a_fit_and_no_name(stored, tmp_path):
    case, split, _ = stored
    relm, data = case.models["relm"], case.dataset

    def found(split=split, **changes):
        changed = replace(case, **changes)
        return Store(tmp_path).load(changed, split, next(iter(changed.models))) is not None

    assert found(name="other", dataset=replace(data, name="other"), models={"x": replace(relm, title="X")})
    assert not found(dataset=replace(data, features=data.features + 1e-9))
    assert not found(dataset=replace(data, labels=data.labels[::-1]))
    assert not found(models={"relm": replace(relm, penalty="mvelm")})
    assert not found(replace(split, fold=1))
    assert not found(replace(split, train=split.train[1:]))


def test_no_model_gets_a_stored_fit_after_a_change_to_a_setting_that_it_reads(tmp_path):
    names = read_catalogue(None)["model"]
    [case] = load_study(compose_config(["dataset=iris", f"model=[{','.join(names)}]"])).cases
    settings, split, store = case.settings, case.splits[0], Store(tmp_path)
    changes = {"scale": "none", "balance_classes": True, "n_hidden": 9, "neighbours": 2, "solver": "direct"}
    changes |= {"seed": 1, "keep_outputs": True, "grid": replace(settings.grid, r=[7.0])}
    changes |= {"label_noise": 0.1, "feature_noise": 0.1}
    assert changes.keys() == vars(settings).keys()
    for name, model in case.models.items():
        store.save(case, split, name, FIT)
        assert store.load(case, split, name)
        for key, value in changes.items():
            changed = replace(case, settings=replace(settings, **{key: value}))
            assert not store.load(changed, split, name), (name, key)
        for axis in ("c", "lam", "p", "width"):
            grid = replace(settings.grid, **{axis: [0.7]})
            is_read = grid_points(model, grid) != grid_points(model, settings.grid)
            found = store.load(replace(case, settings=replace(settings, grid=grid)), split, name)
            assert (found is None) == is_read, (name, axis)


def test_values_and_outputs_come_back_as_they_were_saved(stored, tmp_path):
    case, split, _ = stored
    case = replace(case, settings=replace(case.settings, keep_outputs=True))
    values = np.random.default_rng(0).normal(size=(2, 3, 30))
    values[0, 0] = np.nan
    Store(tmp_path).save(case, split, "relm", Fit(values[:, 0], outputs=values.astype(np.float32)))
    fit = Store(tmp_path).load(case, split, "relm")
    np.testing.assert_array_equal(fit.predictions, values[:, 0], strict=True)
    np.testing.assert_array_equal(fit.outputs, values.astype(np.float32), strict=True)


def test_a_change_to_our_numerical_code_changes_its_hash(tmp_path, monkeypatch):
    shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "PACKAGE", tmp_path / "copy")

    def after_editing(name):
        with (tmp_path / "copy" / name).open("a") as file:
            file.write("edited = True\n")
        return fingerprint.numerical_code.__wrapped__()

    assert after_editing("cli/study.py") == fingerprint.numerical_code()
    edited = ("cli/study.py", "core/penalties/masks.py", "engine/splits.py", "data/dataset.py")
    assert len(set(map(after_editing, edited))) == len(edited)


def test_a_worker_with_other_code_fits_nothing(stored):
    case, split, _ = stored
    models = {name: workers.PackedModel.of(name, model) for name, model in case.models.items()}
    models["relm"] = replace(models["relm"], fingerprint="of another version")
    outcome = workers.WorkItem(split, case.settings, models).run(case.dataset)
    assert outcome.fits["relm"] == workers.OTHER_CODE
    assert isinstance(outcome.fits["drop_relm"], Fit)


def test_a_worker_imports_no_heavy_library():
    script = "import sys, elmbench.study.workers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sklearn", "pandas", "hydra", "matplotlib", "distributed"} & set(loaded)
