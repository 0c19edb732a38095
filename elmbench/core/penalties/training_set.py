"""What a penalty knows about the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from elmbench.core.arrays import Labels, Matrix, Rows, Vector
from elmbench.core.penalties.graphs import class_laplacians, graph_scatter
from elmbench.core.training import Moments


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The argument of a penalty. The graphs are built when first asked for, and ignore row weights."""

    hidden: Rows
    labels: Labels
    moments: Moments
    neighbours: int = 5

    @cached_property
    def laplacians(self) -> tuple[sparse.csr_array, ...]:
        return class_laplacians(self.hidden, self.labels, self.neighbours)

    @cached_property
    def own_class_scatter(self) -> Matrix:
        """`Sᵢ`, over each row's nearest of its own class."""
        return graph_scatter(self.hidden, self.laplacians[0])

    @cached_property
    def other_class_scatter(self) -> Matrix:
        """`Sₚ`, over each row's nearest of other classes."""
        return graph_scatter(self.hidden, self.laplacians[1])

    @cached_property
    def other_class_spectrum(self) -> tuple[Vector, Matrix]:
        """The eigenvalues and eigenvectors of `Sₚ`, which serve every `r`."""
        values, vectors = np.linalg.eigh(self.other_class_scatter)
        return np.maximum(values, 0.0), vectors
