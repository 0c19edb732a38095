"""The rows to learn from, and their weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elmbench.core.adaptive.columns import Layout
from elmbench.core.arrays import Indices, Labels, Matrix, Vector
from elmbench.core.distinct import Features
from elmbench.engine.coding import ClassCoding, MultilabelCoding, ValueCoding
from elmbench.engine.grid import Point

CLASS_SIZE = "class_size"  # each row weighs 1 / the size of its class (Zong, Huang and Chen, 2013)

Coding = ClassCoding | MultilabelCoding | ValueCoding
ClassWeight = Vector | str | None  # a weight for each class, or one of `BALANCED`
# As "balanced", but the probabilities are those of the real classes.
BALANCED_DECISIONS = "balanced_decisions"
BALANCED = ("balanced", BALANCED_DECISIONS)


@dataclass(frozen=True, eq=False)
class Problem:
    """A row counts as often as its weight says. With weight zero it takes no part, so a fold needs no copy."""

    features: Features
    targets: NDArray[Any]  # class numbers, or a column for each label or numeric target
    coding: Coding
    weights: Vector
    groups: NDArray[Any] | None = None  # rows with equal values must be held out together
    times: NDArray[Any] | None = None  # rows must be predicted from earlier ones
    layout: Layout | None = None  # of features that are a table as it was read, for the fitters that take one

    @cached_property
    def rows(self) -> Indices:
        """The rows that take part."""
        return np.flatnonzero(self.weights)

    @property
    def labels(self) -> Labels | None:
        """The class of every row, if there is one class a row."""
        return self.targets if isinstance(self.coding, ClassCoding) else None

    def taking_part(self) -> tuple[Features, NDArray[Any], Vector]:
        """Returns the features, targets and weights of `rows`. A single numeric target comes as a vector."""
        rows = slice(None) if len(self.rows) == len(self.weights) else self.rows
        targets = self.targets[rows, 0] if self.targets.shape[1:] == (1,) else self.targets[rows]
        return self.features[rows], targets, self.weights[rows]

    def columns(self, rows: Indices) -> Matrix:
        """Returns these rows of `Z`."""
        return self.coding.columns(self.targets[rows])

    def subset(self, rows: Indices) -> "Problem":
        """Returns a copy that holds only these rows."""
        groups, times = (None if values is None else values[rows] for values in (self.groups, self.times))
        features, targets = self.features[rows], self.targets[rows]
        return Problem(features, targets, self.coding, self.weights[rows], groups, times, self.layout)

    def joined(self, later: "Problem") -> "Problem":
        """Returns these rows followed by those of a stream's later batch."""
        parts = [self.features, later.features]
        is_sparse = any(map(sparse.issparse, parts))
        features = sparse.csr_array(sparse.vstack(parts)) if is_sparse else np.vstack(parts)
        targets = np.concatenate([self.targets, later.targets])
        return Problem(features, targets, self.coding, np.concatenate([self.weights, later.weights]))

    def weighted(self, factors: Vector) -> "Problem":
        return replace(self, weights=self.weights * factors)

    def restricted(self, rows: Indices) -> "Problem":
        """Each row counts as often as `rows` names it."""
        return self.weighted(np.bincount(rows, minlength=len(self.weights)).astype(np.float64))

    def class_weighted(self, class_weight: ClassWeight) -> "Problem":
        """Under "balanced" every class gets the same total weight, and the total over all rows stays."""
        if class_weight is None:
            return self
        if isinstance(class_weight, str):
            sums = np.bincount(self.targets, self.weights)
            class_weight = sums.sum() / (np.count_nonzero(sums) * np.where(sums > 0, sums, 1.0))
        return self.weighted(class_weight[self.targets])


def asks_for_residuals(rule: Any) -> bool:
    """Returns whether the weights are a function with a parameter called `residuals`."""
    return callable(rule) and "residuals" in signature(rule).parameters


def reweighted(train: Problem, rule: Any, arguments: Point) -> Problem:
    """Returns the rows under a model's weights.

    `rule` is `CLASS_SIZE`, or the user's function from the features and targets to weights.
    """
    if isinstance(rule, str):
        sizes = np.bincount(train.targets, train.weights)
        return train.class_weighted(1 / np.where(sizes > 0, sizes, 1.0))
    features, targets, weights = train.taking_part()
    factors = np.asarray(rule(features, targets, **arguments), dtype=np.float64)
    are_usable = np.isfinite(factors).all() and (factors >= 0).all() and factors.any()
    if factors.shape != weights.shape or not are_usable:
        raise ValueError(
            f"row weights must be {len(weights)} finite numbers, none negative and not all zero."
        )
    combined = np.zeros(len(train.weights))
    combined[train.rows] = weights * factors
    return replace(train, weights=combined)
