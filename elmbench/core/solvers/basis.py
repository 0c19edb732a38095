"""Many grid points from a few factorisations, by a reduced basis.

The solutions `W'(a, b)` span few directions. The basis holds whole L×C solutions with their derivatives in
(a, b), so a point costs one small system however many classes there are. As `A ⪰ Δ = a·D + b·r·I`, the
residual `ρ` bounds the error: `‖e‖²_A ≤ ρᵀΔ⁻¹ρ`. A point is accepted only on that bound.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from elmbench.core.arrays import BLOCK_ENTRIES, Indices, Matrix, Vector, blocks
from elmbench.core.solvers.system import System

TOLERANCE = 1e-4  # of the error's bound, relative to the solution, both in the norm of A
BATCH = 24  # points tried between two extensions of the basis

# Given point numbers and their `BᵀW'`, the matrices X for which `W'·X` must be accurate, and `B`'s columns
# as a matrix Q for each. Shapes (n_points, C, C) in; (n_uses, n_points, C, K) and (C, K) out.
Uses = Callable[[Indices, Matrix], tuple[Matrix, Matrix]]


def derivative_order(n_outputs: int) -> int:
    """Derivatives are cheap beside a factorisation while there are few right-hand sides."""
    return 3 if n_outputs <= 3 else 2


def capacity(n_hidden: int, n_outputs: int) -> int:
    """The most vectors a basis may hold: past that, it neither saves time nor fits in 400 MB."""
    length = n_hidden * n_outputs
    return min(480, length, 8 * BLOCK_ENTRIES // length)


class Basis:
    """Orthonormal vectors, each a flattened C×L matrix, and the system projected on them."""

    def __init__(self, system: System, cross: Matrix) -> None:
        self.system, self.cross = system, np.asfortranarray(cross)
        self.n_hidden, self.n_outputs = cross.shape
        self.diagonal = np.tile(system.diagonal, self.n_outputs)
        most = capacity(*cross.shape)
        self.size = 0
        self.vectors, self.gram_images, self.scatter_images = np.empty((3, most, cross.size))
        self.cross_images = np.empty((most, self.n_outputs, self.n_outputs))  # BᵀV
        self.projected = np.empty((3, 0, 0))  # G, D and S̃

    def extend(self, a: float, b: float) -> bool:
        """Adds the solution at (a, b) and its derivatives, if there is room."""
        old, order = self.size, derivative_order(self.n_outputs)
        new = old + (order + 1) * (order + 2) // 2
        if new > len(self.vectors):
            return False
        added = self._taylor_terms(a, b, order)
        for _ in range(2):  # the second pass restores what rounding took from the first
            added -= (added @ self.vectors[:old].T) @ self.vectors[:old]
            added = linalg.qr(added.T, mode="economic", overwrite_a=True, check_finite=False)[0].T
        rows = added.reshape(-1, self.n_hidden)
        self.vectors[old:new] = added
        self.gram_images[old:new] = (rows @ self.system.gram).reshape(added.shape)
        penalised = self.system.ridge * added
        if self.system.scatter is not None:
            self.scatter_images[old:new] = (rows @ self.system.scatter).reshape(added.shape)
            penalised += self.scatter_images[old:new]
        self.cross_images[old:new] = (rows @ self.cross).reshape(len(added), self.n_outputs, -1).mT

        images = np.vstack([self.gram_images[old:new], added * self.diagonal, penalised])
        border = (images @ self.vectors[:new].T).reshape(3, -1, new)
        projected = np.empty((3, new, new))
        projected[:, :old, :old], projected[:, old:], projected[:, :, old:] = (
            self.projected,
            border,
            border.mT,
        )
        self.projected, self.size = projected, new
        return True

    def _taylor_terms(self, a: float, b: float, order: int) -> Matrix:
        solve = self.system.factorise(a, b)
        shape = (-1, self.n_outputs, self.n_hidden)
        levels = [solve(self.cross).T.reshape(shape)]
        for _ in range(order):
            last = levels[-1]
            right = np.zeros((len(last) + 1, *last.shape[1:]))
            right[:-1] = last * self.system.diagonal
            right[1:] += self.system.penalise(last.reshape(-1, self.n_hidden)).reshape(shape)
            levels.append(solve(right.reshape(-1, self.n_hidden).T).T.reshape(shape))
        return np.concatenate(levels).reshape(-1, self.cross.size)

    def solve(self, a: Vector, b: Vector) -> Matrix:
        """Each point's coordinates in the basis, or zeros where its small system can't be factorised."""
        right = np.trace(self.cross_images[: self.size], axis1=1, axis2=2)
        terms = self.projected.reshape(3, -1)
        coordinates = np.zeros((len(a), self.size))
        for row, factors in enumerate(np.column_stack([np.ones_like(a), a, b])):
            matrix = (factors @ terms).reshape(self.size, self.size).T
            _, solution, failed = lapack.dposv(matrix, right, lower=True, overwrite_a=True)
            if not failed:
                coordinates[row] = solution
        return coordinates

    def residuals(self, coordinates: Matrix, a: Vector, b: Vector) -> Matrix:
        """`Δ^(−1/2)·ρ` for each point, shape (n_points, C, L)."""
        shape = (len(a), self.n_outputs, self.n_hidden)
        floor = (a[:, None] * self.system.diagonal + b[:, None] * self.system.ridge)[:, None]
        residuals = (coordinates @ self.vectors[: self.size]).reshape(shape)
        residuals *= floor
        residuals += (coordinates @ self.gram_images[: self.size]).reshape(shape)
        if self.system.scatter is not None:
            residuals += ((b[:, None] * coordinates) @ self.scatter_images[: self.size]).reshape(shape)
        residuals -= self.cross.T
        residuals *= floor**-0.5
        return residuals

    def errors(self, points: Indices, coordinates: Matrix, a: Vector, b: Vector, uses: Uses | None) -> Vector:
        """The bound on each point's relative error."""
        residuals = self.residuals(coordinates, a, b)
        explained = np.tensordot(coordinates, self.cross_images[: self.size], 1)
        if uses is None:
            squared, sizes = np.einsum("pcl,pcl->p", residuals, residuals), np.einsum("pcc->p", explained)
        else:
            mixings, targets = uses(points, explained)
            squared = ((residuals @ residuals.mT @ mixings) * mixings).sum(axis=(2, 3))
            sizes = (explained @ mixings * targets).sum(axis=(2, 3))
        relative = np.divide(np.abs(squared), sizes, out=np.full(sizes.shape, np.inf), where=sizes > 0)
        return np.sqrt(np.atleast_2d(relative).max(axis=0))


