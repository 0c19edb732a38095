"""A model of a study, at its chosen point, as a scikit-learn estimator."""

from inspect import signature
from itertools import islice
from typing import Any

from elmbench import estimators
from elmbench.data.dataset import Dataset
from elmbench.engine.grid import Point
from elmbench.engine.models.sklearn_model import SklearnModel
from elmbench.settings.config import ModelConfig
from elmbench.study.models import definition_for, kind_of, parts_of
from elmbench.study.records import FitSettings
from elmbench.study.seeds import named_rng


def estimator_at(model: ModelConfig, point: Point, settings: FitSettings, dataset: Dataset) -> Any:
    """Unfitted, for encoded features, with the study's class weights. It is the most familiar class that fits."""
    defined, kind = definition_for(model, settings, dataset), kind_of(model)
    grid = next(islice(defined.grid.by_all_but(), defined.searched.points().index(point), None))
    arguments = {name: values[0] for name, values in grid.axes.items()}
    task = "Regressor" if dataset.is_regression else "Classifier"
    common = {"random_state": settings.seed} | (
        {"class_weight": "balanced"} if settings.balance_classes else {}
    )
    parts = {name: part for name, part in parts_of(model, dataset.is_regression).items() if part is not None}

    if isinstance(defined.model, SklearnModel):
        estimator = defined.model.build(
            grid.arguments_of("estimator"), lambda name: named_rng(settings.seed, name)
        )
        is_complete = dataset.is_regression or (
            hasattr(estimator, "predict_proba") and not settings.balance_classes
        )
        if is_complete and not defined.model.takes_kernel:
            return estimator
        parts = {"estimator": estimator}
        arguments = {name: value for name, value in arguments.items() if not name.startswith("estimator__")}

    layer, penalty = getattr(defined.model, "layer", None), getattr(defined.model, "variant", None)
    name, own = "", dict[str, Any]()
    if kind == "closed_form" and layer == "rbf":
        name, own = f"ELM{task}", {"variant": penalty}
    elif penalty == "relm" and (layer == "rvfl" or (layer == "deep" and arguments["n_layers"] > 1)):
        name, own = (
            f"RVFL{task}",
            {"width": 1.0, "shrink_weights": False} | ({"ensemble": False} if kind != "ensemble" else {}),
        )
    if (
        name
        and model.weights is None
        and arguments.keys() <= signature(getattr(estimators, name)).parameters.keys()
    ):
        return getattr(estimators, name)(**own | arguments | common)
    return getattr(estimators, f"Model{task}")(kind, **parts, params=arguments, **common)
