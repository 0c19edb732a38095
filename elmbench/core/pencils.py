"""Many grid points from a few tridiagonalisations, exactly.

Points with the same ratio `a/b` lie on one pencil `G + s·E`. With `E = F·Fᵀ` and `F⁻¹·G·F⁻ᵀ = Q·T·Qᵀ`, each
of them is the tridiagonal system `T + s·I`, whose cost hardly grows with the number of classes.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, lapack

from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.core.system import System


def pencils(a: Vector, b: Vector) -> list[Indices]:
    """The point numbers on each pencil."""
    with np.errstate(divide="ignore"):
        ratios, pencil = np.unique(np.round(np.log(a) - np.log(b), 11), return_inverse=True)
    return [np.flatnonzero(pencil == number) for number in range(len(ratios))]


def whiten(system: System, a: float, b: float, columns: Matrix) -> tuple[Matrix, Matrix]:
    """`F⁻¹·G·F⁻ᵀ` (its lower triangle) and `F⁻¹·columns`, for `F·Fᵀ = a·D + b·S̃`, both column-major."""
    diagonal = a * system.diagonal + b * system.ridge
    if system.scatter is None:
        scale = diagonal**-0.5
        whitened = system.gram * scale
        whitened *= scale[:, None]
        return whitened.T, (columns.T * scale).T
    penalty = b * system.scatter
    penalty.ravel()[:: len(penalty) + 1] += diagonal
    factor, failed = lapack.dpotrf(penalty.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the penalty isn't positive definite")
    return lapack.dsygst(system.gram.T, factor, lower=True)[0], blas.dtrsm(1.0, factor, columns, lower=True)


def tridiagonalise(matrix: Matrix, columns: Matrix) -> tuple[Vector, Vector, Matrix]:
    """The diagonal and off-diagonal of `T`, and `Qᵀ·columns`. Overwrites both arguments."""
    size = len(matrix)
    workspace = int(lapack.dsytrd_lwork(size, lower=True)[0])
    reflectors, diagonal, off, scales, _ = lapack.dsytrd(
        matrix, lower=True, lwork=workspace, overwrite_a=True
    )
    # SciPy lacks dormtr. Below the first row, the reflectors are those of a QR factorisation.
    workspace = 64 * (columns.shape[1] + 65)
    columns[1:] = lapack.dormqr("L", "T", reflectors[1:, :-1], scales, columns[1:], workspace)[0]
    return diagonal, off, columns


def pencil_outputs(
    system: System, cross: Matrix, readout: Matrix, a: Vector, b: Vector
) -> Iterator[tuple[Indices, Matrix]]:
    """Yields point numbers with their `(readout·W')ᵀ`. A point that fails to factorise is left out."""
    n_hidden, n_outputs = cross.shape
    columns = np.vstack([cross.T, readout]).T
    for points in pencils(a, b):
        shifts = a[points] + b[points]
        try:
            whitened = whiten(system, a[points[0]] / shifts[0], b[points[0]] / shifts[0], columns)
        except np.linalg.LinAlgError:
            continue
        diagonal, off, rotated = tridiagonalise(*whitened)
        solutions = np.empty((len(points), n_outputs, n_hidden))
        solved = np.empty(len(points), dtype=bool)
        for row, shift in enumerate(shifts):
            *_, solution, failed = lapack.dptsv(diagonal + shift, off, rotated[:, :n_outputs])
            solutions[row], solved[row] = solution.T, not failed
        outputs = solutions.reshape(-1, n_hidden) @ rotated[:, n_outputs:]
        yield points[solved], outputs.reshape(len(points), n_outputs, -1)[solved]
