"""The DropELM family on a fold: the twelve models, and any with a user's own penalty."""

import numpy as np

from elmbench.config import GridConfig, ModelConfig
from elmbench.core.arrays import Matrix
from elmbench.core.penalties.scatters import GRAPH_VARIANTS, Scatter
from elmbench.core.solvers.family import FAMILY, Member, family_outputs
from elmbench.core.solvers.least_squares import minimum_norm
from elmbench.core.solvers.sweep import sweep, winners
from elmbench.core.solvers.system import RIDGES, VARIANTS, Points, System, grid_points, variant_system
from elmbench.core.training import contrasts, indicators, weighted_rows
from elmbench.data.dataset import Dataset
from elmbench.errors import UserError
from elmbench.experiment.fold import Details, Fold, Kind, product, rising
from elmbench.experiment.imports import imported
from elmbench.experiment.records import FAILED, Point, Predictions


def variant_of(model: ModelConfig) -> str | Scatter:
    if model.penalty in VARIANTS:
        return model.penalty
    if not model.penalty or "." not in model.penalty:
        raise UserError(
            f"'{model.penalty}' is no penalty. Choose one of {', '.join(VARIANTS)}, "
            "or name a function as module.function."
        )
    return imported(model.penalty)


def points(model: ModelConfig, grid: GridConfig) -> list[Point]:
    axes = ["c", "lam", "p"] if model.drop else [] if model.penalty == "elm" else ["c"]
    axes += ["width"] if model.penalty in RIDGES else ["width", "r"]
    return product(**rising(grid, *axes))


def scalars(points: list[Point]) -> Points:
    return grid_points(*np.array([(at.get("c", 1), at.get("lam", 0), at.get("p", 1)) for at in points]).T)


def undecided(fold: Fold, n_points: int) -> Predictions:
    return np.full((n_points, len(fold.split.test)), FAILED, dtype=np.int16)


def fit(fold: Fold, model: ModelConfig, points: list[Point]) -> tuple[Predictions, Details]:
    predictions = undecided(fold, len(points))
    for r in {point.get("r") for point in points}:
        rows = [row for row, point in enumerate(points) if point.get("r") == r]
        grid = scalars([points[row] for row in rows])
        predictions[rows] = predict(fold, model, grid, points[0]["width"], r)
    return predictions, {}


def predict(fold: Fold, model: ModelConfig, grid: Points, width: float, r: float | None) -> Predictions:
    """One layer and one `r`, over the grid's c, λ and p."""
    test_hidden, coding = fold.test_hidden(width), contrasts(fold.n_classes)
    # Without Drop's term, plain ELM has no system to solve.
    plain = (grid.a == 0) & (model.penalty == "elm")
    if plain.all():
        predictions = undecided(fold, len(grid))
    elif model.penalty in FAMILY and fold.settings.solver == "auto":
        family = fold.shared(("family", model.drop, width), lambda: family_predictions(fold, grid, width))
        predictions = family[str(model.penalty), r].copy()
    else:
        predictions = undecided(fold, len(grid))
        system = shared_system(fold, model, width, r or 0.0)
        cross = fold.training_set(width).moments.class_sums @ coding
        for solved, outputs in sweep(system, cross, test_hidden, grid.a, grid.b, fold.settings.solver):
            predictions[solved] = winners(outputs)
    if plain.any():
        predictions[plain] = winners((test_hidden @ plain_weights(fold, width, coding)).T[None])
    return predictions


def plain_weights(fold: Fold, width: float, coding: Matrix) -> Matrix:
    """Plain ELM's `W` for the targets `Y @ coding`."""
    targets = indicators(fold.labels, fold.n_classes) @ coding
    return minimum_norm(weighted_rows(fold.hidden(width), fold.weights), weighted_rows(targets, fold.weights))


def shared_system(fold: Fold, model: ModelConfig, width: float, r: float) -> System:
    def compute() -> System:
        train = fold.training_set(width)
        if model.penalty in GRAPH_VARIANTS:
            fold.shared(("graphs", width), lambda: train.own_class_scatter)
        return variant_system(variant_of(model), train, r)

    return fold.shared(("system", model.penalty, width, r), compute)


def family_predictions(fold: Fold, grid: Points, width: float) -> dict[Member, Predictions]:
    """Of all four members and every `r`, whichever were asked for: so none depends on its company."""
    train, test_hidden = fold.radial(width)
    ridges = rising(fold.settings.grid, "r")["r"]
    members = [(name, r) for name in FAMILY for r in ([None] if name in RIDGES else ridges)]
    predictions: dict[Member, Predictions] = {member: undecided(fold, len(grid)) for member in members}
    for member, solved, outputs in family_outputs(train.moments, test_hidden, grid, ridges):
        predictions[member][solved] = winners(outputs)
    return predictions


def check(model: ModelConfig, dataset: Dataset) -> None:
    variant_of(model)


KINDS = {"closed_form": Kind(points, fit, check)}
