"""The outputs of every grid point, by the cheapest of four routes that give the same answers."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Matrix, Vector, blocks
from elmbench.core.solvers.basis import Uses, basis_outputs, capacity, vectors_per_anchor
from elmbench.core.solvers.low_rank import low_rank_outputs
from elmbench.core.solvers.pencils import pencil_outputs, pencils
from elmbench.core.solvers.system import System

TYPICAL_VECTORS = 170  # in a finished basis
LARGE_SIZE = 400  # from which it pays to look for a low rank
CACHED_SIZE = 1500  # a larger matrix leaves the cache, and tridiagonalising it then waits for memory


def choose_strategy(system: System, n_outputs: int, n_read: int, a: Vector, b: Vector) -> str:
    """`direct`, `pencils` or `basis`: the one with the fewest operations, as estimated from the sizes alone.

    The unit is one operation of a large matrix product. The factors say how much slower each routine runs.
    """
    size, n_points = len(system.gram), len(a)
    if not system.is_symmetric or size < 16:
        return "direct"
    # The direct route factorises, solves and reads every point.
    factorisation = size**3 / 3 + 150 * size**2
    reading = 2 * n_outputs * size * n_read
    direct = n_points * (factorisation + 3 * n_outputs * size**2 + reading)

    # A pencil is reduced once, and vectors are turned into or out of its coordinates. Each point is then cheap.
    dense = system.scatter is not None  # a dense penalty about doubles the work on each vector
    n_pencils = len(pencils(a, b))
    reduction = 1.4 * size**3 + 500 * size**2 + dense * (factorisation + 1.5 * size**3)
    reduction += 5 * max(size - CACHED_SIZE, 0) * size**2
    n_turned = n_pencils * n_outputs + min(n_pencils * n_read, n_points * n_outputs)
    by_pencils = n_pencils * reduction + n_turned * (2.5 + dense) * size**2
    by_pencils += n_points * (250 * size * n_outputs + reading)

    # A basis pays for its anchors and the images of its vectors, and then for each point's small system and residual.
    n_terms = vectors_per_anchor(size, n_outputs)
    n_anchors = min(n_points, TYPICAL_VECTORS // n_terms)
    n_vectors, length = n_anchors * n_terms, n_outputs * size
    building = n_anchors * (factorisation + 3e7) + 14 * n_vectors**2 * length
    building += n_vectors * ((6 + 3 * dense) * length * size + reading)
    checking = min(n_points, 4 * n_pencils) * n_vectors**3 + n_points * n_vectors * (6 + 3 * dense) * length
    by_basis = building + checking if n_vectors <= capacity(size, n_outputs) else np.inf

    costs = {"direct": direct, "pencils": by_pencils, "basis": by_basis}
    return min(costs, key=costs.__getitem__)


def direct_outputs(
    system: System, cross: Matrix, to_read: Matrix, a: Vector, b: Vector
) -> Iterator[tuple[Indices, Matrix]]:
    """One factorisation for each point: the reference, and the fallback of the other routes."""
    n_hidden, n_outputs = cross.shape
    for block in blocks(len(a), n_outputs * max(len(to_read), n_hidden)):
        solutions = {}
        for point in range(len(a))[block]:
            try:
                solutions[point] = system.factorise(a[point], b[point])(cross).T
            except np.linalg.LinAlgError:
                continue
        if solutions:
            outputs = np.vstack(list(solutions.values())) @ to_read.T
            yield np.array(list(solutions)), outputs.reshape(len(solutions), n_outputs, -1)


EXACT = {"direct": direct_outputs, "pencils": pencil_outputs}
CHECKED = {"basis": basis_outputs, "low rank": low_rank_outputs}  # these may leave points out


def sweep(
    system: System,
    cross: Matrix,
    to_read: Matrix,
    a: Vector,
    b: Vector,
    strategy: str = "auto",
    uses: Uses | None = None,
) -> Iterator[tuple[Indices, Matrix]]:
    """Yields point numbers, in any order, with their outputs `(to_read·W')ᵀ`, shape (n, n_outputs, n_read).

    `to_read` is usually the hidden layer of the test rows. A point that can't be solved is never yielded.
    """
    left = np.ones(len(a), dtype=bool)

    def solve_the_rest(route: str) -> Iterator[tuple[Indices, Matrix]]:
        rest = np.flatnonzero(left)
        if route == "auto":
            route = choose_strategy(system, cross.shape[1], len(to_read), a[rest], b[rest])
        # The route numbers its points from zero, while `uses` knows them by their numbers in the grid.
        own_uses = None if uses is None else lambda points, explained: uses(rest[points], explained)
        problem = system, cross, to_read, a[rest], b[rest]
        solved = EXACT[route](*problem) if route in EXACT else CHECKED[route](*problem, own_uses)
        for points, outputs in solved:
            finite = np.isfinite(outputs.sum(axis=(1, 2)))
            left[rest[points[finite]]] = False
            yield rest[points[finite]], outputs if finite.all() else outputs[finite]

    may_shrink = strategy == "auto" and len(cross) >= LARGE_SIZE and a.all() and system.is_symmetric
    # Each route gets the points that the routes before it left out.
    for route in ["low rank", strategy, "direct"] if may_shrink else [strategy, "direct"]:
        if left.any():
            yield from solve_the_rest(route)


def winners(contrasts: Matrix) -> NDArray[np.int16]:
    """The arg-max class, from each later class's output minus the first's, shape (n, C − 1, n_test)."""
    best = contrasts.max(axis=1, initial=0.0)
    classes = np.zeros(best.shape, dtype=np.int16)
    for later in range(contrasts.shape[1], 0, -1):  # backwards, so that the earliest of tied classes remains
        np.copyto(classes, later, where=contrasts[:, later - 1] == best)
    classes *= best > 0  # where no later class leads, the first wins
    return classes
