"""Learning the kernel's weights, heights and ridge, by gradient steps on the left-out error of small batches."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from elmbench.core.adaptive.columns import KINDS
from elmbench.core.adaptive.kernel import LAPLACE, LINEAR, PARTS, Kernel
from elmbench.core.adaptive.residuals import LeftOut, error_and_gradient
from elmbench.core.adaptive.rows import Batches, Sample
from elmbench.core.arrays import Indices, Vector

BATCH = 288  # rows
LARGEST_SHARE = 0.7  # of the rows, in one batch. Steps on all of a few rows would fit their noise.
FEWEST_STEPS, MOST_STEPS, ROWS_PER_STEP = 36, 112, 24
STEP_SIZE = 0.2
MOMENTUM, MEMORY = 0.8, 0.95  # Adam's two rates of decay
ERROR_MEMORY = 0.9  # that of the mean error, by which the gradient is divided
FEWEST_ROWS = 8  # in one batch
MOST_ROWS = MOST_STEPS * BATCH  # the batches are drawn from so many rows, which is as many as they hold
N_NEIGHBOURHOODS = 8  # make one batch
BATCHES_PER_SEARCH = 5  # of neighbourhoods, which are found at once
MANY_ROWS = 1500  # with fewer, a random batch is about as dense as the whole sample
TEXT_BATCH, TEXT_RIDGES = 1200, (0, 0.03, 0.1, 0.3, 1, 3)  # rows, and multiples of the kernel's diagonal

# Where the weights start, for each part and each kind of column: value, tail, ramp, flag, code and text.
START = np.array([[1, 0.01, 0.15, 1, 0.3, 5], [0.5, 0.01, 1, 1, 0.5, 5], [0.5, 0.5, 0.5, 1, 0.5, 5]])
LARGEST_VALUE = 500.0  # of a weight. Beyond it, float32 would lose the short distances.
MEAN_MEASURES = np.array([[0.3], [0.8], [0.4]])  # between two rows, under those weights
START_HEIGHTS, START_RIDGE, START_GROUP_RIDGE = (0.8, 0.4, 0.3), 0.3, 1.0
# The standard deviations of the priors on the terms of a weight's logarithm. The first three widen with the rows.
FEATURE_PRIOR, PAIR_PRIOR, COLUMN_PRIOR, KIND_PRIOR, PART_PRIOR = 0.7, 0.3, 0.1, 0.5, 0.7
HEIGHT_PRIOR, GROUP_RIDGE_PRIOR = 0.7, 2.0


@dataclass(frozen=True, eq=False)
class Terms:
    """The logarithms of the weights, the heights and the two ridges, as `start + sums @ terms`.

    A weight has a term for its feature, for that feature's columns of its kind, for itself, for its kind and for its
    part. The shared terms learn from few rows, and the others add detail as the rows allow.
    """

    start: Vector
    sums: sparse.csr_array
    precisions: Vector  # of the terms' Gaussian priors
    variances: Vector  # of the columns of values

    @classmethod
    def of(cls, sample: Sample, features: Indices, kinds: Indices) -> Self:
        variances = sample.rows.values[: 8 * BATCH].var(axis=0)
        mean_squares = np.r_[2 * variances, np.ones(len(kinds) - len(variances))]
        weights = START[:, kinds] * MEAN_MEASURES / np.maximum(START[:, kinds] @ mean_squares, 0.1)[:, None]
        start = np.log([*weights.ravel(), *START_HEIGHTS, START_RIDGE, START_GROUP_RIDGE])
        start[-1] = start[-1] if sample.has_groups() else -np.inf

        part, column = np.indices(weights.shape).reshape(2, -1)
        kind_in_part = part * len(KINDS) + kinds[column]
        of_targets, of_columns = _repetition(sample, features)
        own = np.clip(len(sample) / 2000, 1, 4) ** 0.6 / np.sqrt(of_columns[column])
        shared = 1 / np.sqrt(of_targets)
        shared_by = [
            (features[column], FEATURE_PRIOR * own),
            (features[column] * len(KINDS) * len(PARTS) + kind_in_part, PAIR_PRIOR * own),
            (np.arange(weights.size), COLUMN_PRIOR * own),
            (kind_in_part, np.full(weights.size, KIND_PRIOR * shared)),
            (part, np.full(weights.size, PART_PRIOR * shared)),
        ]
        members = [_membership(keys) for keys, _ in shared_by]
        priors = np.concatenate([prior[np.unique(keys, return_index=True)[1]] for keys, prior in shared_by])
        others = [*[HEIGHT_PRIOR * shared] * len(PARTS), np.inf, GROUP_RIDGE_PRIOR * shared]
        sums = sparse.block_diag([sparse.hstack(members), sparse.eye_array(len(others))], "csr")
        return cls(start, sums, np.r_[priors, others] ** -2.0, variances)

    def saturation(self, terms: Vector) -> Vector:
        """Returns each value as a share of `LARGEST_VALUE`, which it approaches as its logarithm grows."""
        return expit(self.start + self.sums @ terms - np.log(LARGEST_VALUE))

    def kernel(self, terms: Vector) -> Kernel:
        values = (LARGEST_VALUE * self.saturation(terms)).astype(np.float32)
        weights, heights, ridges = np.split(values, [-len(PARTS) - 2, -2])
        weights = weights.reshape(len(PARTS), -1)
        # The rounding error of a squared distance grows with the squared lengths that it is computed from.
        softness = 1e-5 + 4e-6 * float(weights[LAPLACE, : len(self.variances)] @ self.variances)
        return Kernel(weights, heights, softness, *ridges.tolist())


def _repetition(sample: Sample, features: Indices) -> tuple[float, Vector]:
    """Returns how many rows count as one in the evidence from the targets, and in that on each column's feature.

    That is a group's size for whatever is fixed within groups, and 1 for what varies freely.
    """
    if not sample.has_groups():
        return 1.0, np.ones(len(features))
    values = np.hstack([sample.targets, sample.rows.values, np.sin(sample.rows.codes)])
    values -= values.mean(axis=0)
    owners = np.r_[np.zeros(sample.targets.shape[1], np.intp), features + 1]
    of_groups, of_rows = (
        np.bincount(owners[: values.shape[1]], (sums**2).sum(axis=0), owners.max() + 1)
        for sums in (_membership(sample.groups).T @ values, values)
    )
    repetition = np.maximum(of_groups / (of_rows + 1e-9), 1)
    return repetition[0], repetition[features + 1]


def _membership(keys: Indices) -> sparse.csr_array:
    """Returns a 0/1 matrix with a column for each distinct key."""
    distinct, columns = np.unique(keys, return_inverse=True)
    return sparse.csr_array((np.ones(len(keys)), (np.arange(len(keys)), columns)), (len(keys), len(distinct)))


def learn_kernel(sample: Sample, features: Indices, kinds: Indices, rng: np.random.Generator) -> Kernel:
    """Lowers `n/2 · log(left-out error)` plus the priors' penalty, by Adam (Kingma and Ba, 2015).

    `features` and `kinds` describe the columns.
    """
    model, n_rows = Terms.of(sample, features, kinds), len(sample)
    sample = Batches(sample, rng).draw(MOST_ROWS)
    batches, summing = Batches(sample, rng), model.sums.T
    neighbourhoods: list[Sample] = []
    n_steps = np.clip(n_rows // ROWS_PER_STEP, FEWEST_STEPS, MOST_STEPS)
    terms, mean, mean_square = np.zeros((3, len(model.precisions)))
    mean_error = 0.0
    for step in range(1, n_steps + 1):
        kernel = model.kernel(terms)
        # Random batches show the long range. Later, every other batch is as dense as the final solve will be.
        if n_rows > MANY_ROWS and step > n_steps // 4 and step % 2:
            neighbourhoods = neighbourhoods or _neighbourhoods(sample, kernel, rng)
            batch = neighbourhoods.pop()
        else:
            batch = batches.draw(min(BATCH, max(int(LARGEST_SHARE * n_rows), FEWEST_ROWS)))
        error, gradient = error_and_gradient(kernel, batch)
        gradient *= 1 - model.saturation(terms)
        mean_error += max(1 - ERROR_MEMORY, 1 / step) * (error - mean_error)
        gradient = summing @ gradient * n_rows / (2 * mean_error + 1e-12) + model.precisions * terms

        mean += (1 - MOMENTUM) * (gradient - mean)
        mean_square += (1 - MEMORY) * (gradient**2 - mean_square)
        direction = mean / (1 - MOMENTUM**step) / (np.sqrt(mean_square / (1 - MEMORY**step)) + 1e-4)
        terms -= STEP_SIZE * min(1, 2 * (1 - step / (n_steps + 1))) * direction
    kernel = model.kernel(terms)
    return _with_ridge_for_text(kernel, batches.draw(TEXT_BATCH)) if sample.rows.texts else kernel


def with_least_noise(kernel: Kernel, batch: Sample, variance: float) -> Kernel:
    """Raises the ridge to what this variance among the targets of copies asks for.

    Copies are left out together, so their disagreement is noise that the left-out error can't see. That error also
    leaves the scale of `A` open, which is `rᵢ²·A⁻¹ᵢᵢ` on average.
    """
    matrix = kernel.parts(kernel.measures(batch.rows, batch.rows.likeness(batch.rows))).sum(axis=0)
    fit = LeftOut.of(kernel.with_noise(matrix, batch), batch)
    scale = np.average(np.mean(fit.residuals**2, axis=1) * fit.inverse.diagonal(), weights=batch.weights)
    return replace(kernel, ridge=max(kernel.ridge, variance / max(float(scale), 1e-6)))


def _with_ridge_for_text(kernel: Kernel, batch: Sample) -> Kernel:
    """Raises the ridge as far as that lowers the left-out error of one large batch.

    The texts of a small batch share few words, so their kernel is nearly diagonal and acts as a ridge itself. The ridge
    learnt there is too small for all the rows, where each text has close neighbours.
    """
    matrix = kernel.parts(kernel.measures(batch.rows, batch.rows.likeness(batch.rows))).sum(axis=0)
    raised = [
        replace(kernel, ridge=kernel.ridge + share * float(matrix.diagonal().mean())) for share in TEXT_RIDGES
    ]
    return min(raised, key=lambda own: LeftOut.of(own.with_noise(matrix.copy(), batch), batch).error)


def _neighbourhoods(sample: Sample, kernel: Kernel, rng: np.random.Generator) -> list[Sample]:
    """Returns a few batches, each of the rows that are nearest to some random rows."""
    rows, size = sample.rows, BATCH // N_NEIGHBOURHOODS
    middles = rows[rng.choice(len(rows), BATCHES_PER_SEARCH * N_NEIGHBOURHOODS)]
    of_values, of_codes = np.split(kernel.weights[:LINEAR].mean(axis=0), [rows.values.shape[1]])
    nearness = (2 * of_values * middles.values) @ rows.values.T - rows.values**2 @ of_values
    nearness += np.tensordot(of_codes, middles.likeness(rows), 1)
    nearest = np.argpartition(nearness, -size)[:, -size:]
    return [sample[np.unique(members)] for members in nearest.reshape(BATCHES_PER_SEARCH, -1)]
