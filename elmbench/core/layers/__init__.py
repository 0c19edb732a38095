"""Hidden layers: each maps N×d features, dense or sparse, to the N×L matrix `H`."""

from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Indices, Matrix
from elmbench.core.distinct import Features

MOST_DENSE_COLUMNS = 2048  # narrower sparse rows are made dense block by block, which is faster


class Layer:
    """A layer whose units are fixed. Its arithmetic is float64, unless it came from `in_single_precision`."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of features and of columns of `H`."""
        raise NotImplementedError

    @property
    def row_size(self) -> int:
        """How many entries a row takes on its way through the layer, which sets the rows of a block."""
        n_features, n_columns = self.shape
        return max(n_columns, min(n_features, MOST_DENSE_COLUMNS))

    def transform(self, features: Features) -> Matrix:
        """Returns `H` for these rows."""
        raise NotImplementedError

    def at_width(self, width: float) -> "Layer":
        """The same units at this width, whatever width they have now."""
        raise ValueError("this layer has no width. Leave width out.")

    def in_single_precision(self) -> "Layer":
        """The layer that computes in float32, or this one if there is none."""
        return self


@dataclass(frozen=True, eq=False)
class Columns(Layer):
    """The layer whose outputs are its inputs."""

    n_columns: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_columns, self.n_columns

    def transform(self, features: Features) -> Matrix:
        return np.asarray(features)


@dataclass(frozen=True, eq=False)
class HiddenRows:
    """`H` for these rows of the features, computed on demand."""

    layer: Layer
    features: Features
    rows: Indices

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice | Indices, /) -> Matrix:
        return self.layer.transform(self.features[self.rows[rows]])
