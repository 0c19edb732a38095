"""What the adaptive ELM learns from a sample of rows: the features' scales, the kernel's shape and the ridge.

A fit solves `A·W = T`, where `A` is the kernel matrix with `ridge / weight` added for each row. The arithmetic is
float32.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from elmbench.core.arrays import Labels, Matrix, Vector
from elmbench.core.distances import squared_distances
from elmbench.core.layers.adaptive import ROUGH, SMOOTH, both_distances, mean_distances, sum_of_bumps

LEAST_RIDGE = 1e-3  # several times what rounding to float32 can take from the kernel's eigenvalues
PILOT_RIDGE = 0.1
SCALING_ROUNDS = 2
SLOPE_POWER = 0.3  # turns a feature's mean squared slope into its scale
MOST_SLOPES = 8  # with more targets, the slopes of this many random mixtures of them are enough
NEAREST = 3e-3  # of the mean distance. Rounding hides the direction to a row that is nearer.
CANDIDATES = (
    *((SMOOTH, ridge) for ridge in (10.0, 1.0, 0.1, 0.01, LEAST_RIDGE)),
    (ROUGH, 0.3),
    (ROUGH, 0.01),
)
N_PROBES = 128  # the rows at which the relevance is measured
N_PICKS = 20
ENOUGH_RESIDUALS = 250


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct rows, with tamed features and centred targets."""

    features: Matrix
    targets: Matrix
    weights: Vector  # with a mean of about 1
    groups: Labels  # rows that share a value are left out together

    def __getitem__(self, rows: Any) -> "Sample":
        return Sample(self.features[rows], self.targets[rows], self.weights[rows], self.groups[rows])


def factorise(kernel: Matrix, ridge: float, weights: Vector) -> Matrix:
    """Returns the lower Cholesky factor of `A`. It reads the kernel's upper triangle, and overwrites it."""
    kernel[np.diag_indices_from(kernel)] += np.maximum(ridge / weights, LEAST_RIDGE)
    return cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)


def solve(kernel: Matrix, ridge: float, sample: Sample) -> Matrix:
    """Returns `W`, and overwrites the kernel."""
    return cho_solve((factorise(kernel, ridge, sample.weights), True), sample.targets, check_finite=False)


def pilot_fit(sample: Sample, scales: Vector) -> tuple[Matrix, float, Matrix]:
    """Fits the kernel `exp(−d / 2)`, where `d` is the Euclidean distance of the scaled features over its mean.

    Returns `d`, that mean and `W`.
    """
    scaled = sample.features * scales
    distances = np.sqrt(squared_distances(scaled, scaled))
    np.fill_diagonal(distances, 0.0)
    distances /= (mean := float(distances.mean()) or 1.0)
    return distances, mean, solve(np.exp(-0.5 * distances), PILOT_RIDGE, sample)


def mean_squared_slopes(sample: Sample, scales: Vector) -> Vector:
    """Measures the pilot fit's slopes along the unscaled features, up to a common factor.

    A row's slope leaves out the terms of its own group, which would mostly describe their noise.
    """
    distances, _, weights = pilot_fit(sample, scales)
    pulls = np.exp(-0.5 * distances) / np.maximum(distances, NEAREST)
    pulls[(sample.groups[:, None] == sample.groups) | (distances < NEAREST)] = 0.0
    total = np.zeros(len(scales))
    for column in weights.T[:, :, None]:
        slopes = pulls @ (column * sample.features) - (pulls @ column) * sample.features
        total += sample.weights @ slopes**2
    return total * scales**4


def learn_scales(samples: Sequence[Sample]) -> Vector:
    """Returns a factor for each feature, of which the largest is 1."""
    scales = np.ones(samples[0].features.shape[1], np.float32)
    for _ in range(SCALING_ROUNDS):
        slopes = np.sum([mean_squared_slopes(sample, scales) for sample in samples], axis=0)
        if slopes.any():
            scales = ((slopes / slopes.max()) ** SLOPE_POWER).astype(np.float32)
    return scales


def one_hot_runs(features: Matrix) -> Iterator[slice]:
    """Yields the columns of each category, which are adjacent 0/1 columns with one 1 a row, and each other column."""
    is_binary = ((features == 0) | (features == 1)).all(axis=0)
    ones_before, start = np.cumsum([0, *np.count_nonzero(features, axis=0)]), 0
    while start < len(is_binary):
        run = slice(start, int(ones_before.searchsorted(ones_before[start] + len(features))))
        if not (is_binary[run].all() and (features[:, run].sum(axis=1) == 1).all()):
            run = slice(start, start + 1)
        yield run
        start = run.stop


