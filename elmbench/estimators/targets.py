"""The three kinds of `y`. Each gives the rows of `Z`, as `core.summary` calls it, and reads the outputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from elmbench.core.arrays import Indices, Labels, Matrix, Vector
from elmbench.core.calibration import fit_sharpness, mean_leverage, output_products
from elmbench.core.summary import Summary
from elmbench.core.training import indicators, signs


@dataclass(frozen=True, eq=False)
class ClassCoding:
    """One class a row. `Z` is the 0/1 targets."""

    n_classes: int

    @property
    def n_groups(self) -> int:
        """How many leading columns of `Z` divide the rows into groups, for the scatters."""
        return self.n_classes

    def columns(self, values: NDArray[Any]) -> Matrix:
        return indicators(values, self.n_classes)

    def matrix(self, sums: Vector) -> Matrix:
        """Turns `Z` into the targets, given the weighted sums of its columns."""
        return signs(self.n_classes)

    def decide(self, outputs: Matrix) -> Labels:
        return outputs.argmax(axis=-1)

    def sharpness(self, summary: Summary, weights: Matrix, coding: Matrix) -> Vector:
        counts = summary.class_weights
        leverage = mean_leverage(summary, weights, coding, counts.sum())
        return np.array([fit_sharpness(*output_products(summary, weights), counts, coding, leverage)])

    def probabilities(self, logits: Matrix) -> Matrix:
        return softmax(logits, axis=1)


class UngroupedCoding:
    """Rows without a class. `Z` is a column of ones, then the values."""

    n_groups = 1

    def columns(self, values: NDArray[Any]) -> Matrix:
        return np.column_stack([np.ones(len(values)), values])


class MultilabelCoding(UngroupedCoding):
    """Any number of labels a row, each a problem of two classes."""

    def matrix(self, sums: Vector) -> Matrix:
        return np.vstack([np.full(len(sums) - 1, -1.0), 2 * np.eye(len(sums) - 1)])

    def decide(self, outputs: Matrix) -> Labels:
        return (outputs > 0).astype(np.intp)

    def sharpness(self, summary: Summary, weights: Matrix, coding: Matrix) -> Vector:
        sums, squares = output_products(summary, weights)
        leverage = mean_leverage(summary, weights, coding, summary.class_weights[0])
        without_and_with = np.array([[1.0, -1.0], [0.0, 1.0]])
        return np.array(
            [
                fit_sharpness(
                    np.outer(without_and_with @ sums[[0, label + 1], label], [0.0, 1.0]),
                    np.diag([0.0, squares[label, label]]),
                    without_and_with @ summary.class_weights[[0, label + 1]],
                    np.array([[0.0, -1.0], [0.0, 1.0]]),
                    leverage,
                )
                for label in range(len(squares))
            ]
        )

    def probabilities(self, logits: Matrix) -> Matrix:
        return expit(logits.clip(-36, 36))  # beyond that, rounding would claim certainty


@dataclass(frozen=True, eq=False)
class ValueCoding(UngroupedCoding):
    """Numbers, taken from an `origin` near their mean so that a large offset costs no digits."""

    origin: Vector
    centred: bool
    flat: bool  # y has one dimension

    def columns(self, values: NDArray[Any]) -> Matrix:
        return super().columns(values - self.origin)

    def shift(self, sums: Vector) -> Vector:
        """From the origin to the intercept."""
        return sums[1:] / sums[0] if self.centred else -self.origin

    def matrix(self, sums: Vector) -> Matrix:
        return np.vstack([-self.shift(sums), np.eye(len(self.origin))])


Coding = ClassCoding | MultilabelCoding | ValueCoding


@dataclass(frozen=True, eq=False)
class Targets:
    """`Z`, computed on demand."""

    coding: Coding
    values: NDArray[Any]  # class numbers, or a column for each label or output

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Indices, /) -> Matrix:
        return self.coding.columns(self.values[rows])


@dataclass(frozen=True, eq=False)
class Calibration:
    """Fitted when probabilities are first asked for, so that `fit` doesn't pay for it."""

    coding: ClassCoding | MultilabelCoding
    summary: Summary
    weights: Matrix
    matrix: Matrix  # from Z to the targets that the weights were fitted to

    @cached_property
    def sharpness(self) -> Vector:
        return self.coding.sharpness(self.summary, self.weights, self.matrix)

    def probabilities(self, outputs: Matrix) -> Matrix:
        return self.coding.probabilities(outputs * self.sharpness)
