"""Refitting a study's models on all rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from elmbench.analysis.model_scores import clips_at_zero
from elmbench.analysis.results import Results
from elmbench.data.dataset import Dataset
from elmbench.data.encoder import TABLE, Encoder, layout_of, resolve_scale
from elmbench.engine.definition import PARTS
from elmbench.engine.grid import Point
from elmbench.engine.model import Model
from elmbench.engine.problem import BALANCED_DECISIONS
from elmbench.engine.seeds import Seeds
from elmbench.estimators.any_model import ModelClassifier, ModelRegressor
from elmbench.estimators.learner import Learner, fit_together
from elmbench.study.models import definition_for
from elmbench.study.records import Case, FitSettings
from elmbench.winner.pipeline import as_pipeline, fitted_classes


def estimator_at(model: Model, point: Point, settings: FitSettings, dataset: Dataset) -> Any:
    """Returns a study's model at one grid point, as an unfitted estimator for encoded features.

    A scikit-learn estimator stands for itself, unless it needs the study's kernel, class weights or calibration.
    """
    defined = definition_for(model, settings, dataset)
    grid = defined.grid.at(defined.searched.number_of(point))
    parts = {name: getattr(model, name) for name in ("kind", *PARTS)}
    labels = None if dataset.is_regression else dataset.labels
    is_balanced = settings.balance_classes and model.class_weight != "none"
    if (estimator := defined.fitter.plain_estimator(grid, Seeds(settings.seed), labels)) is not None:
        has_probabilities = hasattr(estimator, "predict_proba") and not is_balanced
        if dataset.is_regression or (has_probabilities and are_independent(dataset)):
            return estimator
    params = {name: grid.get(name) for name in grid.axes if name in defined.shared} | model.params | point
    if dataset.is_regression:
        parts["estimator"] = model.estimator if model.regressor is None else model.regressor
        return ModelRegressor(**parts, params=params, random_state=settings.seed)
    class_weight = BALANCED_DECISIONS if is_balanced else None
    return ModelClassifier(**parts, params=params, class_weight=class_weight, random_state=settings.seed)


def chosen_estimator(results: Results, case: Case, name: str) -> Any:
    """Returns one of a case's models at its best grid point, unfitted."""
    return estimator_at(case.models[name], results.parameters(case.name, name), case.settings, case.dataset)


def are_independent(dataset: Dataset) -> bool:
    """Returns whether the rows have no time order, and hardly any of them share a group or are copies."""
    n_units = dataset.units().max() + 1
    return dataset.order is None and n_units > 0.95 * len(dataset.labels)


def refit(dataset: Dataset, estimator: Any, scale: str = "auto") -> Pipeline:
    """Fit a dataset's encoding, and then a copy of an estimator, on all its rows.

    Parameters
    ----------
    dataset : Dataset
        What `read_dataset` returns. An estimator of elmbench keeps its groups, copies and time order when it
        calibrates its probabilities.
    estimator : scikit-learn estimator
        The model for the encoded features.
    scale : {"auto", "none", "standard", "range", "unit", "table", "sparse"}, default="auto"
        How to scale the numbers. "auto" standardises a table, and brings images to [0, 1]. "table" gives
        `ModelClassifier("adaptive")` or `ModelRegressor("adaptive")` the gaps and every value of each category.
        "sparse" standardises too, and gives a linear model each text's TF-IDF weights in the place of their components.

    Returns
    -------
    Pipeline
        The fitted steps "encoder" and "model". It takes raw rows.

    Examples
    --------
    >>> from elmbench import ELMClassifier
    >>> from elmbench.winner import read_dataset, refit
    >>> model = refit(read_dataset(name="iris"), ELMClassifier())
    >>> model.predict_proba([[5.1, 3.5, 1.4, 0.2]]).shape
    (1, 3)
    """
    return refit_together(dataset, [estimator], scale)[0]


def refit_together(dataset: Dataset, estimators: Sequence[Any], scale: str) -> list[Pipeline]:
    """Refits some of a study's estimators. Those of elmbench take part in one search, and share its work."""
    schema, copies = dataset.input_schema, clone(list(estimators))
    scale = resolve_scale(scale, dataset)
    encoder = Encoder.fit(
        dataset.features, dataset.categorical, scale, marks_gaps=schema.marks_gaps, texts=dataset.texts
    )
    X = encoder.transform(dataset.features, dataset.texts)
    if scale == TABLE:
        layout = layout_of(dataset.categorical, dataset.texts.n_columns)
        copies = [estimator.set_params(layout=layout) for estimator in copies]
    y = dataset.labels if dataset.is_regression else np.array(fitted_classes(schema))[dataset.labels]
    if learners := [estimator for estimator in copies if isinstance(estimator, Learner)]:
        # Encoding hides some copies, such as those beside a row counter, so the models get the study's units.
        groups = None if dataset.groups is None and are_independent(dataset) else dataset.units()
        fit_together(learners, X, y, groups=groups, times=dataset.order)
    for other in (estimator for estimator in copies if not isinstance(estimator, Learner)):
        takes_groups = dataset.groups is not None and has_fit_parameter(other, "groups")
        other.fit(X, y, **{"groups": dataset.groups} if takes_groups else {})
    return [as_pipeline(schema, encoder, estimator, clips_at_zero(dataset)) for estimator in copies]
