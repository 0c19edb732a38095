"""Units with random weights. They are drawn one unit at a time, so a smaller layer is the start of a larger one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distances import dense
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer
from elmbench.core.layers.activations import ACTIVATIONS, GAINS


def with_direct_links(features: Features, *hidden: Matrix) -> Matrix:
    """The columns `[1, X, H]` of a random vector functional link network (RVFL)."""
    ones = np.ones((features.shape[0], 1), hidden[0].dtype)
    return np.hstack([ones, dense(features, ones.dtype), *hidden])


@dataclass(frozen=True, eq=False)
class RandomLayer(Layer):
    """Units `activation(x·w + bias)`. With direct links, a column of ones and the features come first."""

    weights: Matrix  # shape (n_features, n_hidden), already divided by the width
    biases: Vector
    activation: str
    direct_links: bool = False
    width: float = 1.0

    @property
    def shape(self) -> tuple[int, int]:
        n_features, n_hidden = self.weights.shape
        return n_features, n_hidden + (1 + n_features) * self.direct_links

    @cached_property
    def _weights_by_feature(self) -> Matrix:
        """In the order in memory that a sparse product needs, which would otherwise copy them for each block."""
        return np.ascontiguousarray(self.weights)

    def transform(self, features: Features) -> Matrix:
        if isinstance(features, np.ndarray) or not sparse.issparse(features):  # the first test is much faster
            features = np.asarray(features, self.weights.dtype)
            hidden: Matrix = features @ self.weights
        else:
            hidden = features @ self._weights_by_feature
        hidden += self.biases
        hidden = ACTIVATIONS[self.activation](hidden)
        return with_direct_links(features, hidden) if self.direct_links else hidden

    def at_width(self, width: float) -> "RandomLayer":
        if width == self.width:
            return self
        return replace(self, weights=self.weights * (self.width / width), width=width)

    def in_single_precision(self) -> "RandomLayer":
        weights = self.weights.astype(np.float32, order="C")
        return replace(self, weights=weights, biases=self.biases.astype(np.float32))

    def on_range(self, lowest: Vector, highest: Vector) -> "RandomLayer":
        """The layer that first maps each feature from this range to [−1, 1]. A constant feature maps to 0."""
        half_range = np.where(highest > lowest, (highest - lowest) / 2, np.inf)
        weights = self.weights / half_range[:, None]
        return replace(self, weights=weights, biases=self.biases - (lowest + highest) / 2 @ weights)


def uniform_layer(n_features: int, n_hidden: int, activation: str, rng: np.random.Generator) -> RandomLayer:
    """The classic layer: weights from U(−1, 1) and biases from U(0, 1)."""
    numbers = rng.uniform(-1, 1, (n_hidden, n_features + 1)).T
    return RandomLayer(numbers[1:], (numbers[0] + 1) / 2, activation)


def scaled_layer(n_features: int, n_hidden: int, activation: str, rng: np.random.Generator) -> RandomLayer:
    """Uniform weights that shrink with the number of features, so that wide inputs saturate no unit."""
    limit = GAINS[activation] * np.sqrt(3 / n_features)
    numbers = rng.uniform(-limit, limit, (n_hidden, n_features + 1)).T
    return RandomLayer(numbers[1:], numbers[0] * np.sqrt(n_features), activation)


def orthogonal_elm_layer(
    n_features: int, n_hidden: int, activation: str, rng: np.random.Generator
) -> RandomLayer:
    """The classic layer with all its weights drawn before its biases, as in OELM's stored results."""
    return RandomLayer(rng.uniform(-1, 1, (n_features, n_hidden)), rng.random(n_hidden), activation)
