"""The stacked random layers of deep RVFL and its ensemble (Shi, Katuwal, Suganthan and Tanveer, 2021).

Each stage standardises its units on the training rows. It reads the stage before it and, in the ensemble, the
features too. A shallower stack is the start of a deeper one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distances import dense
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer
from elmbench.core.layers.random import RandomLayer, with_direct_links


@dataclass(frozen=True, eq=False)
class Stage:
    units: RandomLayer
    means: Vector
    inverse_deviations: Vector  # 0 for a unit that is constant on the training rows

    def standardise(self, hidden: Matrix) -> Matrix:
        """Overwrites its argument."""
        hidden -= self.means
        hidden *= self.inverse_deviations
        return hidden


def stage_inputs(features: Matrix, earlier: Matrix | None, ensemble: bool) -> Matrix:
    if earlier is None:
        return features
    return np.hstack([features, earlier]) if ensemble else earlier


@dataclass(frozen=True, eq=False)
class DeepLayer(Layer):
    """The columns `[1, X, H₁ … H_k]`."""

    stages: tuple[Stage, ...]
    ensemble: bool

    @property
    def shape(self) -> tuple[int, int]:
        n_features, n_hidden = self.stages[0].units.shape
        return n_features, 1 + n_features + n_hidden * len(self.stages)

    def each_stage(self, features: Features) -> Iterator[Matrix]:
        """Yields `H₁ … H_k`."""
        rows, hidden = dense(features), None
        for stage in self.stages:
            hidden = stage.standardise(stage.units.transform(stage_inputs(rows, hidden, self.ensemble)))
            yield hidden

    def transform(self, features: Features) -> Matrix:
        return with_direct_links(features, *self.each_stage(features))


def draw_stages(
    features: Matrix, weights: Vector, draw_units: Callable[[int], RandomLayer], ensemble: bool
) -> Iterator[tuple[Stage, Matrix]]:
    """Yields ever deeper stages with their outputs on these rows. `draw_units` takes the number of inputs."""
    shares, hidden = weights / weights.sum(), None
    while True:
        inputs = stage_inputs(features, hidden, ensemble)
        units = draw_units(inputs.shape[1])
        hidden = units.transform(inputs)
        means = shares @ hidden
        hidden -= means
        deviations = np.sqrt(np.einsum("i,ij,ij->j", shares, hidden, hidden))
        # What varies by less than this is rounding, and standardising would turn it into noise of full size.
        varies = deviations > 1e-7 * np.maximum(np.abs(means), 1.0)
        inverse = np.divide(1.0, deviations, out=np.zeros_like(deviations), where=varies)
        hidden *= inverse
        yield Stage(units, means, inverse), hidden
