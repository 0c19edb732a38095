"""Lengths of rows and distances between them, dense or sparse."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distinct import Features


def squared_lengths(rows: Features) -> Vector:
    return (rows * rows).sum(axis=1) if sparse.issparse(rows) else np.einsum("ij,ij->i", rows, rows)


def dense(rows: Features, dtype: Any = np.float64) -> Matrix:
    return np.asarray(sparse.csr_array(rows).toarray() if sparse.issparse(rows) else rows, dtype=dtype)


def squared_distances(rows: Features, others: Features, other_lengths: Vector | None = None) -> Matrix:
    """Every pair's squared distance by one matrix product. Centre both first, or digits cancel."""
    squared = dense((-2 * rows) @ others.T, None)
    squared += squared_lengths(rows)[:, None]
    squared += squared_lengths(others) if other_lengths is None else other_lengths
    return np.maximum(squared, 0.0, out=squared)


def city_block_distances(rows: Features, others: Features) -> Matrix:
    """Returns the sum of absolute differences for every pair.

    The columns in which `others` has only two values, such as the indicators of a category, take one matrix
    product, which is many times faster.
    """
    if sparse.issparse(others):
        return _sparse_city_block(sparse.csr_array(rows), sparse.csc_array(others))
    low, high = others.min(axis=0), others.max(axis=0)
    is_high = others == high
    has_two = (is_high | (others == low)).all(axis=0)
    distances = cdist(rows.compress(~has_two, axis=1), others.compress(~has_two, axis=1), "cityblock")
    if has_two.any():
        to_low, to_high = (np.abs(rows[:, has_two] - ends[has_two]) for ends in (low, high))
        distances += (to_high - to_low) @ is_high[:, has_two].T.astype(rows.dtype)
        distances += to_low.sum(axis=1, keepdims=True)
    return distances.astype(rows.dtype, copy=False)


def _sparse_city_block(rows: sparse.csr_array, others: sparse.csc_array) -> Matrix:
    """Starts from the distances of a row of zeros, and corrects them in the columns where a row has entries."""
    distances = np.tile(abs(others).sum(axis=1), (rows.shape[0], 1))
    for row, (start, stop) in enumerate(pairwise(rows.indptr)):
        values = others[:, rows.indices[start:stop]].toarray()
        distances[row] += (np.abs(values - rows.data[start:stop]) - np.abs(values)).sum(axis=1)
    return distances
