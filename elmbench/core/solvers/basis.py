"""Many grid points from a few factorisations, by a reduced basis.

The solutions `W'(a, b)` span few directions. The basis holds whole L×C solutions with their derivatives in
(a, b), so a point costs one small system however many classes there are. As `A ⪰ Δ = a·D + b·r·I`, the
residual `ρ` bounds the error: `‖e‖²_A ≤ ρᵀΔ⁻¹ρ`. A point is accepted only on that bound.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from scipy.linalg import blas, lapack

from elmbench.core.arrays import BLOCK_ENTRIES, Indices, Matrix, Vector, blocks
from elmbench.core.solvers.pencils import Pencil, pencils
from elmbench.core.solvers.system import System

TOLERANCE = 1e-4  # of the error's bound, relative to the solution, both in the norm of A
BATCH = 24  # points tried between two extensions of the basis, until a whole batch is accepted
SPACING = 1.5  # in decades of the penalty, between the anchors that one extension adds
MOST_PASSES = 5  # to make new vectors orthonormal
PENCIL_POINTS = 8  # from which a pencil of the small systems is cheaper than a factorisation of each

# Given point numbers and their `BᵀW'`, the matrices X for which `W'·X` must be accurate, and `B`'s columns
# as a matrix Q for each. Shapes (n_points, C, C) in; (n_uses, n_points, C, K) and (C, K) out.
Uses = Callable[[Indices, Matrix], tuple[Matrix, Matrix]]


def derivative_order(n_hidden: int, n_outputs: int) -> int:
    """Derivatives are cheap beside a factorisation while the layer is large and the right-hand sides are few."""
    return 2 + (n_outputs <= 3) + (n_outputs <= 12 and n_hidden >= 900)


def capacity(n_hidden: int, n_outputs: int) -> int:
    """The most vectors a basis may hold: past that, it neither saves time nor fits in 400 MB."""
    length = n_hidden * n_outputs
    return min(480, length, 8 * BLOCK_ENTRIES // length)


def add_product(total: Matrix, left: Matrix, right: Matrix) -> None:
    """`total += left @ right` without a temporary, for a C-contiguous float64 `total`."""
    if len(right):
        blas.dgemm(1.0, right.T, left.T, beta=1.0, c=total.T, overwrite_c=True)


def orthonormalise(added: Matrix, earlier: Matrix) -> Matrix:
    """As many rows as `added`, which is overwritten, that extend the orthonormal rows `earlier` to span both.

    Each pass removes the earlier rows and whitens what is left by its inner products. That is accurate only
    for rows that were nearly orthonormal already, so it usually takes two passes, and more for dependent rows.
    """
    for number in range(MOST_PASSES):
        add_product(added, -(added @ earlier.T), earlier)
        products = added @ added.T
        scales = np.maximum(products.diagonal(), np.finfo(float).tiny) ** -0.5
        values, mixing = np.linalg.eigh(scales[:, None] * products * scales)
        added = (mixing * scales[:, None] / np.sqrt(np.maximum(values, 1e-15))).T @ added
        if number and values[0] > 1e-3 and scales.max() < 30:
            break
    return added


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

    def extend(self, a: Vector, b: Vector) -> bool:
        """Adds the solutions at these anchors and their derivatives. Returns whether it had room for any."""
        old, order = self.size, derivative_order(*self.cross.shape)
        room = (len(self.vectors) - old) // ((order + 1) * (order + 2) // 2)
        terms = []
        for anchor in zip(a[:room], b[:room], strict=True):
            with suppress(np.linalg.LinAlgError):
                terms += self._taylor_terms(*anchor, order)
        if not terms:
            return bool(room and old)
        added = orthonormalise(np.concatenate(terms).reshape(-1, self.cross.size), self.vectors[:old])
        new = old + len(added)
        rows = added.reshape(-1, self.n_hidden)
        self.vectors[old:new] = added
        np.matmul(rows, self.system.gram, out=self.gram_images[old:new].reshape(rows.shape))
        self.cross_images[old:new] = (rows @ self.cross).reshape(len(added), self.n_outputs, -1).mT
        vectors = self.vectors[:new].T
        border = np.zeros((3, len(added), new))
        border[0], border[1] = self.gram_images[old:new] @ vectors, (added * self.diagonal) @ vectors
        border[2, :, old:] = self.system.ridge * np.eye(len(added))
        if self.system.scatter is not None:
            np.matmul(rows, self.system.scatter, out=self.scatter_images[old:new].reshape(rows.shape))
            border[2] += self.scatter_images[old:new] @ vectors
        projected = np.empty((3, new, new))
        projected[:, :old, :old] = self.projected
        projected[:, old:], projected[:, :, old:] = border, border.mT
        self.projected, self.size = projected, new
        return True

    def _taylor_terms(self, a: float, b: float, order: int) -> list[Matrix]:
        solve = self.system.factorise(a, b)
        shape = (-1, self.n_outputs, self.n_hidden)
        levels = [solve(self.cross).T.reshape(shape)]
        for _ in range(order):
            last = levels[-1]
            right = np.zeros((len(last) + 1, *last.shape[1:]))
            right[:-1] = last * self.system.diagonal
            right[1:] += self.system.penalise(last.reshape(-1, self.n_hidden)).reshape(shape)
            levels.append(solve(right.reshape(-1, self.n_hidden).T).T.reshape(shape))
        return levels

    def solve(self, a: Vector, b: Vector) -> Matrix:
        """Each point's coordinates in the basis, or zeros where its small system can't be factorised."""
        right = np.trace(self.cross_images[: self.size], axis1=1, axis2=2)
        terms = self.projected.reshape(3, -1)
        coordinates = np.zeros((len(a), self.size))
        for points in pencils(a, b):
            if len(points) >= PENCIL_POINTS:
                shifts = a[points] + b[points]
                penalty = np.tensordot([a[points[0]], b[points[0]]] / shifts[0], self.projected[1:], 1)
                with suppress(np.linalg.LinAlgError):
                    pencil = Pencil(self.projected[0], penalty)
                    solutions = pencil.solve(pencil.forward(right[:, None]), shifts)[:, 0]
                    coordinates[points] = pencil.backward(np.nan_to_num(solutions).T).T
                continue
            for point in points:
                matrix = ([1.0, a[point], b[point]] @ terms).reshape(self.size, self.size).T
                _, solution, failed = lapack.dposv(matrix, right, lower=True, overwrite_a=True)
                if not failed:
                    coordinates[point] = solution
        return coordinates

    def residuals(self, coordinates: Matrix, a: Vector, b: Vector) -> Matrix:
        """`Δ^(−1/2)·ρ` for each point, shape (n_points, C, L)."""
        shape = (len(a), self.n_outputs, self.n_hidden)
        floor = (a[:, None] * self.system.diagonal + b[:, None] * self.system.ridge)[:, None]
        flat = coordinates @ self.vectors[: self.size]
        residuals = flat.reshape(shape)
        residuals *= floor
        add_product(flat, coordinates, self.gram_images[: self.size])
        if self.system.scatter is not None:
            add_product(flat, b[:, None] * coordinates, self.scatter_images[: self.size])
        residuals -= self.cross.T
        residuals *= 1 / np.sqrt(floor)
        return residuals

    def errors(self, points: Indices, coordinates: Matrix, a: Vector, b: Vector, uses: Uses | None) -> Vector:
        """The bound on each point's relative error."""
        explained = np.tensordot(coordinates, self.cross_images[: self.size], 1)
        return relative_errors(points, self.residuals(coordinates, a, b), explained, uses)


