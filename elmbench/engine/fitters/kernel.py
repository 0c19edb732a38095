"""Kernel ELM (Huang, Zhou, Ding and Zhang, 2012): `(K + I/c) W = T` on the kernel matrix `K` of the training rows."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from elmbench.core.arrays import Indices, Matrix
from elmbench.core.solvers.nested import Solved, swept
from elmbench.core.solvers.system import System
from elmbench.engine.arguments import Values
from elmbench.engine.design import Design
from elmbench.engine.fitters import Fitter
from elmbench.engine.fitters.linear import LinearFitter
from elmbench.engine.fitters.reweighted import in_rounds
from elmbench.engine.grid import Grid
from elmbench.engine.layers import FROM_GRID, Arguments, Size


@dataclass(frozen=True)
class KernelELM(LinearFitter):
    layer: Any = "kernel"

    PARTS: ClassVar = ("weights",)
    SOLVED_TOGETHER: ClassVar = ("c",)
    keeps_summary: ClassVar = False
    has_shortcuts: ClassVar = True
    takes_residuals: ClassVar = True

    def arguments(self) -> Arguments:
        return super().arguments() | {"c": FROM_GRID}

    def prepared(self, grid: Grid, named: Collection[str], shared: Values) -> Fitter:
        return in_rounds(self)

    def solve(
        self, design: Design, grid: Grid, coding: Matrix, to_read: Matrix | None, sizes: Indices
    ) -> Solved:
        """With `√w` the roots of the row weights, `W = √w·(√w·K·√w + I/c)⁻¹·√w·T`."""
        train, (c,) = design.train, grid.columns(c=1.0)
        roots, kernel = np.sqrt(train.weights[train.rows]), design.hidden
        if is_weighted := (roots != 1).any():
            kernel, to_read = kernel * roots * roots[:, None], None if to_read is None else to_read * roots
        targets = roots[:, None] * (train.columns(train.rows) @ coding)
        system = System(kernel, None, 1.0)
        for found, outputs in swept(system, targets, to_read, 0 * c, 1 / c, design.fold.solver):
            yield found, outputs * roots if to_read is None and is_weighted else outputs

    def entries(self, size: Size, grid: Grid) -> float:
        """Counts the kernel's copies, and the weights of every `c`."""
        return size.n_train * (3 * size.n_train + size.n_test + 3 * len(grid.axes["c"]) * size.n_outputs)