def relevance(sample: Sample, scales: Vector, variables: Iterable[slice]) -> Vector:
    """Returns each feature's share of the squared change in the pilot fit when it takes another row's value.

    The columns of one of the `variables` change together, and divide its share by their variances.
    Slopes would overstate a feature whose effect is jagged, and understate a category.
    """
    distances, mean, weights = pilot_fit(sample, scales)
    squared, is_other = distances[:N_PROBES] ** 2, sample.groups[:N_PROBES, None] != sample.groups
    before, changes = np.exp(-0.5 * distances[:N_PROBES]), np.zeros(len(scales))
    for columns in variables:
        values = sample.features[:, columns] * scales[columns] / mean
        own, taken = values[:N_PROBES], np.roll(values, 1, axis=0)[:N_PROBES]
        moved = np.abs(squared + (taken**2 - own**2).sum(axis=1)[:, None] - 2 * (taken - own) @ values.T)
        differences = ((np.exp(-0.5 * np.sqrt(moved)) - before) * is_other) @ weights
        variances = values.var(axis=0)
        change = (sample.weights[:N_PROBES] @ differences**2).sum()
        changes[columns] = change * variances / (variances.sum() or 1.0)
    return changes / (changes.sum() or 1.0)


def left_out_residuals(kernel: Matrix, ridge: float, sample: Sample) -> Matrix:
    """Returns each row's residual under a fit without its group `g`, which is `(A⁻¹_gg)⁻¹·W_g`."""
    root = lapack.strtri(factorise(kernel.copy(), ridge, sample.weights), lower=True, overwrite_c=True)[0].T
    weights = root @ (root.T @ sample.targets)  # since A⁻¹ = root·rootᵀ
    residuals = weights / np.einsum("ij,ij->i", root, root)[:, None]
    order, sizes = np.argsort(sample.groups, kind="stable"), np.bincount(sample.groups)
    for size in np.unique(sizes[sizes > 1]):
        members = order[sizes[sample.groups[order]] == size].reshape(-1, size)
        part = root[members].astype(np.float64)
        residuals[members] = np.linalg.solve(part @ part.mT, weights[members])
    return residuals


def greedy_shares(residuals: Matrix) -> Vector:
    """Picks rows of `residuals` with replacement, each time the one that most lowers their average's length."""
    products, counts = residuals @ residuals.T, np.zeros(len(residuals))
    for _ in range(N_PICKS):
        counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
    return counts / N_PICKS


def candidate_residuals(sample: Sample, scales: Vector) -> Matrix:
    """Returns each candidate's weighted left-out residuals, shape (n_candidates, n_rows, n_targets)."""
    distances = both_distances(sample.features * scales, sample.features * scales)
    means = mean_distances(distances)
    kernels = {heights: sum_of_bumps(distances, means, heights) for heights in (SMOOTH, ROUGH)}
    residuals = [left_out_residuals(kernels[heights], ridge, sample) for heights, ridge in CANDIDATES]
    return np.array(residuals) * np.sqrt(sample.weights)[:, None]


def choose_kernel(sample: Sample, scales: Vector, is_unseen: bool) -> tuple[tuple[float, ...], float]:
    """Returns the bumps' heights and the ridge: their averages over the candidates whose fits blend best.

    Scales flatter the residuals of the rows that they were learnt from. Unless the sample `is_unseen`, half of its
    groups are therefore judged under scales from the other half, and with few rows the halves then change places.
    """
    is_odd = sample.groups % 2 == 1
    if is_unseen or is_odd.all() or not is_odd.any():
        residuals = [candidate_residuals(sample, scales)]
    else:
        halves = [is_odd] if is_odd.sum() >= ENOUGH_RESIDUALS else [is_odd, ~is_odd]
        residuals = [candidate_residuals(sample, learn_scales([sample[~half]]))[:, half] for half in halves]
    shares = greedy_shares(np.hstack(residuals).reshape(len(CANDIDATES), -1))
    heights, ridges = zip(*CANDIDATES, strict=True)
    return tuple((shares @ heights).tolist()), float(np.exp(shares @ np.log(ridges)))
