"""A run's models on the engine, and the checks on them."""

import pkgutil
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from elmbench.data.dataset import Dataset
from elmbench.engine.definition import NAMED, Definition, define
from elmbench.engine.grid import Point
from elmbench.engine.layers import Size
from elmbench.engine.models.closed_form import ClosedForm
from elmbench.engine.models.orthogonal import Orthogonal
from elmbench.engine.models.sklearn_model import SklearnModel
from elmbench.errors import UserError
from elmbench.settings.config import Config, GridConfig, ModelConfig
from elmbench.study.records import FitSettings

MOST_ITERATIVE_UNITS = 300
SETTINGS = {"n_hidden": "n_hidden", "n_neighbors": "neighbours"}  # the setting behind each argument


def ridge_twin() -> ModelConfig:
    """Ridge regression on OELM's layer, over the OELM paper's grid."""
    strengths = [2.0**power for power in range(-10, 11)]
    return ModelConfig(title="Ridge ELM", layer="oelm", penalty="relm", grid={"c": strengths})


def imported(path: Any) -> Any:
    """The function or class at a path such as `sklearn.svm.SVC`. An object stands for itself."""
    try:
        return pkgutil.resolve_name(path) if isinstance(path, str) else path
    except (Exception, SystemExit) as error:  # the user's module may raise anything
        remedy = " Is its folder on PYTHONPATH?" * isinstance(error, ImportError)
        raise ValueError(f"'{path}' can't be imported ({type(error).__name__}: {error}).{remedy}") from None


def kind_of(model: ModelConfig) -> str:
    return model.kind or ("closed_form" if model.estimator is None else "sklearn")


def parts_of(model: ModelConfig, regression: bool = False) -> Point:
    """With the user's own parts imported."""
    parts = {name: getattr(model, name) for name in NAMED}
    parts = {name: imported(part) if {".", ":"} & set(str(part)) else part for name, part in parts.items()}
    estimator = model.regressor if regression and model.regressor else model.estimator
    return parts | {"drop": model.drop, "estimator": imported(estimator)}


def definition(
    model: ModelConfig, grid: GridConfig, n_hidden: int = 1, neighbours: int = 1, regression: bool = False
) -> Definition:
    kind, parts = kind_of(model), parts_of(model, regression)
    if kind == "closed_form" and not any(parts[name] is not None for name in NAMED):
        raise ValueError("it needs a penalty, a layer, row weights or an estimator.")
    if kind == "sklearn" and parts["estimator"] is None:
        raise ValueError("it needs an estimator.")
    if model.regressor and kind != "sklearn":
        raise ValueError("regressor is the counterpart of an estimator, and it has none.")
    study = {name: list(map(float, values)) for name, values in vars(grid).items()}
    defined = define(
        kind, parts, model.params, model.grid, study | {"n_hidden": [n_hidden], "n_neighbors": [neighbours]}
    )
    # Models on the study's own grid share one sweep, which pays where several of them run.
    has_own_strengths = {"c", "lam", "p", "r"} & (model.grid.keys() | model.params.keys())
    if type(defined.model) is ClosedForm and defined.model.layer == "rbf" and not has_own_strengths:
        return replace(defined, model=replace(defined.model, family_ridges=tuple(sorted(set(study["r"])))))
    return defined


def definition_for(model: ModelConfig, settings: FitSettings, dataset: Dataset) -> Definition:
    return definition(model, settings.grid, settings.n_hidden, settings.neighbours, dataset.is_regression)


def scale_for(model: ModelConfig, settings: FitSettings) -> str:
    """OELM's layer always gets scaled input, as raw values saturate its units."""
    has_oelm_layer = model.layer == "oelm" or (model.layer is None and kind_of(model).startswith("oelm"))
    return "auto" if has_oelm_layer and settings.scale == "none" else settings.scale


def grid_points(model: ModelConfig, grid: GridConfig) -> list[Point]:
    """The points that the model searches, in the order of its predictions."""
    return definition(model, grid).searched.points()


def complete_models(config: Config) -> None:
    """Checks each model's definition, and adds OELM's ridge twin so that no table blames OELM for its layer."""
    if any(model.base == "oelm_ridge" for model in config.model.values()):
        config.model.setdefault("oelm_ridge", ridge_twin())
    for name, model in config.model.items():
        model.kind = kind_of(model)
        try:
            definition(model, config.grid)
        except ValueError as error:
            raise UserError(f"model {name}: {error}") from None


def applies_to(model: ModelConfig, dataset: Dataset) -> bool:
    """False for a model that needs classes, on a numeric target."""
    try:
        return not (
            dataset.is_regression and definition(model, GridConfig(), regression=True).model.needs_classes
        )
    except (TypeError, ValueError, AttributeError):  # `check_model` names the fault
        return True


def fold_size(dataset: Dataset, n_train: int, n_test: int) -> Size:
    """With the most inputs that a fold can have once its text columns are encoded."""
    codes = [dataset.features[:, column] for column in dataset.categorical]
    n_inputs = dataset.features.shape[1] + sum(len(set(column[column >= 0])) - 1 for column in codes)
    return Size(n_train, n_test, n_inputs, max(len(dataset.classes), 1))


def check_model(name: str, model: ModelConfig, dataset: Dataset, settings: FitSettings) -> None:
    """Raises, before any work, if the model can't run on the dataset."""
    try:
        defined = definition_for(model, settings, dataset)
        engine, grid = defined.model, defined.grid
        if isinstance(engine, SklearnModel):
            engine.build(grid.arguments_of("estimator"))
        if isinstance(engine, Orthogonal) and engine.iterative:
            n_hidden = engine.n_columns(fold_size(dataset, len(dataset.labels), 0), grid)
            if n_hidden > MOST_ITERATIVE_UNITS:
                raise ValueError(
                    f"{dataset.name} needs {n_hidden} hidden units, and the iteration is too slow above "
                    f"{MOST_ITERATIVE_UNITS}. Use model=oelm_completed, which solves the same problem."
                )
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"model {name}: {' '.join(str(error).split())}") from None


def check_settings_are_used(config: Config, keys: Iterable[str]) -> None:
    """Raises if one of these keys sets something for the models that no model of the run reads."""
    defined = {name: definition(model, config.grid) for name, model in config.model.items()}
    used = {SETTINGS.get(name, f"grid.{name}") for one in defined.values() for name in one.shared}
    used |= {"grid"} if any(key.startswith("grid.") for key in used) else set()
    used |= {"solver"} if any("c" in one.model.arguments() for one in defined.values()) else set()
    for key in keys:
        if key.partition(".")[0] in ("grid", "solver", *SETTINGS.values()) and key not in used:
            argument = "n_neighbors" if key == "neighbours" else key.removeprefix("grid.")
            owners = [name for name, one in defined.items() if argument in one.model.arguments()]
            remedy = f"Set model.{owners[0]}.grid.{argument} instead" if owners else "Leave it out"
            raise UserError(f"{key} would have no effect, because no model of this run takes it. {remedy}.")
