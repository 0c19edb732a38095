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


def low_rank_outputs(
    system: System, cross: Matrix, readout: Matrix, a: Vector, b: Vector, uses: Uses | None = None
) -> Iterator[tuple[Indices, Matrix]]:
    """Yields point numbers with their `(readout·W')ᵀ`. A point whose residual is too long is left out."""
    diagonal, scatter = system.diagonal, system.scatter
    floors = a + b * system.ridge / diagonal.max()
    if (span := spanning_columns(system, cross, floors.min())) is None:
        return
    unscaled = span / np.sqrt(diagonal)[:, None]
    projected = [unscaled.T @ matrix @ unscaled for matrix in (system.gram, scatter) if matrix is not None]
    probes = np.random.default_rng(0).standard_normal((N_PROBES, len(cross))) / np.sqrt(N_PROBES * diagonal)
    reading = np.vstack([probes @ system.gram, probes * diagonal, system.penalise(probes), cross.T, readout])
    ends = [N_PROBES, 2 * N_PROBES, 3 * N_PROBES, 3 * N_PROBES + cross.shape[1]]
    for points in pencils(a, b):
        shifts, first = a[points] + b[points], points[0]
        inverse = shifts[0] / (a[first] + b[first] * system.ridge / diagonal)
        whitened = span * np.sqrt(inverse)[:, None]
        factor = lapack.dpotrf((whitened.T @ whitened).T, lower=True)[0]
        gram, *dense = (lapack.dsygst(matrix.T, factor, itype=2, lower=True)[0].T for matrix in projected)
        small = System(gram, b[first] / shifts[0] * dense[0] if dense else None, 1.0)
        right, back = factor.T @ (unscaled.T @ cross), lapack.dtrtri(factor, lower=True)[0].T
        for solved, mixing in pencil_outputs(small, right, back, 0 * shifts, shifts):
            found, weights = points[solved], mixing.reshape(-1, len(back)) @ unscaled.T * inverse
            read = (weights @ reading.T).reshape(len(found), cross.shape[1], len(reading))
            on_gram, on_diagonal, on_scatter, explained, outputs = np.split(read, ends, axis=2)
            residuals = on_gram + a[found, None, None] * on_diagonal + b[found, None, None] * on_scatter
            residuals = (residuals - cross.T @ probes.T) / np.sqrt(floors[found, None, None])
            accepted = relative_errors(found, residuals, explained.mT, uses) <= TOLERANCE
            yield found[accepted], outputs[accepted]
