"""The three kinds of target: one class a row, several labels a row, and numbers.

Each coding turns the target into the columns `Z` of `core.summary`, and turns outputs back into predictions.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Labels, Matrix, Vector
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

    def intercept(self, sums: Vector) -> Vector:
        """Returns what is added to the outputs."""
        return np.zeros(self.n_classes)

    def decide(self, outputs: Matrix) -> Labels:
        """Returns the predictions, from outputs along the last axis."""
        return outputs.argmax(axis=-1)


class MultilabelCoding:
    """Any number of labels a row, each a problem of two classes. `Z` is a column of ones, then the labels."""

    n_groups = 1

    def columns(self, values: NDArray[Any]) -> Matrix:
        return np.column_stack([np.ones(len(values)), values])

    def matrix(self, sums: Vector) -> Matrix:
        return np.vstack([np.full(len(sums) - 1, -1.0), 2 * np.eye(len(sums) - 1)])

    def intercept(self, sums: Vector) -> Vector:
        return np.zeros(len(sums) - 1)

    def decide(self, outputs: Matrix) -> Labels:
        return (outputs > 0).astype(np.intp)


@dataclass(frozen=True, eq=False)
class ValueCoding:
    """Numbers, in one column or several. `Z` is a column of ones, then the values less an `origin`.

    The origin lies near their mean, so that a large offset costs no digits.
    """

    origin: Vector
    centred: bool = True  # the weights are fitted to the values less their mean
    n_groups = 1

    def columns(self, values: NDArray[Any]) -> Matrix:
        return np.column_stack([np.ones(len(values)), values - self.origin])

    def matrix(self, sums: Vector) -> Matrix:
        return np.vstack([-self._shift(sums), np.eye(len(self.origin))])

    def intercept(self, sums: Vector) -> Vector:
        return self.origin + self._shift(sums)

    def decide(self, outputs: Matrix) -> Matrix:
        return outputs

    def _shift(self, sums: Vector) -> Vector:
        return sums[1:] / sums[0] if self.centred else -self.origin
