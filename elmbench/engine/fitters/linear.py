"""What all fitters have in common whose outputs are `H·W` on one layer."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from elmbench.core.arrays import Indices, Matrix, blocks
from elmbench.core.layers.rbf import RADIAL
from elmbench.core.solvers.nested import Solved
from elmbench.core.summary import Summary
from elmbench.engine import design as designs
from elmbench.engine.cells import CellDesign, CellFold
from elmbench.engine.design import Design, SinglePrecisionDesign
from elmbench.engine.fitters import Answers, Fitter, Networks
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Arguments, LayerSpec, Size, layer_kind
from elmbench.engine.network import Network
from elmbench.engine.problem import CLASS_SIZE, asks_for_residuals, reweighted


@dataclass(frozen=True)
class LinearFitter(Fitter):
    """A subclass supplies `solve`, or its own `outputs` and `networks`."""

    layer: Any = "rbf"  # the source of a `LayerSpec`
    weights: Any = None  # `CLASS_SIZE`, or a function that weights the rows

    PARTS: ClassVar[tuple[str, ...]] = ("layer", "weights")
    SOLVED_TOGETHER: ClassVar[tuple[str, ...]] = ()  # the axes whose points one call of `solve` covers
    takes_residuals: ClassVar[bool] = False  # its row weights may ask for the residuals of an earlier fit

    def __post_init__(self) -> None:
        if asks_for_residuals(self.weights) and not self.takes_residuals:
            raise ValueError("weights can ask for the residuals only under the kinds closed_form and kernel.")

    @property
    def needs_classes(self) -> bool:
        return self.balances_classes or getattr(self.weights, "needs_classes", False)

    @property
    def needs_scaled_input(self) -> bool:
        """Raw values would saturate the units of OELM's layer."""
        return bool(self.layer == "oelm")

    @property
    def balances_classes(self) -> bool:
        return bool(self.weights == CLASS_SIZE)

    @property
    def draws_centres(self) -> bool:
        return bool(self.layer == "rbf")

    @property
    def nests_in(self) -> str | None:
        """The layer's axis whose values `solve` takes as `sizes`."""
        return None

    def solve(
        self, design: Design, grid: Grid, coding: Matrix, to_read: Matrix | None, sizes: Indices
    ) -> Solved:
        """Yields the outputs `(to_read·W)ᵀ` on some hidden rows for the targets `Z·coding`, or `Wᵀ` without such rows.

        Points are numbered in the order of `SOLVED_TOGETHER`, with the sizes fastest.
        """
        raise NotImplementedError

    def arguments(self) -> Arguments:
        rounds: Arguments = {"n_rounds": None} if asks_for_residuals(self.weights) else {}
        return layer_kind(self.layer).arguments | rounds

    def check(self, grid: Grid) -> None:
        is_radial = self.layer in ("rbf", "kernel")
        for name in grid.axes.get("activation", ()):
            if is_radial and name not in RADIAL:
                raise ValueError(
                    f"its units are {' or '.join(RADIAL)}, not {name}. Choose one, or the layer random."
                )
            if name in RADIAL and not is_radial:
                raise ValueError(
                    f"a random layer has no {name} units. Choose another activation, or the layer rbf."
                )

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        own = layer_kind(self.layer).arguments
        names = [name for name in grid.axes if name in own or name.startswith(("layer__", "weights__"))]
        for part in grid.by(*(name for name in names if not (nest and name == self.nests_in))):
            yield self.spec(part).key, part

    def spec(self, grid: Grid) -> LayerSpec:
        """Returns the largest layer of one part of `by_layer`."""
        own = {name: grid.axes[name][-1] for name in layer_kind(self.layer).arguments if name in grid.axes}
        return LayerSpec(self.layer, own | grid.arguments_of("layer"))

    def design(self, fold: Fold, grid: Grid) -> Design:
        """Returns the fold's training rows on the layer, under the model's own row weights."""
        spec, arguments = self.spec(grid), grid.arguments_of("weights")
        if self.weights is not None:
            key = ("weights", id(self.weights), repr(arguments))
            train = fold.shared(key, lambda: reweighted(fold.train, self.weights, arguments), lasting=True)
            return Design(fold, train, spec)
        if isinstance(fold, CellFold) and fold.cells and fold.cells.can_share(spec):
            return CellDesign(fold, fold.train, spec, fold.cells, fold.test_rows)
        return Design(fold, fold.train, spec)

    def sizes(self, design: Design, grid: Grid) -> Indices:
        """Returns the number of columns of each nested layer."""
        if self.nests_in is None or self.nests_in not in grid.axes:
            return np.array([design.layer.shape[1]])
        size, spec = Size(0, 0, design.layer.shape[0], 0), design.spec
        each = (spec.arguments | {self.nests_in: value} for value in grid.axes[self.nests_in])
        return np.array([spec.kind.n_columns(size, arguments) for arguments in each])

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        design = self.design(fold, grid)
        coding = fold.target_matrix(design.sums)
        for numbers, outputs in self.test_outputs(design, grid, coding):
            yield numbers, fold.answers(outputs, design.sums)

    def test_outputs(self, design: Design, grid: Grid, coding: Matrix) -> Solved:
        """Yields the grid's point numbers with their outputs on the test rows."""
        test, sizes = design.fold.test, self.sizes(design, grid)
        together = (*self.SOLVED_TOGETHER, self.nests_in)
        assert test is not None
        holds_test = test.shape[0] * sizes[-1] <= designs.MOST_HELD
        to_read = design.test_hidden if holds_test else np.eye(sizes[-1])
        for part in grid.by_all_but(*together):
            numbers = part.numbers_by(*together)
            for found, outputs in self.solve(design, part, coding, to_read, sizes):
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
        """Returns what a fitted model keeps of its training rows."""
        return design.summary() if self.keeps_summary else None

    def entries(self, size: Size, grid: Grid) -> float:
        """Counts the layer's weights, its outputs twice, and the square matrices of a sweep."""
        n_columns = self.n_columns(size, grid)
        held = (size.n_train + size.n_test) * n_columns
        if n_columns <= size.n_train:  # a tall layer that is too large to hold is computed block by block
            held = min(held, 2 * designs.MOST_HELD)
        return 2 * held + 2 * n_columns * size.n_features + 8 * min(n_columns, size.n_train) ** 2

    def n_columns(self, size: Size, grid: Grid) -> int:
        spec = self.spec(grid)
        return spec.kind.n_columns(size, spec.arguments)
