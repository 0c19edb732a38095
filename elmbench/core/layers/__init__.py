"""Hidden layers: each maps N×d features, dense or sparse, to the N×L matrix `H`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from elmbench.core.arrays import Indices, Matrix, Vector, blocks
from elmbench.core.distinct import Features, distinct_rows

MOST_DENSE_COLUMNS = 2048  # narrower sparse rows are made dense block by block, which is faster


def squared_lengths(rows: Features) -> Vector:
    return (rows * rows).sum(axis=1) if sparse.issparse(rows) else np.einsum("ij,ij->i", rows, rows)


def dense(rows: Features) -> Matrix:
    return np.asarray(sparse.csr_array(rows).toarray() if sparse.issparse(rows) else rows, dtype=np.float64)


def squared_distances(rows: Features, others: Features, other_lengths: Vector | None = None) -> Matrix:
    """Every pair's squared distance by one matrix product. Centre both first, or digits cancel."""
    squared = dense(rows @ others.T)
    squared *= -2.0
    squared += squared_lengths(rows)[:, None]
    squared += squared_lengths(others) if other_lengths is None else other_lengths
    return np.maximum(squared, 0.0, out=squared)


def sparse_offsets(features: Features, origin: Vector) -> sparse.csr_array:
    """`features − origin`, for an origin that is mostly zero."""
    rows = sparse.csr_array(features, dtype=np.float64)
    return rows - sparse.csr_array(np.ones((rows.shape[0], 1))) @ sparse.csr_array(origin[None])


@dataclass(frozen=True, eq=False)
class RadialLayer:
    """Units `exp(−‖x − v‖² / 2b²)`, with `v = origin + offsets` and `b = radius`."""

    origin: Vector
    offsets: Features
    radius: float

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of features and of units."""
        return self.offsets.shape[1], self.offsets.shape[0]

    @cached_property
    def _lengths(self) -> Vector:
        return squared_lengths(self.offsets)

    def squared_distances(self, features: Features) -> Matrix:
        is_sparse = sparse.issparse(self.offsets)
        rows = sparse_offsets(features, self.origin) if is_sparse else dense(features) - self.origin
        return squared_distances(rows, self.offsets, self._lengths)

    def transform(self, features: Features) -> Matrix:
        hidden = self.squared_distances(features)
        hidden *= -0.5 / self.radius**2
        return np.exp(hidden, out=hidden)

    def widened(self, width: float) -> "RadialLayer":
        return replace(self, radius=self.radius * width)


def radial_layer(
    features: Features, n_hidden: int, rng: np.random.Generator, weights: Vector | None = None
) -> RadialLayer:
    """Units on the distinct rows, `n_hidden` drawn if there are more, as wide as the mean distance to them."""
    counted = np.arange(features.shape[0]) if weights is None else np.flatnonzero(weights)
    rows = distinct_rows(features, counted)
    if len(rows) > n_hidden:
        rows = rows[np.sort(rng.choice(len(rows), n_hidden, replace=False))]
    if sparse.issparse(features) and features.shape[1] > MOST_DENSE_COLUMNS:
        stored = sparse.csr_array(features[rows], dtype=np.float64)
        # Only a column without zeros can have a large offset, and centring those fills nothing in.
        origin = stored.mean(axis=0) * ((stored != 0).sum(axis=0) == len(rows))
        layer = RadialLayer(origin, sparse_offsets(stored, origin), 1.0)
    else:
        centres = dense(features[rows])
        layer = RadialLayer(centres.mean(axis=0), centres - centres.mean(axis=0), 1.0)
    distances = np.concatenate(
        [
            np.sqrt(layer.squared_distances(features[counted[block]])).mean(axis=1)
            for block in blocks(len(counted), row_size(layer))
        ]
    )
    return layer.widened(
        float(np.average(distances, weights=None if weights is None else weights[counted])) or 1.0
    )


def sigmoid(values: Matrix) -> Matrix:
    values *= 0.5
    np.tanh(values, out=values)
    values += 1.0
    values *= 0.5
    return values


def gaussian(values: Matrix) -> Matrix:
    values *= values
    return np.exp(np.negative(values, out=values), out=values)


# Each overwrites its argument.
ACTIVATIONS: dict[str, Callable[[Matrix], Matrix]] = {
    "sigmoid": sigmoid,
    "tanh": lambda values: np.tanh(values, out=values),
    "relu": lambda values: np.maximum(values, 0.0, out=values),
    "sine": lambda values: np.sin(values, out=values),
    "gaussian": gaussian,
    "hardlim": lambda values: np.greater_equal(values, 0.0, out=values),
}
# The standard deviation of `x·w` on standardised features: about where each function starts to bend.
GAINS = {"sigmoid": 1.0, "tanh": 0.5, "relu": 0.25, "sine": 0.5, "gaussian": 0.35, "hardlim": 1.0}


@dataclass(frozen=True, eq=False)
class RandomLayer:
    """Units `activation(x·w + bias)`."""

    weights: Matrix  # shape (n_features, n_hidden)
    biases: Vector
    activation: str

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of features and of units."""
        return self.weights.shape[0], self.weights.shape[1]

    def transform(self, features: Features) -> Matrix:
        hidden = (features if sparse.issparse(features) else np.asarray(features, np.float64)).dot(
            self.weights
        )
        hidden += self.biases
        return ACTIVATIONS[self.activation](hidden)

    def widened(self, width: float) -> "RandomLayer":
        return self if width == 1 else replace(self, weights=self.weights / width)


def uniform_layer(n_features: int, n_hidden: int, activation: str, rng: np.random.Generator) -> RandomLayer:
    """The classic layer: weights from U(−1, 1) and biases from U(0, 1)."""
    return RandomLayer(rng.uniform(-1, 1, (n_features, n_hidden)), rng.random(n_hidden), activation)


def scaled_layer(n_features: int, n_hidden: int, activation: str, rng: np.random.Generator) -> RandomLayer:
    """Uniform weights that shrink with the number of features, so that wide inputs saturate no unit."""
    limit = GAINS[activation] * np.sqrt(3)
    weights = rng.uniform(-limit / np.sqrt(n_features), limit / np.sqrt(n_features), (n_features, n_hidden))
    return RandomLayer(weights, rng.uniform(-limit, limit, n_hidden), activation)


Layer = RadialLayer | RandomLayer


def row_size(layer: Layer) -> int:
    """How many entries a row takes on its way through the layer, which sets the rows of a block."""
    n_features, n_hidden = layer.shape
    return max(n_hidden, min(n_features, MOST_DENSE_COLUMNS))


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