def basis_outputs(
    system: System, cross: Matrix, readout: Matrix, a: Vector, b: Vector, uses: Uses | None = None
) -> Iterator[tuple[Indices, Matrix]]:
    """Yields point numbers with their `(readout·W')ᵀ`. A point that the bound doesn't accept is left out."""
    basis = Basis(system, cross)
    coordinates = np.zeros((len(a), len(basis.vectors)))
    accepted = np.zeros(len(a), dtype=bool)
    # A scattered order, so that every batch speaks for the whole grid.
    waiting = np.argsort(np.arange(len(a)) * (5**0.5 - 1) / 2 % 1)
    batch = waiting[:0]
    anchor: int | None = int(np.argmin(a * system.diagonal.mean() + b * system.ridge))
    while len(waiting) or len(batch):
        try:
            if anchor is not None and not basis.extend(a[anchor], b[anchor]):
                break
        except np.linalg.LinAlgError:
            if not basis.size:
                break
        room = BATCH - len(batch)
        batch, waiting = np.concatenate([batch, waiting[:room]]), waiting[room:]
        solved = basis.solve(a[batch], b[batch])
        errors = basis.errors(batch, solved, a[batch], b[batch], uses)
        coordinates[batch, : basis.size] = solved
        accepted[batch] = errors <= TOLERANCE
        retry = ~accepted[batch] & (batch != anchor)  # an anchor can get no better
        batch, errors = batch[retry], errors[retry]
        anchor = int(batch[errors.argmax()]) if len(batch) else None

    points = np.flatnonzero(accepted)
    vectors = basis.vectors[: basis.size]
    n_hidden, n_outputs = cross.shape
    read_first = basis.size * n_outputs * len(readout) <= 8 * BLOCK_ENTRIES and len(points) > basis.size
    if read_first:
        vectors = (vectors.reshape(-1, n_hidden) @ readout.T).reshape(basis.size, -1)
    for block in blocks(len(points), n_outputs * max(len(readout), n_hidden)):
        outputs = coordinates[points[block], : basis.size] @ vectors
        if not read_first:
            outputs = outputs.reshape(-1, n_hidden) @ readout.T
        yield points[block], outputs.reshape(-1, n_outputs, len(readout))
