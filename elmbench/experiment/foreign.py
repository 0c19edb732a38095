"""Any scikit-learn estimator on a fold.

A regressor is fitted to ±1 targets and its largest output wins. An estimator with `kernel: precomputed` gets
the RBF kernel of the fold's own layer, and searches `grid.width` as the ELMs do.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from elmbench.config import GridConfig, ModelConfig
from elmbench.core.arrays import Matrix
from elmbench.core.training import indicators, signs
from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.experiment.fold import Details, Fold, Kind, product, rising
from elmbench.experiment.imports import imported
from elmbench.experiment.records import Point, Predictions


def takes_kernel(model: ModelConfig) -> bool:
    return model.params.get("kernel") == "precomputed"


def points(model: ModelConfig, grid: GridConfig) -> list[Point]:
    return product(**(rising(grid, "width") if takes_kernel(model) else {}) | model.grid)


def build(model: ModelConfig, point: Point) -> Any:
    arguments = {name: value for name, value in point.items() if name != "width" or not takes_kernel(model)}
    return imported(str(model.estimator))(**model.params).set_params(**arguments)


def inputs(fold: Fold, model: ModelConfig, point: Point) -> tuple[Matrix, Matrix]:
    train, test = fold.features()
    if not takes_kernel(model):
        return train, test
    layer = fold.layer(point["width"])
    kernel = replace(layer, offsets=train - layer.origin).transform
    return fold.shared(("kernel", point["width"]), lambda: (kernel(train), kernel(test)))


def fit(fold: Fold, model: ModelConfig, points: list[Point]) -> tuple[Predictions, Details]:
    from sklearn.base import is_regressor
    from sklearn.exceptions import ConvergenceWarning

    train, test = inputs(fold, model, points[0])
    weights = {} if fold.weights is None else {"sample_weight": fold.weights}
    predictions = np.empty((len(points), len(test)), dtype=np.int16)
    for row, point in enumerate(points):
        estimator = build(model, point)
        unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**{name: int(fold.rng(name).integers(2**31)) for name in unseeded})
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", ConvergenceWarning
            )  # the ends of a wide grid are bound to be poor
            if is_regressor(estimator):
                targets = indicators(fold.labels, fold.n_classes) @ signs(fold.n_classes)
                predictions[row] = estimator.fit(train, targets, **weights).predict(test).argmax(axis=1)
            else:
                predictions[row] = estimator.fit(train, fold.labels, **weights).predict(test)
    return predictions, {}


def check(model: ModelConfig, dataset: Dataset) -> None:
    empty = [name for name, values in model.grid.items() if not values]
    if empty:
        raise UserError(f"its grid has no value for {empty[0]}. List at least one.")
    try:
        build(model, {name: values[0] for name, values in model.grid.items()})
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{model.estimator} can't be built: {' '.join(str(error).split())}") from None


def check_weights(model: ModelConfig) -> None:
    """Refuses an estimator that can't weight the classes as the other models do."""
    from sklearn.utils.validation import has_fit_parameter

    if not has_fit_parameter(build(model, {}), "sample_weight"):
        raise UserError(f"{model.estimator} takes no sample weights. Pass class_weight=none to run it.")


KINDS = {"sklearn": Kind(points, fit, check)}
