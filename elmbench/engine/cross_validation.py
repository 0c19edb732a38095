"""Cross-validation inside one fit, for the CV estimators and for calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from elmbench.core.threads import chain_in_threads, threads_for_layers
from elmbench.engine.cells import CellFold, Cells, find_cells
from elmbench.engine.fitters import Search
from elmbench.engine.fold import Fold
from elmbench.engine.layers import Size
from elmbench.engine.problem import ClassWeight, Problem
from elmbench.engine.search import search
from elmbench.engine.seeds import Seeds
from elmbench.engine.splits import Split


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
        if networks or len(shares := self._shares(searches)) == 1:
            return self._search(searches, wants_classes, networks)
        # A sweep keeps only one core busy, so each thread takes whole layers, with folds and cells of its own.
        # They share only `whole`, where two threads may at worst both draw the same centres.
        return chain_in_threads([self._search(share, wants_classes, networks) for share in shares])

    def _shares(self, searches: Sequence[Search]) -> list[Sequence[Search]]:
        """Deals the layers out to the threads, if every fitter can work beside others."""
        size = Size(len(self.problem.rows), 0, self.problem.features.shape[1], self.problem.coding.n_groups)
        parts = [(layer, fitter, part) for fitter, grid in searches for layer, part in fitter.by_layer(grid)]
        if not all(fitter.suits_threads(size, part) for _, fitter, part in parts):
            return [searches]
        layers = list(dict.fromkeys(layer for layer, _, _ in parts))
        n_threads = threads_for_layers(len(layers))
        return [
            [(fitter, part) for layer, fitter, part in parts if layer in layers[thread::n_threads]]
            for thread in range(n_threads)
        ]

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
