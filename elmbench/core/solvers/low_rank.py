"""Many grid points from small systems, where the layer's outputs span few directions.

Wide units on few features are like that. Scale the units so that `D = I`, and let the orthonormal columns `Q` span
`G` and `B`. With `s·E = a·D + b·r·I` and `QᵀE⁻¹Q = F·Fᵀ`, a solution is `W' = E⁻¹Q·F⁻ᵀ·V`, where

    (FᵀQᵀ (G + b·S) Q·F + s·I) V = FᵀQᵀB

That neglects a little of `G` and `S`, or much of a user's own `S`. So a point is accepted only on its residual in
the whole system, whose length is measured along a few random directions.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.core.solvers.basis import TOLERANCE, Uses, relative_errors
from elmbench.core.solvers.pencils import pencil_outputs, pencils
from elmbench.core.solvers.system import System

MOST_RANK = 0.3  # as a share of the units
ROUNDING = 2e-15  # the share of a unit's squared length that `G` can't tell from zero
N_PROBES = 16


def spanning_columns(system: System, cross: Matrix, least_penalty: float) -> Matrix | None:
    """Returns `Q` from a pivoted Cholesky factorisation, unless the rank is high."""
    scales, neglected = system.diagonal**-0.5, max(0.1 * TOLERANCE * least_penalty, ROUNDING)
    for step in (2, 1):  # every second unit is tried first, which takes an eighth of the time
        gram = scales[::step, None] * system.gram[::step, ::step] * scales[::step]
        factor, order, rank, _ = lapack.dpstrf(gram.T, neglected, lower=True, overwrite_a=True)
        if not 0 < rank < MOST_RANK * len(cross) - cross.shape[1]:
            return None
    columns = np.hstack([np.tril(factor[:, :rank])[np.argsort(order)], scales[:, None] * cross])
    return linalg.qr(columns, mode="economic", check_finite=False)[0]


class Span:
    """The system projected on the columns `Q`."""

    def __init__(self, system: System, cross: Matrix, columns: Matrix) -> None:
        self.system, self.columns = system, columns
        self.unscaled = columns / np.sqrt(system.diagonal)[:, None]  # `Q` for the units at their own scale
        self.gram, self.cross = self.unscaled.T @ system.gram @ self.unscaled, self.unscaled.T @ cross
        self.scatter = None if system.scatter is None else self.unscaled.T @ system.scatter @ self.unscaled

    def solve(self, a: Vector, b: Vector) -> Iterator[tuple[Indices, Matrix]]:
        """Yields the numbers of points that lie on one pencil, with their `W'ᵀ` stacked as rows."""
        shifts = a + b
        inverse_penalty = shifts[0] / (a[0] + b[0] * self.system.ridge / self.system.diagonal)  # `E⁻¹`
        whitened = self.columns * np.sqrt(inverse_penalty)[:, None]
        factor = lapack.dpotrf((whitened.T @ whitened).T, lower=True)[0]  # `F`
        # Between `Fᵀ` and `F`, the diagonal penalty becomes `s·I`, so the small systems form one pencil too.
        scatter = None if self.scatter is None else b[0] / shifts[0] * congruent(self.scatter, factor)
        small = System(congruent(self.gram, factor), scatter, 1.0)
        # With `F⁻ᵀ` as the rows to read, the pencil gives each solution's coordinates in `E⁻¹Q`.
        to_read = lapack.dtrtri(factor, lower=True)[0].T
        for solved, coordinates in pencil_outputs(small, factor.T @ self.cross, to_read, 0 * shifts, shifts):
            yield solved, coordinates.reshape(-1, len(factor)) @ self.unscaled.T * inverse_penalty


def congruent(matrix: Matrix, factor: Matrix) -> Matrix:
    """Returns `Fᵀ·matrix·F` for a lower triangular `F`. Only its upper triangle is computed."""
    return lapack.dsygst(matrix.T, factor, itype=2, lower=True)[0].T


def low_rank_outputs(
    system: System, cross: Matrix, to_read: Matrix, a: Vector, b: Vector, uses: Uses | None = None
) -> Iterator[tuple[Indices, Matrix]]:
    """Yields point numbers with their `(to_read·W')ᵀ`. A point whose residual is too long is left out."""
    least_penalties = a + b * system.ridge / system.diagonal.max()
    if (columns := spanning_columns(system, cross, least_penalties.min())) is None:
        return
    span, (n_hidden, n_outputs) = Span(system, cross, columns), cross.shape
    # Along these directions, a residual has its true squared length on average.
    probes = np.random.default_rng(0).standard_normal((N_PROBES, n_hidden))
    probes /= np.sqrt(N_PROBES * system.diagonal)
    # One product with the weights gives the three terms of the residual, `BᵀW'` and the outputs.
    row_blocks = [probes @ system.gram, probes * system.diagonal, system.penalise(probes), cross.T, to_read]
    stacked, ends = np.vstack(row_blocks), np.cumsum([len(rows) for rows in row_blocks[:-1]])
    for points in pencils(a, b):
        for solved, weights in span.solve(a[points], b[points]):
            found = points[solved]
            products = (weights @ stacked.T).reshape(len(found), n_outputs, len(stacked))
            on_gram, on_diagonal, on_scatter, explained, outputs = np.split(products, ends, axis=2)
            left_side = on_gram + a[found, None, None] * on_diagonal + b[found, None, None] * on_scatter
            residuals = (left_side - cross.T @ probes.T) / np.sqrt(least_penalties[found, None, None])
            accepted = relative_errors(found, residuals, explained.mT, uses) <= TOLERANCE
            yield found[accepted], outputs[accepted]
