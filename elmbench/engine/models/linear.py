"""What all models have in common whose outputs are `H·W` on one layer."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from elmbench.core.arrays import Indices, Matrix, blocks
from elmbench.core.solvers.nested import Solved
from elmbench.core.summary import Summary
from elmbench.engine import design as designs
from elmbench.engine.design import Design, SinglePrecisionDesign
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Arguments, LayerSpec, Size, layer_kind
from elmbench.engine.models import Answers, Cost, Costs, Model, Networks
from elmbench.engine.network import Network
from elmbench.engine.weights import CLASS_SIZE


@dataclass(frozen=True)
class LinearModel(Model):
    """A subclass supplies `solve`."""

    layer: Any = "rbf"  # the source of a `LayerSpec`
    row_weights: Any = None

    SOLVED_TOGETHER: ClassVar[tuple[str, ...]] = ()  # the axes whose points one call of `solve` covers

    @property
    def needs_classes(self) -> bool:
        return self.row_weights == CLASS_SIZE

    @property
    def nests_in(self) -> str | None:
        """The layer's axis whose values `solve` takes as `sizes`."""
        return None

    def solve(
        self, design: Design, grid: Grid, coding: Matrix, readout: Matrix | None, sizes: Indices
    ) -> Solved:
        """Yields `(readout·W)ᵀ` for the targets `Z·coding`, or `Wᵀ` without a readout.

        Points are numbered in the order of `SOLVED_TOGETHER`, with the sizes fastest.
        """
        raise NotImplementedError

    def arguments(self) -> Arguments:
        return layer_kind(self.layer).arguments

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        own = layer_kind(self.layer).arguments
        names = [name for name in grid.axes if name in own or name.startswith(("layer__", "weights__"))]
        for part in grid.by(*(name for name in names if not (nest and name == self.nests_in))):
            yield self.spec(part).key, part

    def spec(self, grid: Grid) -> LayerSpec:
        """Of the largest layer of one part of `by_layer`."""
        own = {name: grid.axes[name][-1] for name in layer_kind(self.layer).arguments if name in grid.axes}
        return LayerSpec(self.layer, own | grid.arguments_of("layer"))

    def design(self, fold: Fold, grid: Grid) -> Design:
        return fold.design(self.spec(grid), self.row_weights, grid)

    def sizes(self, design: Design, grid: Grid) -> Indices:
        """The number of columns of each nested layer."""
        if self.nests_in is None or self.nests_in not in grid.axes:
            return np.array([design.layer.shape[1]])
        size, spec = Size(0, 0, design.layer.shape[0], 0), design.spec
        each = grid.axes[self.nests_in]
        return np.array(
            [spec.kind.n_columns(size, spec.arguments | {self.nests_in: value}) for value in each]
        )

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        design = self.design(fold, grid)
        coding = fold.target_matrix(design.sums)
        for numbers, outputs in self.test_outputs(design, grid, coding):
            yield numbers, fold.answers(outputs, design.sums)

    def test_outputs(self, design: Design, grid: Grid, coding: Matrix) -> Solved:
        """Yields the grid's point numbers with their outputs on the test rows."""
        test, sizes, together = (
            design.fold.test,
            self.sizes(design, grid),
            (*self.SOLVED_TOGETHER, self.nests_in),
        )
        assert test is not None
        holds_test = test.shape[0] * sizes[-1] <= designs.MOST_HELD
        readout = design.test_hidden if holds_test else np.eye(sizes[-1])
        for part in grid.by_all_but(*together):
            numbers = part.numbers_by(*together)
            for found, outputs in self.solve(design, part, coding, readout, sizes):
                if holds_test:
                    yield numbers[found], outputs
                    continue
                for block in blocks(len(found), outputs.shape[1] * test.shape[0] // 8):
                    weights = outputs[block].reshape(-1, sizes[-1])
                    read = Network(design.layer, weights, np.zeros(len(weights))).outputs(test)
                    yield numbers[found[block]], read.T.reshape(-1, outputs.shape[1], test.shape[0])

    def networks(self, fold: Fold, grid: Grid) -> Networks:
        design = self.design(fold, grid)
        coding, sizes = design.train.coding.matrix(design.sums), self.sizes(design, grid)
        for part in grid.by_all_but(*self.SOLVED_TOGETHER):
            numbers = part.numbers_by(*self.SOLVED_TOGETHER)
            for found, solved in self.solve(design, part, coding, None, sizes):
                for number, weights in zip(numbers[found], solved, strict=True):
                    yield int(number), self.network(design, part, weights.copy())

    def network(self, design: Design, grid: Grid, weights: Matrix) -> Network:
        intercept = design.train.coding.intercept(design.sums)
        coding, is_single = design.train.coding.matrix(design.sums), isinstance(design, SinglePrecisionDesign)
        return Network(design.layer, weights, intercept, coding, self.summary(design, grid), is_single)

    def summary(self, design: Design, grid: Grid) -> Summary | None:
        """What a fitted model keeps of its training rows."""
        return design.summary() if self.keeps_summary else None

    def costs(self, size: Size, grid: Grid, solver: str) -> Costs:
        """Of the layer and its Gram matrix."""
        spec, n_rows = self.spec(grid), size.n_train + size.n_test
        n_columns = self.n_columns(size, grid)
        unknowns = min(n_columns, size.n_train)
        seconds = 1e-3 + 3e-11 * n_rows * n_columns * (unknowns + 2 * size.n_features + 300)
        held = n_rows * n_columns  # a tall layer that is too large to hold is computed block by block
        held = held if n_columns > size.n_train else min(held, 2 * designs.MOST_HELD)
        n_inputs = size.n_features + (spec.arguments["n_hidden"] if self.layer in ("deep", "broad") else 0)
        return {(spec.key, "layer"): Cost(seconds, 2 * held + 5 * unknowns**2 + 2 * n_columns * n_inputs)}

    def n_columns(self, size: Size, grid: Grid) -> int:
        spec = self.spec(grid)
        return spec.kind.n_columns(size, spec.arguments)
