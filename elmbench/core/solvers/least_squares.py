"""Plain ELM: the minimum-norm least-squares solution of `HW = T`, from `H` and never from `G`.

Singular values under `max(N, L)·eps·σ₁` are cut. Smaller cut-offs make predictions depend on the BLAS kernel.
"""

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from elmbench.core.arrays import Matrix


def compress(hidden: Matrix, targets: Matrix, earlier: Matrix | None = None) -> Matrix:
    """At most L + C rows `[H, T]` with the same least-squares problem as these rows and the `earlier` ones."""
    n_earlier = 0 if earlier is None else len(earlier)
    n_hidden = hidden.shape[1]
    stacked = np.empty((n_earlier + len(hidden), n_hidden + targets.shape[1]), order="F")
    if earlier is not None:
        stacked[:n_earlier] = earlier
    for start in range(0, len(hidden), 256):  # a copy to column order is faster in pieces that fit the cache
        stacked[n_earlier + start :][:256, :n_hidden] = hidden[start : start + 256]
    stacked[n_earlier:, n_hidden:] = targets
    factored = lapack.dgeqrt(min(64, *stacked.shape), stacked, overwrite_a=True)[0]
    return np.triu(factored[: stacked.shape[1]])


def solve_compressed(compressed: Matrix, n_hidden: int, n_rows: float) -> Matrix:
    """The solution from the result of `compress` over `n_rows` rows in all."""
    cutoff = max(n_rows, n_hidden) * np.finfo(float).eps
    triangle, targets = compressed[:n_hidden, :n_hidden], compressed[:n_hidden, n_hidden:]
    if len(triangle) == n_hidden:
        # The Frobenius norms bound σ₁/σ_min from above. If that shows nothing is cut, no SVD is needed.
        inverse, singular = lapack.dtrtri(triangle)
        with np.errstate(over="ignore", invalid="ignore"):
            if not singular and np.linalg.norm(inverse) * np.linalg.norm(triangle) * cutoff < 1:
                return linalg.solve_triangular(triangle, targets, check_finite=False)
    return linalg.lstsq(triangle, targets, cond=cutoff, check_finite=False)[0]


def minimum_norm(hidden: Matrix, targets: Matrix) -> Matrix:
    """`W`, shape (n_hidden, n_outputs)."""
    return solve_compressed(compress(hidden, targets), hidden.shape[1], len(hidden))
