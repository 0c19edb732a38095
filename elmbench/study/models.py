"""A run's models under its settings, and the checks on them."""

import numpy as np

from elmbench.data.dataset import Dataset
from elmbench.data.encoder import MOST_CATEGORIES, SPARSE, TABLE
from elmbench.data.texts import N_COMPONENTS
from elmbench.engine.arguments import Values
from elmbench.engine.definition import Definition, define
from elmbench.engine.grid import Point
from elmbench.engine.inheritance import inheriting
from elmbench.engine.layers import Size
from elmbench.engine.model import Model
from elmbench.errors import blaming
from elmbench.settings.config import Config, GridConfig
from elmbench.study.records import FitSettings
from elmbench.study.searches import controls_of

# Ridge regression on OELM's layer, over the OELM paper's grid.
TWIN_GRID = {"c": [2.0**power for power in range(-10, 11)]}
RIDGE_TWIN = Model(title="Ridge ELM", layer="oelm", penalty="relm", grid=TWIN_GRID)


def shared_values(grid: GridConfig, n_hidden: int, neighbours: int) -> Values:
    """Returns the study's values for the arguments that a model doesn't name."""
    searched = {name: list(map(float, values)) for name, values in vars(grid).items()}
    return searched | {"n_hidden": [n_hidden], "n_neighbors": [neighbours]}


def definition_for(model: Model, settings: FitSettings, dataset: Dataset) -> Definition:
    shared = shared_values(settings.grid, settings.n_hidden, settings.neighbours)
    return define(model, shared, dataset.is_regression)


def grid_points(model: Model, grid: GridConfig) -> list[Point]:
    """Returns the points that the model searches, in the order of its predictions."""
    return define(model, shared_values(grid, 1, 1)).searched.points()


def scale_for(model: Model, settings: FitSettings, dataset: Dataset) -> str:
    """Returns how the model's features are scaled."""
    fitter = definition_for(model, settings, dataset).fitter
    if fitter.takes_tables and settings.scale != "unit":  # it undoes any other scaling
        return TABLE
    if dataset.texts.n_columns and settings.scale in ("auto", "standard") and fitter.takes_sparse:
        return SPARSE
    return "auto" if settings.scale == "none" and fitter.needs_scaled_input else settings.scale


def completed_models(config: Config) -> dict[str, Model]:
    """Returns the run's models with what they inherit, and their controls. Raises for one that is faulty.

    OELM's ridge twin is added too, so that no table blames OELM for its layer.
    """
    given, shared = dict(config.model), shared_values(config.grid, config.n_hidden, config.neighbours)
    if any(model.base == "oelm_ridge" for model in given.values()):
        given.setdefault("oelm_ridge", RIDGE_TWIN)
    models = {}
    for name in sorted(given, key=lambda name: given[name].base is not None):  # a faulty base is blamed first
        with blaming(name):
            models[name] = inheriting(name, given)
            define(models[name], shared)
    models = {name: models[name] for name in given}
    for name, control in controls_of(models, shared).values():
        models.setdefault(name, control)
    return models


def runs_on(name: str, model: Model, dataset: Dataset, settings: FitSettings) -> bool:
    """Returns False for a model that needs classes, on a numeric target. Raises for any other obstacle."""
    with blaming(name):
        defined = definition_for(model, settings, dataset)
        if dataset.is_regression and defined.fitter.needs_classes:
            return False
        defined.fitter.check_dataset(dataset.name, fold_size(dataset, len(dataset.labels), 0), defined.grid)
    return True


def fold_size(dataset: Dataset, n_train: int, n_test: int) -> Size:
    """Returns the size of a fold, with the most inputs that it can have once its categories and texts are encoded."""
    codes = [dataset.features[:, column] for column in dataset.categorical]
    n_inputs = dataset.features.shape[1] + sum(
        min(len(np.unique(own[own >= 0])), MOST_CATEGORIES) - 1 for own in codes
    )
    n_inputs += dataset.n_gap_columns + (N_COMPONENTS - 1) * dataset.texts.n_columns
    return Size(n_train, n_test, n_inputs, max(len(dataset.classes), 1), dataset.texts.n_columns > 0)
