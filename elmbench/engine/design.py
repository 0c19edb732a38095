"""A design: a fold's rows on one layer, and the sums and graphs that the solvers need of them."""

from collections.abc import Callable, Hashable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from elmbench.core import precision
from elmbench.core.arrays import BLOCK_ENTRIES, Matrix, Rows, Vector, blocks
from elmbench.core.layers import HiddenRows, Layer
from elmbench.core.penalties.training_set import TrainingSet
from elmbench.core.summary import Summary, as_moments, cholesky_factor, combine, weighted_factor
from elmbench.core.threads import map_blocks, solver_threads
from elmbench.core.training import Moments
from elmbench.engine.fold import Fold
from elmbench.engine.layers import LayerSpec
from elmbench.engine.network import transform_in_blocks
from elmbench.engine.problem import Problem

MOST_HELD = 24 * BLOCK_ENTRIES  # the entries of one large array that a fit may hold: 400 MB
PILOT_ROWS = 256  # from which the rounding of float32 is estimated

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Design:
    """Each piece is computed when first asked for, and kept by the fold."""

    fold: Fold
    train: Problem
    spec: LayerSpec

    def key(self, *names: Hashable) -> Hashable:
        return id(self.train), self.spec.key, *names

    def shared(self, name: Hashable, compute: Callable[[], Value]) -> Value:
        return self.fold.shared(self.key(name), compute)

    @property
    def layer(self) -> Layer:
        return self.shared("layer", lambda: self.spec.kind.draw(self.fold, self.train, **self.spec.arguments))

    @property
    def hidden(self) -> Matrix:
        """The hidden outputs `H` of the training rows, as an array."""
        return self.shared("hidden", lambda: transform_in_blocks(self.layer, self.train.taking_part()[0]))

    @property
    def test_hidden(self) -> Matrix:
        return self.shared("test", lambda: transform_in_blocks(self.layer, self.fold.test))

    def rows(self, hold: bool = False) -> Rows:
        """Returns `H` as an array if it will be used again and is small enough, and otherwise computed on demand."""
        fits = len(self.train.rows) * self.layer.shape[1] <= MOST_HELD
        if self.fold.holds(self.key("hidden")) or (fits and (hold or self.fold.holds_layers)):
            return self.hidden
        return HiddenRows(self.layer, self.train.features, self.train.rows)

    @property
    def sums(self) -> Vector:
        """The weighted sums of the columns of `Z`."""

        def compute() -> Vector:
            rows, earlier = self.train.rows, self.fold.earlier
            own = sum(
                self.train.weights[rows[block]] @ self.train.columns(rows[block])
                for block in blocks(len(rows), 8 * self.train.coding.n_groups)
            )
            return np.asarray(own if earlier is None else own + earlier.class_weights)

        return self.fold.shared(("sums", id(self.train)), compute, lasting=True)

    @property
    def targets(self) -> Matrix:
        """The targets `T` of the training rows."""
        return self.train.columns(self.train.rows) @ self.train.coding.matrix(self.sums)

    def summary(self, keep_factor: bool = False) -> Summary:
        """Returns the sums over the training rows and any earlier ones. Plain ELM needs `keep_factor`."""
        return self.shared(("summary", keep_factor), lambda: self._summarise(keep_factor))

    @property
    def moments(self) -> Moments:
        return self.shared("moments", lambda: as_moments(self.summary()))

    def training_set(self, n_neighbors: int) -> TrainingSet:
        """Returns the argument of a penalty. Rows without classes all count as one class."""

        def build() -> TrainingSet:
            sums, groups = self.moments, slice(self.train.coding.n_groups)
            grouped = Moments(sums.gram, sums.class_sums[:, groups], sums.class_weights[groups])
            labels, rows = self.train.labels, self.train.rows
            labels = 0 * rows if labels is None else labels[rows]
            map_parts = partial(map_blocks, most_at_once=self._blocks_at_once())
            return TrainingSet(self.rows(), labels, grouped, n_neighbors, map_parts)

        return self.shared(("training set", n_neighbors), build)

    def _summarise(self, keep_factor: bool) -> Summary:
        hidden, train, n_columns = self.rows(), self.train, self.layer.shape[1]
        as_rows = keep_factor or len(hidden) < n_columns

        def summarise(block: slice) -> Summary:
            rows = train.rows[block]
            factor = weighted_factor(hidden[block], train.columns(rows), train.weights[rows])
            return factor if as_rows else as_moments(factor)

        if keep_factor and self.fold.earlier is None and (step := len(hidden) // (2 * n_columns)) > 2:
            # A sample of the rows shows cheaply where `G` would be of no use.
            with solver_threads(n_columns):
                is_hopeful = cholesky_factor(summarise(slice(None, None, step)), len(hidden))
            if is_hopeful and (found := cholesky_factor(self.moments, len(hidden))):
                return found
        if isinstance(hidden, np.ndarray):
            parts = list(blocks(len(hidden), n_columns // 8))
        else:  # at least 2,048 rows, and twice that for a QR factor, which is factorised again with each block
            parts = list(blocks(len(hidden), min(self.layer.row_size, 1024) // (1 + keep_factor)))
        earlier = [] if self.fold.earlier is None else [self.fold.earlier]
        with closing(map_blocks(summarise, parts, 1 if as_rows else self._blocks_at_once())) as summaries:
            return combine(chain(earlier, summaries), keep_factor)

    def _blocks_at_once(self) -> int:
        return MOST_HELD // (2 * BLOCK_ENTRIES + 2 * self.layer.shape[1] ** 2)

    def for_penalty(self, smallest_eigenvalue: float) -> "Design":
        """Returns the design with float32 products, if the features are float32 and the penalty dwarfs rounding."""
        n_rows, n_columns = len(self.train.rows), self.layer.shape[1]
        if self.train.features.dtype != np.float32 or n_rows < max(n_columns, precision.BLOCK_ROWS):
            return self
        single = SinglePrecisionDesign(self.fold, self.train, self.spec)
        return single if single.rounding_error <= precision.SHARE_OF_PENALTY * smallest_eigenvalue else self


class SinglePrecisionDesign(Design):
    """Its sums come from float32 products, and the model fitted on it predicts float32 rows in float32."""

    @property
    def single_layer(self) -> Layer:
        return self.shared("single layer", self.layer.in_single_precision)

    @property
    def rounding_error(self) -> float:
        """An estimate of the norm of the error in `G`."""

        def estimate() -> float:
            if self.single_layer is self.layer:
                return np.inf
            pilot, weights = self._pilot(), self.train.weights[self.train.rows]
            exact, single = self.layer.transform(pilot), self.single_layer.transform(pilot)
            return precision.rounding_error(exact, single, weights)

        return self.shared("rounding", estimate)

    def summary(self, keep_factor: bool = False) -> Summary:
        return super().summary(True) if keep_factor else self.moments

    @property
    def moments(self) -> Moments:
        return self.shared("single moments", self._sum_in_single_precision)

    def _pilot(self) -> Matrix:
        return self.train.features[self.train.rows[:: len(self.train.rows) // PILOT_ROWS]]

    def _sum_in_single_precision(self) -> Moments:
        train, layer, earlier = self.train, self.single_layer, self.fold.earlier
        origin = layer.transform(self._pilot()).mean(axis=0)

        def products(block: slice) -> Moments:
            rows = train.rows[block]
            hidden, targets = layer.transform(train.features[rows]), train.columns(rows)
            return precision.single_precision_moments(hidden, targets, train.weights[rows], origin)

        parts = list(blocks(len(train.rows), BLOCK_ENTRIES // precision.BLOCK_ROWS))
        with closing(map_blocks(products, parts, self._blocks_at_once())) as each:
            moments = precision.restore_origin(each, origin, float(train.weights.sum()))
        return moments if earlier is None else moments + as_moments(earlier)
