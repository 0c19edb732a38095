"""The weights of a variant at one grid point or many, from a summary of the training rows."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Matrix, Vector
from elmbench.core.layers import squared_lengths
from elmbench.core.penalties.training_set import TrainingSet
from elmbench.core.solvers.least_squares import compress, solve_compressed
from elmbench.core.solvers.pencils import pencils
from elmbench.core.solvers.sweep import sweep
from elmbench.core.solvers.system import RIDGES, Points, System, variant_system
from elmbench.core.summary import Factor, Summary, as_moments
from elmbench.core.training import Moments

Solved = Iterator[tuple[Indices, Matrix]]  # point numbers and their weights, shape (n, n_outputs, n_hidden)


def is_plain(variant: str, points: Points) -> NDArray[np.bool_]:
    """Which points have no penalty at all."""
    return (points.a == 0) & (variant == "elm")


def n_unknowns(variant: str, summary: Summary) -> int:
    """The size of the systems to solve. Under a diagonal penalty, a wide layer needs only one for each row."""
    if not isinstance(summary, Factor):
        return len(summary.gram)
    return min(summary.hidden.shape) if variant in RIDGES else summary.hidden.shape[1]


def solutions(
    variant: str,
    summary: Summary,
    coding: Matrix,
    training_set: Callable[[Moments], TrainingSet],
    r: float,
    points: Points,
) -> Solved:
    """Yields `Wᵀ` for the targets `Z·coding`, in any order. A point that can't be solved is left out."""
    plain = is_plain(variant, points)
    if plain.any():
        weights = plain_weights(summary, coding).T
        yield np.flatnonzero(plain), np.broadcast_to(weights, (plain.sum(), *weights.shape))
    if plain.all():
        return
    numbers = np.flatnonzero(~plain)
    a, b = points.a[numbers], points.b[numbers] * RIDGES.get(variant, 1.0)
    if isinstance(summary, Factor) and n_unknowns(variant, summary) < summary.hidden.shape[1]:
        solved = _dual(summary.hidden, summary.targets @ coding, a, b)
    else:
        moments = as_moments(summary)
        system = variant_system(variant, training_set(moments), r)
        solved = _solve(system, moments.class_sums @ coding, a, b)
    for found, weights in solved:
        yield numbers[found], weights * points.scale[numbers[found], None, None]


def plain_weights(summary: Summary, coding: Matrix) -> Matrix:
    if not isinstance(summary, Factor):
        raise ValueError("plain ELM can't go on from a fit that had a penalty. Call fit to start afresh.")
    rows = compress(summary.hidden, summary.targets @ coding)
    return solve_compressed(rows, summary.hidden.shape[1], summary.n_rows)


def _solve(system: System, cross: Matrix, a: Vector, b: Vector) -> Solved:
    if len(a) > 1:
        yield from sweep(system, cross, np.eye(len(cross)), a, b)
        return
    try:
        solve = system.factorise(a[0], b[0])
    except np.linalg.LinAlgError:
        return
    yield np.arange(1), solve(cross).T[None]


def _dual(hidden: Matrix, targets: Matrix, a: Vector, b: Vector) -> Solved:
    """N×N systems for a diagonal penalty `s·E = a·D + b·I`: `W' = E⁻¹Hᵀ(H·E⁻¹Hᵀ + s·I)⁻¹T`."""
    for points in pencils(a, b):
        shifts = a[points] + b[points]
        whitened, scale = hidden, np.ones(1)
        if a[points[0]]:
            diagonal = (a[points[0]] * squared_lengths(hidden.T) + b[points[0]]) / shifts[0]
            scale = np.where(diagonal > 0, diagonal, 1.0) ** -0.5
            whitened = hidden * scale
        for found, duals in _solve(System(whitened @ whitened.T, None, 1.0), targets, 0 * shifts, shifts):
            weights = duals.reshape(-1, len(hidden)) @ whitened * scale
            yield points[found], weights.reshape(len(found), targets.shape[1], -1)
