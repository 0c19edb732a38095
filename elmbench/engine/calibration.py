"""Class probabilities as `softmax(sharpness · outputs + offsets)`.

Both are fitted to outputs on rows that the model did not train on. These come from cross-validation, which keeps
groups, copies and time order. Among many independent rows each has little say in its own output, and then that
share is estimated and taken out, or the solver knows it. The offsets take class weights out of the
probabilities, and are zero otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import log_softmax, softmax

from elmbench.core.arrays import Indices, Labels, Matrix, Vector
from elmbench.core.threads import one_thread
from elmbench.core.training import indicators
from elmbench.engine.copies import first_copies, row_hashes
from elmbench.engine.cross_validation import CrossValidation
from elmbench.engine.fitters import Search
from elmbench.engine.network import Network
from elmbench.engine.problem import BALANCED_DECISIONS, ClassWeight, Problem
from elmbench.engine.seeds import Seeds
from elmbench.engine.splits import Split, default_splits

KEPT_ROWS = 4000  # or four for each unit, if that is more
ENOUGH_UNITS = 1000  # held-out rows or groups, to fit the sharpness
ENOUGH_OF_A_CLASS = 100  # held-out rows, to fit that class's offset
LOG_RANGE = 7.0  # the sharpness stays within a factor of e⁷ of the outputs' own scale
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over [0, 1) without a random generator


@dataclass(frozen=True, eq=False)
class KeptRows:
    """A copy of the training rows or, beyond `capacity`, an even sample of them that batches don't affect."""

    problem: Problem
    positions: Indices  # among all the rows seen
    n_seen: int
    n_copies: int  # of the rows seen, those that copy an earlier row of their batch
    capacity: int

    @classmethod
    def of(cls, problem: Problem, capacity: int, n_before: int = 0) -> "KeptRows":
        positions = n_before + np.arange(len(problem.rows))
        kept, n_seen = cls._chosen(positions, capacity), n_before + len(positions)
        n_copies = count_copies(problem) if n_seen > capacity and problem.labels is not None else 0
        return cls(problem.subset(problem.rows[kept]), positions[kept], n_seen, n_copies, capacity)

    @property
    def is_complete(self) -> bool:
        return len(self.positions) == self.n_seen

    def extended(self, problem: Problem) -> "KeptRows":
        more = KeptRows.of(problem, self.capacity, self.n_seen)
        positions = np.concatenate([self.positions, more.positions])
        kept = self._chosen(positions, self.capacity)
        rows = self.problem.joined(more.problem).subset(kept)
        return KeptRows(rows, positions[kept], more.n_seen, self.n_copies + more.n_copies, self.capacity)

    @staticmethod
    def _chosen(positions: Indices, capacity: int) -> Indices:
        if len(positions) <= capacity:
            return np.arange(len(positions))
        return np.sort(np.argpartition(positions * GOLDEN % 1, capacity)[:capacity])


@dataclass(frozen=True, eq=False)
class Calibration:
    """Serves every point of some searches on the same rows. It is fitted when probabilities are first asked for."""

    kept: KeptRows
    class_weight: ClassWeight
    searches: Sequence[Search]  # their points have distinct numbers
    rng: Seeds

    @classmethod
    def of(
        cls, problem: Problem, class_weight: ClassWeight, searches: Sequence[Search], rng: Seeds
    ) -> "Calibration":
        """Keeps a sample of the rows if a row's share in its own output can be estimated, and otherwise all."""
        can_estimate = problem.groups is None and problem.times is None
        n_units = 0
        for fitter, grid in searches:
            can_estimate &= fitter.keeps_summary and not removes_weights(class_weight, (fitter, grid))
            n_hidden = max(filter(None, grid.axes.get("n_hidden", [])), default=0)
            n_units = max(n_units, n_hidden * max(grid.axes.get("n_layers", [1])))
        capacity = max(KEPT_ROWS, 4 * n_units, 0 if can_estimate else len(problem.rows))
        return cls(KeptRows.of(problem, capacity), class_weight, searches, rng)

    def fit(self, number: int, network: Network) -> tuple[Vector, Vector | float]:
        """Returns the sharpness and offsets of the point with this number, whose fit to all rows is `network`."""
        outputs: Matrix | None
        if network.held_out is not None and len(network.held_out) == len(self.kept.positions):
            rows = np.flatnonzero(~np.isnan(network.held_out[:, 0]))
            problem, outputs = self.kept.problem.subset(rows), network.held_out[rows]
        elif self.kept.is_complete:
            problem, outputs = self._cross_validated[0], self._cross_validated[1].get(number)
        else:
            problem, n_independent = self.kept.problem, self.kept.n_seen - self.kept.n_copies
            outputs = network.left_out_outputs(problem.features, problem.columns(problem.rows), n_independent)
        if outputs is None or not np.isfinite(outputs).all():  # too few rows to hold any out
            return np.ones(1), 0.0
        if problem.labels is None:  # several labels a row, each a problem of two classes
            each = zip(outputs.T, problem.targets.T.astype(np.intp), strict=True)
            fits = [fit_softmax(np.outer(column, [0, 1]), labels, problem.weights) for column, labels in each]
            return np.concatenate([sharpness for sharpness, _ in fits]), 0.0
        own = next(search for search in self.searches if number in search[1].numbers)
        if removes_weights(self.class_weight, own):
            return fit_softmax(outputs, problem.labels, problem.weights, with_offsets=True)
        return fit_softmax(outputs, problem.labels, problem.class_weighted(self.class_weight).weights)

    @cached_property
    def _cross_validated(self) -> tuple[Problem, dict[int, Matrix]]:
        """The held-out rows, and each point's outputs on them."""
        problem = as_observations(self.kept.problem, self.kept.capacity)
        try:
            splits = self._enough(default_splits(problem, np.random.default_rng(0)), problem)
        except ValueError:
            return problem, {}
        # A training part gets the weight of all the rows, so that a penalty shrinks its outputs no further.
        factor = len(problem.rows) / np.mean([len(split.train) for split in splits])
        heavier = problem.weighted(np.full(len(problem.weights), factor))
        starts = np.cumsum([0, *(len(split.test) for split in splits)])
        outputs: dict[int, Matrix] = {}
        validation = CrossValidation(heavier, self.class_weight, splits, self.rng)
        for split, numbers, answers in validation.search(self.searches):
            for number, found in zip(numbers, answers, strict=True):
                of_point = outputs.setdefault(number, np.full((starts[-1], len(found)), np.nan))
                of_point[starts[split] : starts[split + 1]] = found.T
        return problem.subset(np.concatenate([split.test for split in splits])), outputs

    def _enough(self, splits: list[Split], problem: Problem) -> list[Split]:
        """Returns as many of the first splits as hold out enough rows."""
        has_offsets = any(removes_weights(self.class_weight, search) for search in self.searches)
        for count in range(1, len(splits)):
            rows = np.concatenate([split.test for split in splits[:count]])
            n_units = len(rows if problem.groups is None else np.unique(problem.groups[rows]))
            lacks_a_class = has_offsets and problem.columns(rows).sum(axis=0).min() < ENOUGH_OF_A_CLASS
            if n_units >= ENOUGH_UNITS and not lacks_a_class:
                return splits[:count]
        return splits


