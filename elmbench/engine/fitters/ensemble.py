"""Ensemble deep RVFL: each stage has its own output weights on `[1, X, Hₗ]`, and their outputs are averaged.

For classes the targets are 0/1, and each stage's outputs pass through a softmax first.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from elmbench.core.arrays import Matrix, Vector
from elmbench.core.distances import dense
from elmbench.core.distinct import Features
from elmbench.core.layers import Columns
from elmbench.core.layers.deep import DeepLayer, Stage, stage_inputs
from elmbench.core.layers.random import with_direct_links
from elmbench.core.summary import Summary
from elmbench.engine.coding import ClassCoding
from elmbench.engine.fitters import Answers, Networks
from elmbench.engine.fitters.closed_form import ClosedForm
from elmbench.engine.fitters.linear import LinearFitter
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Size, stages
from elmbench.engine.network import Network, mean_leverage
from elmbench.engine.problem import Problem


@dataclass(frozen=True, eq=False)
class EnsembleNetwork(Network):
    """`weights` has the shape (n_layers, n_outputs, 1 + n_features + n_hidden)."""

    layer: DeepLayer
    votes: bool = False  # each stage's outputs pass through a softmax
    summaries: tuple[Summary | None, ...] = ()

    def left_out_outputs(self, features: Features, columns: Matrix, n_rows: float) -> Matrix:
        assert self.coding is not None
        coding, total = self.coding, np.zeros(())
        for summary, weights, outputs in zip(self.summaries, self.weights, self._each(features), strict=True):
            leverage = mean_leverage(summary, weights, coding, n_rows)
            total = total + self._vote((outputs - leverage * (columns @ coding)) / (1 - leverage))
        return total / len(self.weights)

    def compact(self) -> "EnsembleNetwork":
        return replace(self, summaries=())

    def _products(self, features: Features) -> Matrix:
        return np.mean([self._vote(outputs) for outputs in self._each(features)], axis=0)

    def _each(self, features: Features) -> Iterator[Matrix]:
        rows, n_direct = dense(features), 1 + features.shape[1]
        for weights, hidden in zip(self.weights, self.layer.each_stage(rows), strict=True):
            yield weights[:, 0] + rows @ weights[:, 1:n_direct].T + hidden @ weights[:, n_direct:].T

    def _vote(self, outputs: Matrix) -> Matrix:
        return softmax(outputs, axis=1) if self.votes else outputs


@dataclass(frozen=True)
class Ensemble(ClosedForm):
    """Every depth is read off one pass through the deepest stack, since a stage doesn't depend on `c`."""

    layer: Any = "deep"

    PARTS: ClassVar = ("weights", "penalty", "drop")
    takes_residuals: ClassVar = False

    @property
    def nests_in(self) -> str:
        return "n_layers"

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        design, depths = LinearFitter.design(self, fold, grid), list(grid.axes["n_layers"])
        assert fold.test is not None
        coding, n_test, totals = self._coding(design.train, design.sums), fold.test.shape[0], np.zeros(())
        for depth, (_, member, on_stage, part) in enumerate(self._members(fold, design.train, grid), 1):
            outputs = np.full((len(part), coding.shape[1], n_test), np.nan)
            for numbers, found in member.test_outputs(member.design(on_stage, part), part, coding):
                outputs[numbers] = found
            totals = totals + (softmax(outputs, axis=1) if design.train.labels is not None else outputs)
            if depth in depths:
                numbers = grid.select("n_layers", [depths.index(depth)]).numbers.ravel()
                solved = np.isfinite(totals).all(axis=(1, 2))
                yield numbers[solved], fold.answers(totals[solved] / depth, design.sums)

    def networks(self, fold: Fold, grid: Grid) -> Networks:
        design = LinearFitter.design(self, fold, grid)
        coding = self._coding(design.train, design.sums)
        intercept = design.train.coding.intercept(design.sums)
        drawn, summaries, weights = [], [], []
        for stage, member, on_stage, part in self._members(replace(fold, test=None), design.train, grid):
            columns = member.design(on_stage, part)
            solved = np.full((len(part), coding.shape[1], columns.layer.shape[1]), np.nan)
            for setting in part.by_all_but(*self.SOLVED_TOGETHER):
                for found, each in member.solve(columns, setting, coding, None, member.sizes(columns, part)):
                    solved[setting.numbers_by(*self.SOLVED_TOGETHER)[found]] = each
            drawn.append(stage)
            summaries.append(member.summary(columns, part))
            weights.append(solved)
        layer, votes = DeepLayer(tuple(drawn), ensemble=True), design.train.labels is not None
        for number, stacked in zip(grid.numbers.ravel(), np.stack(weights, axis=1), strict=True):
            if np.isfinite(stacked).all():
                network = EnsembleNetwork(layer, stacked, intercept, coding, votes=votes)
                yield int(number), replace(network, summaries=tuple(summaries))

    def _coding(self, train: Problem, sums: Vector) -> Matrix:
        return np.eye(len(sums)) if isinstance(train.coding, ClassCoding) else train.coding.matrix(sums)

    def _members(
        self, fold: Fold, train: Problem, grid: Grid
    ) -> Iterator[tuple[Stage, ClosedForm, Fold, Grid]]:
        """Yields each stage with a fitter, a fold whose features are `[1, X, Hₗ]`, and the grid of one depth."""
        features, rows = dense(train.taking_part()[0]), train.rows
        test, test_hidden = None if fold.test is None else dense(fold.test), None
        of_layer = self.spec(grid).arguments
        part = Grid.of(**{name: grid.axes[name] for name in grid.axes if name not in of_layer})
        for stage, hidden in stages(fold, train, True, **of_layer):
            columns, test_columns = with_direct_links(features, hidden), None
            if test is not None:
                test_hidden = stage.standardise(stage.units.transform(stage_inputs(test, test_hidden, True)))
                test_columns = with_direct_links(test, test_hidden)
            problem = Problem(columns, train.targets[rows], train.coding, train.weights[rows])
            on_stage = Fold(problem, test_columns, fold.rng, solver=fold.solver)
            member = ClosedForm(Columns(columns.shape[1]), penalty=self.penalty, drop=self.drop)
            yield stage, member, on_stage, part

    def entries(self, size: Size, grid: Grid) -> float:
        """Only one stage is in memory at a time, beside the outputs of every point."""
        n_columns = 1 + size.n_features + grid.get("n_hidden")
        member = ClosedForm(Columns(n_columns), penalty=self.penalty, drop=self.drop)
        passing = 3 * (size.n_train + size.n_test + n_columns) * n_columns
        return member.entries(size, grid) + passing + 3 * len(grid) * size.n_outputs * size.n_test
