"""The models on random layers, against their equations solved plainly at every point."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from elmbench import Model
from elmbench.core.solvers.nested import penalised_outputs
from elmbench.core.solvers.system import System
from elmbench.engine.coding import ClassCoding, ValueCoding
from elmbench.engine.definition import define
from elmbench.engine.fitters import closed_form
from elmbench.engine.fold import Fold
from elmbench.engine.problem import Problem
from elmbench.engine.search import search
from tests import literal
from tests.samples import blobs

ACTIVATIONS = {"sigmoid": expit, "relu": lambda values: np.maximum(values, 0)}
UNITS = {"n_hidden": [3, 12, 40], "activation": ["sigmoid", "relu"]}
DEEP = {"n_layers": [1, 2, 3], "n_hidden": [8, 20], "activation": ["sigmoid"]}
C = {"c": [0.01, 100.0]}
DROP = C | {"lam": [0.0, 0.5], "p": [0.3]}
MODELS = {
    "random_elm": ("closed_form", {"layer": "random", "penalty": "elm"}, UNITS | {"activation": ["relu"]}),
    "random_relm": ("closed_form", {"layer": "random"}, C | UNITS),
    "weighted_elm": ("closed_form", {"layer": "random", "weights": "class_size"}, C | UNITS),
    "drop_rvfl": ("closed_form", {"layer": "rvfl", "drop": True}, DROP | UNITS),
    "random_mvelm": (
        "closed_form",
        {"layer": "random", "penalty": "mvelm", "drop": True},
        DROP | UNITS | {"r": [0.1]},
    ),
    "drop_drvfl": ("closed_form", {"layer": "deep", "drop": True}, DROP | DEEP),
    "edrvfl": ("ensemble", {}, C | DEEP),
    "bls": (
        "closed_form",
        {"layer": "broad"},
        C | {"n_groups": [1, 3], "group_size": [4], "n_hidden": [3, 30]},
    ),
    "scaled_bls": (
        "closed_form",
        {"layer": "broad"},
        C | {"n_groups": [3], "group_size": [4], "n_hidden": [3, 30], "width": [0.1, 1.0]},
    ),
}


def random_numbers(*names):
    return np.random.default_rng(7)


def units(inputs, at, rng):
    numbers = rng.random((at["n_hidden"], inputs.shape[1] + 1))
    return ACTIVATIONS[at["activation"]](inputs @ (2 * numbers[:, 1:] - 1).T + numbers[:, 0])


def columns(name, X, n_train, at):
    """The matrices that get output weights: one, or one for each member of an ensemble."""
    rng, direct = random_numbers(), np.column_stack([np.ones(len(X)), X])
    if "bls" in name:
        mapped = X @ rng.uniform(-1, 1, (X.shape[1], at["n_groups"] * at["group_size"]))
        mapped = (mapped - mapped[:n_train].min(axis=0)) / np.ptp(mapped[:n_train], axis=0)
        drawn = rng.uniform(-1, 1, (mapped.shape[1] + 1, at["n_hidden"]))
        orthonormal = np.linalg.qr(drawn)[0] if len(drawn) >= at["n_hidden"] else np.linalg.qr(drawn.T)[0].T
        inputs = np.column_stack([mapped, np.full(len(X), 0.1)]) @ orthonormal
        if "width" in at:
            inputs *= 0.8 / at["width"] / np.abs(inputs[:n_train]).max()
        return [np.hstack([mapped, np.tanh(inputs)])]
    if "n_layers" not in at:
        return [np.hstack([direct, units(X, at, rng)]) if "rvfl" in name else units(X, at, rng)]
    stages = []
    for _ in range(at["n_layers"]):
        inputs = X if not stages else np.hstack([X, stages[-1]]) if name == "edrvfl" else stages[-1]
        hidden = units(inputs, at, rng)
        stages.append((hidden - hidden[:n_train].mean(axis=0)) / hidden[:n_train].std(axis=0))
    return (
        [np.hstack([direct, one]) for one in stages] if name == "edrvfl" else [np.hstack([direct, *stages])]
    )


def expected_outputs(name, X, y, n_train, at):
    has_classes = y.dtype.kind == "i"
    offset = 0.0 if has_classes else y[:n_train].mean()
    targets = (
        y[:, None] - offset if not has_classes else np.eye(3)[y] if name == "edrvfl" else 2 * np.eye(3)[y] - 1
    )[:n_train]
    weights = 1 / np.bincount(y[:n_train])[y[:n_train]] if name == "weighted_elm" else np.ones(n_train)
    each = []
    for matrix in columns(name, X, n_train, at):
        train, c, q = matrix[:n_train], at.get("c"), 1 - at.get("p", 1)
        if name == "random_elm":
            each.append(matrix[n_train:] @ np.linalg.pinv(train, rtol=None) @ targets)
            continue
        gram = (weights * train.T) @ train
        dropping = q**2 * gram + q * (1 - q) * np.diag(gram.diagonal())
        penalty = literal.penalty("mvelm" if "r" in at else "relm", train.T, np.zeros(n_train), at.get("r"))
        system = gram + (at.get("lam", 0) * dropping + penalty) / c
        each.append(matrix[n_train:] @ np.linalg.solve(system, (weights * train.T) @ targets))
    return offset + np.mean(softmax(each, axis=2) if name == "edrvfl" and has_classes else each, axis=0)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("shape", ["tall", "wide", "rank-deficient", "numeric target"])
def test_every_point_solves_the_models_equation(name, shape, monkeypatch):
    monkeypatch.setattr(closed_form, "SMALL_LAYER", 45)
    n_train = 25 if shape == "wide" else 100
    X, y = blobs(n_train + 10)
    coding, targets = ClassCoding(3), y
    if shape == "rank-deficient":
        X = np.tile(X[:, :2], 2)[np.r_[np.arange(n_train) % 15, n_train : n_train + 10]]
    if shape == "numeric target" and name != "weighted_elm":
        y = 50 + np.sin(X[:, 0])
        coding, targets = ValueCoding(np.array([49.0])), y[:, None]
    kind, parts, grid = MODELS[name]
    defined = define(Model(kind=kind, **parts, grid=grid), {})
    fold = Fold(
        Problem(X[:n_train], targets[:n_train], coding, np.ones(n_train)), X[n_train:], random_numbers
    )
    expected = [expected_outputs(name, X, y, n_train, point) for point in defined.searched.points()]

    searches, swept = [(defined.fitter, defined.grid)], {}
    for _, _, numbers, outputs in search([fold], searches):
        swept |= dict(zip(numbers, outputs.mT, strict=True))
    fitted = {
        number: one.outputs(X[n_train:]) for _, _, number, one in search([fold], searches, networks=True)
    }
    for found in (swept, fitted):
        assert_allclose([found[number] for number in range(len(expected))], expected, rtol=1e-6, atol=1e-6)


def test_a_size_that_cannot_be_solved_spares_the_smaller_ones():
    gram, sizes = np.diag([1.0, 2.0, -1.0, 1.0]), np.array([1, 2, 4])
    solved = penalised_outputs(
        System(gram, None, 1.0), np.ones((4, 1)), np.eye(4), np.zeros(2), np.array([0.0, 3.0]), sizes, "auto"
    )
    found = {
        number: output[0]
        for numbers, outputs in solved
        for number, output in zip(numbers, outputs, strict=True)
    }
    assert sorted(found) == [0, 1, 3, 4, 5]
    assert_allclose([found[1], found[5]], [[1, 0.5, 0, 0], [0.25, 0.2, 0.5, 0.25]])
