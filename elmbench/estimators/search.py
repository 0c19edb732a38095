"""Choosing an estimator's arguments by cross-validation."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing, indexable

from elmbench.core.arrays import Matrix
from elmbench.engine import metrics
from elmbench.engine.arguments import checked_values
from elmbench.engine.calibration import Calibration
from elmbench.engine.coding import MultilabelCoding, ValueCoding
from elmbench.engine.cross_validation import CrossValidation
from elmbench.engine.definition import define_together
from elmbench.engine.fitted import Fitted, fit_points
from elmbench.engine.fitters import Search
from elmbench.engine.grid import Grid, Point
from elmbench.engine.metrics import best_point
from elmbench.engine.model import as_list, is_list
from elmbench.engine.problem import Problem
from elmbench.engine.splits import Split, default_splits
from elmbench.estimators.base import Estimator, arguments
from elmbench.estimators.learner import Learner, check_targets, seeds_of

# The scorers that the engine computes for all points at once, each with its metric. Errors count negatively.
CLASS_SCORERS = {
    None: "accuracy",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "f1_macro": "macro_f1",
}
VALUE_SCORERS = {
    None: "r2",
    "r2": "r2",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}


@arguments
class SearchCV(Estimator):
    """Scores as `GridSearchCV` would, while the points of a layer share its sums and the sweep."""

    cv: Any = None
    scoring: Any = None
    random_state: Any = None

    SINGLE: ClassVar[type[Learner]]
    ALWAYS_REPORTED: ClassVar[tuple[str, ...]]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Score every candidate by cross-validation, and fit the best to all rows.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_rows, n_features)
            The features, already scaled.
        y : array of shape (n_rows,) or (n_rows, n_targets)
            The classes or numbers to predict.
        sample_weight : array of shape (n_rows,), optional
            A row's weight counts it that many times, in the fits and in the scores.
        groups : array of shape (n_rows,), optional
            Rows that share a value, such as a patient, stay in one fold.

        Returns
        -------
        self
        """
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError(f"scoring must be one name or function, but is {self.scoring!r}.")
        rng = seeds_of(self.random_state)
        single = self._single(rng.seed)
        problem = single._read(X, y, sample_weight, groups=groups)
        points, reported = self._points(*problem.features.shape)
        candidates = [at_point(single, point) for point in points]
        searches, numbers = define_together([candidate._model() for candidate in candidates], {})
        check_targets(searches, problem)

        features, targets = indexable(X, y if hasattr(y, "iloc") or hasattr(y, "tocsr") else np.asarray(y))
        splits = list_splits(self.cv, problem, targets, groups, rng("splits"))
        if groups is None and not isinstance(self.cv, int | np.integer | KFold | StratifiedKFold | None):
            problem = held_out_as(problem, splits)
        validation = CrossValidation(problem, single._class_weights(), splits, rng, self.cv is None)
        if metric := engine_metric(self.scoring, problem):
            scores = metric_scores(metric, validation, searches)[numbers]
        else:
            scorer = check_scoring(single, self.scoring)
            by_number = dict(zip(numbers, candidates, strict=True))
            scores = scorer_scores(scorer, validation, searches, by_number, features, targets)[numbers]
        if np.isnan(means := scores.mean(axis=1)).all():
            raise ValueError(
                "No candidate has a score on every split. Check that the scorer is defined on each test "
                "part, standardise the features, or try a smaller c."
            )

        winner = candidates[best := int(best_point(means))]
        search = winner._search(problem)
        [winner._fitted] = fit_points(problem, validation.class_weight, [search], rng, validation.whole)
        # The search predicts as its winner does, so it notes the same columns and classes.
        self._read(X, y, sample_weight)
        self._fitted, self.best_estimator_ = winner._fitted, winner
        self.best_index_, self.best_score_, self.best_params_ = best, float(means[best]), reported[best]
        self.cv_results_, self.n_splits_ = results_table(reported, scores), len(splits)
        return self

    def _single(self, seed: Any) -> Learner:
        """Returns the estimator of one point, with the arguments that aren't searched."""
        searching = ("cv", "scoring", *self.SINGLE.AXES)
        fixed = {name: value for name, value in self.get_params(deep=False).items() if name not in searching}
        return self.SINGLE(**fixed | {"random_state": seed})

    def _points(self, n_rows: int, n_features: int) -> tuple[list[Point], list[Point]]:
        """Returns the grid's points, first whole and then with only the arguments that `best_params_` shows."""
        given, own = self._given_axes(n_rows, n_features), getattr(self, "params", None) or {}
        axes = {name: checked_values(name, as_list(values), optional=True) for name, values in given.items()}
        points = Grid.of(**axes, **{name: as_list(values) for name, values in own.items()}).points()
        always = [name for name in self.ALWAYS_REPORTED if given.get(name) is not None]
        names = [name for name, values in (given | own).items() if name in always or is_list(values)]
        return points, [{name: point[name] for name in names} for point in points]

    def _given_axes(self, n_rows: int, n_features: int) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.SINGLE.AXES if hasattr(self, name)}


