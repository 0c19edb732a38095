"""Every metric, for many grid points and many weightings of the rows at once.

Each metric is built from ratios of two sums over the test rows: one ratio, or one for each class or output.
A `Tally` holds each row's share of those sums, so a fold, a whole run and a resample are scored alike.
Scores are in scikit-learn's units: accuracy is a fraction.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Labels, Matrix, Vector, blocks

Tests = Sequence[tuple[Indices, NDArray[Any]]]  # each split's test rows, and what every point says of them
TIE = 1e-9


@dataclass(frozen=True)
class Metric:
    task: str  # "classification" or "regression"
    needs: str = "predictions"  # or "outputs": a number for each class, and not only the winning class
    higher_is_better: bool = True
    transform: Callable[[Matrix], Matrix] = np.asarray  # from each ratio to the score that is averaged


METRICS = {
    "accuracy": Metric("classification"),
    "balanced_accuracy": Metric("classification"),
    "macro_f1": Metric("classification"),
    "g_mean": Metric("classification", transform=np.log),
    "roc_auc": Metric("classification", needs="outputs"),
    "r2": Metric("regression", transform=lambda ratio: 1 - ratio),
    "rmse": Metric("regression", higher_is_better=False, transform=np.sqrt),
    "mae": Metric("regression", higher_is_better=False),
}


@dataclass(frozen=True, eq=False)
class Ratio:
    """Each row's share of a numerator and a denominator."""

    numerators: Matrix  # shape (n_rows, n_points)
    denominators: Matrix  # shape (n_rows, n_points), or (n_rows, 1) where all points share it
    rows: Indices | slice  # the rows that have a share of the numerator
    is_over_all_rows: bool = False  # the other rows have a share of the denominator too

    def sums(self, weights: Matrix) -> tuple[Matrix, Matrix]:
        own = weights[:, self.rows]
        denominators = (weights if self.is_over_all_rows else own) @ self.denominators
        return (own @ self.numerators).astype(float), denominators.astype(float)

    def of(self, points: Indices) -> "Ratio":
        is_shared = self.denominators.shape[1] == 1
        denominators = self.denominators if is_shared else self.denominators[:, points]
        return replace(self, numerators=self.numerators[:, points], denominators=denominators)


@dataclass(frozen=True, eq=False)
class Tally:
    """All the test predictions of each row, for each grid point."""

    metric: str
    ratios: list[Ratio]
    n_tests: Vector  # how often each row was tested

    @property
    def n_points(self) -> int:
        return self.ratios[0].numerators.shape[1]

    def merit(self, weights: Matrix) -> Matrix:
        return merit(self.metric, self.score(weights))

    def of(self, points: Indices) -> "Tally":
        return replace(self, ratios=[ratio.of(points) for ratio in self.ratios])

    def score(self, weights: Matrix | None = None) -> Matrix:
        """Shape (n_weightings, n_points), for `weights` of shape (n_weightings, n_rows)."""
        weights = np.ones((1, len(self.n_tests)), np.float32) if weights is None else weights
        return combine(self.metric, (ratio.sums(weights) for ratio in self.ratios))


def merit(metric: str, scores: Matrix) -> Matrix:
    """Scores of which the highest is the best. Errors count by their ratio, so ties don't depend on the unit."""
    with np.errstate(divide="ignore"):
        return scores if METRICS[metric].higher_is_better else -np.log(scores)


def combine(metric: str, sums: Iterable[tuple[Matrix, Matrix]]) -> Matrix:
    """The score from each ratio's numerator and denominator. A class without rows doesn't count."""
    total: Any = 0.0
    n_present: Any = 0
    with np.errstate(divide="ignore", invalid="ignore"):
        for numerator, denominator in sums:
            is_present, ratio = denominator > 0, numerator / denominator
            if metric == "r2":  # as in scikit-learn, a constant target scores 1 if it is met and 0 if not
                ratio = np.where(is_present, ratio, np.sign(numerator))
                is_present = np.ones_like(is_present)
            total = total + np.where(is_present, METRICS[metric].transform(ratio), 0)
            n_present = n_present + is_present
        return np.exp(total / n_present) if metric == "g_mean" else total / n_present


def score(
    metric: str, truth: NDArray[Any], predictions: NDArray[Any], weights: Vector | None = None
) -> Vector:
    """Each point's score on one test set. `predictions` has the shape (n_points, n_rows[, n_outputs]).

    Classes are 0 … C − 1. `roc_auc` takes an output for each class or, of two classes, for the second.
    """
    if metric == "accuracy" and weights is None and truth.ndim == 1:
        return np.count_nonzero(predictions == truth.astype(predictions.dtype), axis=1) / len(truth)
    counted = tally(metric, truth, [(np.arange(len(truth)), predictions)], weights)
    return counted.score(None if weights is None else weights[None])[0]


def tally(
    metric: str, truth: NDArray[Any], tests: Tests, weights: Vector | None = None, own_means: bool = False
) -> Tally:
    """R² compares with the mean of all tested rows or, under `own_means`, with the mean of each test set.

    `weights` serve that mean and the ranks of ROC AUC. They enter the sums through `Tally.score`.
    """
    tested = np.concatenate([rows for rows, _ in tests])
    n_tests = np.bincount(tested, minlength=len(truth)).astype(np.float32)
    weights = np.ones(len(truth)) if weights is None else weights
    if METRICS[metric].task == "regression":
        columns = truth.reshape(len(truth), -1).T.astype(float)
        ratios = []
        for output, column in enumerate(columns):
            of_output = [(rows, np.atleast_3d(predicted)[..., output]) for rows, predicted in tests]
            ratios.append(_error_ratio(metric, column, of_output, n_tests, weights, own_means))
    elif metric == "roc_auc":
        ratios = [_ranking_ratio(truth, tests, weights)]
    else:
        ratios = _class_ratios(metric, truth, tests, n_tests)
    return Tally(metric, ratios, n_tests)


