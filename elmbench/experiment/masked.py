"""Sampled masks and iterative training on a fold's RBF layer. Their closed form is `drop_relm`."""

from collections.abc import Iterator

import numpy as np

from elmbench.config import GridConfig, ModelConfig
from elmbench.core.arrays import Matrix
from elmbench.core.penalties.masks import METHODS, limit_penalty, output_groups, sampled_penalties
from elmbench.core.solvers.masks_descent import descend
from elmbench.core.solvers.sweep import sweep
from elmbench.core.solvers.system import System
from elmbench.core.training import indicators, signs, weighted_rows
from elmbench.data.dataset import Dataset
from elmbench.experiment.arguments import COUNT, POSITIVE, Rule, check_arguments
from elmbench.experiment.fold import Details, Fold, Kind, product, rising
from elmbench.experiment.records import FAILED, Point, Predictions

RATES = [0.01, 0.1, 1.0]
METHOD: Rule = (lambda value: value in METHODS, " or ".join(METHODS))
RATE: Rule = (lambda value: POSITIVE[0](value) and value < 2, "above 0 and under 2, or the steps diverge")


def masks_points(model: ModelConfig, grid: GridConfig) -> list[Point]:
    return product(**rising(grid, "c", "lam", "p", "width"))


def rates(model: ModelConfig) -> list[float]:
    return sorted(set(map(float, model.grid.get("rate", RATES))))


def iterative_points(model: ModelConfig, grid: GridConfig) -> list[Point]:
    return product(rate=rates(model), **rising(grid, "p", "width"))


def largest(outputs: Iterator[Matrix]) -> Predictions:
    """The class with the largest output, from one array of shape (n_points, n_test) per class in turn."""
    best = next(outputs)
    classes = np.zeros(best.shape, dtype=np.int16)
    for label, output in enumerate(outputs, 1):
        classes[output > best] = label
        best = np.maximum(best, output)
    classes[np.isnan(best)] = FAILED
    return classes


def fit_masks(fold: Fold, model: ModelConfig, points: list[Point]) -> tuple[Predictions, Details]:
    """Eq. 22 with `S = I`. One sample of masks serves the whole grid."""
    method, n_masks = model.params["method"], model.params["n_masks"]
    train, test_hidden = fold.radial(points[0]["width"])
    hidden = weighted_rows(fold.hidden(points[0]["width"]), fold.weights)
    gram, cross = train.moments.gram, train.moments.class_sums @ signs(fold.n_classes)
    c, lam, p = np.array([(point["c"], point["lam"], point["p"]) for point in points]).T
    keeps = np.unique(p).tolist()
    rng = fold.rng("masks", method, n_masks)
    errors: dict[float, list[float]] = {keep: [] for keep in keeps}

    def class_outputs() -> Iterator[Matrix]:
        for group in output_groups(method, fold.n_classes):
            outputs = np.full((group.stop - group.start, len(points), len(test_hidden)), np.nan)
            for keep, penalty in zip(keeps, sampled_penalties(hidden, keeps, n_masks, rng), strict=True):
                limit = limit_penalty(gram, keep)
                errors[keep].append(float(np.linalg.norm(penalty - limit) / (np.linalg.norm(limit) or 1.0)))
                for strength in np.unique(lam):
                    rows = np.flatnonzero((p == keep) & (lam == strength))
                    system, b = System(gram, strength * penalty, 1.0), 1 / c[rows]
                    for solved, part in sweep(
                        system, cross[:, group], test_hidden, 0 * b, b, fold.settings.solver
                    ):
                        outputs[:, rows[solved]] = part.swapaxes(0, 1)
            yield from outputs

    predictions = largest(class_outputs())
    return predictions, {"penalty_error": [float(np.mean(errors[keep])) for keep in keeps]}


def fit_iterative(fold: Fold, model: ModelConfig, points: list[Point]) -> tuple[Predictions, Details]:
    method, width = model.params["method"], points[0]["width"]
    hidden, test_hidden = weighted_rows(fold.hidden(width), fold.weights), fold.test_hidden(width)
    targets = weighted_rows(indicators(fold.labels, fold.n_classes) @ signs(fold.n_classes), fold.weights)
    predictions = np.empty((len(points), len(test_hidden)), dtype=np.int16)
    for keep in {point["p"] for point in points}:
        rng = fold.rng("descent", method)
        weights = [
            descend(hidden, targets[:, group], keep, rates(model), model.params["epochs"], rng)
            for group in output_groups(method, fold.n_classes)
        ]
        outputs = test_hidden @ np.concatenate(weights, axis=2)
        predictions[[point["p"] == keep for point in points]] = outputs.argmax(axis=2)
    return predictions, {}


def check_masks(model: ModelConfig, dataset: Dataset) -> None:
    check_arguments(model, params={"method": METHOD, "n_masks": COUNT}, grid={})


def check_iterative(model: ModelConfig, dataset: Dataset) -> None:
    check_arguments(model, params={"method": METHOD, "epochs": COUNT}, grid={"rate": RATE})


KINDS = {
    "masks": Kind(masks_points, fit_masks, check_masks),
    "iterative": Kind(iterative_points, fit_iterative, check_iterative),
}
