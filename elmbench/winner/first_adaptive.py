"""What the adaptive ELMs that version 0.3.0 saved need in order to predict. Nothing fits these classes."""

from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distances import city_block_distances, dense, squared_distances
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer
from elmbench.engine.network import Network

RATES = np.array([[0.15, 2.5], [0.2, 1.5]])  # of two bumps on each distance
SOFTNESS = 0.08


@dataclass(frozen=True, eq=False)
class Taming:
    """Maps each feature to two parts of its softly clipped standard score, and one part of its rank."""

    centre: Vector
    spread: Vector
    quantiles: Matrix
    ranks: Matrix

    def transform(self, features: Features) -> Matrix:
        values = dense(features)
        scores = (values - self.centre) / self.spread
        ranks = np.array(list(map(np.interp, values.T, self.quantiles, self.ranks))).T
        return 2 * scores / np.hypot(3, scores) + ranks / 3


@dataclass(frozen=True, eq=False)
class AdaptiveLayer(Layer):
    """Its units add up bumps on the city-block distance and on the squared Euclidean distance."""

    taming: Taming
    scales: Vector
    centres: Matrix
    mean_distances: tuple[float, float]
    heights: tuple[float, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return self.centres.shape[1], self.centres.shape[0]

    def transform(self, features: Features) -> Matrix:
        rows = self.taming.transform(features) * self.scales
        distances = city_block_distances(rows, self.centres), squared_distances(rows, self.centres)
        hidden = np.zeros_like(distances[0])
        for (kind, _), rate, height in zip(np.ndindex(RATES.shape), RATES.flat, self.heights, strict=True):
            hidden += height * np.exp(np.maximum(-rate / self.mean_distances[kind] * distances[kind], -30.0))
        return hidden


class LogarithmicNetwork(Network):
    def outputs(self, features: Features) -> Matrix:
        return np.log(SOFTNESS * np.logaddexp(0.0, (super().outputs(features) + 1) / (2 * SOFTNESS)))
