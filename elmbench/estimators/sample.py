"""Checked training rows, and what `core` computes from them."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from elmbench.core.arrays import BLOCK_ENTRIES, Rows, Vector, blocks
from elmbench.core.distinct import Features
from elmbench.core.layers import HiddenRows, Layer, row_size
from elmbench.core.penalties.scatters import GRAPH_VARIANTS
from elmbench.core.penalties.training_set import TrainingSet
from elmbench.core.summary import Summary, as_moments, combine, weighted_factor
from elmbench.core.training import Moments
from elmbench.estimators.targets import ClassCoding, Targets
from elmbench.estimators.threads import map_blocks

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

    def summary(self, layer: Layer, keep_factor: bool, *earlier: Summary) -> Summary:
        """Of these rows and any `earlier` ones, computed a block at a time."""
        hidden, n_hidden = self.hidden(layer), layer.shape[1]
        as_rows = keep_factor or len(hidden) < n_hidden

        def summarise(block: slice) -> Summary:
            rows = hidden.rows[block]
            factor = weighted_factor(hidden[block], self.targets[rows], self.weights[rows])
            return factor if as_rows else as_moments(factor)

        # At least 2,048 rows, and twice that for a QR factor, which is factorised again with each block.
        parts = list(blocks(len(hidden), min(row_size(layer), 1024) // (1 + keep_factor)))
        most_at_once = 1 if as_rows else 3 * MOST_HELD // (2 * BLOCK_ENTRIES + 2 * n_hidden**2)
        with closing(map_blocks(summarise, parts, most_at_once)) as summaries:
            return combine(chain(earlier, summaries), keep_factor)

    def training_set(self, layer: Layer, variant: str, n_neighbors: int) -> Callable[[Moments], TrainingSet]:
        def build(moments: Moments) -> TrainingSet:
            on_demand, groups = self.hidden(layer), slice(self.targets.coding.n_groups)
            hold = variant in GRAPH_VARIANTS and len(on_demand) * layer.shape[1] <= MOST_HELD
            hidden: Rows = on_demand[:] if hold else on_demand
            grouped = Moments(moments.gram, moments.class_sums[:, groups], moments.class_weights[groups])
            return TrainingSet(hidden, self.targets.values[on_demand.rows], grouped, n_neighbors)

        return build
