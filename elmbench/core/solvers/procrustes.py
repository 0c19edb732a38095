"""Orthogonal ELM: minimise ‖HW − Y‖² subject to WᵀW = I, and bound the distance from the optimum.

The notation is that of `procrustes_spectrum`. With C or more null directions in H, any w with wᵀw ⪯ I can be
completed to orthonormal columns at no cost, so the problem is the convex one of `procrustes_dual`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Literal

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.solvers.procrustes_dual import DualPoint, ascend
from elmbench.core.solvers.procrustes_spectrum import Spectrum, quadratic

TOLERANCE = 1e-9  # of the gap, relative to ‖Y‖²
MAX_DESCENT_STEPS = 500

# optimal: the gap closed. stalled: the loss stopped falling with the gap still open.
Stop = Literal["optimal", "stalled", "step limit", "time limit"]


@dataclass(frozen=True, eq=False)
class OrthogonalFit:
    weights: Matrix  # these predict: the part of W in the row space of H, the mean of all its completions
    gap: float  # the optimum is at most this far below `loss`, as a share of ‖Y‖²
    losses: Vector  # after each step
    elapsed: Vector  # seconds from having the spectrum to the end of each step
    stopped: Stop
    spectrum: Spectrum

    @property
    def loss(self) -> float:
        return float(self.losses[-1])

    def completed(self, rng: np.random.Generator) -> Matrix:
        """`weights` plus a random part in the null space of H: orthonormal columns with the same loss."""
        spectrum, weights = self.spectrum, self.weights
        n_classes = weights.shape[1]
        if spectrum.nullity:
            null = rng.standard_normal(weights.shape)
            for _ in range(2):  # the second pass removes what rounding left
                null -= spectrum.lift(spectrum.reduce(null))
            missing = _missing_part(weights)
            if spectrum.nullity < n_classes:
                null = null @ missing  # too few directions to go round: spend them where they are needed
            weights = weights + polar(null, min(spectrum.nullity, n_classes)) @ missing
        return polar(weights)


def default_layer_size(n_features: int, n_classes: int) -> int:
    """The paper's three units per input, with floors that leave room for the constraint on small tables."""
    return max(3 * n_features, 100, 2 * n_classes)


def orthonormality_error(weights: Matrix) -> float:
    """The largest entry of |WᵀW − I|."""
    return float(np.abs(weights.T @ weights - np.eye(weights.shape[1])).max())


