"""What a penalty knows about the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from elmbench.core.arrays import Labels, Matrix, Rows, Vector
from elmbench.core.penalties.graphs import graph_laplacian, graph_scatter
from elmbench.core.penalties.neighbours import NeighbourSearch
from elmbench.core.penalties.sketch import MapParts, cheapest_sketch
from elmbench.core.training import Moments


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
