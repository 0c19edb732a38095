"""A fold that is divided by width gives the whole fold's fits."""

import pytest
from numpy.testing import assert_array_equal

from elmbench.cli.compose import compose_config
from elmbench.driver import load_study
from elmbench.study import runner
from elmbench.study.records import Fit
from elmbench.study.task import UNSOLVED, fit_split
from elmbench.study.widths import divide_by_width, joined
from elmbench.study.workers import Outcome, Task

MODELS = "model=[elm,drop_mvelm,kernel_elm,ridge,random_elm]"


@pytest.mark.parametrize(
    "words", [["dataset=iris"], ["dataset=iris", "metric=roc_auc"], ["data=suite:regression/servo"]]
)
def test_the_parts_of_a_fold_join_to_the_whole(words):
    (case,) = load_study(compose_config([*words, MODELS, "+model.kernel_elm.grid.width=[1,2]"])).cases

    def run(task):
        models = {name: case.models[name] for name in task.models}
        return Outcome(
            fit_split(case.dataset, task.split, case.settings, models, width_position=task.width_position)
        )

    task = Task(case, case.splits[0], tuple(case.models))
    parts = divide_by_width(task)
    assert [len(part.models) for part in parts] == [5, 4, 2]
    together = joined({part: run(part) for part in parts}).fits
    for name, whole in run(task).fits.items():
        assert_array_equal(together[name].predictions, whole.predictions, strict=True)
        assert_array_equal(together[name].outputs, whole.outputs)


def test_an_error_at_one_width_fails_the_model_and_a_singular_width_does_not():
    fit = Fit([[0, 1]])
    first = Outcome({"a": fit, "b": fit, "c": UNSOLVED, "crashing": fit})
    second = Outcome({"a": UNSOLVED, "b": "oops", "c": UNSOLVED})
    fits = joined({Task(None, None, tuple(first.fits)): part for part in (first, second)}).fits
    assert fits.pop("a").predictions.tolist() == [[0, 1]]
    assert fits == {"b": "oops", "c": UNSOLVED}


def test_a_run_whose_last_fold_is_divided_has_the_same_scores(monkeypatch):
    words = ["dataset=iris", "model=[relm,drop_geelm]", "cv.repeats=1", "cv.folds=3", "cache=false"]
    alone = load_study(compose_config([*words, "n_jobs=1"])).run().points
    divided = []
    monkeypatch.setattr(runner, "DIVIDED_ROWS", 0)
    monkeypatch.setattr(runner, "divide_by_width", lambda task: divided.append(task) or divide_by_width(task))
    assert load_study(compose_config([*words, "n_jobs=2"])).run().points.equals(alone)
    assert len(divided) == 1
