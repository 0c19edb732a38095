"""Orthogonal ELM: the weights minimise `‖HW − Y‖²` subject to `WᵀW = I`, for 0/1 targets `Y`."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from elmbench.core.arrays import Indices, Matrix
from elmbench.core.solvers.nested import Solved, read
from elmbench.core.solvers.procrustes import (
    OrthogonalFit,
    iterate_spectrum,
    orthonormality_error,
    solve_spectrum,
)
from elmbench.core.solvers.procrustes_spectrum import Spectrum, gram_spectrum, layer_spectrum
from elmbench.core.summary import Factor
from elmbench.engine.design import Design
from elmbench.engine.fitters.linear import LinearFitter
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Arguments, Size
from elmbench.engine.network import Network

HISTORY_LENGTH = 40
MOST_ITERATIVE_UNITS = 300


def spectrum(design: Design) -> Spectrum:
    summary = design.summary()
    if isinstance(summary, Factor):
        return design.shared("spectrum", lambda: layer_spectrum(summary.hidden, summary.targets))
    sums = summary.gram, summary.class_sums, summary.class_weights.sum()
    return design.shared("spectrum", lambda: gram_spectrum(*sums))


@dataclass(frozen=True)
class Orthogonal(LinearFitter):
    layer: Any = "oelm"

    # It predicts with orthonormal weights, and not their part in H's row space.
    completed: ClassVar[bool] = False
    iterative: ClassVar[bool] = False  # it uses the paper's iteration in place of the certified solver

    @property
    def needs_classes(self) -> bool:
        return True

    def solve(
        self, design: Design, grid: Grid, coding: Matrix, to_read: Matrix | None, sizes: Indices
    ) -> Solved:
        fit, completed = self._solution(design, grid)
        details = design.fold.details
        details |= {"gap": [fit.gap], "orthonormality": [orthonormality_error(completed)]}
        if self.iterative or not self.completed:
            # Thinned evenly on a log axis. The clock starts at H, so it counts the eigendecomposition.
            steps = np.unique(np.geomspace(1, len(fit.losses), HISTORY_LENGTH).round().astype(int))
            elapsed = design.fold.seconds(design.key("spectrum")) + fit.elapsed[steps - 1]
            details |= {"iteration": (1.0 * steps).tolist(), "loss": fit.losses[steps - 1].tolist()}
            details["elapsed"] = elapsed.tolist()
        yield np.arange(1), read((completed if self.completed else fit.weights).T[None], to_read)

    def network(self, design: Design, grid: Grid, weights: Matrix) -> Network:
        fit, completed = self._solution(design, grid)
        facts = {"orthonormal weights": completed.T, "losses": fit.losses, "gap": fit.gap}
        return replace(super().network(design, grid, weights), coding=np.eye(len(weights)), facts=facts)

    def _solution(self, design: Design, grid: Grid) -> tuple[OrthogonalFit, Matrix]:
        """A seed settles the part of the orthonormal weights that the training rows leave open."""
        problem, max_steps = spectrum(design), grid.get("max_steps")

        def solve() -> tuple[OrthogonalFit, Matrix]:
            fit = iterate_spectrum(problem, max_steps) if self.iterative else solve_spectrum(problem)
            return fit, fit.completed(design.fold.rng("completion"))

        return design.shared(("orthogonal", max_steps), solve)

    def entries(self, size: Size, grid: Grid) -> float:
        n_rows = self.n_columns(size, grid) + size.n_train + size.n_test
        return super().entries(size, grid) + 42 * size.n_outputs * n_rows


class CompletedOrthogonal(Orthogonal):
    completed = True


class IterativeOrthogonal(CompletedOrthogonal):
    iterative = True

    def arguments(self) -> Arguments:
        return super().arguments() | {"max_steps": []}

    def check_dataset(self, name: str, size: Size, grid: Grid) -> None:
        if (n_hidden := self.n_columns(size, grid)) > MOST_ITERATIVE_UNITS:
            raise ValueError(
                f"{name} needs {n_hidden} hidden units, and the iteration is too slow above "
                f"{MOST_ITERATIVE_UNITS}. Use model=oelm_completed, which solves the same problem."
            )
