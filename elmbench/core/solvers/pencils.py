"""Many grid points from a few tridiagonalisations, exactly.

Points with the same ratio `a/b` lie on one pencil `G + s·E`. With `E = F·Fᵀ` and `F⁻¹·G·F⁻ᵀ = Q·T·Qᵀ`, each
of them is the tridiagonal system `T + s·I`, whose cost hardly grows with the number of classes.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, lapack

from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.core.interrupts import stop_if_abandoned
from elmbench.core.solvers.system import System


def pencils(a: Vector, b: Vector) -> list[Indices]:
    """The point numbers on each pencil."""
    with np.errstate(divide="ignore"):
        ratios, pencil = np.unique(np.round(np.log(a) - np.log(b), 11), return_inverse=True)
    return [np.flatnonzero(pencil == number) for number in range(len(ratios))]


class Pencil:
    """`G + s·E` as the tridiagonal `T + s·I` in the coordinates `Z = F⁻ᵀ·Q`."""

    def __init__(self, gram: Matrix, penalty: Matrix | Vector) -> None:
        """`penalty` is `E`, which is overwritten, or the diagonal of a diagonal `E`."""
        if penalty.ndim == 1:
            self.factor = np.sqrt(penalty)[:, None]
            whitened = (gram / self.factor).T
            whitened /= self.factor
        else:
            self.factor, failed = lapack.dpotrf(penalty.T, lower=True, clean=False, overwrite_a=True)
            if failed:
                raise np.linalg.LinAlgError("the penalty isn't positive definite")
            whitened = lapack.dsygst(gram.T, self.factor, lower=True)[0]
        stop_if_abandoned()
        # With SciPy's default workspace, LAPACK would work column by column and take far longer.
        reduced, self.diagonal, self.off_diagonal, self.scales, _ = lapack.dsytrd(
            whitened, lower=True, lwork=32 * len(whitened), overwrite_a=True
        )
        # SciPy lacks dormtr. Below the first row, the reflectors are those of a QR factorisation.
        self.reflectors = np.asfortranarray(reduced[1:, :-1])

    def forward(self, columns: Matrix) -> Matrix:
        """`Zᵀ·columns`."""
        return self._rotate(self._divide(columns, transposed=False), "T")

    def backward(self, columns: Matrix) -> Matrix:
        """`Z·columns`. Overwrites its argument."""
        return self._divide(self._rotate(columns, "N"), transposed=True)

    def solve(self, columns: Matrix, shifts: Vector) -> Matrix:
        """`((T + s·I)⁻¹·columns)ᵀ` for each shift `s`, or NaN where that isn't positive definite."""
        solutions = np.empty((len(shifts), *columns.T.shape))
        for row, shift in enumerate(shifts):
            *_, solution, failed = lapack.dptsv(self.diagonal + shift, self.off_diagonal, columns)
            solutions[row] = np.nan if failed else solution.T
        return solutions

    def _divide(self, columns: Matrix, transposed: bool) -> Matrix:
        if self.factor.shape[1] == 1:
            return columns / self.factor
        return blas.dtrsm(1.0, self.factor, columns, lower=True, trans_a=transposed)

    def _rotate(self, columns: Matrix, transpose: str) -> Matrix:
        count = columns.shape[1]  # without room for blocks, LAPACK takes the way that suits few columns
        workspace = 64 * (count + 65) if count > 16 else count
        columns[1:] = lapack.dormqr("L", transpose, self.reflectors, self.scales, columns[1:], workspace)[0]
        return columns


def penalty_matrix(system: System, a: float, b: float) -> Matrix | Vector:
    """`a·D + b·S̃`, or only its diagonal if there is no scatter."""
    diagonal = a * system.diagonal + b * system.ridge
    if system.scatter is None:
        return diagonal
    penalty = b * system.scatter
    penalty.ravel()[:: len(penalty) + 1] += diagonal
    return penalty


def pencil_outputs(
    system: System, cross: Matrix, to_read: Matrix, a: Vector, b: Vector
) -> Iterator[tuple[Indices, Matrix]]:
    """Yields point numbers with their `(to_read·W')ᵀ`. A point that fails to factorise is left out."""
    n_hidden, n_outputs = cross.shape
    for points in pencils(a, b):
        shifts, first = a[points] + b[points], points[0]
        try:
            pencil = Pencil(system.gram, penalty_matrix(system, a[first] / shifts[0], b[first] / shifts[0]))
        except np.linalg.LinAlgError:
            continue
        # Either the rows to read go into the pencil's coordinates or the solutions come out: whichever is fewer.
        read_inside = len(to_read) < len(points) * n_outputs
        inside = pencil.forward(np.vstack([cross.T, to_read]).T if read_inside else cross)
        solutions = pencil.solve(inside[:, :n_outputs], shifts)
        solved = ~np.isnan(solutions[:, 0, 0])
        rows = solutions.reshape(-1, n_hidden)
        outputs = rows @ inside[:, n_outputs:] if read_inside else pencil.backward(rows.T).T @ to_read.T
        yield points[solved], outputs.reshape(len(points), n_outputs, -1)[solved]
