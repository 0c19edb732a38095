"""A fitted model: a layer and the weights on it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from elmbench.core.arrays import BLOCK_ENTRIES, CACHE_FACTOR, Matrix, Vector, blocks
from elmbench.core.distinct import Features
from elmbench.core.layers import Columns, Layer
from elmbench.core.summary import Summary, as_moments
from elmbench.core.threads import map_blocks
from elmbench.core.ties import with_exact_ties

FEW_ROWS = 256  # make a block however large the layer is


def in_blocks(
    compute: Callable[[Features], Matrix], features: Features, layer: Layer, n_columns: int
) -> Matrix:
    """Applies `compute` to blocks of rows that are small enough to stay in the processor's cache."""
    if features.shape[0] <= FEW_ROWS:
        return np.asarray(compute(features), dtype=np.float64)
    result = np.empty((features.shape[0], n_columns))

    def fill(block: slice) -> None:
        result[block] = compute(features[block])

    parts = list(blocks(len(result), min(CACHE_FACTOR * layer.row_size, BLOCK_ENTRIES // FEW_ROWS)))
    for _ in map_blocks(fill, parts):
        pass
    return result


def transform_in_blocks(layer: Layer, features: Any) -> Matrix:
    if isinstance(layer, Columns):
        return features
    return in_blocks(layer.transform, features, layer, layer.shape[1])


@dataclass(frozen=True, eq=False)
class Network:
    layer: Layer
    weights: Matrix  # `Wᵀ`, shape (n_outputs, n_columns)
    intercept: Vector
    coding: Matrix | None = None  # turns `Z` into the targets that the weights were fitted to
    summary: Summary | None = None  # of the training rows, so that more can be added
    single_precision: bool = False  # float32 rows get float32 products
    facts: dict[str, Any] = field(default_factory=dict)  # what else the solver found
    may_tie: bool = False  # it was fitted to classes without a penalty
    # What some training rows get from the fit without them. The others have NaN.
    held_out: Matrix | None = None

    def outputs(self, features: Features) -> Matrix:
        """Shape (n_rows, n_outputs)."""
        is_single = self.single_precision and features.dtype.char == "f"
        compute = self._single_products if is_single else self._products
        return in_blocks(compute, features, self.layer, len(self.intercept)) + self.intercept

    def left_out_outputs(self, features: Features, columns: Matrix, n_rows: float) -> Matrix:
        """Estimates what these training rows, with these rows of `Z`, would get if each were left out."""
        assert self.coding is not None
        leverage = mean_leverage(self.summary, self.weights, self.coding, n_rows)
        return (self.outputs(features) - leverage * (columns @ self.coding)) / (1 - leverage)

    def compact(self) -> "Network":
        """Without what only further training needs."""
        return replace(self, summary=None, held_out=None)

    def _products(self, features: Features) -> Matrix:
        hidden = self.layer.transform(features)
        outputs = hidden.dot(self.weights.T)
        return with_exact_ties(outputs, hidden, self.weights) if self.may_tie else outputs

    def _single_products(self, features: Features) -> Matrix:
        layer, weights = self._in_single_precision
        return layer.transform(features).dot(weights)

    @cached_property
    def _in_single_precision(self) -> tuple[Layer, Matrix]:
        return self.layer.in_single_precision(), self.weights.T.astype(np.float32)


def mean_leverage(summary: Summary | None, weights: Matrix, coding: Matrix, n_rows: float) -> float:
    """The share of its output that a training row owes to its own target, for the targets `Z·coding`.

    Any penalty is taken for the ridge that costs the same at these weights, `tr Wᵀ(B − G·W) / ‖W‖²`.
    """
    assert summary is not None
    sums = as_moments(summary)
    cost = np.vdot(weights.T, sums.class_sums @ coding - sums.gram @ weights.T)
    ridge = max(cost / (np.vdot(weights, weights) or 1.0), 1e-14 * sums.eigenvalues[-1]) or 1.0
    return float((sums.eigenvalues / (sums.eigenvalues + ridge)).sum() / n_rows)
