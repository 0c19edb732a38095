"""Cross-validation inside one fit: the folds, the sums that they share, and every point's outputs on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices, Labels, Matrix
from elmbench.core.layers import Layer
from elmbench.core.summary import Summary, combine
from elmbench.engine import design as designs
from elmbench.engine.design import Design
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import LayerSpec
from elmbench.engine.models import Model
from elmbench.engine.problem import ClassWeight, Problem
from elmbench.engine.search import search
from elmbench.engine.splits import Split, assign_folds, sample_units

N_FOLDS = 5
MOST_CELLS = 32
ROWS_PER_SHARED_CENTRE = 4  # from here on, the RBF centres are a small sample of any training part


def default_splits(problem: Problem, groups: Any, rng: np.random.Generator) -> list[Split]:
    """Shuffled folds, stratified if there are classes, that keep groups and copies of a row together."""
    rows, (features, targets, _) = problem.rows, problem.taking_part()
    units = sample_units(features, targets, None if groups is None else np.asarray(groups)[rows])
    if units.max() == 0:
        raise ValueError(
            f"Cross-validation needs two distinct rows or groups of a weight above zero, but n_samples={len(rows)} "
            "gives one."
        )
    n_folds = int(np.clip(len(rows) // 2, 2, N_FOLDS))  # R² needs two rows in a fold
    folds = assign_folds(None if problem.labels is None else targets, units, n_folds, rng)
    return [Split(0, int(fold), rows[folds != fold], rows[folds == fold]) for fold in np.unique(folds)]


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
    """Every training part is a sum of cells, and so is the whole. A layer thus passes over the rows once."""

    whole: Fold
    cell_of: Labels
    shares_centres: bool
    _key: Any = None
    _designs: dict[int, Design] = field(default_factory=dict)

    def can_share(self, spec: LayerSpec) -> bool:
        """Whether the layer serves all folds, and its cells' sums fit in memory."""
        n_rows, n_hidden = len(self.whole.train.rows), spec.arguments.get("n_hidden") or 0
        if spec.source == "rbf":
            is_common = self.shares_centres and n_rows >= ROWS_PER_SHARED_CENTRE * n_hidden
        else:
            is_common = not spec.kind.sees_rows and not spec.arguments.get("to_range")
        return is_common and n_hidden * min(n_rows, n_hidden * (self.cell_of.max() + 1)) <= designs.MOST_HELD

    def designs(self, spec: LayerSpec) -> dict[int, Design]:
        """Each cell on the layer that all rows draw."""
        if spec.key != self._key:
            self.whole.release()
            train, layer = self.whole.train, self.whole.design(spec).layer
            holds = len(train.rows) * layer.shape[1] <= designs.MOST_HELD
            self._key, self._designs = spec.key, {}
            for cell in np.unique(self.cell_of[train.rows]):
                fold = Fold(
                    train.weighted(1.0 * (self.cell_of == cell)), None, self.whole.rng, holds_layers=holds
                )
                self._designs[cell] = fold.design(LayerSpec(layer, {}))
        return self._designs

    def summary(self, spec: LayerSpec, rows: Indices, keep_factor: bool) -> Summary:
        each = self.designs(spec)
        if not keep_factor and each[min(each)].layer.shape[1] <= 2048:  # kept, in case this layer wins
            key, parts = (
                self.whole.design(spec).key(("summary", False)),
                (one.summary() for one in each.values()),
            )
            self.whole.shared(key, lambda: combine(parts, False), lasting=True)
        return combine(
            (each[cell].summary(keep_factor) for cell in np.unique(self.cell_of[rows])), keep_factor
        )


@dataclass(frozen=True, eq=False)
class SharedDesign(Design):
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
class SplitFold(Fold):
    """A fold that takes its sums from cells wherever the layer allows."""

    cells: Cells | None = None
    test_rows: Any = None

    def design(self, spec: LayerSpec, row_weights: Any = None, grid: Grid | None = None) -> Design:
        if self.cells is None or row_weights is not None or not self.cells.can_share(spec):
            return super().design(spec, row_weights, grid)
        return SharedDesign(self, self.train, spec, self.cells, self.test_rows)


@dataclass(eq=False)
class CrossValidation:
    problem: Problem
    class_weight: ClassWeight
    splits: Sequence[Split]
    rng: Callable[..., np.random.Generator]
    shares_centres: bool = False  # on many rows, all folds may use the RBF centres drawn from all of them

    def __post_init__(self) -> None:
        self.whole = Fold(self.problem.class_weighted(self.class_weight), None, self.rng, holds_layers=False)

    def parts(
        self, searches: Sequence[tuple[Model, Grid]], wants_classes: bool = False, nest: bool = True
    ) -> Iterator[tuple[int, Fold, Model, Grid]]:
        """Yields each split's position and fold with each model and part of its grid, as `search` orders them."""
        # Balanced weights depend on the training part, so each split then needs its own sums.
        cell_of = None if isinstance(self.class_weight, str) else find_cells(self.problem, self.splits)
        cells = None if cell_of is None else Cells(self.whole, cell_of, self.shares_centres)
        batches = [range(len(self.splits))] if cells else [range(n, n + 1) for n in range(len(self.splits))]
        for batch in batches:
            folds = [self._fold(self.splits[number], cells, wants_classes) for number in batch]
            for number, position, part in search(folds, searches, nest):
                yield batch[number], folds[number], searches[position][0], part

    def _fold(self, split: Split, cells: Cells | None, wants_classes: bool) -> Fold:
        train, test = self.problem.restricted(split.train), self.problem.features[split.test]
        train = train.class_weighted(self.class_weight)
        return SplitFold(
            train, test, self.rng, wants_classes, holds_layers=False, cells=cells, test_rows=split.test
        )
