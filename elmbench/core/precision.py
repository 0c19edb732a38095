"""Sums over rows from float32 products, and an estimate of what the rounding costs."""

from collections.abc import Iterator

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.training import Moments

BLOCK_ROWS = 2048  # rows summed in float32 before the sum moves to float64
SHARE_OF_PENALTY = 0.1  # the most that the estimated error of G may be of the penalty's smallest eigenvalue
LARGEST_UNIT_ERROR = 1e-5  # of the entries of H, relative to their size
EPSILON = float(np.finfo(np.float32).eps)


def single_precision_moments(hidden: Matrix, targets: Matrix, weights: Vector, origin: Vector) -> Moments:
    """The moments of `H − origin` with the columns `[Z, 1]`, for one block. Overwrites `hidden`.

    Taking out an `origin` near the column means leaves small products, whose rounding errors are small too.
    """
    hidden -= origin
    crossed = hidden.T @ (targets * weights[:, None]).astype(np.float32)
    if (weights == 1).all():  # the column sums are multiplied by the origin again, so they need float64
        sums = hidden.sum(axis=0, dtype=np.float64)
    else:
        sums = np.einsum("i,ij->j", weights, hidden)
        hidden *= np.sqrt(weights, dtype=np.float32)[:, None]
    return Moments(hidden.T @ hidden, np.column_stack([crossed, sums]), weights @ targets)


def restore_origin(blocks: Iterator[Moments], origin: Vector, total_weight: float) -> Moments:
    """The moments of `H` itself, from the `single_precision_moments` of all blocks. They add up in float64."""
    first = next(blocks)
    gram, crossed, target_sums = first.gram.astype(np.float64), first.class_sums, first.class_weights
    for block in blocks:
        gram += block.gram
        crossed, target_sums = crossed + block.class_sums, target_sums + block.class_weights
    origin = origin.astype(np.float64)
    mixed = np.outer(origin, crossed[:, -1] + total_weight / 2 * origin)
    return Moments(gram + mixed + mixed.T, crossed[:, :-1] + np.outer(origin, target_sums), target_sums)


def rounding_error(exact: Matrix, single: Matrix, weights: Vector) -> float:
    """An estimate of the norm of the error in `G`, from some of the rows of `H` in both precisions.

    Entries of `G` get independent errors in proportion to their size, and the errors of blocks add in squares.
    Equal values, such as the zeros of a ReLU, are rounded alike, and their errors add up in full.
    """
    if not np.linalg.norm(single - exact) <= LARGEST_UNIT_ERROR * np.linalg.norm(exact):
        return np.inf
    centred = exact - exact.mean(axis=0)
    per_row = np.linalg.norm(centred @ centred.T) / len(centred)
    block_rows = min(BLOCK_ROWS, len(weights))
    repeated = np.mean(np.diff(np.sort(single[:, ::8], axis=0), axis=0) == 0)
    per_row *= 1 + 8 * repeated * np.sqrt(len(weights) / block_rows)
    return float(6 * EPSILON * per_row * np.linalg.norm(weights) * np.sqrt(block_rows / exact.shape[1]))
