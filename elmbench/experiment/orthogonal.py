"""OELM and its ridge twin on a fold. They share one sigmoid layer and one eigendecomposition."""

import numpy as np

from elmbench.config import GridConfig, ModelConfig
from elmbench.core.arrays import Matrix
from elmbench.core.layers import RandomLayer, uniform_layer
from elmbench.core.solvers.procrustes import (
    OrthogonalFit,
    default_layer_size,
    orthonormality_error,
    solve_spectrum,
)
from elmbench.core.solvers.procrustes_iteration import iterate_spectrum
from elmbench.core.solvers.procrustes_spectrum import Spectrum, layer_spectrum
from elmbench.core.training import indicators
from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.experiment.arguments import COUNT, POSITIVE, check_arguments
from elmbench.experiment.fold import Details, Fold, Kind, product
from elmbench.experiment.records import Point, Predictions

RIDGE_GRID = [2.0**power for power in range(-10, 11)]  # the paper's
MAX_ITERATIVE_UNITS = 300
HISTORY_LENGTH = 40


def layer_shape(dataset: Dataset) -> tuple[int, int]:
    """The most inputs and units that a fold's layer can have, with text columns encoded."""
    n_inputs = dataset.features.shape[1]
    n_inputs += sum(len(np.unique(dataset.features[:, column])) - 1 for column in dataset.categorical)
    return n_inputs, default_layer_size(n_inputs, len(dataset.classes))


def features(fold: Fold) -> tuple[Matrix, Matrix]:
    """Always scaled, as raw values saturate the units."""
    return fold.features("auto" if fold.settings.scale == "none" else None)


def layer(fold: Fold) -> RandomLayer:
    def compute() -> RandomLayer:
        n_inputs = features(fold)[0].shape[1]
        n_hidden = default_layer_size(n_inputs, fold.n_classes)
        return uniform_layer(n_inputs, n_hidden, "sigmoid", fold.rng("sigmoid layer"))

    return fold.shared("sigmoid layer", compute)


def spectrum(fold: Fold) -> Spectrum:
    hidden = fold.shared("sigmoid hidden", lambda: layer(fold).transform(features(fold)[0]))
    targets = indicators(fold.labels, fold.n_classes)
    return fold.shared("spectrum", lambda: layer_spectrum(hidden, targets, fold.weights))


def predict(fold: Fold, *factors: Matrix) -> Predictions:
    """The factors' product is the weights of each grid point, side by side."""
    test_hidden = fold.shared("sigmoid test", lambda: layer(fold).transform(features(fold)[1]))
    outputs = np.linalg.multi_dot([test_hidden, *factors])
    return outputs.reshape(len(outputs), -1, fold.n_classes).argmax(axis=2).T


def optimum(fold: Fold) -> OrthogonalFit:
    problem = spectrum(fold)
    return fold.shared("optimum", lambda: solve_spectrum(problem))


def complete(fold: Fold, fit: OrthogonalFit) -> tuple[Matrix, Details]:
    weights = fit.completed(fold.rng("completion"))
    return weights, {"gap": [fit.gap], "orthonormality": [orthonormality_error(weights)]}


def history(fold: Fold, fit: OrthogonalFit) -> Details:
    """Thinned evenly on a log axis. The clock starts at `H`, so it counts the eigendecomposition."""
    steps = np.unique(np.geomspace(1, len(fit.losses), HISTORY_LENGTH).round().astype(int))
    elapsed = fold.seconds("spectrum") + fit.elapsed[steps - 1]
    return {
        "iteration": steps.astype(float).tolist(),
        "loss": fit.losses[steps - 1].tolist(),
        "elapsed": elapsed.tolist(),
    }


def fit_optimum(fold: Fold, model: ModelConfig, points: list[Point]) -> tuple[Predictions, Details]:
    fit = optimum(fold)
    return predict(fold, fit.weights), complete(fold, fit)[1] | history(fold, fit)


def fit_completed(fold: Fold, model: ModelConfig, points: list[Point]) -> tuple[Predictions, Details]:
    weights, details = complete(fold, optimum(fold))
    return predict(fold, weights), details


def fit_iterative(fold: Fold, model: ModelConfig, points: list[Point]) -> tuple[Predictions, Details]:
    """Predicts with orthonormal weights, as the paper does. A seed settles the part that its SVD leaves open."""
    fit = iterate_spectrum(spectrum(fold), max_steps=model.params["max_steps"])
    weights, details = complete(fold, fit)
    return predict(fold, weights), details | history(fold, fit)


def fit_ridge(fold: Fold, model: ModelConfig, points: list[Point]) -> tuple[Predictions, Details]:
    problem = spectrum(fold)
    reduced = np.hstack([problem.cross / (problem.values[:, None] + 1 / point["c"]) for point in points])
    return predict(fold, *problem.factors, reduced), {}


def one_point(model: ModelConfig, grid: GridConfig) -> list[Point]:
    return [{}]


def ridge_points(model: ModelConfig, grid: GridConfig) -> list[Point]:
    return product(c=sorted(set(map(float, model.grid.get("c", RIDGE_GRID)))))


def check_optimum(model: ModelConfig, dataset: Dataset) -> None:
    check_arguments(model, params={}, grid={})


def check_ridge(model: ModelConfig, dataset: Dataset) -> None:
    check_arguments(model, params={}, grid={"c": POSITIVE})


def check_iterative(model: ModelConfig, dataset: Dataset) -> None:
    check_arguments(model, params={"max_steps": COUNT}, grid={})
    n_hidden = layer_shape(dataset)[1]
    if n_hidden > MAX_ITERATIVE_UNITS:
        raise UserError(
            f"{dataset.name} needs {n_hidden} hidden units, and the iteration is too slow above "
            f"{MAX_ITERATIVE_UNITS}. Use model=oelm_completed, which solves the same problem."
        )


KINDS = {
    "oelm": Kind(one_point, fit_optimum, check_optimum),
    "oelm_completed": Kind(one_point, fit_completed, check_optimum),
    "oelm_iterative": Kind(one_point, fit_iterative, check_iterative),
    "oelm_ridge": Kind(ridge_points, fit_ridge, check_ridge),
}
