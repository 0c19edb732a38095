"""Sums over rows from float32 products, and an estimate of what the rounding costs."""

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.training import Moments

BLOCK_ROWS = 2048  # rows summed in float32 before the sum moves to float64
SHARE_OF_PENALTY = 0.1  # the most that the estimated error of G may be of the penalty's smallest eigenvalue
LARGEST_UNIT_ERROR = 1e-5  # of the entries of H, relative to their size
EPSILON = float(np.finfo(np.float32).eps)


def single_precision_moments(hidden: Matrix, targets: Matrix, weights: Vector, origin: Vector) -> Matrix:
    """The weighted sums of products of the columns `[H − origin, Z, 1]`, for one block. Overwrites `hidden`.

    Taking out an `origin` near the column means leaves small products, whose rounding errors are small too.
    """
    hidden -= origin
    others = np.column_stack([targets, np.ones(len(targets))]) * weights[:, None]
    crossed = hidden.T @ others.astype(np.float32)
    if (weights != 1).any():
        hidden *= np.sqrt(weights, dtype=np.float32)[:, None]
    return np.hstack([hidden.T @ hidden, crossed])


def restore_origin(products: Matrix, origin: Vector, target_sums: Vector, total_weight: float) -> Moments:
    """The moments of `H` itself, from the float64 sum of `single_precision_moments` over the blocks."""
    origin, n_hidden = origin.astype(np.float64), len(origin)
    mixed = np.outer(origin, products[:, -1] + total_weight / 2 * origin)
    crossed = products[:, n_hidden:-1] + np.outer(origin, target_sums)
    return Moments(products[:, :n_hidden] + mixed + mixed.T, crossed, target_sums)


def rounding_error(exact: Matrix, single: Matrix, weights: Vector) -> float:
    """An estimate of the norm of the error in `G`, from some of the rows of `H` in both precisions.

    Entries of `G` get independent errors in proportion to their size, and the errors of blocks add in squares.
    """
    if not np.linalg.norm(single - exact) <= LARGEST_UNIT_ERROR * np.linalg.norm(exact):
        return np.inf
    centred = exact - exact.mean(axis=0)
    per_row = np.linalg.norm(centred @ centred.T) / len(centred)
    block_rows = min(BLOCK_ROWS, len(weights))
    return float(4 * EPSILON * per_row * np.linalg.norm(weights) * np.sqrt(block_rows / exact.shape[1]))