def at_point(single: Learner, point: Point) -> Learner:
    """Returns a copy with these arguments, which keeps what it has read of `X` and `y`."""
    moved = copy(single)
    own = {name: value for name, value in point.items() if name not in single.AXES}
    changed = {name: value for name, value in point.items() if name not in own}
    # `set_params` would inspect the constructor at every point, which takes as long as a small search.
    for name, value in (changed | {"params": own} if own else changed).items():
        setattr(moved, name, value)
    return moved


def list_splits(cv: Any, problem: Problem, y: Any, groups: Any, rng: np.random.Generator) -> list[Split]:
    """Returns the splits that `cv` stands for, without the rows of weight zero."""
    has_classes, rows = problem.labels is not None, np.arange(len(problem.weights))
    if cv is None:
        return default_splits(problem, rng)
    if groups is not None and isinstance(cv, int | np.integer):
        cv = (StratifiedGroupKFold if has_classes else GroupKFold)(cv)
    splits = []
    for fold, parts in enumerate(check_cv(cv, y, classifier=has_classes).split(problem.features, y, groups)):
        train, test = (rows[part][problem.weights[part] > 0] for part in map(np.asarray, parts))
        if len(train) and len(test):
            splits.append(Split(0, fold, train, test))
    if not splits:
        raise ValueError("cv gives no split with rows of a weight above zero on both sides.")
    return splits


def held_out_as(problem: Problem, splits: list[Split]) -> Problem:
    """Returns the problem with the time order or the groups that a splitter's test parts imply."""
    if all(split.train.max() < split.test.min() for split in splits):
        return replace(problem, times=np.arange(len(problem.weights), dtype=float))
    groups = np.arange(len(problem.weights)) + len(splits)
    for split in splits:
        groups[split.test] = split.fold
    return replace(problem, groups=groups)


def engine_metric(scoring: Any, problem: Problem) -> str | None:
    if callable(scoring):
        return None
    metric = (VALUE_SCORERS if isinstance(problem.coding, ValueCoding) else CLASS_SCORERS).get(scoring)
    return None if isinstance(problem.coding, MultilabelCoding) and metric != "accuracy" else metric


def metric_scores(metric: str, validation: CrossValidation, searches: Sequence[Search]) -> Matrix:
    """Returns the scores as shape (n_points, n_splits), with NaN where a point can't be solved."""
    problem, splits = validation.problem, validation.splits
    has_classes = problem.labels is not None
    if metric == "r2" and min(len(split.test) for split in splits) < 2:
        raise ValueError("R² needs two rows in each test part. Pass scoring='neg_mean_squared_error'.")
    scores = np.full((sum(len(grid) for _, grid in searches), len(splits)), np.nan)
    for split, numbers, answers in validation.search(searches, wants_classes=has_classes):
        if len(numbers):
            test = splits[split].test
            predicted = answers if has_classes else problem.coding.decide(answers.mT)
            truth, weights = problem.targets[test], problem.weights[test]
            scores[numbers, split] = metrics.score(metric, truth, predicted, weights)
    return scores if metrics.METRICS[metric].higher_is_better else -scores


def scorer_scores(
    scorer: Any,
    validation: CrossValidation,
    searches: Sequence[Search],
    candidates: dict[int, Learner],
    X: Any,
    y: Any,
) -> Matrix:
    """Like `metric_scores`. The scorer gets a whole fitted model, and the test rows as the user passed them."""
    problem, splits, is_weighted = validation.problem, validation.splits, takes_weights(scorer)

    @cache
    def calibration(split: Split) -> Calibration:
        train = problem.restricted(split.train)
        return Calibration.of(train, validation.class_weight, searches, validation.rng)

    scores = np.full((len(candidates), len(splits)), np.nan)
    for position, number, network in validation.search(searches, networks=True):
        test, candidate = splits[position].test, copy(candidates[number])
        candidate._fitted = Fitted(calibration(splits[position]), number, network)
        weights = problem.weights[test]
        weighting = {"sample_weight": weights} if is_weighted and np.ptp(weights) else {}
        scores[number, position] = scorer(
            candidate, _safe_indexing(X, test), _safe_indexing(y, test), **weighting
        )
    return scores


def takes_weights(scorer: Any) -> bool:
    """Returns whether the scorer has the argument `sample_weight`, and hasn't declined it by a metadata request."""
    requests = scorer.get_metadata_routing().score.requests if hasattr(scorer, "_score_func") else {}
    parameters = signature(getattr(scorer, "_score_func", scorer)).parameters
    return "sample_weight" in parameters and requests.get("sample_weight") is not False


def results_table(points: list[Point], scores: Matrix) -> dict[str, Any]:
    """Returns the scores in the form of `GridSearchCV.cv_results_`."""
    means = scores.mean(axis=1)
    columns = {name: [point[name] for point in points] for name in points[0]}
    return {
        **{
            f"param_{name}": np.array(values)
            if all(map(np.isscalar, values))
            else np.fromiter(values, object)
            for name, values in columns.items()
        },
        "params": points,
        **{f"split{number}_test_score": column for number, column in enumerate(scores.T)},
        "mean_test_score": means,
        "std_test_score": scores.std(axis=1),
        "rank_test_score": rankdata(-np.where(np.isnan(means), -np.inf, means), "min").astype(np.int32),
    }
