"""The DropELM family on any layer: `(G + (λ/c)·R + S̃/c) W = B`, with a built-in penalty or the user's own."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Matrix
from elmbench.core.penalties.scatters import GRAPH_VARIANTS, SCATTERS
from elmbench.core.solvers.basis import capacity
from elmbench.core.solvers.family import FAMILY, POOLINGS, Member, family_outputs
from elmbench.core.solvers.nested import (
    Solved,
    dual_outputs,
    penalised_outputs,
    plain_weights,
    read,
    read_with_ties,
)
from elmbench.core.solvers.sweep import winners
from elmbench.core.solvers.system import RIDGES, Points, System, grid_points
from elmbench.core.summary import Factor, Summary, weighted_factor
from elmbench.core.threads import SMALL_SYSTEM, solver_threads
from elmbench.engine.arguments import Values
from elmbench.engine.design import MOST_HELD, Design
from elmbench.engine.fitters import Answers, Fitter
from elmbench.engine.fitters.linear import LinearFitter
from elmbench.engine.fitters.reweighted import in_rounds
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import FROM_GRID, FROM_SETTINGS, Arguments, Size, layer_kind
from elmbench.engine.network import Network

MOST_FAMILY_CLASSES = 128  # the shared sweep solves a system of classes × classes for each point and member
CLASS_VARIANTS = ("mcvelm", *GRAPH_VARIANTS)
SMALL_LAYER = 300  # columns, up to which nested sizes are cheaper than N×N systems however few the rows are


def scalars(grid: Grid) -> Points:
    return grid_points(*grid.columns(c=1.0, lam=0.0, p=1.0))


@dataclass(frozen=True)
class ClosedForm(LinearFitter):
    penalty: Any = "relm"  # a name in `VARIANTS`, or a function from the training set and `r` to a scatter
    drop: bool = False
    # With these values of r, the variants of `FAMILY` all take their winning classes from one sweep.
    family_ridges: tuple[float, ...] = ()

    PARTS: ClassVar[tuple[str, ...]] = ("layer", "weights", "penalty", "drop")
    SOLVED_TOGETHER: ClassVar = ("c", "lam", "p")
    has_shortcuts: ClassVar = True
    takes_residuals: ClassVar[bool] = True

    @property
    def needs_classes(self) -> bool:
        return self.penalty in CLASS_VARIANTS or super().needs_classes

    @property
    def nests_in(self) -> str | None:
        """A graph changes with the layer's size, and so may the user's penalty."""
        return layer_kind(self.layer).nests_in if self.penalty in FAMILY else None

    def arguments(self) -> Arguments:
        strengths = ("c", "lam", "p") if self.drop else () if self.penalty == "elm" else ("c",)
        arguments: Arguments = dict.fromkeys(strengths, FROM_GRID)
        arguments |= super().arguments()
        if self.penalty not in RIDGES:
            arguments["r"] = FROM_GRID
        if self.penalty not in FAMILY:
            arguments["n_neighbors"] = FROM_SETTINGS
        return arguments

    def prepared(self, grid: Grid, named: Collection[str], shared: Values) -> Fitter:
        return in_rounds(replace(self, family_ridges=self._family_ridges(grid, named, shared)))

    def _family_ridges(self, grid: Grid, named: Collection[str], shared: Values) -> tuple[float, ...]:
        """Models on the study's own grid share one sweep, and so do RVFL's variants on a layer of one size."""
        if self.layer == "rbf" and {"c", "lam", "p", "r"}.isdisjoint(named):
            return tuple(sorted(set(shared.get("r", ()))))
        if self.layer == "rvfl" and self.penalty in POOLINGS and len(grid.axes["n_hidden"]) == 1:
            return tuple(grid.axes["r"])
        return ()

    def design(self, fold: Fold, grid: Grid) -> Design:
        design = super().design(fold, grid)
        if self.penalty not in FAMILY:  # the penalty reads H, so the sums may as well use the same array
            _ = design.rows(hold=True) if self.penalty in GRAPH_VARIANTS else design.hidden
        elif self.penalty != "elm" and design.train.features.dtype == np.float32:
            ridge = 1.0 if self.penalty == "relm" else min(grid.axes["r"])
            return design.for_penalty(ridge * scalars(grid).b.min())
        return design

    def summary(self, design: Design, grid: Grid) -> Summary | None:
        return design.summary(keep_factor=bool(self._is_plain(scalars(grid)).all()))

    def suits_threads(self, size: Size, grid: Grid) -> bool:
        """The user's code may not be safe in threads. A small layer gains nothing, and a tall one fills the memory."""
        is_ours = isinstance(self.layer, str) and isinstance(self.penalty, str) and not callable(self.weights)
        n_columns, most = self.n_columns(size, grid), min(SMALL_SYSTEM, MOST_HELD / 2 / size.n_train)
        return is_ours and min(n_columns, size.n_train) > SMALL_LAYER and n_columns <= most

    def _can_share_sweep(self, grid: Grid, n_classes: int) -> bool:
        is_member = bool(self.family_ridges) and self.penalty in FAMILY
        return is_member and len(grid) > 1 and 1 < n_classes <= MOST_FAMILY_CLASSES

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        shares_sweep = fold.wants_classes and self._can_share_sweep(grid, fold.train.coding.n_groups)
        if not shares_sweep or fold.solver != "auto" or self._is_plain(points := scalars(grid)).any():
            yield from super().outputs(fold, grid)
            return
        design = self.design(fold, grid)
        key = ("family", points.a.tobytes(), points.b.tobytes(), self.family_ridges)
        family = design.shared(key, lambda: self._family_classes(design, points))
        for part in grid.by("r"):
            classes = family[self.penalty, part.get("r")]
            solved = classes[:, 0] >= 0
            yield part.numbers_by(*self.SOLVED_TOGETHER)[solved], classes[solved]

    def solve(
        self, design: Design, grid: Grid, coding: Matrix, to_read: Matrix | None, sizes: Indices
    ) -> Solved:
        points = scalars(grid)
        is_plain = self._is_plain(points)
        if is_plain.any():
            for place, outputs in self._unpenalised(design, coding, to_read, sizes):
                yield np.flatnonzero(is_plain) * len(sizes) + place, outputs.repeat(is_plain.sum(), axis=0)
        if len(others := np.flatnonzero(~is_plain)):
            scaled = Points(points.a[others], points.b[others] * RIDGES.get(self.penalty, 1.0), points.scale)
            for found, outputs in self._penalised(design, grid, scaled, coding, to_read, sizes):
                point, place = np.divmod(found, len(sizes))
                factors = points.scale[others[point], None, None]
                scaled_back = outputs if (factors == 1).all() else outputs * factors
                yield others[point] * len(sizes) + place, scaled_back

    def network(self, design: Design, grid: Grid, weights: Matrix) -> Network:
        may_tie = design.train.labels is not None and bool(self._is_plain(scalars(grid)).all())
        return replace(super().network(design, grid, weights), may_tie=may_tie)

    def _is_plain(self, points: Points) -> NDArray[np.bool_]:
        """Returns which points have no penalty at all."""
        return (points.a == 0) & (self.penalty == "elm")

    def _unpenalised(self, design: Design, coding: Matrix, to_read: Matrix | None, sizes: Indices) -> Solved:
        for place, size in enumerate(sizes):
            weights = self._least_squares(design, coding, size).T[None]
            if to_read is None or design.train.labels is None:
                yield np.array([place]), read(weights, to_read)
            else:
                yield np.array([place]), read_with_ties(weights, to_read, len(coding))

    def _least_squares(self, design: Design, coding: Matrix, size: int) -> Matrix:
        """Solves plain ELM from the layer's triangular factor or, under `solver=direct`, by an SVD of `H`."""
        if design.fold.solver == "direct":
            train = design.train
            rows = weighted_factor(
                design.hidden[:, :size], train.columns(train.rows), train.weights[train.rows]
            )
            return np.linalg.lstsq(rows.hidden, rows.targets @ coding)[0]
        factor = design.summary(keep_factor=True)
        if not isinstance(factor, Factor):
            raise ValueError("plain ELM can't go on from a fit that had a penalty. Call fit to start afresh.")
        return plain_weights(factor, coding, size)

    def _penalised(
        self,
        design: Design,
        grid: Grid,
        points: Points,
        coding: Matrix,
        to_read: Matrix | None,
        sizes: Indices,
    ) -> Solved:
        """Under a diagonal penalty, a layer with more columns than rows needs only one unknown for each row."""
        summary, a, b, strategy = design.summary(), points.a, points.b, design.fold.solver
        is_nested = len(sizes) > 1 and sizes[-1] <= SMALL_LAYER
        if self.penalty in RIDGES and isinstance(summary, Factor) and not is_nested:
            hidden, targets = summary.hidden, summary.targets @ coding
            with solver_threads(len(hidden)):
                yield from dual_outputs(hidden, targets, to_read, a, b, sizes, strategy)
            return
        system, cross = self._system(design, grid), design.moments.class_sums @ coding
        with solver_threads(len(cross)):
            yield from penalised_outputs(system, cross, to_read, a, b, sizes, strategy)

    def _system(self, design: Design, grid: Grid) -> System:
        gram = design.moments.gram
        if self.penalty in RIDGES:
            return System(gram, None, 1.0)
        r, n_neighbors, own = grid.get("r"), grid.get("n_neighbors", 0), grid.arguments_of("penalty")

        def build() -> System:
            train = design.training_set(n_neighbors)
            if self.penalty in GRAPH_VARIANTS:
                design.shared(("graphs", n_neighbors), lambda: train.own_class_scatter)
            scatter = SCATTERS.get(self.penalty, self.penalty)
            matrix = np.ascontiguousarray(scatter(train, r, **own), np.float64)
            if matrix.shape != gram.shape:
                raise ValueError(f"a scatter must have shape {gram.shape}, but this one has {matrix.shape}")
            return System(gram, matrix, r)

        if own:  # these could be many, so they are not kept for other models
            return build()
        return design.shared(("system", self.penalty, r, n_neighbors, id(gram)), build)

    def _family_classes(self, design: Design, points: Points) -> dict[Member, NDArray[np.int16]]:
        """Solves every member and every `r`, so that results don't depend on which models were requested."""
        test_hidden, ridges = design.test_hidden, self.family_ridges
        members = [(name, r) for name in FAMILY for r in ([None] if name in RIDGES else ridges)]
        classes: dict[Member, NDArray[np.int16]] = {
            member: np.full((len(points), len(test_hidden)), -1, np.int16) for member in members
        }
        wide = summary if isinstance(summary := design.summary(), Factor) else None
        for member, solved, outputs in family_outputs(design.moments, test_hidden, points, ridges, wide=wide):
            classes[member][solved] = winners(outputs)
        return classes

    def entries(self, size: Size, grid: Grid) -> float:
        """Adds the scatters, the neighbour search and the basis that solves a grid under Drop."""
        n_columns, n_outputs = self.n_columns(size, grid), max(size.n_outputs - 1, 1)
        entries, unknowns = super().entries(size, grid), min(n_columns, size.n_train)
        if self.penalty not in RIDGES:
            unknowns = n_columns
            entries += 6 * n_columns**2
        if self.penalty not in FAMILY:
            entries += min(size.n_train * (n_columns + size.n_train), 2**27)
        if self.penalty not in (*FAMILY, *GRAPH_VARIANTS):  # the user's penalty gets `H` as an array
            entries += size.n_train * n_columns
        if self._can_share_sweep(grid, size.n_outputs):  # it solves every `r`, and reads the class sums too
            n_points = len(grid.axes.get("c", [1])) * (2 + len(self.family_ridges))
            entries += 2 * n_points * size.n_outputs * (size.n_test + 2 * size.n_outputs)
        if self.drop:
            entries += 3 * capacity(unknowns, n_outputs) * unknowns * n_outputs
        return entries
