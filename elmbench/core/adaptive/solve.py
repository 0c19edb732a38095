"""The output weights: one exact solve on few rows, and on many a solve whose cost grows in proportion to them.

On many rows the kernel is exact within each leaf of a tree. Between leaves it is `Q = HᵀH`, the part of the kernel
that some centres can express, where `H` is the kernel to the centres, whitened. This is the partially independent
approximation of Snelson and Ghahramani (2007). So `A = Λ + HᵀH`, where `Λ` has a block for each leaf, and
Woodbury's identity solves it leaf by leaf. Few rows are one leaf with no centres.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, cho_solve, solve_triangular

from elmbench.core.adaptive.kernel import Kernel, factorise, invert
from elmbench.core.adaptive.rows import Rows, Sample
from elmbench.core.arrays import Indices, Matrix

CENTRES_RIDGE = 3e-4  # of the mean diagonal of the centres' kernel matrix, which is often nearly singular
MOST_HELD = 2**27  # numbers. The factors of further leaves are computed a second time instead of being held.


@dataclass(frozen=True, eq=False)
class Centres:
    kernel: Kernel
    rows: Rows
    whitening: Matrix  # the inverse of the Cholesky factor of their kernel matrix

    @classmethod
    def of(cls, kernel: Kernel, rows: Rows) -> Self:
        matrix = kernel.between(rows)
        matrix.flat[:: len(rows) + 1] += CENTRES_RIDGE * matrix.trace() / max(len(rows), 1)
        return cls(kernel, rows, invert(factorise(matrix)))

    def hidden(self, rows: Rows) -> Matrix:
        """Returns `H`, with a column for each row."""
        return blas.strmm(
            1, self.whitening, self.kernel.between(rows, self.rows).T, lower=True, overwrite_b=True
        )


@dataclass(frozen=True, eq=False)
class Leaf:
    """A leaf's block of `Λ` as `L·Lᵀ`, with `H` and the targets whitened by it."""

    factor: Matrix  # L
    hidden: Matrix  # H·L⁻ᵀ
    targets: Matrix  # L⁻¹·T

    @classmethod
    def of(cls, sample: Sample, centres: Centres) -> Self:
        block = centres.kernel.with_noise(centres.kernel.between(sample.rows), sample)
        if len(centres.rows):
            hidden = centres.hidden(sample.rows)
            factor = factorise(blas.ssyrk(-1, hidden, 1, block.T, trans=True, lower=True, overwrite_c=True).T)
            hidden = blas.strsm(1, factor, hidden, side=1, lower=True, trans_a=True, overwrite_b=True)
        else:
            factor, hidden = factorise(block), block[:0]
        return cls(factor, hidden, solve_triangular(factor, sample.targets, lower=True, check_finite=False))

    def inverse_diagonal(self, count: int, global_factor: Matrix) -> Matrix:
        """Returns the diagonal of `A⁻¹` on the leaf's last rows, which needs only the last corner of `L`."""
        last = slice(len(self.factor) - count, None)
        corner = invert(self.factor[last, last].copy(order="F"))
        diagonal = np.einsum("ij,ij->j", corner, corner)
        if len(global_factor):
            shared = solve_triangular(
                global_factor, self.hidden[:, last] @ corner, lower=True, check_finite=False
            )
            diagonal -= np.einsum("ij,ij->j", shared, shared)
        return diagonal[:, None]


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Matrix  # `W = A⁻¹·T`, with a row for each training row
    centre_weights: (
        Matrix  # what all other leaves give a leaf through the centres: (n_leaves, n_centres, n_outputs)
    )
    residuals: Matrix  # of some rows, each under the fit without it. The others have NaN.


def solve(sample: Sample, centres: Centres, leaves: list[Indices], n_residuals: int) -> Solution:
    n_centres, held, n_held = len(centres.rows), {}, 0
    gram = np.eye(n_centres, dtype=np.float32, order="F")
    cross = np.zeros((n_centres, sample.targets.shape[1]), np.float32)
    for number, members in enumerate(leaves if n_centres else []):
        leaf = Leaf.of(sample[members], centres)
        gram = blas.ssyrk(1, leaf.hidden, 1, gram, lower=True, overwrite_c=True)
        cross += leaf.hidden @ leaf.targets
        if (n_held := n_held + leaf.factor.size + leaf.hidden.size) <= MOST_HELD:
            held[number] = leaf
    global_factor = factorise(gram.T)
    global_weights = cho_solve((global_factor, True), cross, check_finite=False) if n_centres else cross

    weights, residuals = np.full((2, *sample.targets.shape), np.nan)
    centre_weights = []
    for number, members in enumerate(leaves):
        leaf = held.pop(number) if number in held else Leaf.of(sample[members], centres)
        unexplained = leaf.targets - leaf.hidden.T @ global_weights
        weights[members] = solve_triangular(leaf.factor, unexplained, "T", lower=True, check_finite=False)
        # The leaf's own rows act through the exact kernel, so their share is taken out of the centres' weights.
        centre_weights.append(centres.whitening.T @ (global_weights - leaf.hidden @ unexplained))
        if count := min(-(-n_residuals // len(leaves)), len(members)):
            last = members[-count:]
            residuals[last] = weights[last] / leaf.inverse_diagonal(count, global_factor)
    return Solution(weights, np.array(centre_weights, np.float64), residuals)
