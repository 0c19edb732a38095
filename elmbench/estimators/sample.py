"""Checked training rows, and what `core` computes from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from elmbench.core.arrays import BLOCK_ENTRIES, Rows, Vector
from elmbench.core.distinct import Features
from elmbench.core.layers import HiddenRows, Layer
from elmbench.core.penalties import GRAPH_VARIANTS
from elmbench.core.summary import Factor, row_blocks
from elmbench.core.training import Moments, TrainingSet
from elmbench.estimators.targets import ClassCoding, Targets

MOST_HELD = 8 * BLOCK_ENTRIES  # the entries of one large array that a fit may hold: 128 MB
CLASS_VARIANTS = ("mcvelm", *GRAPH_VARIANTS)


@dataclass(frozen=True, eq=False)
class Sample:
    """A row of weight zero takes no part in a fit, so a fold needs no copy of the features."""

    features: Features
    targets: Targets
    weights: Vector

    def weighted(self, factors: Vector) -> "Sample":
        return replace(self, weights=self.weights * factors)

    def check(self, variant: str) -> None:
        if variant in CLASS_VARIANTS and not isinstance(self.targets.coding, ClassCoding):
            raise ValueError(f"variant '{variant}' needs one class for each row. Use elm, relm or mvelm.")

    def hidden(self, layer: Layer) -> HiddenRows:
        return HiddenRows(layer, self.features, np.flatnonzero(self.weights))

    def blocks(self, layer: Layer) -> Iterator[Factor]:
        return row_blocks(self.hidden(layer), self.targets, self.weights)

    def training_set(self, layer: Layer, variant: str, n_neighbors: int) -> Callable[[Moments], TrainingSet]:
        def build(moments: Moments) -> TrainingSet:
            on_demand, groups = self.hidden(layer), slice(self.targets.coding.n_groups)
            hold = variant in GRAPH_VARIANTS and len(on_demand) * layer.shape[1] <= MOST_HELD
            hidden: Rows = on_demand[:] if hold else on_demand
            grouped = Moments(moments.gram, moments.class_sums[:, groups], moments.class_weights[groups])
            return TrainingSet(hidden, self.targets.values[on_demand.rows], grouped, n_neighbors)

        return build