def _row_sums(n_rows: int, tests: Tests, share: Callable[[Indices, Any], Any], dtype: type) -> NDArray[Any]:
    """`share` gives shape (n_points, n_test) for one test set. Its sums have shape (n_rows, n_points)."""
    sums: NDArray[Any] = np.zeros((n_rows, len(tests[0][1])), dtype)
    for rows, predicted in tests:
        for block in blocks(len(rows), 32 * len(predicted)):  # transposing is quick within the cache
            sums[rows[block]] += share(rows[block], predicted[:, block]).T
    return sums


def _class_ratios(metric: str, truth: Labels, tests: Tests, n_tests: Vector) -> list[Ratio]:
    """Counts are whole numbers, so their sums in float32 are exact in any order and ties stay ties."""

    def counts(share: Callable[[Indices, Any], Any]) -> Matrix:
        return _row_sums(len(truth), tests, share, np.min_scalar_type(len(tests)).type).astype(np.float32)

    def is_right(rows: Indices, predicted: NDArray[Any]) -> NDArray[np.bool_]:
        equal = predicted == truth[rows].astype(predicted.dtype)
        return equal.all(axis=2) if equal.ndim == 3 else equal

    hits = counts(is_right)
    if metric == "accuracy":
        return [Ratio(hits, n_tests[:, None], slice(None))]
    ratios = []
    for label in range(int(max(truth.max(), *(predicted.max(initial=0) for _, predicted in tests))) + 1):
        rows = np.flatnonzero(truth == label)
        if metric == "macro_f1":
            called = counts(lambda _, predicted, label=label: predicted == label)  # type: ignore[misc]
            called[rows] += n_tests[rows, None]
            called = called.astype(np.min_scalar_type(2 * len(tests)))
            ratios.append(Ratio(2 * hits[rows], called, rows, True))
        else:
            ratios.append(Ratio(hits[rows], n_tests[rows, None], rows))
    return ratios


def _error_ratio(
    metric: str, truth: Vector, tests: Tests, n_tests: Vector, weights: Vector, own_means: bool
) -> Ratio:
    loss = np.abs if metric == "mae" else np.square
    errors = _row_sums(len(truth), tests, lambda rows, predicted: loss(predicted - truth[rows]), float)
    if metric != "r2":
        return Ratio(errors, n_tests[:, None], slice(None))
    spread = np.zeros(len(truth))
    for rows in [rows for rows, _ in tests] if own_means else [np.flatnonzero(n_tests)]:
        shifted = truth[rows] - truth[rows[0]]  # so that a constant target has no spread at all
        deviations = (shifted - np.average(shifted, weights=weights[rows])) ** 2
        spread[rows] += deviations if own_means else deviations * n_tests[rows]
    return Ratio(errors, spread[:, None], slice(None))


def _ranking_ratio(truth: Labels, tests: Tests, weights: Vector) -> Ratio:
    """Outputs are compared only within a test set, since each has its own fitted model."""
    ranked = [(rows, outputs) for rows, outputs in tests if np.ptp(truth[rows[weights[rows] > 0]])]
    n_ranked = np.zeros((len(truth), 1))
    shares = np.zeros((len(truth), len(tests[0][1])))
    for rows, outputs in ranked:
        n_ranked[rows] += 1
        shares[rows] += _auc_shares(truth[rows], outputs, weights[rows]).T
    return Ratio(shares, n_ranked, slice(None))


def _auc_shares(truth: Labels, outputs: Matrix, weights: Vector) -> Matrix:
    """Values for each point and row whose weighted mean is the AUC, averaged over each class against the rest.

    A row's value is the AUC plus the row's influence on it, which follows from the share of the other side
    that it is ranked correctly against. Other weights thus give their own AUC to first order.
    """
    outputs = np.atleast_3d(outputs)
    classes = [1] if outputs.shape[2] <= 2 else list(np.unique(truth[weights > 0]))
    shares = np.zeros(outputs.shape[:2])
    for label in classes:
        inside = truth == label
        sides = [(side, weights[side] / weights[side].sum()) for side in (inside, ~inside)]
        for point, values in enumerate(outputs[..., min(label, outputs.shape[2] - 1)]):
            levels = np.unique(values, return_inverse=True)[1]
            own_mass, rest_mass = (np.bincount(levels[side], mass, len(values)) for side, mass in sides)
            beaten = (np.cumsum(rest_mass) - rest_mass / 2)[levels[inside]]
            beaten_by = 1 - (np.cumsum(own_mass) - own_mass / 2)[levels[~inside]]
            auc = np.average(beaten, weights=weights[inside])
            shares[point, inside] += auc + (beaten - auc) * weights.sum() / weights[inside].sum()
            shares[point, ~inside] += auc + (beaten_by - auc) * weights.sum() / weights[~inside].sum()
    return shares / len(classes)


def best_point(scores: NDArray[np.floating]) -> Indices:
    """Along the last axis, the first point within `TIE` of the best. NaN marks a point that can't win.

    Grids list each argument in rising order, `c` slowest, so a tie goes to the smallest `c`: the strongest
    penalty.
    """
    best = np.fmax.reduce(scores, axis=-1, keepdims=True)
    return np.argmax(scores >= best - TIE, axis=-1)
