"""Fitting one model, from a batch or from a stream."""

from collections.abc import Iterable
from copy import deepcopy
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from elmbench.engine.arguments import RULES, Rule, checked_values
from elmbench.engine.fitted import Draws, Fitted
from elmbench.engine.grid import Grid
from elmbench.engine.models import Model
from elmbench.engine.problem import Problem
from elmbench.estimators.base import Estimator

Searches = list[tuple[Model, Grid]]


def draws(random_state: Any) -> Draws:
    """From a copy of a generator, which other models may hold too."""
    if not isinstance(random_state, Integral | np.random.Generator):
        random_state = check_random_state(random_state).randint(2**31 - 1)
    return Draws(np.random.default_rng(deepcopy(random_state)))


def optional(rule: Rule) -> Rule:
    return lambda value: value is None or rule[0](value), rule[1]


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def check_targets(searches: Searches, problem: Problem) -> None:
    for model, _ in searches:
        if model.needs_classes and problem.labels is None:
            raise ValueError(
                "this model needs one class for each row. Of the variants, elm, relm and mvelm take other targets."
            )


class Learner(Estimator):
    """A subclass names its arguments and the engine's models."""

    random_state: Any

    AXES: ClassVar[dict[str, Rule | None]] = {}  # in the order that breaks ties, with any rule of their own

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits from scratch. A row's weight counts it that many times."""
        return self._fit(X, y, sample_weight)

    def _searches(self, grid: Grid) -> Searches:
        """The engine's model for each part of a grid over `AXES`."""
        raise NotImplementedError

    def _grid(self, values: dict[str, list[Any]], own: dict[str, list[Any]]) -> Grid:
        """`own` has the arguments of the user's own penalty, layer or row weights."""
        axes = {name: checked_values(name, values[name], self.AXES[name] or RULES[name]) for name in values}
        return Grid.of(**axes, **own)

    def _point(self) -> tuple[Model, Grid]:
        values = {name: [getattr(self, name)] for name in self.AXES if hasattr(self, name)}
        own = {name: [value] for name, value in (getattr(self, "params", None) or {}).items()}
        return self._searches(self._grid(values, own))[0]

    def _fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None, adds: bool = False) -> Self:
        model, grid = self._point()
        with self._fitting():
            problem = self._read(X, y, sample_weight, reset=not adds, classes=classes)
            check_targets([(model, grid)], problem)
            if adds:
                self._fitted = self._fitted.extended(problem, self._class_weights(), model, grid)
            else:
                self._fitted = Fitted.to(
                    problem, self._class_weights(), model, grid, draws(self.random_state)
                )
        return self

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        is_fitted = self.__sklearn_is_fitted__()
        if classes is None and not is_fitted and hasattr(self, "class_weight"):
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if getattr(self, "class_weight", None) == "balanced":
            raise ValueError("class_weight='balanced' needs all the rows at once. Give partial_fit a dict.")
        return self._fit(X, y, sample_weight, classes, adds=is_fitted)
