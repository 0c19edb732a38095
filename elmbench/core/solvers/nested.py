"""Layers of several sizes from one factorisation, where each smaller layer is the first columns of the largest.

The Cholesky factor of a leading block is the leading block of the factor, and likewise for a QR factor. Every
function yields numbers `point · n_sizes + size` with the outputs `(to_read·W')ᵀ`. Without rows to read it yields
`W'ᵀ`, with zeros beyond each size.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, lapack

from elmbench.core.arrays import Indices, Matrix, Vector, blocks
from elmbench.core.distances import squared_lengths
from elmbench.core.solvers.least_squares import solve_compressed
from elmbench.core.solvers.pencils import pencils
from elmbench.core.solvers.sweep import sweep
from elmbench.core.solvers.system import System
from elmbench.core.summary import Factor
from elmbench.core.ties import with_exact_ties

Solved = Iterator[tuple[Indices, Matrix]]  # numbers, and outputs of shape (n, n_outputs, n_read)

POINTS_PER_SWEEP = 8  # a sweep over any number of points costs about as much as this many factorisations


def read(weights: Matrix, to_read: Matrix | None) -> Matrix:
    """The outputs of weights of shape (n, n_outputs, size), which use the first columns of `to_read`."""
    if to_read is None:
        return weights
    size = weights.shape[2]
    return (weights.reshape(-1, size) @ to_read[:, :size].T).reshape(*weights.shape[:2], -1)


def swept(
    system: System, cross: Matrix, to_read: Matrix | None, a: Vector, b: Vector, strategy: str
) -> Solved:
    """`sweep`, which also serves a single point and no rows to read."""
    if len(a) > 1:
        yield from sweep(system, cross, np.eye(len(cross)) if to_read is None else to_read, a, b, strategy)
        return
    try:
        weights = system.factorise(a[0], b[0])(cross)
    except np.linalg.LinAlgError:
        return
    if np.isfinite(weights).all():
        yield np.arange(1), read(weights.T[None], to_read)


def penalised_outputs(
    system: System, cross: Matrix, to_read: Matrix | None, a: Vector, b: Vector, sizes: Indices, strategy: str
) -> Solved:
    """Solves `(G + a·D + b·S̃) W' = B` on the leading block of each size. Several sizes need rows to read."""
    # Few points take one factorisation each for all the sizes. Many take a sweep for each size.
    cubes = sizes.astype(float) ** 3
    if len(sizes) > 1 and strategy == "auto" and len(a) * cubes[-1] <= POINTS_PER_SWEEP * 2 * cubes.sum():
        assert to_read is not None
        yield from _factorised_once(system, cross, to_read, a, b, sizes)
        return
    for place, size in enumerate(sizes):
        columns = None if to_read is None else to_read[:, :size]
        for points, outputs in swept(_leading(system, size), cross[:size], columns, a, b, strategy):
            yield points * len(sizes) + place, outputs


def _leading(system: System, size: int) -> System:
    if size == len(system.gram):
        return system
    scatter = None if system.scatter is None else system.scatter[:size, :size].copy()
    return System(system.gram[:size, :size].copy(), scatter, system.ridge)


def _factorised_once(
    system: System, cross: Matrix, to_read: Matrix, a: Vector, b: Vector, sizes: Indices
) -> Solved:
    """One Cholesky factor `F` for each point. `F⁻¹B`, cut off at a size, is that size's forward solution."""
    system, n_outputs, largest = _leading(system, sizes[-1]), cross.shape[1], sizes[-1]
    within = (np.arange(largest) < sizes[:, None])[:, None]
    right = np.asfortranarray(cross[:largest])
    for block in blocks(len(a), len(sizes) * n_outputs * max(len(to_read), largest)):
        points = np.arange(len(a))[block]
        weights = np.zeros((len(points), len(sizes), n_outputs, largest))
        solved = np.zeros((len(points), len(sizes)), dtype=bool)
        for row, point in enumerate(points):
            matrix = system.matrix(a[point], b[point])
            factor, failed = lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
            if failed:  # the sizes before the failing column can still be solved
                if len(smaller := sizes[sizes < failed]):
                    for places, outputs in _factorised_once(
                        system, cross, to_read, a[[point]], b[[point]], smaller
                    ):
                        yield point * len(sizes) + places, outputs
                continue
            # Each size gets a copy of the forward solution with zeros beyond it, and one back-substitution serves all.
            np.multiply(blas.dtrsm(1.0, factor, right, lower=True).T, within, out=weights[row])
            columns = weights[row].reshape(-1, largest).T
            columns[:] = blas.dtrsm(1.0, factor, columns, lower=True, trans_a=True, overwrite_b=True)
            solved[row] = True
        outputs = np.empty((len(points), len(sizes), n_outputs, len(to_read)))
        for place, size in enumerate(sizes):
            outputs[:, place] = read(weights[:, place, :, :size], to_read)
        solved &= np.isfinite(outputs.sum(axis=(2, 3)))
        found, outputs = np.flatnonzero(solved), outputs.reshape(-1, n_outputs, len(to_read))
        yield block.start * len(sizes) + found, outputs if solved.all() else outputs[found]


