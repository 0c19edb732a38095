"""The DropELM family with its arguments chosen by cross-validation."""

from collections.abc import Iterable
from copy import deepcopy
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import check_scoring
from sklearn.utils import indexable

from elmbench.core.arrays import Matrix
from elmbench.core.selection import best_point
from elmbench.estimators.arguments import check_arguments, generator
from elmbench.estimators.base import Classifier, Network, Regressor
from elmbench.estimators.elm import ClosedForm, ELMClassifier, ELMRegressor
from elmbench.estimators.folds import list_splits
from elmbench.estimators.grid import Grid, Point
from elmbench.estimators.scoring import HeldOut

NUMBERS = ("c", "lam", "p", "width", "r", "n_hidden")  # searched in rising order, the first slowest
AXES = (*NUMBERS, "variant", "activation")
ALWAYS_REPORTED = ("c", "lam", "p", "width")

C = (1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3, 1e4, 1e5)
LAM = (0.0, 0.01)
WIDTH = (0.25, 0.5, 1.0, 2.0)


class Search(Network):
    """Scores as `GridSearchCV` would, while the points of a layer share its sums and the sweep."""

    cv: Any
    scoring: Any
    random_state: Any
    _single: type[ClosedForm]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Scores every point, then fits the best to all rows. Rows with equal `groups` stay in one fold."""
        points = self._points()
        rng = generator(self.random_state)
        shared = {name: value for name, value in self.get_params(deep=False).items() if name not in AXES}
        del shared["cv"], shared["scoring"]
        model = self._single(**shared | points[0] | {"random_state": rng})
        model._check_arguments()
        sample = model._read(X, y, sample_weight)
        for variant in {point["variant"] for point in points}:
            sample.check(variant)
        given = indexable(X, y if hasattr(y, "iloc") or hasattr(y, "tocsr") else np.asarray(y))
        splits = list_splits(self.cv, sample, given[1], groups, deepcopy(rng).spawn(1)[0])
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError(f"scoring must be one name or function, but is {self.scoring!r}.")
        scorer = None if self.scoring is None else check_scoring(model, self.scoring)

        grid = Grid(model, sample, splits, [HeldOut(sample, test, given, scorer) for _, test in splits])
        scores = grid.scores(points)
        means = scores.mean(axis=1)
        if np.isnan(means).all():
            raise ValueError(
                "No grid point has a score on every split. Check that the scorer is defined on each test "
                "part, standardise the features, or try a smaller c."
            )
        best = int(best_point(means))
        grid.refit(points[best])

        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(
            {name: value for name, value in vars(model).items() if name not in model.get_params()}
        )
        if isinstance(self.random_state, int | np.integer):
            model.random_state = self.random_state
        self.best_estimator_, self.best_index_, self.best_score_ = model, best, float(means[best])
        self.cv_results_, self.n_splits_ = results_table(self._reported(points), scores), len(splits)
        self.best_params_ = self.cv_results_["params"][best]
        return self

    def _points(self) -> list[Point]:
        axes = {}
        for name in AXES:
            given = getattr(self, name)
            values = [value.item() if isinstance(value, np.generic) else value for value in listed(given)]
            if not values:
                raise ValueError(f"{name} is empty. List at least one value.")
            for value in values:
                check_arguments({name: value})
            axes[name] = sorted(set(values)) if name in NUMBERS else list(dict.fromkeys(values))
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def _reported(self, points: list[Point]) -> list[Point]:
        names = [name for name in AXES if name in ALWAYS_REPORTED or is_list(getattr(self, name))]
        return [{name: point[name] for name in names} for point in points]


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def listed(value: Any) -> list[Any]:
    return list(value) if is_list(value) else [value]


def results_table(points: list[Point], scores: Matrix) -> dict[str, Any]:
    """In the form of `GridSearchCV.cv_results_`."""
    means = scores.mean(axis=1)
    return {
        **{f"param_{name}": np.array([point[name] for point in points]) for name in points[0]},
        "params": points,
        **{f"split{number}_test_score": column for number, column in enumerate(scores.T)},
        "mean_test_score": means,
        "std_test_score": scores.std(axis=1),
        "rank_test_score": rankdata(-np.where(np.isnan(means), -np.inf, means), "min").astype(np.int32),
    }


class ELMClassifierCV(Classifier, Search):
    """`ELMClassifier`, with the arguments that score best in cross-validation.

    Each of `variant`, `c`, `lam`, `p`, `r`, `activation`, `n_hidden` and `width` is one value or a list to
    search. A tie goes to the smallest `c`.

    Parameters
    ----------
    cv : int, splitter or iterable of splits, optional
        By default five shuffled, stratified folds.
    scoring : str or callable, optional
        Any scikit-learn scorer. By default accuracy.

    Attributes
    ----------
    cv_results_, best_params_, best_score_, best_index_, best_estimator_, n_splits_ : as in `GridSearchCV`.
    hidden_, coef_, classes_ : those of `best_estimator_`.
    """

    _single = ELMClassifier

    def __init__(
        self,
        variant: Any = "relm",
        *,
        c: Any = C,
        lam: Any = LAM,
        p: Any = (0.5,),
        r: Any = 0.01,
        n_neighbors: int = 5,
        activation: Any = "rbf",
        n_hidden: Any = 1000,
        width: Any = WIDTH,
        class_weight: Any = None,
        cv: Any = None,
        scoring: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())


class ELMRegressorCV(Regressor, Search):
    """`ELMRegressor`, searched as in `ELMClassifierCV`. By default, by R² on five shuffled folds."""

    _single = ELMRegressor

    def __init__(
        self,
        variant: Any = "relm",
        *,
        c: Any = C,
        lam: Any = LAM,
        p: Any = (0.5,),
        r: Any = 0.01,
        activation: Any = "rbf",
        n_hidden: Any = 1000,
        width: Any = WIDTH,
        fit_intercept: bool = True,
        cv: Any = None,
        scoring: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())
