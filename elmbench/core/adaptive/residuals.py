"""A batch's residuals when each group is left out, and how their size changes with the kernel.

With `W = A⁻¹·T`, and `B` the blocks of `A⁻¹` on the groups, the residuals are `r = B⁻¹·W`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_solve

from elmbench.core.adaptive.kernel import (
    GAUSSIAN,
    LAPLACE,
    LEAST_RIDGE,
    LINEAR,
    Kernel,
    factorise,
    invert,
)
from elmbench.core.adaptive.rows import Sample
from elmbench.core.arrays import Matrix, Vector

INTERCEPT_VARIANCE = 100.0  # is added to every entry of `A`


@dataclass(frozen=True, eq=False)
class LeftOut:
    inverse: Matrix  # A⁻¹
    residuals: Matrix
    error: float  # half their weighted sum of squares
    slope: Matrix  # of that error along each entry of `A`

    @classmethod
    def of(cls, system: Matrix, batch: Sample) -> Self:
        """With `u = B⁻¹·weights·r`, the slope is the symmetric part of `A⁻¹·(blocks(r·uᵀ)·A⁻¹ − u·Wᵀ)`."""
        root = invert(factorise(system))
        inverse = root.T @ root.copy(order="F")  # a plain product is faster here than a symmetric one
        # An intercept is fitted too. Otherwise a row's centred target could be told from the sum of all the others.
        sums = inverse.sum(axis=0)
        inverse -= np.outer(sums, sums / (sums.sum() + 1 / INTERCEPT_VARIANCE))
        solved, weights = inverse @ batch.targets, batch.weights.astype(system.dtype)[:, None]
        if batch.has_groups():
            is_same = batch.same_group()
            blocks = factorise(inverse * is_same), True
            residuals = cho_solve(blocks, solved, check_finite=False)
            pulls = cho_solve(blocks, weights * residuals, check_finite=False)
            slope = inverse @ (residuals @ pulls.T * is_same)
        else:
            residuals = solved / inverse.diagonal()[:, None]
            pulls = weights * residuals / inverse.diagonal()[:, None]
            slope = inverse * (residuals * pulls).sum(axis=1)
        slope = np.hstack([slope, inverse @ pulls]) @ np.vstack([inverse, -solved.T])
        return cls(
            inverse, residuals, float(np.vdot(weights * residuals, residuals)) / 2, (slope + slope.T) / 2
        )


def error_and_gradient(kernel: Kernel, batch: Sample) -> tuple[float, Vector]:
    """Returns the batch's error, and its slopes along the logarithms of the weights, heights and two ridges."""
    rows, likeness = batch.rows, batch.rows.likeness(batch.rows)
    measures = kernel.measures(rows, likeness)
    distances = np.empty_like(measures[LAPLACE])
    parts = kernel.parts(measures, distances)
    left_out = LeftOut.of(kernel.with_noise(parts[GAUSSIAN] + parts[LAPLACE] + parts[LINEAR], batch), batch)
    slope = left_out.slope

    along_heights = (
        parts.reshape(len(parts), -1) @ slope.ravel() + LEAST_RIDGE * kernel.heights * slope.trace()
    )
    along_ridge = kernel.ridge * (slope.diagonal() / batch.weights).sum()
    along_group_ridge = kernel.group_ridge and kernel.group_ridge * slope[batch.same_group()].sum()

    # The parts become the error's slopes along minus each squared distance, and along the inner product.
    parts[:LINEAR] *= slope
    parts[LAPLACE] /= 2 * np.maximum(distances, kernel.softness**0.5 / 2)
    np.multiply(slope, kernel.heights[LINEAR], out=parts[LINEAR])
    for part in parts[:LINEAR]:
        np.fill_diagonal(part, 0)  # a row's distance from itself is fixed, and would only add rounding errors
    along_weights = _along_columns(parts, rows.values, likeness) * kernel.weights
    return left_out.error, np.r_[along_weights.ravel(), along_heights, along_ridge, along_group_ridge]


def _along_columns(slopes: Matrix, values: Matrix, likeness: Matrix) -> Matrix:
    """Sums each part's slopes, times minus a column's squared differences or times its products, over all pairs."""
    n_parts, n_rows = slopes.shape[:2]
    row_sums = slopes[:LINEAR] @ np.ones(n_rows, slopes.dtype)
    products = (slopes.reshape(-1, n_rows) @ values).reshape(n_parts, *values.shape)
    of_values = np.einsum("pic,ic->pc", products, values)
    of_values[:LINEAR] = 2 * (of_values[:LINEAR] - row_sums @ values**2)
    of_codes = slopes.reshape(n_parts, -1) @ likeness.reshape(-1, n_rows**2).T
    of_codes[:LINEAR] -= row_sums.sum(axis=1, keepdims=True)
    return np.hstack([of_values, of_codes])
