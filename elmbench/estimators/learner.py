"""Estimators that fit one candidate, from a batch or from a stream."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state

from elmbench.core.arrays import Vector
from elmbench.engine.arguments import Values, checked_values
from elmbench.engine.definition import define
from elmbench.engine.fitted import fit_points
from elmbench.engine.fitters import Search
from elmbench.engine.model import Model
from elmbench.engine.problem import BALANCED, Problem
from elmbench.engine.seeds import Seeds
from elmbench.estimators.base import Estimator, arguments


@arguments
class Learner(Estimator):
    """A subclass turns its arguments into a `Model`."""

    random_state: Any = None

    AXES: ClassVar[tuple[str, ...]] = ()  # the arguments that can be searched, in the order that breaks ties
    DEFAULTS: ClassVar[Values] = {}  # for the arguments that its model needs and doesn't name
    __metadata_request__fit: ClassVar = {"groups": False}  # routed groups are for a splitter unless asked for

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the model from scratch.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_rows, n_features)
            The features, already scaled.
        y : array of shape (n_rows,) or (n_rows, n_targets)
            The classes or numbers to predict.
        sample_weight : array of shape (n_rows,), optional
            A row's weight counts it that many times.
        groups : array of shape (n_rows,), optional
            Rows that share a value, such as a patient, stay together wherever the model holds rows out, as it
            does to calibrate its probabilities.

        Returns
        -------
        self
        """
        with self._fitting():
            fit_together([self], X, y, sample_weight, groups)
        return self

    def _model(self) -> Model:
        raise NotImplementedError

    def _search(self, problem: Problem) -> Search:
        """Returns the fitter and its one point, once the arguments and the targets have been checked."""
        for name in filter(vars(self).__contains__, self.AXES):  # also those that this variant doesn't take
            checked_values(name, [getattr(self, name)], optional=True)
        defined = define(self._model(), self.DEFAULTS)
        if missing := [name for name, values in defined.grid.axes.items() if len(values) > 1]:
            raise ValueError(f"params needs a value for {', '.join(missing)}.")
        check_targets([(defined.fitter, defined.grid)], problem)
        return defined.fitter, defined.grid

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        is_fitted = self.__sklearn_is_fitted__()
        if classes is None and not is_fitted and hasattr(self, "class_weight"):
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if (given := getattr(self, "class_weight", None)) in BALANCED:
            raise ValueError(f"class_weight={given!r} needs all the rows at once. Give partial_fit a dict.")
        with self._fitting():
            problem = self._read(X, y, sample_weight, reset=not is_fitted, classes=classes)
            search, class_weight = self._search(problem), self._class_weights()
            if is_fitted:
                self._fitted = self._fitted.extended(problem, class_weight, *search)
            else:
                [self._fitted] = fit_points(problem, class_weight, [search], seeds_of(self.random_state))
        return self


def fit_together(
    learners: Sequence[Learner],
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    times: Vector | None = None,
) -> None:
    """Fits estimators that have the same class weights and seed, so that they share their layers and graphs."""
    for learner in learners:
        problem = learner._read(X, y, sample_weight, groups=groups)
    searches, first = [learner._search(problem) for learner in learners], learners[0]
    problem = replace(problem, times=times)
    fits = fit_points(problem, first._class_weights(), searches, seeds_of(first.random_state))
    for learner, fitted in zip(learners, fits, strict=True):
        learner._fitted = fitted


def seeds_of(random_state: Any) -> Seeds:
    """A generator is copied, since other models may hold it too."""
    if not isinstance(random_state, Integral | np.random.Generator):
        random_state = check_random_state(random_state).randint(2**31 - 1)
    return Seeds(deepcopy(random_state))


def check_targets(searches: Sequence[Search], problem: Problem) -> None:
    if problem.layout and not all(fitter.takes_tables for fitter, _ in searches):
        raise ValueError(
            'layout is for the kinds "adaptive", "trees" and "blend". Encode the categories and gaps, and leave it out.'
        )
    if problem.labels is None and any(fitter.needs_classes for fitter, _ in searches):
        raise ValueError(
            "this model needs one class for each row. Of the variants, elm, relm and mvelm take other targets."
        )
