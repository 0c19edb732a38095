"""What a penalty knows about the training rows: their sums, their neighbour graphs and the scatters along those."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iadd

import numpy as np
from scipy import sparse

from elmbench.core.arrays import Indices, Labels, Matrix, Rows, Vector, blocks
from elmbench.core.penalties.neighbours import NeighbourSearch
from elmbench.core.penalties.sketch import MapParts, cheapest_sketch
from elmbench.core.training import Moments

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


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The argument of a penalty. The graphs are built when first asked for, and ignore row weights."""

    hidden: Rows
    labels: Labels
    moments: Moments
    neighbours: int = 5
    map_parts: MapParts = map  # may share out the graphs' work between threads

    @cached_property
    def _search(self) -> NeighbourSearch:
        sketch = cheapest_sketch(self.hidden, self.moments.gram, self.neighbours, self.map_parts)
        return NeighbourSearch(self.hidden, self.labels, sketch, self.neighbours)

    def laplacian(self, own_class: bool) -> sparse.csr_array:
        """Of the graph on each row's nearest of its own class, or else on its nearest of other classes."""
        return graph_laplacian(self._search.nearest(own_class, self.map_parts))

    def _scatter(self, own_class: bool) -> Matrix:
        order = np.concatenate(self._search.leaves)
        return graph_scatter(self.hidden, self.laplacian(own_class), order, self.map_parts)

    @cached_property
    def own_class_scatter(self) -> Matrix:
        """`Sᵢ`, over each row's nearest of its own class."""
        return self._scatter(own_class=True)

    @cached_property
    def other_class_scatter(self) -> Matrix:
        """`Sₚ`, over each row's nearest of other classes."""
        return self._scatter(own_class=False)

    @cached_property
    def other_class_spectrum(self) -> tuple[Vector, Matrix]:
        """The eigenvalues and eigenvectors of `Sₚ`, which serve every `r`."""
        values, vectors = np.linalg.eigh(self.other_class_scatter)
        return np.maximum(values, 0.0), vectors
