"""Many grid points from a few factorisations, by a reduced basis.

The solutions `W'(a, b)` span few directions. The basis holds whole L×C solutions with their derivatives in
(a, b), so a point costs one small system however many classes there are. As `A ⪰ Δ = a·D + b·r·I`, the
residual `ρ` bounds the error: `‖e‖²_A ≤ ρᵀΔ⁻¹ρ`. A point is accepted only on that bound.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import comb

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


def vectors_per_anchor(n_hidden: int, n_outputs: int) -> int:
    """Counts an anchor's solution and all its derivatives in (a, b), up to `derivative_order`."""
    return comb(derivative_order(n_hidden, n_outputs) + 2, 2)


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
        # A later pass ends it, if it found the rows independent and still far from zero.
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
        # The images are each vector's products with `G` and `S`, of which every residual is a combination.
        self.vectors, self.gram_images, self.scatter_images = np.empty((3, most, cross.size))
        self.cross_images = np.empty((most, self.n_outputs, self.n_outputs))  # BᵀV
        self.projected = np.empty((3, 0, 0))  # G, D and S̃

    def extend(self, a: Vector, b: Vector) -> bool:
        """Adds the solutions at these anchors and their derivatives. Returns whether it had room for any."""
        room = (len(self.vectors) - self.size) // vectors_per_anchor(*self.cross.shape)
        terms = []
        for anchor in zip(a[:room], b[:room], strict=True):
            with suppress(np.linalg.LinAlgError):
                terms += self._taylor_terms(*anchor)
        if terms:
            added = orthonormalise(
                np.concatenate(terms).reshape(-1, self.cross.size), self.vectors[: self.size]
            )
            self._project(self._append(added))
        return bool(room and self.size)

    def _taylor_terms(self, a: float, b: float) -> list[Matrix]:
        """Returns the solution at one point and then, for each order, its derivatives up to a factor.

        `A·W' = B` gives `A·∂W'/∂a = −D·W'` and `A·∂W'/∂b = −S̃·W'`, so one factorisation serves them all.
        """
        solve = self.system.factorise(a, b)
        shape = (-1, self.n_outputs, self.n_hidden)
        orders = [solve(self.cross).T.reshape(shape)]
        for _ in range(derivative_order(*self.cross.shape)):
            lower = orders[-1]
            right = np.zeros((len(lower) + 1, *lower.shape[1:]))
            right[:-1] = lower * self.system.diagonal
            right[1:] += self.system.penalise(lower.reshape(-1, self.n_hidden)).reshape(shape)
            orders.append(solve(right.reshape(-1, self.n_hidden).T).T.reshape(shape))
        return orders

    def _append(self, added: Matrix) -> slice:
        """Stores new vectors with their images, and returns where they are."""
        new, rows = slice(self.size, self.size + len(added)), added.reshape(-1, self.n_hidden)
        self.vectors[new], self.size = added, new.stop
        np.matmul(rows, self.system.gram, out=self.gram_images[new].reshape(rows.shape))
        if self.system.scatter is not None:
            np.matmul(rows, self.system.scatter, out=self.scatter_images[new].reshape(rows.shape))
        self.cross_images[new] = (rows @ self.cross).reshape(len(added), self.n_outputs, -1).mT
        return new

    def _project(self, new: slice) -> None:
        """Gives the projections of `G`, `D` and `S̃` a row and a column for each new vector."""
        vectors, n_new = self.vectors[: self.size].T, new.stop - new.start
        of_penalty = self.system.ridge * np.eye(n_new, self.size, new.start)
        if self.system.scatter is not None:
            of_penalty += self.scatter_images[new] @ vectors
        of_gram, of_diagonal = self.gram_images[new] @ vectors, (self.vectors[new] * self.diagonal) @ vectors
        border = np.stack([of_gram, of_diagonal, of_penalty])
        self.projected = np.pad(self.projected, ((0, 0), (0, n_new), (0, n_new)))
        self.projected[:, new], self.projected[:, :, new] = border, border.mT

    def solve(self, a: Vector, b: Vector) -> Matrix:
        """Each point's coordinates in the basis, or zeros where its small system can't be factorised."""
        right = np.trace(self.cross_images[: self.size], axis1=1, axis2=2)
        coordinates = np.zeros((len(a), self.size))
        for points in pencils(a, b):
            if len(points) >= PENCIL_POINTS:
                with suppress(np.linalg.LinAlgError):
                    coordinates[points] = self._solve_pencil(right, a[points], b[points])
                continue
            for point in points:
                matrix = ([1.0, a[point], b[point]] @ self.projected.reshape(3, -1)).reshape(self.size, -1)
                _, solution, failed = lapack.dposv(matrix.T, right, lower=True, overwrite_a=True)
                coordinates[point] = 0.0 if failed else solution
        return coordinates

    def _solve_pencil(self, right: Vector, a: Vector, b: Vector) -> Matrix:
        shifts = a + b
        pencil = Pencil(self.projected[0], np.tensordot([a[0], b[0]] / shifts[0], self.projected[1:], 1))
        solutions = pencil.solve(pencil.forward(right[:, None]), shifts)[:, 0]
        return pencil.backward(np.nan_to_num(solutions).T).T

    def residuals(self, coordinates: Matrix, a: Vector, b: Vector) -> Matrix:
        """`Δ^(−1/2)·ρ` for each point, shape (n_points, C, L)."""
        shape = (len(a), self.n_outputs, self.n_hidden)
        floor = (a[:, None] * self.system.diagonal + b[:, None] * self.system.ridge)[:, None]
        # `flat` and `residuals` share their memory, in which `Δ·W' + G·W' + b·S·W' − B` is summed.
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

    def outputs(
        self, points: Indices, coordinates: Matrix, to_read: Matrix
    ) -> Iterator[tuple[Indices, Matrix]]:
        """Yields these points with their `(to_read·W')ᵀ`, given the coordinates of all the grid's points."""
        vectors = self.vectors[: self.size]
        # With more points than vectors, it is cheaper to read the vectors and combine their outputs.
        reads_first = (
            len(points) > self.size and self.size * self.n_outputs * len(to_read) <= 8 * BLOCK_ENTRIES
        )
        if reads_first:
            vectors = (vectors.reshape(-1, self.n_hidden) @ to_read.T).reshape(self.size, -1)
        for block in blocks(len(points), self.n_outputs * max(len(to_read), self.n_hidden)):
            outputs = coordinates[points[block], : self.size] @ vectors
            if not reads_first:
                outputs = outputs.reshape(-1, self.n_hidden) @ to_read.T
            yield points[block], outputs.reshape(-1, self.n_outputs, len(to_read))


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
    # A point's place is the typical size of its penalty in decades, without the scatter and with it.
    places = np.log10(np.maximum([floor, floor + b * scatter], np.finfo(float).tiny)).T
    anchors, left = [], np.argsort(-errors)
    while len(left):
        anchors.append(int(left[0]))
        left = left[np.abs(places[left] - places[left[0]]).max(axis=1) > SPACING]
    return anchors