def dual_outputs(
    hidden: Matrix,
    targets: Matrix,
    to_read: Matrix | None,
    a: Vector,
    b: Vector,
    sizes: Indices,
    strategy: str,
) -> Solved:
    """N×N systems for a diagonal penalty `s·E = a·D + b·I`: `W' = E⁻¹Hᵀ(H·E⁻¹Hᵀ + s·I)⁻¹T`.

    Each size adds the term of its further columns to the N×N matrix.
    """
    for points in pencils(a, b):
        shifts = a[points] + b[points]
        # Columns scaled by `E^(−1/2)` turn this pencil's penalty into a plain ridge.
        whitened, scale = hidden, np.ones(hidden.shape[1])
        if a[points[0]]:
            diagonal = (a[points[0]] * squared_lengths(hidden.T) + b[points[0]]) / shifts[0]
            scale = np.where(diagonal > 0, diagonal, 1.0) ** -0.5
            whitened = hidden * scale
        # Reading through the N×N matrix pays once there are more solutions than rows to read.
        has_many = to_read is not None and len(points) * targets.shape[1] > len(to_read)
        through_kernel = has_many or (to_read is not None and len(sizes) > 1)
        kernel = test_kernel = np.zeros(())
        for place, (start, size) in enumerate(zip([0, *sizes], sizes, strict=False)):
            added = whitened[:, start:size]
            kernel = kernel + added @ added.T
            if to_read is not None and through_kernel:
                test_kernel = test_kernel + (to_read[:, start:size] * scale[start:size]) @ added.T
            system, reading = System(kernel, None, 1.0), test_kernel if through_kernel else None
            for found, outputs in swept(system, targets, reading, 0 * shifts, shifts, strategy):
                if not through_kernel:
                    outputs = read(read(outputs, whitened[:, :size].T) * scale[:size], to_read)
                yield points[found] * len(sizes) + place, outputs


def plain_weights(factor: Factor, coding: Matrix, size: int) -> Matrix:
    """The minimum-norm least-squares solution for one size, from the QR factor of the largest."""
    compressed = np.hstack([factor.hidden[:size, :size], (factor.targets @ coding)[:size]])
    return solve_compressed(compressed, size, factor.n_rows)


def read_with_ties(weights: Matrix, to_read: Matrix, n_classes: int) -> Matrix:
    """Like `read` for the weights of one fit to classes without a penalty, whose outputs may tie."""
    # Contrasts have a row fewer than the classes: they leave out the first class's lead of zero.
    n_omitted, hidden = n_classes - weights.shape[1], to_read[:, : weights.shape[2]]
    of_all_classes = np.pad(weights[0], ((n_omitted, 0), (0, 0)))
    outputs = with_exact_ties(hidden @ of_all_classes.T, hidden, of_all_classes)
    return (outputs[:, 1:] - outputs[:, :1] if n_omitted else outputs).T[None]
