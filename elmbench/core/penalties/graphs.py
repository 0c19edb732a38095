"""The Laplacian of a nearest-neighbour graph, and the scatter of the hidden outputs along its edges."""

from functools import reduce
from operator import iadd

import numpy as np
from scipy import sparse

from elmbench.core.arrays import Indices, Matrix, Rows, blocks
from elmbench.core.penalties.sketch import MapParts

STRIP_ROWS = 200  # of the scatter, that one product computes


def graph_laplacian(nearest: Indices) -> sparse.csr_array:
    """Of the 0/1 graph that joins two rows when either is among the other's `nearest`, where −1 is no row."""
    rows, ranks = np.nonzero(nearest >= 0)
    edges = sparse.csr_array((np.ones(len(rows)), (rows, nearest[rows, ranks])), (len(nearest),) * 2)
    edges = edges.maximum(edges.T)
    return sparse.csr_array(sparse.diags_array(edges.sum(axis=1)) - edges)


def graph_scatter(
    hidden: Rows, laplacian: sparse.csr_array, order: Indices, map_parts: MapParts = map
) -> Matrix:
    """`Hᵀ·Lap·H`, shape (n_hidden, n_hidden). It is fastest where `order` lists nearby rows together."""
    origin = hidden[:512].mean(axis=0, dtype=np.float64)
    n_hidden = len(origin)
    is_ready = isinstance(hidden, np.ndarray) and hidden.dtype == np.float64 and hidden.flags.c_contiguous

    def upper_terms(block: slice) -> Matrix:
        """These rows' share of the sum. That is symmetric, so each strip starts at the diagonal."""
        part = laplacian[rows := order[block]]
        if is_ready:
            pulled = part @ hidden
        else:
            touched: Indices = np.unique(part.indices)
            pulled = part[:, touched] @ hidden[touched]
        centred, terms = hidden[rows] - origin, np.zeros((n_hidden, n_hidden))
        for start in range(0, n_hidden, STRIP_ROWS):
            strip = slice(start, start + STRIP_ROWS)
            np.matmul(centred[:, strip].T, pulled[:, start:], out=terms[strip, start:])
        return terms

    scatter = reduce(iadd, map_parts(upper_terms, list(blocks(len(hidden), n_hidden))))
    return np.triu(scatter) + np.triu(scatter, 1).T