def grow(basis: Basis, a: Vector, b: Vector, uses: Uses | None) -> tuple[Indices, Matrix]:
    """Extends the basis until it serves the grid or is full. Returns the accepted points, and all coordinates."""
    coordinates = np.zeros((len(a), len(basis.vectors)))
    accepted = np.zeros(len(a), dtype=bool)
    # Steps of the golden ratio scatter the points, so that every batch speaks for the whole grid.
    waiting = np.argsort(np.arange(len(a)) * (5**0.5 - 1) / 2 % 1)
    # The first anchor is the point with the weakest penalty, whose solution has the most detail.
    anchors = np.argmin(a * basis.system.diagonal.mean() + b * basis.system.ridge, keepdims=True)
    failing = waiting[:0]
    while len(waiting) or len(failing):
        if len(anchors) and not basis.extend(a[anchors], b[anchors]):
            break
        # Once the basis needs no extension for a batch, it is likely to serve most of the grid.
        room = max(0, BATCH - len(failing)) if len(anchors) else len(waiting)
        batch, waiting = np.concatenate([failing, waiting[:room]]), waiting[room:]
        solved, errors = basis.solve(a[batch], b[batch]), np.empty(len(batch))
        for block in blocks(len(batch), basis.cross.size // 2):
            errors[block] = basis.errors(batch[block], solved[block], a[batch[block]], b[batch[block]], uses)
        coordinates[batch, : basis.size], accepted[batch] = solved, errors <= TOLERANCE

        # The worst points become the next anchors. One that failed as an anchor can get no better.
        is_retried = ~accepted[batch] & ~np.isin(batch, anchors)
        failing, errors = batch[is_retried], errors[is_retried]
        anchors = failing[spaced_anchors(basis.system, a[failing], b[failing], errors)]
        if len(failing) > BATCH:  # the milder failures wait, since the new anchors may well mend them
            is_worst = np.isin(failing, anchors) | (errors >= np.sort(errors)[-BATCH])
            failing, waiting = failing[is_worst], np.concatenate([waiting, failing[~is_worst]])
    return np.flatnonzero(accepted), coordinates


def basis_outputs(
    system: System, cross: Matrix, to_read: Matrix, a: Vector, b: Vector, uses: Uses | None = None
) -> Iterator[tuple[Indices, Matrix]]:
    """Yields point numbers with their `(to_read·W')ᵀ`. A point that the bound doesn't accept is left out."""
    basis = Basis(system, cross)
    return basis.outputs(*grow(basis, a, b, uses), to_read)
