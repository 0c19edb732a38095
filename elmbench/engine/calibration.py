"""Class probabilities as `softmax(sharpness · outputs)`, which never changes the winning class.

The sharpness is fitted to outputs on rows that the model did not train on. With few rows these come from
cross-validation. With many, a row has little say in its own output, and that share is estimated and taken out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, softmax

from elmbench.core.arrays import Indices, Labels, Matrix, Vector
from elmbench.core.training import indicators
from elmbench.engine.cross_validation import CrossValidation, default_splits
from elmbench.engine.grid import Grid
from elmbench.engine.models import Model
from elmbench.engine.network import Network
from elmbench.engine.problem import ClassCoding, ClassWeight, Problem

ENOUGH_ROWS = 1000  # held out, to fit one number
LOG_RANGE = 7.0  # the sharpness stays within a factor of e⁷ of the outputs' own scale
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over [0, 1) without a random generator


@dataclass(frozen=True, eq=False)
class KeptRows:
    """A copy of the training rows or, beyond `capacity`, an even sample of them that batches don't affect."""

    problem: Problem
    positions: Indices  # among all the rows seen
    n_seen: int
    capacity: int

    @classmethod
    def of(cls, problem: Problem, capacity: int, n_before: int = 0) -> "KeptRows":
        positions = n_before + np.arange(len(problem.rows))
        kept = cls._chosen(positions, capacity)
        return cls(subset(problem, problem.rows[kept]), positions[kept], n_before + len(positions), capacity)

    @property
    def is_complete(self) -> bool:
        return len(self.positions) == self.n_seen

    def extended(self, problem: Problem) -> "KeptRows":
        more = KeptRows.of(problem, self.capacity, self.n_seen)
        positions = np.concatenate([self.positions, more.positions])
        kept = self._chosen(positions, self.capacity)
        return KeptRows(
            subset(joined(self.problem, more.problem), kept), positions[kept], more.n_seen, self.capacity
        )

    @staticmethod
    def _chosen(positions: Indices, capacity: int) -> Indices:
        if len(positions) <= capacity:
            return np.arange(len(positions))
        return np.sort(np.argpartition(positions * GOLDEN % 1, capacity)[:capacity])


def subset(problem: Problem, rows: Indices) -> Problem:
    return Problem(problem.features[rows], problem.targets[rows], problem.coding, problem.weights[rows])


def joined(first: Problem, second: Problem) -> Problem:
    parts = [first.features, second.features]
    features = (
        sparse.csr_array(sparse.vstack(parts)) if any(map(sparse.issparse, parts)) else np.vstack(parts)
    )
    targets, weights = (
        np.concatenate([first.targets, second.targets]),
        np.concatenate([first.weights, second.weights]),
    )
    return Problem(features, targets, first.coding, weights)


@dataclass(frozen=True, eq=False)
class Calibration:
    """For every point of one grid on the same rows. It is fitted when probabilities are first asked for."""

    kept: KeptRows
    class_weight: ClassWeight
    searches: Sequence[tuple[Model, Grid]]
    rng: Callable[..., np.random.Generator]

    def sharpness(self, number: int, network: Network) -> Vector:
        """Of the point with this number, whose fit to all the rows is `network`."""
        if self.kept.is_complete:
            problem, outputs = self._cross_validated[0], self._cross_validated[1].get(number)
        else:
            problem = self.kept.problem.class_weighted(self.class_weight)
            outputs = network.left_out_outputs(
                problem.features, problem.columns(problem.rows), self.kept.n_seen
            )
        if outputs is None or not np.isfinite(outputs).all():  # too few rows to hold any out
            return np.ones(1)
        if isinstance(problem.coding, ClassCoding):
            return np.array([fit_sharpness(outputs, problem.targets, problem.weights)])
        each = zip(outputs.T, problem.targets.T.astype(np.intp), strict=True)
        return np.array(
            [fit_sharpness(np.outer(one, [0, 1]), labels, problem.weights) for one, labels in each]
        )

    @cached_property
    def _cross_validated(self) -> tuple[Problem, dict[int, Matrix]]:
        """The held-out rows, and each point's outputs on them."""
        problem = as_observations(self.kept.problem, self.kept.capacity)
        try:
            splits = default_splits(problem, None, np.random.default_rng(0))
        except ValueError:
            return problem, {}
        ends = np.cumsum([len(split.test) for split in splits])
        splits = splits[: np.searchsorted(ends, ENOUGH_ROWS) + 1]
        # A training part gets the weight of all the rows, so that a penalty shrinks its outputs no further.
        heavier = problem.weighted(
            np.full(len(problem.weights), ends[-1] / np.mean([len(s.train) for s in splits]))
        )
        outputs: dict[int, Matrix] = {}
        for split, fold, model, part in CrossValidation(heavier, self.class_weight, splits, self.rng).parts(
            self.searches
        ):
            rows = slice(ends[split] - len(splits[split].test), ends[split])
            for numbers, answers in model.outputs(fold, part):
                for number, found in zip(numbers, answers, strict=True):
                    outputs.setdefault(number, np.full((ends[len(splits) - 1], len(found)), np.nan))[rows] = (
                        found.T
                    )
        tested = np.concatenate([split.test for split in splits])
        return subset(problem.class_weighted(self.class_weight), tested), outputs


def as_observations(problem: Problem, most_rows: int) -> Problem:
    """Whole weights become repeated rows, and the rows get an order that their given one doesn't affect."""
    rows, weights = np.arange(len(problem.weights)), problem.weights
    if (weights % 1 == 0).all():
        counts = np.ceil(weights / max(1.0, weights.sum() / most_rows)).astype(np.intp)
        rows, weights = rows.repeat(counts), (weights / counts).repeat(counts)
    direction = np.random.default_rng(0).standard_normal(problem.features.shape[1])
    order = np.lexsort(((problem.features @ direction)[rows], *np.atleast_2d(problem.targets[rows].T)))
    return replace(subset(problem, rows[order]), weights=weights[order])


def fit_sharpness(outputs: Matrix, labels: Labels, weights: Vector) -> float:
    """The factor with the least log loss. Platt's smoothing caps the targets of n rows at (n + 1)/(n + 2)."""
    n_classes = outputs.shape[1]
    outputs = outputs - outputs.mean(axis=1, keepdims=True)
    scale = float(np.median(np.abs(outputs))) or float(np.abs(outputs).max()) or 1.0
    doubt = 1 / (np.bincount(labels)[labels, None] + 2)
    targets = np.where(indicators(labels, n_classes), 1 - doubt, doubt / (n_classes - 1))

    def slope(log_sharpness: float) -> float:
        errors = softmax(outputs * (np.exp(log_sharpness) / scale), axis=1) - targets
        return float(weights @ (errors * outputs).sum(axis=1))

    if slope(-LOG_RANGE) >= 0:
        return float(np.exp(-LOG_RANGE) / scale)
    return float(np.exp(LOG_RANGE if slope(LOG_RANGE) <= 0 else brentq(slope, -LOG_RANGE, LOG_RANGE)) / scale)


def probabilities(outputs: Matrix, sharpness: Vector, is_multilabel: bool) -> NDArray[Any]:
    if is_multilabel:
        return expit((outputs * sharpness).clip(-36, 36))  # beyond that, rounding would claim certainty
    return softmax(outputs * sharpness, axis=1)
