"""One task: every model's grid on one split."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.core.threads import on_cores
from elmbench.data.dataset import Dataset
from elmbench.data.encoder import TABLE, layout_of, prepare
from elmbench.engine.coding import ClassCoding, ValueCoding
from elmbench.engine.definition import Definition
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.model import Model
from elmbench.engine.problem import Problem
from elmbench.engine.search import search
from elmbench.engine.seeds import Seeds
from elmbench.engine.splits import Split
from elmbench.study.models import definition_for, scale_for
from elmbench.study.noise import noisy_labels, with_noisy_features
from elmbench.study.records import FAILED, Fit, FitSettings

UNSOLVED = "no candidate could be solved: the system is singular or not finite"


def open_fold(dataset: Dataset, split: Split, settings: FitSettings, scale: str | None = None) -> Fold:
    train, test = prepare(with_noisy_features(dataset, settings, split), split, scale or settings.scale)
    targets = noisy_labels(dataset, settings, split.repeat)[split.train]
    is_numeric = dataset.is_regression
    coding = ValueCoding(np.median(targets)[None]) if is_numeric else ClassCoding(len(dataset.classes))
    # No model can tell a repeated text by itself.
    together = dataset.units() if dataset.texts.n_columns else dataset.groups
    groups, times = (None if column is None else column[split.train] for column in (together, dataset.order))
    targets = targets[:, None] if is_numeric else targets
    layout = (
        layout_of(dataset.categorical, dataset.texts.n_columns)
        if scale == TABLE and not dataset.images
        else None
    )
    problem = Problem(train, targets, coding, np.ones(len(split.train)), groups, times, layout)
    problem = problem.class_weighted("balanced" if settings.balance_classes else None)
    rng = Seeds(settings.seed, (split.repeat, split.fold, split.inner))
    wants_classes = not (is_numeric or settings.keep_outputs)
    return Fold(problem, test, rng, wants_classes, settings.solver, wants_details=True)


def fit_split(
    dataset: Dataset,
    split: Split,
    settings: FitSettings,
    models: dict[str, Model],
    chosen: Mapping[str, int] | None = None,
    width_position: int | None = None,
) -> dict[str, Fit | str]:
    """Returns each model's fit, or the reason why it has none. It uses one thread, so `n_jobs` changes no digit.

    `chosen` limits each model to one grid point, and `width_position` to one value of `width`. The other points
    then count as failed.
    """

    def wanted(name: str, grid: Grid) -> Grid:
        if chosen:
            return grid.at(chosen[name])
        if width_position is not None and "width" in grid.axes:
            return grid.select("width", [width_position])
        return grid

    outcome: dict[str, Fit | str] = {}
    by_fold: dict[tuple[str, bool], dict[str, Definition]] = {}
    for name, model in models.items():
        try:
            defined = definition_for(model, settings, dataset)
        except ValueError as error:  # this worker may lack the user's module
            outcome[name] = str(error)
            continue
        is_balanced = settings.balance_classes and model.class_weight != "none"
        by_fold.setdefault((scale_for(model, settings, dataset), is_balanced), {})[name] = defined
    with on_cores(1):
        for (scale, is_balanced), definitions in by_fold.items():
            fold = open_fold(dataset, split, replace(settings, balance_classes=is_balanced), scale)
            outcome |= fit_fold(fold, definitions, wanted)
    return {name: outcome[name] for name in models}


def fit_fold(
    fold: Fold, definitions: dict[str, Definition], wanted: Callable[[str, Grid], Grid] = lambda _, grid: grid
) -> dict[str, Fit | str]:
    """Collects each model's answers. `wanted` gives the part of a model's grid that is to be fitted."""
    searches = [(defined.fitter, wanted(name, defined.grid)) for name, defined in definitions.items()]
    answers = [unanswered(fold, len(defined.grid)) for defined in definitions.values()]
    details: list[dict[str, list[float]]] = [{} for _ in searches]
    errors: dict[int, str] = {}
    for _, position, numbers, found in search([fold], searches, errors=errors):
        answers[position][numbers], details[position] = found, fold.details
    return {
        name: errors.get(at) or as_fit(fold, answers[at], fold.seconds(("search", at)), details[at])
        for at, name in enumerate(definitions)
    }


def unanswered(fold: Fold, n_points: int) -> NDArray[Any]:
    """Returns room for what `Fold.answers` gives at each point."""
    assert fold.test is not None
    n_outputs, n_test = fold.train.coding.n_groups, fold.test.shape[0]
    if fold.wants_classes:
        return np.full((n_points, n_test), FAILED, np.min_scalar_type(-n_outputs))
    dtype = np.float64 if fold.train.labels is None else np.float32
    return np.full((n_points, n_outputs, n_test), np.nan, dtype)


def as_fit(fold: Fold, answers: NDArray[Any], seconds: float, details: dict[str, list[float]]) -> Fit | str:
    if fold.wants_classes:
        return UNSOLVED if (answers == FAILED).all() else Fit(answers, seconds, details)
    failed = ~np.isfinite(answers).all(axis=(1, 2))
    answers[failed] = np.nan
    if failed.all():
        return UNSOLVED
    if fold.train.labels is None:
        return Fit(answers[:, 0], seconds, details)
    classes = np.where(failed[:, None], FAILED, answers.argmax(axis=1))
    return Fit(classes.astype(np.min_scalar_type(-answers.shape[1])), seconds, details, answers)
