"""The layer of a broad learning system (Chen and Liu, 2018)."""

from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Matrix, Vector, blocks
from elmbench.core.distances import dense
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer

BIAS_INPUT = 0.1  # the constant that stands beside the inputs of both kinds of unit
PEAK = 0.8  # the largest input of an enhancement unit at width 1, as in the authors' code


@dataclass(frozen=True, eq=False)
class BroadLayer(Layer):
    """The columns `[Z, E]`: linear features `Z = X·weights + biases`, and `E = tanh([Z, 0.1]·enhancing)`."""

    weights: Matrix
    biases: Vector
    enhancing: Matrix

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.weights), len(self.biases) + self.enhancing.shape[1]

    def transform(self, features: Features) -> Matrix:
        mapped = dense(features) @ self.weights + self.biases
        return np.hstack([mapped, np.tanh(mapped @ self.enhancing[:-1] + BIAS_INPUT * self.enhancing[-1])])


def broad_layer(
    features: Features, n_mapped: int, n_enhancing: int, rng: np.random.Generator, width: float | None = None
) -> BroadLayer:
    """Each linear feature spans [0, 1] on these rows. `enhancing` has orthonormal columns, or rows if it is wide.

    With a `width` it is then scaled, so that the largest input of an enhancement unit on these rows is `PEAK / width`.
    """
    weights = rng.uniform(-1, 1, (features.shape[1], n_mapped))
    mapped = dense(features @ weights)
    lowest, spans = mapped.min(axis=0), np.ptp(mapped, axis=0)
    spans[spans == 0] = np.inf
    drawn = rng.uniform(-1, 1, (n_mapped + 1, n_enhancing))
    enhancing = np.linalg.qr(drawn)[0] if n_mapped + 1 >= n_enhancing else np.linalg.qr(drawn.T)[0].T
    if width is not None:
        mapped, biases = (mapped - lowest) / spans, BIAS_INPUT * enhancing[-1]
        inputs = (mapped[block] @ enhancing[:-1] + biases for block in blocks(len(mapped), n_enhancing))
        enhancing = enhancing * (PEAK / width / max(np.abs(part).max() for part in inputs))
    return BroadLayer(weights / spans, -lowest / spans, enhancing)