def polar(matrix: Matrix, rank: int | None = None) -> Matrix:
    """The nearest matrix whose first `rank` singular values (by default all) are 1, and the others 0."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left[:, :rank] @ right[:rank]


def solve_spectrum(spectrum: Spectrum) -> OrthogonalFit:
    """The certified solver."""
    began = perf_counter()
    scale = spectrum.target_norm or 1.0
    convex = spectrum.nullity >= spectrum.cross.shape[1]
    steps = (_convex_steps if convex else _nonconvex_steps)(spectrum, TOLERANCE * scale)
    best, loss, bound = np.zeros_like(spectrum.cross), np.inf, 0.0
    losses, elapsed = [], []
    stopped: Stop = "stalled"
    for reduced, lower in steps:
        if (reached := max(spectrum.loss(reduced), 0.0)) < loss:
            best, loss = reduced, reached
        bound = max(bound, spectrum.target_norm + lower)
        losses.append(loss)
        elapsed.append(perf_counter() - began)
        if loss - bound <= TOLERANCE * scale:
            stopped = "optimal"
            break
        if len(losses) == MAX_DESCENT_STEPS:
            stopped = "step limit"
            break
    gap = float(max(loss - bound, 0.0) / scale)
    return OrthogonalFit(spectrum.lift(best), gap, np.array(losses), np.array(elapsed), stopped, spectrum)


def _convex_steps(spectrum: Spectrum, accuracy: float) -> Iterator[tuple[Matrix, float]]:
    """Feasible weights, each with a lower bound on the loss less ‖Y‖²."""
    for point in ascend(spectrum.values, spectrum.cross, accuracy):
        yield point.feasible(), point.bound


def _nonconvex_steps(spectrum: Spectrum, accuracy: float) -> Iterator[tuple[Matrix, float]]:
    """As `_convex_steps`, where H has fewer than C null directions.

    For orthonormal W with rows wᵢ, and any shift s,

        Σ gᵢ‖wᵢ‖² = s·C + Σ (gᵢ − s)₊‖wᵢ‖² − Σ (s − gᵢ)₊‖wᵢ‖².

    Setting ‖wᵢ‖ = 1 in the last sum leaves a convex lower bound. With s the least g that is the Lagrangian
    dual, which is tight whenever eigmin(G) + eigmin(Λ) ≥ 0 at the optimum. With s the C-th least, the convex
    part has C null directions, so the tangent to the last sum gives an upper bound with an exact minimiser.
    """
    nullity, n_classes = spectrum.nullity, spectrum.cross.shape[1]
    values = np.pad(spectrum.values, (nullity, 0))
    cross = np.pad(spectrum.cross, ((nullity, 0), (0, 0)))

    # The two shifts each give a lower bound and a place to start from.
    starts = []
    for shift in values[[0, n_classes - 1]]:
        convex, concave = np.maximum(values - shift, 0), np.maximum(shift - values, 0)
        relaxed, point = _minimise(convex, cross, accuracy)
        starts.append(_fill(relaxed, cross))
        yield starts[-1][nullity:], point.bound + shift * n_classes - concave.sum()

    # From the better start, each step minimises the upper bound, with Nesterov's momentum while that helps.
    weights = previous = min(starts, key=lambda start: quadratic(values, cross, start))
    run = 0  # steps since the momentum was last dropped
    while True:
        tangent = cross + concave[:, None] * (weights + run / (run + 3) * (weights - previous))
        relaxed, point = _minimise(convex, tangent, accuracy, point)
        trial = _fill(relaxed, tangent)
        if quadratic(values, cross, trial) < quadratic(values, cross, weights) - 0.01 * accuracy:
            weights, previous, run = trial, weights, run + 1
            yield weights[nullity:], -np.inf
        elif run:
            run = 0
        else:
            return


def _minimise(
    values: Vector, cross: Matrix, accuracy: float, start: DualPoint | None = None
) -> tuple[Matrix, DualPoint]:
    for point in ascend(values, cross, accuracy, start):
        weights = point.feasible()
        if quadratic(values, cross, weights) - point.bound <= 0.02 * accuracy:
            break
    return weights, point


def _fill(weights: Matrix, cross: Matrix) -> Matrix:
    """Makes the columns orthonormal with new first C rows, turned toward those of `cross`."""
    n_classes = weights.shape[1]
    missing = _missing_part(weights[n_classes:])
    return np.vstack([polar(cross[:n_classes] @ missing) @ missing, weights[n_classes:]])


def _missing_part(weights: Matrix) -> Matrix:
    """(I − WᵀW)^½."""
    squares, vectors = np.linalg.eigh(weights.T @ weights)
    return (vectors * np.sqrt(np.maximum(1 - squares, 0))) @ vectors.T


def iterate_spectrum(
    spectrum: Spectrum, max_steps: int, max_seconds: float = np.inf, tolerance: float = TOLERANCE
) -> OrthogonalFit:
    """The OELM paper's method: balanced Procrustes steps [W, W⊥] ← polar(Hᵀ[Y, H·W⊥]), from the identity.

    It steps until the gap is under `tolerance`, or a limit is reached.
    The iteration has no bound of its own, so its gap uses the certified solver's, found outside `elapsed`.
    A step determines only the part of [W, W⊥] in the row space of H, and reads no other. Working there gives
    the same losses from an SVD of rank × L in place of L × L.
    """
    certified = solve_spectrum(spectrum)
    n_classes = spectrum.cross.shape[1]
    scale = spectrum.target_norm or 1.0

    began = perf_counter()
    rotation = spectrum.lift(np.eye(len(spectrum.values))).T
    losses, elapsed = [], []
    stopped: Stop | None = None
    while stopped is None:
        rotation = polar(np.hstack([spectrum.cross, spectrum.values[:, None] * rotation[:, n_classes:]]))
        losses.append(max(spectrum.loss(rotation[:, :n_classes]), 0.0))
        elapsed.append(perf_counter() - began)
        gap = max((losses[-1] - certified.loss) / scale + certified.gap, 0.0)
        if gap <= tolerance:
            stopped = "optimal"
        elif len(losses) >= max_steps:
            stopped = "step limit"
        elif elapsed[-1] >= max_seconds:
            stopped = "time limit"
    weights = spectrum.lift(rotation[:, :n_classes])
    return OrthogonalFit(weights, gap, np.array(losses), np.array(elapsed), stopped, spectrum)
