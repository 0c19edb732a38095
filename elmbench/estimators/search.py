"""Choosing an estimator's arguments by cross-validation."""

from copy import copy
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.utils import _safe_indexing, indexable

from elmbench.core.arrays import Matrix
from elmbench.core.selection import best_point
from elmbench.engine import metrics
from elmbench.engine.calibration import Calibration
from elmbench.engine.cross_validation import CrossValidation, default_splits
from elmbench.engine.fitted import Fitted, rows_to_keep
from elmbench.engine.grid import Grid, Point
from elmbench.engine.problem import MultilabelCoding, Problem, ValueCoding
from elmbench.engine.splits import Split
from elmbench.estimators.base import Estimator
from elmbench.estimators.learner import Learner, Searches, check_targets, draws, is_list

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


class Search(Estimator):
    """Scores as `GridSearchCV` would, while the points of a layer share its sums and the sweep."""

    cv: Any
    scoring: Any
    random_state: Any

    SINGLE: ClassVar[type[Learner]]
    ALWAYS_REPORTED: ClassVar[tuple[str, ...]]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Scores every point, then fits the best to all rows. Rows with equal `groups` stay in one fold."""
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError(f"scoring must be one name or function, but is {self.scoring!r}.")
        given, own, rng = self._given_axes(), getattr(self, "params", None) or {}, draws(self.random_state)
        fixed = {name: value for name, value in self.get_params(deep=False).items() if name not in given}
        del fixed["cv"], fixed["scoring"]
        is_seed = isinstance(self.random_state, int | np.integer)
        single = self.SINGLE(**fixed | ({} if is_seed else {"random_state": rng.generator}))
        grid = single._grid(*({name: listed(axes[name]) for name in axes} for axes in (given, own)))
        searches, problem = single._searches(grid), single._read(X, y, sample_weight)
        check_targets(searches, problem)
        X, y = indexable(X, y if hasattr(y, "iloc") or hasattr(y, "tocsr") else np.asarray(y))
        splits = list_splits(self.cv, problem, y, groups, rng("splits"))
        validation = CrossValidation(
            problem, single._class_weights(), splits, rng, shares_centres=self.cv is None
        )

        points = Grid.of(**dict(zip([*given, *own], grid.axes.values(), strict=True))).points()
        if metric := engine_metric(self.scoring, problem):
            scores = metric_scores(metric, validation, searches, len(grid))
        else:
            scores = scorer_scores(
                check_scoring(single, self.scoring), validation, searches, single, points, X, y
            )
        if np.isnan(means := scores.mean(axis=1)).all():
            raise ValueError(
                "No grid point has a score on every split. Check that the scorer is defined on each test "
                "part, standardise the features, or try a smaller c."
            )
        best = int(best_point(means))
        winner = at_point(single, points[best])
        winner._fitted = Fitted.to(problem, validation.class_weight, *winner._point(), rng, validation.whole)

        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(
            {name: value for name, value in vars(winner).items() if name not in winner.get_params()}
        )
        self.best_estimator_, self.best_index_, self.best_score_ = winner, best, float(means[best])
        names = [
            name for name, values in (given | own).items() if name in self.ALWAYS_REPORTED or is_list(values)
        ]
        reported = [
            {name: point[name] for name in names if given.get(name, 0) is not None} for point in points
        ]
        self.cv_results_, self.n_splits_ = results_table(reported, scores), len(splits)
        self.best_params_ = reported[best]
        return self

    def _given_axes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.SINGLE.AXES if hasattr(self, name)}


def listed(values: Any) -> list[Any]:
    return [
        value.item() if isinstance(value, np.generic) else value
        for value in (values if is_list(values) else [values])
    ]


def at_point(single: Learner, point: Point) -> Learner:
    """A copy with these arguments, which keeps what it has read of `X` and `y`."""
    moved = copy(single)
    moved.__dict__.update({name: value for name, value in point.items() if name in single.AXES})
    if own := {name: value for name, value in point.items() if name not in single.AXES}:
        moved.__dict__["params"] = own
    return moved


def list_splits(cv: Any, problem: Problem, y: Any, groups: Any, rng: np.random.Generator) -> list[Split]:
    """Without the rows of weight zero."""
    has_classes, rows = problem.labels is not None, np.arange(len(problem.weights))
    if groups is not None and len(groups) != len(rows):
        raise ValueError(f"groups has {len(groups)} values, but needs one for each of {len(rows)} rows.")
    if cv is None:
        return default_splits(problem, groups, rng)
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


def engine_metric(scoring: Any, problem: Problem) -> str | None:
    if callable(scoring):
        return None
    metric = (VALUE_SCORERS if isinstance(problem.coding, ValueCoding) else CLASS_SCORERS).get(scoring)
    return None if isinstance(problem.coding, MultilabelCoding) and metric != "accuracy" else metric


def metric_scores(metric: str, validation: CrossValidation, searches: Searches, n_points: int) -> Matrix:
    """Shape (n_points, n_splits), with NaN where a point can't be solved."""
    problem, scores = validation.problem, np.full((n_points, len(validation.splits)), np.nan)
    if metric == "r2" and min(len(split.test) for split in validation.splits) < 2:
        raise ValueError("R² needs two rows in each test part. Pass scoring='neg_mean_squared_error'.")
    for split, fold, model, part in validation.parts(searches, wants_classes=problem.labels is not None):
        test = validation.splits[split].test
        for numbers, answers in model.outputs(fold, part):
            if len(numbers):
                predictions = answers if fold.wants_classes else problem.coding.decide(answers.mT)
                scores[numbers, split] = metrics.score(
                    metric, problem.targets[test], predictions, problem.weights[test]
                )
    return scores if metrics.METRICS[metric].higher_is_better else -scores


def scorer_scores(
    scorer: Any,
    validation: CrossValidation,
    searches: Searches,
    single: Learner,
    points: list[Point],
    *given: Any,
) -> Matrix:
    """Like `metric_scores`. The scorer gets a whole fitted model, and the test rows as the user passed them."""
    problem, scores = validation.problem, np.full((len(points), len(validation.splits)), np.nan)
    takes_weights = "sample_weight" in signature(getattr(scorer, "_score_func", scorer)).parameters
    for split, fold, model, part in validation.parts(searches, nest=False):
        rows = validation.splits[split]
        tested, weights = [_safe_indexing(one, rows.test) for one in given], problem.weights[rows.test]
        weighting = {"sample_weight": weights} if np.ptp(weights) and takes_weights else {}
        kept = rows_to_keep(problem.restricted(rows.train), model, part)
        calibration = Calibration(kept, validation.class_weight, [(model, part)], validation.rng)
        for number, network in model.networks(fold, part):
            candidate = at_point(single, points[number])
            candidate._fitted = Fitted(calibration, number, network)
            scores[number, split] = scorer(candidate, *tested, **weighting)
    return scores


def results_table(points: list[Point], scores: Matrix) -> dict[str, Any]:
    """In the form of `GridSearchCV.cv_results_`."""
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
