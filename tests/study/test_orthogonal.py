from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from elmbench.cli.compose import compose_config
from elmbench.driver import completed_config
from elmbench.engine.design import Design
from elmbench.engine.layers import LayerSpec
from elmbench.errors import UserError
from elmbench.study.models import grid_points
from elmbench.study.plan import plan_cases
from elmbench.study.task import fit_split, open_fold
from tests.samples import blobs, dataset, solve_orthogonal

ALL = "model=[oelm,oelm_completed,oelm_iterative]"


def planned(datasets, *overrides):
    config = compose_config(overrides)
    config = completed_config(config)
    return plan_cases(config, datasets)


def first_fits(case):
    return fit_split(case.dataset, case.splits[0], case.settings, case.models)


@pytest.mark.parametrize("n_rows", [60, 300])
@pytest.mark.parametrize("class_weight", ["none", "balanced"])
def test_oelm_and_its_twin_fit_one_sigmoid_layer_on_scaled_input(n_rows, class_weight):
    features, labels = blobs(n_rows, n_classes=4)
    features, labels = 1000 * features, np.minimum(labels, 2)
    (case,) = planned([dataset(features, labels)], "model=oelm", "scale=none", f"class_weight={class_weight}")
    train, test = case.splits[0].train, case.splits[0].test
    fold = open_fold(case.dataset, case.splits[0], case.settings)
    units = Design(fold, fold.train, LayerSpec("oelm", {})).layer
    hidden = expit(StandardScaler().fit(features[train]).transform(features) @ units.weights + units.biases)
    targets = np.eye(3)[labels[train]]

    fits = first_fits(case)
    weights = solve_orthogonal(hidden[train], targets, fold.train.weights).weights
    assert_array_equal(fits["oelm"].predictions, [(hidden[test] @ weights).argmax(axis=1)])
    points = grid_points(case.models["oelm_ridge"], case.settings.grid)
    assert [point["c"] for point in points] == [2.0**power for power in range(-10, 11)]
    for point, predicted in zip(points, fits["oelm_ridge"].predictions, strict=True):
        ridge = Ridge(1 / point["c"], fit_intercept=False).fit(hidden[train], targets, fold.train.weights)
        assert_array_equal(predicted, ridge.predict(hidden[test]).argmax(axis=1))


def test_both_solvers_report_their_way_to_the_same_optimum():
    (case,) = planned([dataset(*blobs(200, n_features=20))], ALL, "cv.train_per_class=[3]")
    fits = first_fits(case)
    for name in ("oelm", "oelm_iterative"):
        details = fits[name].details
        assert details["gap"][0] < 1e-6
        assert details["orthonormality"][0] < 1e-10
        assert len(details["iteration"]) == len(details["loss"]) == len(details["elapsed"])
        assert details["elapsed"] == sorted(details["elapsed"])
    assert fits["oelm_iterative"].details["loss"][-1] == pytest.approx(
        fits["oelm"].details["loss"][-1], abs=1e-6
    )
    assert_array_equal(fits["oelm_iterative"].predictions, fits["oelm_completed"].predictions)
    assert (fits["oelm"].predictions != fits["oelm_completed"].predictions).any()
    for name, model in case.models.items():
        alone = first_fits(replace(case, models={name: model}))
        assert_array_equal(alone[name].predictions, fits[name].predictions)


def test_the_iteration_refuses_a_large_layer_and_counts_encoded_columns():
    features, labels = blobs(150, n_features=2)
    features[:, 0] = np.arange(150) % 100
    with pytest.raises(UserError, match=r"oelm_iterative.*303 hidden units"):
        planned([dataset(features, labels, categorical=(0,))], "model=oelm_iterative")


def test_the_experiment_iterates_on_optdigits_alone_and_suits_ten_images_a_class():
    sets = [dataset(*blobs(30, n_features=size), name) for name, size in [("orl", 400), ("optdigits", 64)]]
    cases = planned(sets, "experiment=oelm")
    assert {case.dataset.name for case in cases if "oelm_iterative" in case.models} == {"optdigits"}
    assert {case.dataset.name for case in cases if "oelm" in case.models} == {"orl", "optdigits"}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.oelm.params.c=5", "no argument 'c'"),
        ("model.oelm_iterative.params.max_steps=0", "max_steps must be a positive whole number"),
        ("model.oelm_ridge.grid.c=[1,-1]", "c must be a positive number, but is -1"),
        ("model.oelm_ridge.grid.c=[]", "grid.c is empty"),
    ],
)
def test_a_bad_argument_is_named(override, message):
    with pytest.raises(UserError, match=message):
        planned([dataset(*blobs(30))], "model=[oelm,oelm_iterative,oelm_ridge]", override)
