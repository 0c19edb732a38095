"""Lengths of rows and distances between them, dense or sparse."""

from typing import Any

import numpy as np
from scipy import sparse

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distinct import Features


def squared_lengths(rows: Features) -> Vector:
    return (rows * rows).sum(axis=1) if sparse.issparse(rows) else np.einsum("ij,ij->i", rows, rows)


def dense(rows: Features, dtype: Any = np.float64) -> Matrix:
    return np.asarray(sparse.csr_array(rows).toarray() if sparse.issparse(rows) else rows, dtype=dtype)


def squared_distances(rows: Features, others: Features, other_lengths: Vector | None = None) -> Matrix:
    """Every pair's squared distance by one matrix product. Centre both first, or digits cancel."""
    squared = dense(rows @ others.T, None)
    squared *= -2.0
    squared += squared_lengths(rows)[:, None]
    squared += squared_lengths(others) if other_lengths is None else other_lengths
    return np.maximum(squared, 0.0, out=squared)
