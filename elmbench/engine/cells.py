"""Sums over rows that the folds of a cross-validation share.

A cell is a set of rows that no split divides. The Gram matrix is summed once for each cell, and a training part
adds up its cells. A layer thus passes over the rows once, however many folds there are.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices, Labels, Matrix
from elmbench.core.layers import Layer
from elmbench.core.summary import Summary, combine
from elmbench.engine import design as designs
from elmbench.engine.design import Design
from elmbench.engine.fold import Fold
from elmbench.engine.layers import LayerSpec
from elmbench.engine.problem import Problem
from elmbench.engine.splits import Split

MOST_CELLS = 32
ROWS_PER_SHARED_CENTRE = 4  # from here on, the RBF centres are a small sample of any training part
MOST_KEPT_COLUMNS = 2048  # of a layer whose Gram matrix is kept until the search ends


def find_cells(problem: Problem, splits: Sequence[Split]) -> Labels | None:
    """Numbers the sets of rows that no split divides. None if they are many, or if a split repeats a row."""
    cell_of = np.zeros(len(problem.weights), dtype=np.intp)
    for split in splits:
        times = np.bincount(split.train, minlength=len(cell_of))
        cells, cell_of = np.unique(2 * cell_of + (times > 0), return_inverse=True)
        if times.max() > 1 or len(cells) > MOST_CELLS:
            return None
    return cell_of


@dataclass(eq=False)
class Cells:
    """The cells of some splits, with their designs on the layer that is being searched."""

    whole: Fold
    cell_of: Labels
    shares_centres: bool
    _key: Hashable = None
    _designs: dict[int, Design] = field(default_factory=dict)

    def can_share(self, spec: LayerSpec) -> bool:
        """Returns whether the layer serves all folds, and its cells' sums fit in memory."""
        n_rows, n_hidden = len(self.whole.train.rows), spec.arguments.get("n_hidden") or 0
        if spec.source == "rbf":
            is_common = self.shares_centres and n_rows >= ROWS_PER_SHARED_CENTRE * n_hidden
        else:
            is_common = not spec.kind.sees_rows and not spec.arguments.get("to_range")
        return is_common and n_hidden * min(n_rows, n_hidden * (self.cell_of.max() + 1)) <= designs.MOST_HELD

    def designs(self, spec: LayerSpec) -> dict[int, Design]:
        """Returns each cell's design on the layer that is drawn from all the rows."""
        if spec.key != self._key:
            train, layer = self.whole.train, spec.kind.draw(self.whole, self.whole.train, **spec.arguments)
            holds = len(train.rows) * layer.shape[1] <= designs.MOST_HELD
            self._key, self._designs = spec.key, {}
            for cell in np.unique(self.cell_of[train.rows]):
                rows = train.weighted(1.0 * (self.cell_of == cell))
                fold = Fold(rows, None, self.whole.rng, holds_layers=holds)
                self._designs[cell] = Design(fold, fold.train, LayerSpec(layer, {}))
        return self._designs

    def summary(self, spec: LayerSpec, rows: Indices, keep_factor: bool) -> Summary:
        """Returns the sums over the cells of these rows."""
        by_cell = self.designs(spec)
        if not keep_factor and by_cell[min(by_cell)].layer.shape[1] <= MOST_KEPT_COLUMNS:
            # If this layer wins, the final fit needs the sums over all the rows, which are cheap to add up now.
            key = Design(self.whole, self.whole.train, spec).key(("summary", False))
            parts = (design.summary() for design in by_cell.values())
            self.whole.shared(key, lambda: combine(parts, False), lasting=True)
        cells = np.unique(self.cell_of[rows])
        return combine((by_cell[cell].summary(keep_factor) for cell in cells), keep_factor)


@dataclass(frozen=True, eq=False)
class CellDesign(Design):
    """A design whose layer and sums are those of its cells."""

    cells: Cells
    test_rows: Indices

    @property
    def layer(self) -> Layer:
        return next(iter(self.cells.designs(self.spec).values())).layer

    @property
    def test_hidden(self) -> Matrix:
        for cell in self.cells.designs(self.spec).values():
            if cell.fold.holds_layers and np.array_equal(cell.train.rows, self.test_rows):
                return cell.hidden
        return super().test_hidden

    def for_penalty(self, smallest_eigenvalue: float) -> Design:
        return self

    def _summarise(self, keep_factor: bool) -> Summary:
        return self.cells.summary(self.spec, self.train.rows, keep_factor)


@dataclass(eq=False)
class CellFold(Fold):
    """A fold that takes its sums from cells wherever the layer allows."""

    holds_layers: bool = False
    cells: Cells | None = None
    test_rows: Any = None