def relative_errors(points: Indices, residuals: Matrix, explained: Matrix, uses: Uses | None) -> Vector:
    """The bound on each point's relative error, from its `Δ^(−1/2)·ρ` and its `BᵀW'`."""
    if uses is None:
        squared, sizes = np.vecdot(residuals, residuals).sum(axis=1), np.einsum("pcc->p", explained)
    else:
        mixings, targets = uses(points, explained)
        squared = ((residuals @ residuals.mT @ mixings) * mixings).sum(axis=(2, 3))
        sizes = (explained @ mixings * targets).sum(axis=(2, 3))
    relative = np.divide(np.abs(squared), sizes, out=np.full(sizes.shape, np.inf), where=sizes > 0)
    return np.sqrt(np.atleast_2d(relative).max(axis=0))


def spaced_anchors(system: System, a: Vector, b: Vector, errors: Vector) -> list[int]:
    """The worst point, and each next worst that is too far from those before it to gain much from them."""
    floor = a * system.diagonal.mean() + b * system.ridge
    scatter = 0.0 if system.scatter is None else abs(system.scatter.diagonal().mean())
    places = np.log10(np.maximum([floor, floor + b * scatter], np.finfo(float).tiny)).T
    anchors, left = [], np.argsort(-errors)
    while len(left):
        anchors.append(int(left[0]))
        left = left[np.abs(places[left] - places[left[0]]).max(axis=1) > SPACING]
    return anchors


def basis_outputs(
    system: System, cross: Matrix, readout: Matrix, a: Vector, b: Vector, uses: Uses | None = None
) -> Iterator[tuple[Indices, Matrix]]:
    """Yields point numbers with their `(readout·W')ᵀ`. A point that the bound doesn't accept is left out."""
    basis = Basis(system, cross)
    coordinates = np.zeros((len(a), len(basis.vectors)))
    accepted = np.zeros(len(a), dtype=bool)
    # A scattered order, so that every batch speaks for the whole grid.
    waiting = np.argsort(np.arange(len(a)) * (5**0.5 - 1) / 2 % 1)
    anchors = np.argmin(a * system.diagonal.mean() + b * system.ridge, keepdims=True)
    failing = waiting[:0]
    while len(waiting) or len(failing):
        if len(anchors) and not basis.extend(a[anchors], b[anchors]):
            break
        # Once the basis needs no extension for a batch, it is likely to serve most of the grid.
        room = max(0, BATCH - len(failing)) if len(anchors) else len(waiting)
        batch, waiting = np.concatenate([failing, waiting[:room]]), waiting[room:]
        solved = basis.solve(a[batch], b[batch])
        errors = np.empty(len(batch))
        for block in blocks(len(batch), cross.size // 2):
            errors[block] = basis.errors(batch[block], solved[block], a[batch[block]], b[batch[block]], uses)
        coordinates[batch, : basis.size] = solved
        accepted[batch] = errors <= TOLERANCE
        retry = ~accepted[batch] & ~np.isin(batch, anchors)  # an anchor can get no better
        failing, errors = batch[retry], errors[retry]
        anchors = failing[spaced_anchors(system, a[failing], b[failing], errors)]
        if len(failing) > BATCH:
            worst = np.isin(failing, anchors) | (errors >= np.sort(errors)[-BATCH])
            failing, waiting = failing[worst], np.concatenate([waiting, failing[~worst]])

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
