"""Plain ELM: the minimum-norm least-squares solution of `HW = T`, from the triangular factor of `H`.

Singular values under `max(N, L)·eps·σ₁` are cut. Smaller cut-offs make predictions depend more on the BLAS kernel.
"""

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from elmbench.core.arrays import BLOCK_ENTRIES, Matrix, blocks


def compress(hidden: Matrix, targets: Matrix, earlier: Matrix | None = None) -> Matrix:
    """At most L + C rows `[H, T]` with the same least-squares problem as these rows and an `earlier` result."""
    n_columns = hidden.shape[1] + targets.shape[1]
    if earlier is None:
        count = max(n_columns, BLOCK_ENTRIES // (2 * n_columns))
        first = np.hstack([hidden[:count], targets[:count]])
        earlier = lapack.dgeqrt(min(64, *first.shape), first)[0][:n_columns]
        hidden, targets = hidden[count:], targets[count:]
    # `dtpqrt` needs a square triangle. Where no rows are left to join, a short one stays short.
    triangle = np.pad(earlier, ((0, n_columns - len(earlier) if len(hidden) else 0), (0, 0)))
    for block in blocks(len(hidden), 2 * n_columns):  # the other rows join in pieces that fit the cache
        piece = np.hstack([hidden[block], targets[block]])
        triangle = lapack.dtpqrt(0, min(32, n_columns), triangle, piece, overwrite_a=True)[0]
    return np.triu(triangle)


def solve_compressed(compressed: Matrix, n_hidden: int, n_rows: float) -> Matrix:
    """The solution from the result of `compress` over `n_rows` rows in all.

    The SVD is needed only where singular values may lie near the cut-off. Frobenius norms show where none does.
    """
    cutoff = max(n_rows, n_hidden) * np.finfo(float).eps
    triangle, targets = compressed[:n_hidden, :n_hidden], compressed[:n_hidden, n_hidden:]
    pivots = np.abs(triangle.diagonal())
    is_clear = np.count_nonzero(pivots > cutoff * pivots.max()) == n_hidden
    if is_clear and cutoff * np.linalg.norm(triangle) < least_singular_value(triangle):
        return linalg.solve_triangular(triangle, targets, check_finite=False)
    return linalg.lstsq(triangle, targets, cond=cutoff, check_finite=False)[0]


def least_singular_value(triangle: Matrix) -> float:
    """A lower bound for a square upper triangular matrix."""
    inverse, singular = lapack.dtrtri(triangle)
    with np.errstate(over="ignore", invalid="ignore"):
        return 0.0 if singular else float(1 / np.linalg.norm(inverse))
