"""Iteratively reweighted least squares, for row weights that ask for the residuals of the last fit."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from elmbench.core.arrays import Indices, Matrix
from elmbench.core.layers import Columns
from elmbench.core.solvers.nested import Solved
from elmbench.engine.design import Design
from elmbench.engine.fitters.linear import LinearFitter
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Arguments, LayerSpec, Size
from elmbench.engine.problem import asks_for_residuals, reweighted

N_ROUNDS = 3  # fits, of which the first is without the model's weights
LEAST_WEIGHT = 1e-30  # as a share of the largest, so that every row keeps its place in a kernel matrix


@dataclass(frozen=True)
class Reweighted(LinearFitter):
    """Each point has residuals of its own, so points are solved one at a time. All rounds share the layer."""

    fitter: LinearFitter = field(kw_only=True)  # solves one round

    keeps_summary: ClassVar = False
    has_shortcuts: ClassVar = True
    takes_residuals: ClassVar = True

    @property
    def needs_classes(self) -> bool:
        return self.fitter.needs_classes

    def arguments(self) -> Arguments:
        return self.fitter.arguments()

    def design(self, fold: Fold, grid: Grid) -> Design:
        return Design(fold, fold.train, self.spec(grid))

    def solve(
        self, design: Design, grid: Grid, coding: Matrix, to_read: Matrix | None, sizes: Indices
    ) -> Solved:
        hidden, train, fold = design.hidden, design.train.subset(design.train.rows), design.fold
        all_outputs, targets = train.coding.matrix(design.sums), design.targets

        def residuals_of(fit: Design) -> Matrix | None:
            solved = list(self.fitter.solve(fit, grid, all_outputs, hidden, sizes))
            return targets - solved[0][1][0].T if solved and len(solved[0][0]) else None

        point = repr({name: values for name, values in grid.axes.items() if not name.startswith("weights__")})
        last = design
        for _ in range(grid.get("n_rounds", N_ROUNDS) - 1):
            if last is design:  # the first fit is the same for all arguments of the weights
                residuals = design.shared(("residuals", id(self), point), lambda: residuals_of(design))
            else:
                residuals = residuals_of(last)
            if residuals is None:
                return
            arguments = grid.arguments_of("weights") | {"residuals": residuals.copy()}
            weights = reweighted(train, self.weights, arguments).weights
            rows = replace(train, features=hidden, weights=np.maximum(weights, LEAST_WEIGHT * weights.max()))
            columns = LayerSpec(Columns(hidden.shape[1]), {})
            last = Design(Fold(rows, None, fold.rng, solver=fold.solver), rows, columns)
        yield from self.fitter.solve(last, grid, coding, to_read, sizes)

    def entries(self, size: Size, grid: Grid) -> float:
        return self.fitter.entries(size, grid) + 2 * size.n_train * self.n_columns(size, grid)


def in_rounds(fitter: LinearFitter) -> LinearFitter:
    """Returns the fitter itself, or one that repeats it if its row weights ask for the residuals."""
    return (
        Reweighted(fitter.layer, fitter.weights, fitter=fitter)
        if asks_for_residuals(fitter.weights)
        else fitter
    )
