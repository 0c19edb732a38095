"""Hidden layers: each maps N×d features to the N×L matrix `H`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Indices, Matrix, Vector, blocks


def squared_distances(rows: Matrix, others: Matrix) -> Matrix:
    """Every pair's squared distance by one matrix product. Centre both first, or digits cancel."""
    squared = rows @ others.T
    squared *= -2.0
    squared += np.einsum("ij,ij->i", rows, rows)[:, None]
    squared += np.einsum("ij,ij->i", others, others)
    return np.maximum(squared, 0.0, out=squared)


@dataclass(frozen=True, eq=False)
class RadialLayer:
    """Units `exp(−‖x − v‖² / 2b²)`, with `v = origin + offsets` and `b = radius`."""

    origin: Vector
    offsets: Matrix
    radius: float

    def transform(self, features: Matrix) -> Matrix:
        hidden = squared_distances(features - self.origin, self.offsets)
        hidden *= -0.5 / self.radius**2
        return np.exp(hidden, out=hidden)


def distinct_rows(features: Matrix) -> Indices:
    """One row number for each distinct row, in the rows' sorted order."""
    n_rows, n_features = features.shape
    as_records = np.ascontiguousarray(features).view([("", features.dtype)] * n_features)
    order = np.argsort(as_records.ravel(), kind="stable")
    is_new = np.ones(n_rows, dtype=bool)
    for block in blocks(n_rows - 1, n_features):
        is_new[1:][block] = (features[order[1:][block]] != features[order[:-1][block]]).any(axis=1)
    return order[is_new]


def radial_layer(
    features: Matrix, n_hidden: int, rng: np.random.Generator, weights: Vector | None = None
) -> RadialLayer:
    """Units on the distinct rows, `n_hidden` drawn if there are more, as wide as the mean distance to them."""
    if weights is not None and not weights.all():
        features, weights = features[weights > 0], weights[weights > 0]
    rows = distinct_rows(features)
    if len(rows) > n_hidden:
        rows = rows[np.sort(rng.choice(len(rows), n_hidden, replace=False))]
    origin = features[rows].mean(axis=0)
    offsets = features[rows] - origin
    distances = np.concatenate(
        [
            np.sqrt(squared_distances(features[block] - origin, offsets)).mean(axis=1)
            for block in blocks(len(features), len(rows))
        ]
    )
    return RadialLayer(origin, offsets, float(np.average(distances, weights=weights)) or 1.0)


def sigmoid(values: Matrix) -> Matrix:
    values *= 0.5
    np.tanh(values, out=values)
    values += 1.0
    values *= 0.5
    return values


# Each may overwrite its argument.
ACTIVATIONS: dict[str, Callable[[Matrix], Matrix]] = {"sigmoid": sigmoid}


@dataclass(frozen=True, eq=False)
class RandomLayer:
    """Units `activation(x·w + bias)`."""

    weights: Matrix  # shape (n_features, n_hidden)
    biases: Vector
    activation: str

    def transform(self, features: Matrix) -> Matrix:
        hidden = features @ self.weights
        hidden += self.biases
        return ACTIVATIONS[self.activation](hidden)


def uniform_layer(n_features: int, n_hidden: int, activation: str, rng: np.random.Generator) -> RandomLayer:
    """The classic layer: weights from U(−1, 1) and biases from U(0, 1)."""
    return RandomLayer(rng.uniform(-1, 1, (n_features, n_hidden)), rng.random(n_hidden), activation)
