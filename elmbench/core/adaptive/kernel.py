"""The adaptive ELM's kernel, `h₁·exp(−d₁²) + h₂·exp(−d₂) + h₃·⟨x, z⟩₃`, and its slopes.

Each of the three parts has its own weight for every column. A code or a text adds its weight times `1 − likeness`
to a squared distance, and its weight times the likeness to the inner product.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from elmbench.core.adaptive.rows import Rows, Sample
from elmbench.core.arrays import Matrix, Vector
from elmbench.core.threads import map_blocks

PARTS = GAUSSIAN, LAPLACE, LINEAR = range(3)
TILE = 256  # rows and columns of the kernel that are computed at once, which the processor's cache holds
LEAST_RIDGE = 5e-4  # of the heights' sum: several times what float32 takes from the kernel's eigenvalues
LOWEST_EXPONENT = -40.0  # lower ones count for nothing, and their products are slow


@dataclass(frozen=True, eq=False)
class Kernel:
    weights: Matrix  # shape (3, n_columns)
    heights: Vector
    # `d₂²` is raised by this, since the square root would magnify its rounding errors near zero.
    softness: float
    ridge: float  # the variance of a row's noise, at a weight of 1
    group_ridge: float = 0.0  # that of the noise which the rows of a group share

    def only(self, is_kept: NDArray[np.bool_]) -> "Kernel":
        return replace(self, weights=self.weights[:, is_kept])

    def between(self, rows: Rows, others: Rows | None = None) -> Matrix:
        """Returns the kernel matrix in the rows' precision. Without `others`, only its upper half is filled in."""
        is_square, others = others is None, rows if others is None else others
        left, matrix = self._left(rows), np.zeros((len(rows), len(others)), rows.values.dtype)

        def fill(columns: slice) -> None:
            tile_columns = others[columns]
            right = self._right(tile_columns)
            for tile in _tiles(columns.stop if is_square else len(rows)):
                parts = self.parts(self._measures(left[tile], right, rows[tile].likeness(tile_columns)))
                parts[GAUSSIAN] += parts[LAPLACE]
                np.add(parts[GAUSSIAN], parts[LINEAR], out=matrix[tile, columns])

        list(map_blocks(fill, _tiles(len(others))))
        return matrix

    def measures(self, rows: Rows, likeness: Matrix) -> Matrix:
        """Returns `log h₁ − d₁²`, `d₂²` and the linear part for every pair of rows, as (3, n_rows, n_rows)."""
        return self._measures(self._left(rows), self._right(rows), likeness)

    def parts(self, measures: Matrix, distances: Matrix | None = None) -> Matrix:
        """Turns the measures into the kernel's three parts, in place. `distances` is filled with `d₂`."""
        np.maximum(measures[GAUSSIAN], LOWEST_EXPONENT, out=measures[GAUSSIAN])
        squares = np.abs(measures[LAPLACE], out=measures[LAPLACE])
        roots = np.sqrt(squares, out=squares if distances is None else distances)
        np.subtract(np.log(self.heights[LAPLACE]), roots, out=measures[LAPLACE])
        np.exp(measures[:LINEAR], out=measures[:LINEAR])
        return measures

    def with_noise(self, matrix: Matrix, sample: Sample) -> Matrix:
        """Turns the sample's kernel matrix into `A`, in place."""
        if self.group_ridge:
            matrix += np.float32(self.group_ridge) * sample.same_group()
        matrix.flat[:: len(matrix) + 1] += self.ridge / sample.weights + LEAST_RIDGE * self.heights.sum()
        return matrix

    def _left(self, rows: Rows) -> Matrix:
        """Returns the values with their two squared lengths and a 1, so that one product gives whole distances."""
        values = rows.values
        lengths = values**2 @ self.weights[:LINEAR, : values.shape[1]].T
        return np.hstack([values, lengths, np.ones_like(values, shape=(len(values), 1))])

    def _right(self, rows: Rows) -> Matrix:
        """Returns what `_left` is multiplied by for each part, as (3, n_values + 3, n_rows)."""
        values, n_values = rows.values, rows.values.shape[1]
        weights, unlike = self.weights[:, :n_values], self.weights[:, n_values:].sum(axis=1)
        factors = weights * np.array([[2], [-2], [self.heights[LINEAR]]], np.float32)
        lengths = weights[:LINEAR] @ (values**2).T + unlike[:LINEAR, None]
        right = np.zeros((len(PARTS), len(values), n_values + 3), values.dtype)
        np.multiply(values, factors[:, None], out=right[:, :, :n_values])
        right[GAUSSIAN, :, -3], right[GAUSSIAN, :, -1] = (
            -1,
            np.log(self.heights[GAUSSIAN]) - lengths[GAUSSIAN],
        )
        right[LAPLACE, :, -2], right[LAPLACE, :, -1] = 1, self.softness + lengths[LAPLACE]
        return right.mT

    def _measures(self, left: Matrix, right: Matrix, likeness: Matrix) -> Matrix:
        measures = left @ right
        if len(likeness):
            factors = self.weights[:, -len(likeness) :] * np.array(
                [[1], [-1], [self.heights[LINEAR]]], np.float32
            )
            measures += np.tensordot(factors, likeness, 1)
        return measures


def _tiles(count: int) -> list[slice]:
    return [slice(start, min(start + TILE, count)) for start in range(0, count, TILE)]


def factorise(upper: Matrix) -> Any:
    """Returns the lower Cholesky factor of a symmetric matrix, of which only the upper half is read.

    Where rounding has made the matrix indefinite, its diagonal is raised in steps of ten. In the end the diagonal
    outweighs the rest, so no finite matrix fails.
    """
    [potrf] = lapack.get_lapack_funcs(["potrf"], [upper])
    for power in range(-5, 7):
        factor, has_failed = potrf(upper.T, lower=True)
        if not has_failed:
            return factor
        upper.flat[:: len(upper) + 1] += 10.0**power * np.abs(upper).max()
    raise np.linalg.LinAlgError("The kernel matrix is not finite.")


def invert(factor: Matrix) -> Any:
    """Returns the inverse of a lower triangular matrix, and may overwrite it."""
    [trtri] = lapack.get_lapack_funcs(["trtri"], [factor])
    return trtri(factor, lower=True, overwrite_c=True)[0] if len(factor) else factor
