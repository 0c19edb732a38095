"""The distinct rows of a dense or sparse matrix in lexicographic order, found without a dense copy of it."""

from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elmbench.core.arrays import BLOCK_ENTRIES, Indices, Matrix

Features: TypeAlias = Matrix | sparse.csr_array


def distinct_rows(features: Features, among: Indices) -> Indices:
    """One row number from `among` for each distinct row, in the rows' sorted order."""
    if sparse.issparse(features):
        return among[_distinct_sparse(sparse.csr_array(features)[among])]
    order, is_new = among.copy(), np.arange(len(among)) == 0
    column = 0
    # Each round sorts only the rows that still tie, by the next few columns.
    while column < features.shape[1] and len(tied := np.flatnonzero(~(is_new & np.roll(is_new, -1)))):
        stop = column + max(1, min(column + 4, BLOCK_ENTRIES // len(tied)))
        keys = _sortable(np.column_stack([np.cumsum(is_new)[tied], features[order[tied], column:stop]]))
        keys = keys.view(f"V{keys[0].nbytes}").ravel()
        ranks = np.argsort(keys, kind="stable")
        order[tied] = order[tied[ranks]]
        is_new[tied[1:]] |= keys[ranks[1:]] != keys[ranks[:-1]]
        column = stop
    return order[is_new]


def _distinct_sparse(features: sparse.csr_array) -> list[int]:
    """Overwrites its argument. An earlier entry outweighs a later one, in the direction of its sign."""
    features.sum_duplicates()
    features.eliminate_zeros()
    places = np.sign(features.data) * (features.shape[1] - features.indices.astype(np.float64))
    entries, end = _sortable(np.column_stack([places, features.data])), _sortable(np.zeros(1)).tobytes()
    first: dict[bytes, int] = {}
    for row, (start, stop) in enumerate(pairwise(features.indptr)):
        first.setdefault(entries[start:stop].tobytes() + end, row)
    return [first[key] for key in sorted(first)]


def _sortable(values: Matrix) -> NDArray[np.uint64]:
    """Integers whose bytes sort as the values do."""
    bits = np.add(values, 0.0, dtype=np.float64, order="C").view(np.uint64)  # the sum turns −0 into 0
    return np.where(values < 0, ~bits, bits | np.uint64(1 << 63)).astype(">u8", order="C")
