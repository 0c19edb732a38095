"""What the penalties and solvers know about the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elmbench.core.arrays import Labels, Matrix, Vector


def indicators(labels: Labels, n_classes: int) -> Matrix:
    """The 0/1 targets `Y`."""
    return (labels[:, None] == np.arange(n_classes)).astype(np.float64)


def signs(n_classes: int) -> Matrix:
    """Turns 0/1 targets into ±1 targets: `T = Y @ signs`, and so `B = M @ signs`."""
    return 2.0 * np.eye(n_classes) - 1.0


def contrasts(n_classes: int) -> Matrix:
    """Like `signs`, for each later class's target minus the first's: all that an arg-max needs."""
    return signs(n_classes)[:, 1:] - signs(n_classes)[:, :1]


def weighted_rows(matrix: Matrix, weights: Vector | None) -> Matrix:
    """Scales the rows so that each counts `weights` times in a sum of squares."""
    return matrix if weights is None else matrix * np.sqrt(weights)[:, None]


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted sums over rows. Those of two batches add up."""

    gram: Matrix  # G
    class_sums: Matrix  # M = HᵀY
    class_weights: Vector

    @cached_property
    def eigenvalues(self) -> Vector:
        """Of `G`."""
        return np.maximum(np.linalg.eigvalsh(self.gram), 0.0)

    def __add__(self, other: "Moments") -> "Moments":
        gram, class_sums = self.gram + other.gram, self.class_sums + other.class_sums
        return Moments(gram, class_sums, self.class_weights + other.class_weights)
