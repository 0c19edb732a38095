from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from elmbench.cli.compose import compose_config
from elmbench.core.solvers.masks_descent import descend
from elmbench.engine.design import Design
from elmbench.engine.layers import LayerSpec
from elmbench.errors import UserError
from elmbench.settings.config import GridConfig
from elmbench.study.models import grid_points
from elmbench.study.plan import plan_cases
from elmbench.study.task import fit_split, open_fold
from tests.samples import blobs, dataset

GRID = GridConfig(c=[10, 0.1], lam=[0, 1, 100], p=[0.3, 0.8])
every_method = pytest.mark.parametrize("method", ["dropout", "dropconnect"])


def first_fold(*overrides):
    features, labels = blobs(150, n_features=2, n_classes=4)
    config = replace(compose_config(overrides), grid=GRID, n_hidden=20)
    (case,) = plan_cases(config, [dataset(features, np.minimum(labels, 2))])
    fits = fit_split(case.dataset, case.splits[0], case.settings, case.models)
    points = {name: grid_points(model, case.settings.grid) for name, model in case.models.items()}
    fold = open_fold(case.dataset, case.splits[0], case.settings)
    return Design(fold, fold.train, LayerSpec("rbf", {"width": 1.0, "n_hidden": 20})), fits, points


def weighted_problem(design):
    root = np.sqrt(design.train.weights)[:, None]
    return root * design.hidden, root * (2 * np.eye(3)[design.train.targets] - 1)


@every_method
def test_a_mask_model_predicts_what_equation_22_does(method):
    name = f"{method}_10"
    design, fits, points = first_fold(f"model={name}", "class_weight=balanced")
    hidden, targets = weighted_problem(design)
    numbers = design.fold.rng("masks", method, 10).random((3, len(hidden), 10, 20), dtype=np.float32)
    for point, predicted in zip(points[name], fits[name].predictions, strict=True):
        columns = []
        for k in range(3):
            dropped = hidden[:, None] * (numbers[k * (method == "dropconnect")] >= point["p"])
            penalty = np.einsum("itj,itk->jk", dropped, dropped) / 10
            matrix = hidden.T @ hidden + (np.eye(20) + point["lam"] * penalty) / point["c"]
            columns.append(np.linalg.solve(matrix, hidden.T @ targets[:, k]))
        assert_array_equal(predicted, (design.test_hidden @ np.transpose(columns)).argmax(axis=1))


@every_method
def test_more_masks_come_nearer_to_the_closed_form(method):
    names = [f"{method}_{n_masks}" for n_masks in (1, 10, 100, 1000)]
    _, fits, points = first_fold(f"model=[drop_relm,{','.join(names)}]")
    errors = np.array([fits[name].details["penalty_error"] for name in names])
    assert errors.shape == (4, 2)
    assert_allclose(np.log10(errors[:-1] / errors[1:]), 0.5, atol=0.3)
    assert points[names[-1]] == points["drop_relm"]
    differing = [np.mean(fits[name].predictions != fits["drop_relm"].predictions) for name in names]
    assert differing[-1] < min(0.02, differing[0])


@every_method
def test_each_iterative_point_is_its_own_descent(method):
    name = f"{method}_iterative"
    design, fits, points = first_fold(
        f"model={name}", f"model.{name}.params.epochs=2", "class_weight=balanced"
    )
    hidden, targets = weighted_problem(design)
    for point, predicted in zip(points[name], fits[name].predictions, strict=True):
        rng = design.fold.rng("descent", method)
        parts = np.hsplit(targets, 1 if method == "dropout" else 3)
        weights = np.hstack([descend(hidden, part, point["p"], [point["rate"]], 2, rng)[0] for part in parts])
        assert_array_equal(predicted, (design.test_hidden @ weights).argmax(axis=1))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.dropout_1.params.n_masks=2.5", "n_masks must be a positive whole number, but is 2.5"),
        ("model.dropout_1.params.method=drop", "must be one of dropout, dropconnect"),
        ("model.dropout_iterative.grid.rate=[2]", "rate must be above 0 and under 2"),
        (
            "model.dropout_iterative.params.epoch=3",
            "no argument 'epoch'. Its arguments are: .*method, epochs",
        ),
    ],
)
def test_a_bad_argument_is_named(override, message):
    with pytest.raises(UserError, match=message):
        first_fold("model=[dropout_1,dropout_iterative]", override)
