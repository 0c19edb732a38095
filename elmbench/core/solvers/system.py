"""The linear system of the DropELM family, and its direct solution.

Every variant solves `(G + (λ/c)·R + S̃/c) W = B` with `R = q²·G + p·q·D` (eqs. 25 and 36 of the paper).
Divided through, a grid point is two scalars:

    (G + a·D + b·S̃) W' = B        a = λpq / (c + λq²)        b = 1 / (c + λq²)        W = c·b·W'
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas, lapack

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.interrupts import stop_if_abandoned
from elmbench.core.penalties.scatters import SCATTERS

RIDGES = {"elm": 0.0, "relm": 1.0}  # the variants whose penalty is a multiple of the identity
VARIANTS = (*RIDGES, *SCATTERS)


@dataclass(frozen=True, eq=False)
class Points:
    """Grid points as the scalars `a` and `b`, with the factor `scale = c·b` that turns `W'` into `W`."""

    a: Vector
    b: Vector
    scale: Vector

    def __len__(self) -> int:
        return len(self.a)


def grid_points(c: ArrayLike, lam: ArrayLike, p: ArrayLike) -> Points:
    """A point for each entry of `c`, `lam` and `p`, which broadcast."""
    c, lam, p = np.broadcast_arrays(*(np.atleast_1d(np.asarray(axis, float)) for axis in (c, lam, p)))
    b = 1.0 / (c + lam * (1.0 - p) ** 2)
    return Points(lam * p * (1.0 - p) * b, b, c * b)


@dataclass(frozen=True, eq=False)
class System:
    """The matrices `G + a·D + b·S̃`, where `S̃ = scatter + ridge·I`."""

    gram: Matrix
    scatter: Matrix | None
    ridge: float

    @cached_property
    def diagonal(self) -> Vector:
        """`D`. A unit that is zero on every row gets a 1, which leaves its weight at zero."""
        diagonal = self.gram.diagonal()
        return np.where(diagonal > 0, diagonal, 1.0)

    @cached_property
    def is_symmetric(self) -> bool:
        if self.scatter is None:
            return True
        return bool(np.abs(self.scatter - self.scatter.T).max() <= 1e-12 * np.abs(self.gram).max())

    @cached_property
    def _workspace(self) -> Matrix:
        return np.empty(self.gram.shape)

    def penalise(self, vectors: Matrix) -> Matrix:
        """`S̃` applied to each row of `vectors`."""
        product = self.ridge * vectors
        if self.scatter is not None:
            product += vectors @ self.scatter.T
        return product

    def matrix(self, a: float, b: float) -> Matrix:
        """One point's matrix, which the next call overwrites."""
        stop_if_abandoned()
        matrix = self._workspace
        np.copyto(matrix, self.gram)
        if self.scatter is not None:
            blas.daxpy(self.scatter.ravel(), matrix.ravel(), a=b)
        matrix.ravel()[:: len(matrix) + 1] += a * self.diagonal + b * self.ridge
        return matrix

    def factorise(self, a: float, b: float) -> Callable[[Matrix], Matrix]:
        """A function that solves one point's system for L×k right-hand sides, valid until the next call.

        Raises `LinAlgError` where the matrix isn't positive definite to working precision.
        """
        matrix = self.matrix(a, b)
        # LAPACK works in place on column-major storage, which is the transpose.
        if self.is_symmetric:
            factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        else:
            factor, pivots, failed = lapack.dgetrf(matrix.T, overwrite_a=True)
        if failed or not np.isfinite(factor.diagonal()).all():
            raise np.linalg.LinAlgError("the system is singular to working precision: use a smaller c")
        if self.is_symmetric:
            return lambda right: lapack.dpotrs(factor, right, lower=True)[0]
        return lambda right: lapack.dgetrs(factor, pivots, right, trans=1)[0]
