"""The convex problem behind OELM: minimise Σ gᵢwᵢⱼ² − 2·Σ bᵢⱼwᵢⱼ subject to wᵀw ⪯ I, for g ≥ 0.

Every multiplier Λ = Q·diag(λ)·Qᵀ ⪰ 0 gives weights (wQ)ᵢⱼ = (bQ)ᵢⱼ / (gᵢ + λⱼ) and the lower bound

    d(Λ) = −Σ (bQ)ᵢⱼ² / (gᵢ + λⱼ) − Σ λⱼ,

which is concave with gradient wᵀw − I. For a fixed Q it splits into one secular equation per λⱼ. So each step
turns Q by Newton's method and then solves for λ exactly, and costs a few products of size rank × C × C.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Matrix, Vector

MAX_NEWTON_STEPS = 100
MAX_INNER_STEPS = 50  # of conjugate gradients, and on the secular equations
MAX_DAMPING = 1e12


@dataclass(frozen=True, eq=False)
class DualPoint:
    multipliers: Vector  # λ
    basis: Matrix  # Q
    turned: Matrix  # wQ
    bound: float  # d(Λ)

    def feasible(self) -> Matrix:
        """The weights, with singular values above 1 cut to 1."""
        squares, vectors = np.linalg.eigh(self.turned.T @ self.turned)
        return self.turned @ ((vectors / np.sqrt(np.maximum(squares, 1))) @ (self.basis @ vectors).T)


def ascend(
    values: Vector, cross: Matrix, accuracy: float, start: DualPoint | None = None
) -> Iterator[DualPoint]:
    """Ever better multipliers, until none is found. Each λ stays above a floor, at a cost of 1% of `accuracy` in d."""
    floor = 0.01 * accuracy / cross.shape[1]
    if start is None:
        point = _best_in_basis(values, cross, floor, *_first_guess(values, cross, floor))
    else:
        point = _best_in_basis(values, cross, floor, start.multipliers, start.basis)
    damping = 0.01
    for _ in range(MAX_NEWTON_STEPS):
        yield point
        while True:  # the damping grows until the step no longer lowers the bound
            multipliers, turn = np.linalg.eigh(_newton_step(values, floor, point, damping))
            trial = _best_in_basis(values, cross, floor, multipliers, point.basis @ turn)
            # The last steps gain less than rounding.
            if trial.bound >= point.bound - 1e-14 * abs(point.bound):
                break
            damping *= 10
            if damping > MAX_DAMPING:
                return
        point, damping = trial, damping / 3


def _first_guess(values: Vector, cross: Matrix, floor: float) -> tuple[Vector, Matrix]:
    """The principal axes of the ridge weights whose columns have unit length on average."""
    mean_squares = np.mean(cross**2, axis=1, keepdims=True)
    ridge = _unit_length_multipliers(values, mean_squares, floor, np.array([floor]))
    weights = cross / (values[:, None] + ridge)
    return np.repeat(ridge, cross.shape[1]), np.linalg.eigh(weights.T @ weights)[1]


def _best_in_basis(values: Vector, cross: Matrix, floor: float, guess: Vector, basis: Matrix) -> DualPoint:
    turned = cross @ basis
    multipliers = _unit_length_multipliers(values, turned**2, floor, guess)
    slack = multipliers == floor
    if np.count_nonzero(slack) > 1:
        # Any basis serves among equal multipliers. Only the principal axes show a violated constraint.
        weights = turned[:, slack] / (values[:, None] + floor)
        basis = basis.copy()
        basis[:, slack] = basis[:, slack] @ np.linalg.eigh(weights.T @ weights)[1]
        turned = cross @ basis
        multipliers = _unit_length_multipliers(values, turned**2, floor, multipliers)
    weights = turned / (values[:, None] + multipliers)
    return DualPoint(multipliers, basis, weights, -float(np.vdot(turned, weights) + multipliers.sum()))


def _unit_length_multipliers(values: Vector, squares: Matrix, floor: float, guess: Vector) -> Vector:
    """For each column, the least λ ≥ floor with Σᵢ squaresᵢ / (gᵢ + λ)² ≤ 1.

    Newton's method on the reciprocal of the length, which is concave and nearly linear in λ.
    """
    multipliers = np.maximum(guess, floor)
    for _ in range(MAX_INNER_STEPS):
        inverse = 1 / (values[:, None] + multipliers)
        terms = squares * inverse * inverse
        length = np.maximum(terms.sum(axis=0), 1e-100)
        slope = np.maximum(np.einsum("ij,ij->j", terms, inverse), 1e-200)
        excess = np.sqrt(length) - 1
        settled = (np.abs(excess) < 1e-6) | ((multipliers == floor) & (excess < 0))
        multipliers = np.maximum(multipliers + excess * length / slope, floor)
        if settled.all():  # the step just taken has squared the error
            break
    return multipliers


def _newton_step(values: Vector, floor: float, point: DualPoint, damping: float) -> Matrix:
    """The next QᵀΛQ, by conjugate gradients with the Hessian's diagonal as the preconditioner."""
    weights, above = point.turned, point.multipliers - floor
    inverse = 1 / (values[:, None] + point.multipliers)
    residual = weights.T @ weights - np.eye(len(above))
    slack = np.where(above == 0, np.maximum(-residual.diagonal(), 0), 0)
    free = np.add.outer(above, above) > 0
    residual *= free
    error = float(np.abs(residual).max())
    # Turning a slack direction toward a tight one bends along the edge of the cone Λ ⪰ floor·I.
    # Damping acts as slack in every direction, which keeps the step small beside the multipliers it changes.
    bend = (np.add.outer(slack, slack) + damping * error) / np.where(free, np.add.outer(above, above), 1)
    diagonal = (weights**2).T @ inverse
    preconditioner = free / np.where(free, diagonal + diagonal.T + bend, 1)

    # The Hessian is never formed: each round applies it to the search direction by two products with the weights.
    step = np.diag(point.multipliers)
    search = preconditioner * residual
    size = np.vdot(residual, search)
    goal = size * min(1e-2, error**2)
    for _ in range(MAX_INNER_STEPS):
        if size <= goal:
            break
        half = weights.T @ (inverse * (weights @ search))
        image = half + half.T + bend * search
        length = size / np.vdot(search, image)
        step += length * search
        residual -= length * image
        scaled = preconditioner * residual
        size, previous = np.vdot(residual, scaled), size
        search = scaled + (size / previous) * search
    return step
