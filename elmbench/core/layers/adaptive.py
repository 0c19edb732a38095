"""The layer of the adaptive ELM: units on training rows, over features that are tamed and scaled by relevance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distances import city_block_distances, dense, squared_distances
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer

CLIP = 3.0  # standard deviations, which a clipped value approaches
N_QUANTILES = 100
RANK_SHARE = 1 / 3  # of a tamed feature. The rest is its clipped value.
# A unit adds up a wide and a narrow bump on the city-block distance, and two on the squared Euclidean distance.
RATES = ((0.15, 2.5), (0.2, 1.5))
SMOOTH, ROUGH = (0.5, 0.02, 0.45, 0.03), (0.5, 0.15, 0.05, 0.3)  # two sets of heights for these four bumps
LOWEST_EXPONENT = -30.0  # lower ones count for nothing, and their products are slow


@dataclass(frozen=True, eq=False)
class Taming:
    """Maps each feature to a bounded mixture of its softly clipped standard score and its rank."""

    centre: Vector
    spread: Vector
    quantiles: Matrix  # a row for each feature
    ranks: Matrix  # of those quantiles, with a mean of 0 and, without ties, a variance of 1

    @classmethod
    def of(cls, features: Matrix) -> Self:
        """A 0/1 column is not standardised, which would inflate a rare category. A constant one is silenced."""
        spread = np.where(((features == 0) | (features == 1)).all(axis=0), 1.0, features.std(axis=0))
        spread[np.ptp(features, axis=0) == 0] = np.inf
        positions = np.linspace(0, len(features) - 1, N_QUANTILES).round().astype(np.intp)
        quantiles = np.sort(features.T)[:, positions]
        twice = [row.searchsorted(row, "left") + row.searchsorted(row, "right") for row in quantiles]
        return cls(features.mean(axis=0), spread, quantiles, (np.array(twice) / N_QUANTILES - 1) * 3**0.5)

    def transform(self, features: Features) -> Matrix:
        values = dense(features)
        scores = (values - self.centre) / self.spread
        ranks = np.array(list(map(np.interp, values.T, self.quantiles, self.ranks))).T
        return (1 - RANK_SHARE) * CLIP * (scores / np.hypot(CLIP, scores)) + RANK_SHARE * ranks


@dataclass(frozen=True, eq=False)
class AdaptiveLayer(Layer):
    """Units `Σ height · exp(−rate · distance)`, where each distance is measured against its mean."""

    taming: Taming
    scales: Vector  # multiply the tamed features
    centres: Matrix  # tamed and scaled
    mean_distances: tuple[float, float]  # the mean city-block distance, and the mean Euclidean one squared
    heights: tuple[float, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return self.centres.shape[1], self.centres.shape[0]

    def transform(self, features: Features) -> Matrix:
        return self.between(self.taming.transform(features) * self.scales, self.centres)

    def between(self, rows: Matrix, centres: Matrix) -> Matrix:
        """Returns the kernel between rows that are tamed and scaled already, in their precision."""
        return sum_of_bumps(both_distances(rows, centres), self.mean_distances, self.heights)


def both_distances(rows: Matrix, centres: Matrix) -> tuple[Matrix, Matrix]:
    return city_block_distances(rows, centres), squared_distances(rows, centres)


def mean_distances(distances: tuple[Matrix, Matrix]) -> tuple[float, float]:
    return float(distances[0].mean()) or 1.0, float(np.sqrt(distances[1]).mean()) ** 2 or 1.0


def sum_of_bumps(
    distances: tuple[Matrix, Matrix], means: tuple[float, float], heights: tuple[float, ...]
) -> Matrix:
    kernel, bump, each_height = np.zeros_like(distances[0]), np.empty_like(distances[0]), iter(heights)
    for distance, mean, rates in zip(distances, means, RATES, strict=True):
        for rate in rates:
            np.multiply(distance, -rate / mean, out=bump)
            np.exp(np.maximum(bump, LOWEST_EXPONENT, out=bump), out=bump)
            bump *= next(each_height)
            kernel += bump
    return kernel