def removes_weights(class_weight: ClassWeight, search: Search) -> bool:
    """Returns whether the classes are weighted for the decision alone, and not for the probabilities."""
    if class_weight is None:
        return search[0].balances_classes
    return isinstance(class_weight, str) and class_weight == BALANCED_DECISIONS


def projection(problem: Problem) -> Vector:
    """Returns a number for each row, which differs between rows that have different features."""
    direction = np.random.default_rng(0).standard_normal(problem.features.shape[1:])
    with one_thread(True):  # or the BLAS's threads would spin afterwards, on the cores that the fit needs
        return problem.features @ direction.astype(np.result_type(problem.features.dtype, np.float32))


def count_copies(problem: Problem) -> int:
    """Counts the rows that copy an earlier one. The exact rule is spared where hardly any rows are equal."""
    if len(np.unique(projection(problem)[problem.rows])) > 0.95 * len(problem.rows):
        return 0
    return len(problem.rows) - len(np.unique(first_copies(*problem.taking_part()[:2])))


def as_observations(problem: Problem, most_rows: int) -> Problem:
    """Turns whole weights into repeated rows, and puts the rows in an order that their given one doesn't affect."""
    rows, weights = np.arange(len(problem.weights)), problem.weights
    if (weights % 1 == 0).all():
        counts = np.ceil(weights / max(1.0, weights.sum() / most_rows)).astype(np.intp)
        rows, weights = rows.repeat(counts), (weights / counts).repeat(counts)
    keys = row_hashes(problem.features) if problem.layout else projection(problem)  # a table may have gaps
    order = np.lexsort((keys[rows], *np.atleast_2d(problem.targets[rows].T)))
    return replace(problem.subset(rows[order]), weights=weights[order])


def fit_softmax(
    outputs: Matrix, labels: Labels, weights: Vector, with_offsets: bool = False
) -> tuple[Vector, Vector | float]:
    """Returns the sharpness and the offsets with the least log loss.

    Platt's smoothing caps the targets of a class of n rows at (n + 1)/(n + 2).
    """
    n_classes, shares = outputs.shape[1], weights / weights.sum()
    outputs = outputs - outputs.mean(axis=1, keepdims=True)
    scale = float(np.median(np.abs(outputs))) or float(np.abs(outputs).max()) or 1.0
    outputs = outputs / scale
    doubt = 1 / (np.bincount(labels)[labels, None] + 2)
    targets = np.where(indicators(labels, n_classes), 1 - doubt, doubt / (n_classes - 1))

    def slope(log_sharpness: float) -> float:
        errors = softmax(outputs * np.exp(log_sharpness), axis=1) - targets
        return float(shares @ (errors * outputs).sum(axis=1))

    def loss_and_gradient(values: Vector) -> tuple[float, Vector]:
        logarithms = log_softmax(values[0] * outputs + values[1:], axis=1)
        errors = shares[:, None] * (np.exp(logarithms) - targets)
        gradient = np.r_[np.vdot(errors, outputs), errors.sum(axis=0)]
        return -shares @ (targets * logarithms).sum(axis=1), gradient

    if with_offsets:
        bounds = [np.exp([-LOG_RANGE, LOG_RANGE]), *[(None, None)] * n_classes]
        start = np.r_[np.exp(-LOG_RANGE), np.log(shares @ targets)]
        best = minimize(loss_and_gradient, start, jac=True, bounds=bounds, tol=1e-12).x
        return best[:1] / scale, best[1:]
    if slope(-LOG_RANGE) >= 0:
        return np.exp([-LOG_RANGE]) / scale, 0.0
    return np.exp([LOG_RANGE if slope(LOG_RANGE) <= 0 else brentq(slope, -LOG_RANGE, LOG_RANGE)]) / scale, 0.0
