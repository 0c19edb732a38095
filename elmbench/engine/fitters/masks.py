"""Sampled masks and iterative training: the methods that the Drop penalty is the limit of."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from elmbench.core.arrays import BLOCK_ENTRIES, Indices, Matrix
from elmbench.core.penalties.masks import limit_penalty, output_groups, sampled_penalties
from elmbench.core.solvers.masks_descent import descend
from elmbench.core.solvers.nested import Solved, read, swept
from elmbench.core.solvers.system import System
from elmbench.core.training import weighted_rows
from elmbench.engine.design import Design
from elmbench.engine.fitters.linear import LinearFitter
from elmbench.engine.grid import Grid
from elmbench.engine.layers import FROM_GRID, Arguments, Size


def weighted_problem(design: Design) -> tuple[Matrix, Matrix]:
    """Returns `H` and `T` under the row weights. Each output keeps its column, since it may have its own masks."""
    weights = design.train.weights[design.train.rows]
    return weighted_rows(design.hidden, weights), weighted_rows(design.targets, weights)


@dataclass(frozen=True)
class Masked(LinearFitter):
    def entries(self, size: Size, grid: Grid) -> float:
        """Adds a penalty for each `p`, and the blocks of masks."""
        penalties = 2 * len(grid.axes["p"]) * self.n_columns(size, grid) ** 2
        return super().entries(size, grid) + penalties + 3 * BLOCK_ENTRIES


@dataclass(frozen=True)
class SampledMasks(Masked):
    """Eq. 22 of the DropELM paper with `S = I`. One sample of masks serves the whole grid."""

    SOLVED_TOGETHER: ClassVar = ("c", "lam", "p")
    has_shortcuts: ClassVar = True

    def arguments(self) -> Arguments:
        strengths: Arguments = dict.fromkeys(self.SOLVED_TOGETHER, FROM_GRID)
        return strengths | super().arguments() | {"method": [], "n_masks": []}

    def solve(
        self, design: Design, grid: Grid, coding: Matrix, to_read: Matrix | None, sizes: Indices
    ) -> Solved:
        method, n_masks, keeps, fold = grid.get("method"), grid.get("n_masks"), grid.axes["p"], design.fold
        hidden, targets = weighted_problem(design)
        gram, cross = design.moments.gram, hidden.T @ targets
        c, lam, p = grid.columns(c=1.0, lam=0.0, p=1.0)
        rng = fold.rng("masks", method, n_masks)
        errors: dict[float, list[float]] = {keep: [] for keep in keeps}
        outputs = np.full((len(c), cross.shape[1], len(gram if to_read is None else to_read)), np.nan)
        for group in output_groups(method, cross.shape[1]):
            for keep, penalty in zip(keeps, sampled_penalties(hidden, keeps, n_masks, rng), strict=True):
                limit = limit_penalty(gram, keep)
                errors[keep].append(float(np.linalg.norm(penalty - limit) / (np.linalg.norm(limit) or 1.0)))
                for strength in grid.axes["lam"]:
                    rows = np.flatnonzero((p == keep) & (lam == strength))
                    system, b = System(gram, strength * penalty, 1.0), 1 / c[rows]
                    for found, part in swept(system, cross[:, group], to_read, 0 * b, b, fold.solver):
                        outputs[rows[found], group] = part
        fold.details["penalty_error"] = [float(np.mean(errors[keep])) for keep in keeps]
        solved = np.flatnonzero(np.isfinite(outputs).all(axis=(1, 2)))
        yield solved, outputs[solved]


@dataclass(frozen=True)
class IterativeMasks(Masked):
    SOLVED_TOGETHER: ClassVar = ("rate",)

    def arguments(self) -> Arguments:
        own: Arguments = {"rate": [0.01, 0.1, 1.0], "p": FROM_GRID}
        return own | super().arguments() | {"method": [], "epochs": []}

    def solve(
        self, design: Design, grid: Grid, coding: Matrix, to_read: Matrix | None, sizes: Indices
    ) -> Solved:
        method, rates, (hidden, targets) = grid.get("method"), grid.axes["rate"], weighted_problem(design)
        rng = design.fold.rng("descent", method)
        weights = [
            descend(hidden, targets[:, group], grid.get("p"), rates, grid.get("epochs"), rng)
            for group in output_groups(method, targets.shape[1])
        ]
        yield np.arange(len(rates)), read(np.concatenate(weights, axis=2).mT, to_read)
