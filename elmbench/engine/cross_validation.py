"""Cross-validation inside one fit, for the CV estimators and for calibration.

A cell is a set of rows that no split divides. The Gram matrix is summed once for each cell, and a training part
adds up its cells. A layer thus passes over the rows once, however many folds there are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices, Labels, Matrix
from elmbench.core.layers import Layer
from elmbench.core.summary import Summary, combine
from elmbench.engine import design as designs
from elmbench.engine.design import Design
from elmbench.engine.fitters import Search
from elmbench.engine.fold import Fold
from elmbench.engine.layers import LayerSpec, Size
from elmbench.engine.problem import ClassWeight, Problem
from elmbench.engine.search import search
from elmbench.engine.seeds import Seeds
from elmbench.engine.splits import Split
from elmbench.engine.threads import allowed_threads, map_in_threads

MOST_CELLS = 32
MOST_THREADS = 4  # each holds a layer's outputs
ROWS_PER_SHARED_CENTRE = 4  # from here on, the RBF centres are a small sample of any training part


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
    _key: Any = None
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
        each = self.designs(spec)
        if not keep_factor and each[min(each)].layer.shape[1] <= 2048:  # kept, in case this layer wins
            key = Design(self.whole, self.whole.train, spec).key(("summary", False))
            parts = (one.summary() for one in each.values())
            self.whole.shared(key, lambda: combine(parts, False), lasting=True)
        cells = np.unique(self.cell_of[rows])
        return combine((each[cell].summary(keep_factor) for cell in cells), keep_factor)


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


@dataclass(eq=False)
class CrossValidation:
    problem: Problem
    class_weight: ClassWeight
    splits: Sequence[Split]
    rng: Seeds
    shares_centres: bool = False  # on many rows, all folds may use the RBF centres drawn from all of them

    def __post_init__(self) -> None:
        self.whole = Fold(self.problem.class_weighted(self.class_weight), None, self.rng, holds_layers=False)

    def search(
        self, searches: Sequence[Search], wants_classes: bool = False, networks: bool = False
    ) -> Iterator[tuple[int, Any, Any]]:
        """Yields each split's position with the numbers and the answers, or networks, that `search` finds."""
        size = Size(len(self.problem.rows), 0, self.problem.features.shape[1], self.problem.coding.n_groups)
        parts = [(key, fitter, part) for fitter, grid in searches for key, part in fitter.by_layer(grid)]
        keys, count = list(dict.fromkeys(key for key, _, _ in parts)), min(allowed_threads(), MOST_THREADS)
        is_suited = all(fitter.suits_threads(size, part) for _, fitter, part in parts)
        if networks or not (is_suited and 1 < count <= len(keys)):
            return self._search(searches, wants_classes, networks)
        # A sweep keeps only one core busy, so each thread takes whole layers, with folds and cells of its own.
        # They share only `whole`, where two threads may at worst both draw the same centres.
        shares = [[(one, part) for key, one, part in parts if key in keys[at::count]] for at in range(count)]
        found = [self._search(share, wants_classes, networks) for share in shares]
        return chain(*map_in_threads(list, found, count))

    def _search(self, searches: Sequence[Search], wants_classes: bool, networks: bool) -> Iterator[Any]:
        # Balanced weights depend on the training part, so each split then needs its own sums.
        cell_of = None if isinstance(self.class_weight, str) else find_cells(self.problem, self.splits)
        cells = None if cell_of is None else Cells(self.whole, cell_of, self.shares_centres)
        batches = [range(len(self.splits))] if cells else [range(n, n + 1) for n in range(len(self.splits))]
        for batch in batches:
            folds = [self._fold(self.splits[number], cells, wants_classes) for number in batch]
            for fold, _, numbers, found in search(folds, searches, networks):
                yield batch[fold], numbers, found

    def _fold(self, split: Split, cells: Cells | None, wants_classes: bool) -> Fold:
        train = self.problem.restricted(split.train).class_weighted(self.class_weight)
        test = self.problem.features[split.test]
        return CellFold(train, test, self.rng, wants_classes, cells=cells, test_rows=split.test)
