"""No score of the user's own code is stale."""

import importlib
import sys
from dataclasses import replace

import pytest

from elmbench import Model
from elmbench.analysis.results import save_results
from elmbench.cli.compose import compose_config
from elmbench.cli.study import compute
from elmbench.driver import load_study
from elmbench.study.fingerprint import fingerprint, forget_own_code, is_own
from elmbench.study.progress import Progress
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


def interrupted(config):
    """Runs the study as far as its results, and returns them."""
    with (
        pytest.raises(KeyboardInterrupt),
        load_study(config).running(progress=Progress(shown=True)) as results,
    ):
        raise KeyboardInterrupt
    return scores(results)


def test_an_interrupted_run_is_resumed_only_when_asked_and_says_so(lab, config, capsys):
    before = interrupted(config)
    assert "add resume=true" in capsys.readouterr().err
    assert interrupted(replace(config, resume=True)) == before
    assert "6 of 6 folds were stored already" in (said := capsys.readouterr().err)
    assert "resume=true" not in said
    lab.write("mine/factor.txt", "0\n")  # no hash covers this file, so only fresh folds can notice it
    after = interrupted(config)
    assert "An unfinished run left folds" in capsys.readouterr().err
    assert after != before
    assert scores(compute(replace(config, resume=True))) == after


def test_a_resumed_run_notices_a_change_in_a_file_that_the_code_reads(lab, config, capsys):
    before = interrupted(config)
    lab.write("mine/factor.txt", "1000\n")
    resumed = interrupted(replace(config, resume=True))
    assert "starts afresh" in capsys.readouterr().err
    assert before != resumed == scores(compute(config))


def test_stored_scores_count_only_while_a_fresh_fold_agrees(lab, config):
    def rerun():
        return compute(replace(config, stored_baselines=["earlier"]))

    save_results(earlier := compute(config), lab.folder / "earlier")
    assert rerun().summary.stored.all()
    lab.write("mine/factor.txt", "1000\n")
    assert not (later := rerun()).summary.stored.any()
    assert scores(earlier) != scores(later) == scores(compute(config))

    earlier.choices["signature"] = earlier.choices.signature.str.partition("-")[0]  # as 0.3.0 signed it
    save_results(earlier, lab.folder / "earlier")
    assert scores(rerun()) == scores(later)


def test_even_a_resumed_run_notices_an_edit_to_the_code(lab, config):
    before = interrupted(config)
    lab.write("mine/helper.py", "factor = 0.0\n")
    assert scores(compute(replace(config, resume=True))) != before


def test_a_finished_run_keeps_no_fold_and_an_edit_counts_in_the_same_process(lab, config):
    before = scores(compute(config))
    assert not lab.stored()
    # The file's size changes too, or Python could take the bytecode that it wrote in the same second.
    lab.write("mine/variant.py", MODEL.replace("* 1\n", "* 0.0\n"))
    importlib.reload(sys.modules["variant"])
    after = compute(config)
    assert not after.failures
    assert scores(after) != before


def test_a_run_keeps_its_folds_although_another_finishes_first(lab, config):
    study = load_study(config)
    [case] = study.cases
    slower = Store(lab.folder / "cache/folds", resume=True)
    with study.running():
        assert slower.load(case, case.splits[0], "variant")
    assert not lab.stored()
    assert slower.load(case, case.splits[0], "variant")


@pytest.mark.parametrize("field", ["estimator", "regressor", "penalty", "layer", "weights"])
@pytest.mark.parametrize("path", ["variant.thing", "variant:thing"])
def test_every_way_to_name_code_counts_as_the_users_own(lab, config, field, path):
    model = Model(**{field: path})
    forget_own_code()
    before = fingerprint(model)
    lab.write("mine/helper.py", "factor = 25\n")
    forget_own_code()
    assert is_own(model)
    assert fingerprint(model) != before


def test_objects_are_the_users_own_and_library_paths_are_not():
    assert is_own(Model(estimator=object()))
    assert is_own(Model(estimator="sklearn.svm.SVC", grid={"kernel": [print]}))
    assert not is_own(Model(estimator="sklearn.svm.SVC", params={"C": 1.0}, grid={"degree": [2, None]}))
    assert not is_own(Model(penalty="relm", weights="balanced"))
