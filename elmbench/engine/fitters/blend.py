"""Boosted trees on a table as it was read, and their blend with the adaptive ELM.

The trees, the adaptive ELM and the blend take the same features, so they meet on one fold, which fits each member once.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar, Self

import joblib
import numpy as np

from elmbench.core.adaptive.columns import Categories, Layout, by_type, quantiles
from elmbench.core.arrays import Indices, Labels, Matrix, Vector
from elmbench.core.distinct import Features
from elmbench.core.layers import Layer
from elmbench.engine.fitters import Answers
from elmbench.engine.fitters.adaptive import (
    N_HELD_OUT,
    AdaptiveELM,
    answers_of,
    shared_adaptive,
    shared_outputs,
)
from elmbench.engine.fitters.scikit_learn import EstimatorNetwork, ScikitLearn
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Size
from elmbench.engine.network import Network, transform_in_blocks
from elmbench.engine.seeds import Seeds

TREES_SHARE = 0.3  # of a blend's outputs
N_BINS = 255
N_COMPONENTS = 100  # that stand for a text
LEAST_PROBABILITY = 1e-9
MOST_WITHHELD = 0.05  # of the rows: so many may calibrate the trees instead of training them
NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class TreeColumns(Layer):
    """Gives the bin of each number and of each text's components, and a 0/1 column for each common category.

    scikit-learn would bin the numbers too, but under row weights it sorts a column again for every bin.
    """

    n_features: int
    layout: Layout
    levels: list[Vector]  # of each number and component: the value that each of its bins stands for
    categories: Categories
    components: list[Matrix]  # of each text's truncated SVD

    @classmethod
    def of(cls, features: Features, layout: Layout) -> Self:
        from sklearn.utils.extmath import randomized_svd

        table, texts = layout.split(features)
        numbers, codes = by_type(table, layout)
        components = [randomized_svd(text, N_COMPONENTS, n_iter=4, random_state=0)[2].T for text in texts]
        places = [(text @ own).T for text, own in zip(texts, components, strict=True)]
        levels = [*map(_levels, chain(numbers.T, *places))]
        return cls(features.shape[1], layout, levels, Categories.of(codes), components)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_features, len(self.levels) + len(self.categories.flags)

    def transform(self, features: Features) -> Matrix:
        table, texts = self.layout.split(features)
        numbers, codes = by_type(table, self.layout)
        places = [(text @ own).T for text, own in zip(texts, self.components, strict=True)]
        bins = map(_bins, chain(numbers.T, *places), self.levels)
        return np.column_stack([*bins, self.categories.columns(codes)])


def _levels(values: Vector) -> Vector:
    """Returns the distinct values, or their quantiles if they are more than the bins."""
    known = np.sort(values[~np.isnan(values)])
    return distinct if len(distinct := np.unique(known)) <= N_BINS else quantiles(known, N_BINS)


def _bins(values: Vector, levels: Vector) -> Vector:
    """Numbers each value's nearest level. A gap stays one, unless training had nothing else, which trees refuse."""
    bins = np.searchsorted((levels[1:] + levels[:-1]) / 2, values)
    return np.where(np.isnan(values) & (len(levels) > 0), np.nan, bins)


@dataclass(frozen=True, eq=False)
class TreeNetwork(EstimatorNetwork):
    """For classes, its outputs are the logarithms of probabilities, as the adaptive ELM's are."""

    def outputs(self, features: Features) -> Matrix:
        outputs = self.read(transform_in_blocks(self.layer, features))
        return np.log(outputs.clip(LEAST_PROBABILITY)) if self.has_classes else outputs


@dataclass(frozen=True, eq=False, kw_only=True)
class BlendNetwork(Network):
    members: tuple[Network, Network]  # the adaptive ELM and the trees

    def outputs(self, features: Features) -> Matrix:
        return blended(*(member.outputs(features) for member in self.members))


def blended(of_adaptive: Matrix, of_trees: Matrix) -> Matrix:
    return (1 - TREES_SHARE) * of_adaptive + TREES_SHARE * of_trees


def rows_to_withhold(fold: Fold, grid: Grid) -> Indices:
    """Returns the rows that calibrate the adaptive ELM, if the trees won't miss them. It spares a fit of both."""
    most = MOST_WITHHELD * len(fold.train.rows)
    if fold.train.labels is None or most < N_HELD_OUT:
        return NO_ROWS
    held_out = shared_adaptive(fold, grid, True).held_out
    rows = NO_ROWS if held_out is None else np.flatnonzero(~np.isnan(held_out[:, 0]))
    return rows if len(rows) <= most else NO_ROWS


@dataclass(frozen=True, eq=False)
class Trees(ScikitLearn):
    """Its estimator must take gaps and, for classes, give probabilities."""

    takes_tables: ClassVar = True

    def plain_estimator(self, grid: Grid, rng: Seeds, labels: Labels | None) -> Any:
        return None

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        return (("adaptive", point) for point in grid.by_all_but())

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        yield answers_of(fold, grid, shared_outputs(fold, self.shared_trees(fold, grid)))

    def networks(self, fold: Fold, grid: Grid) -> Iterator[tuple[int, Any]]:
        yield grid.numbers.item(), self.shared_trees(fold, grid, rows_to_withhold(fold, grid))

    def shared_trees(self, fold: Fold, point: Grid, withheld: Indices = NO_ROWS) -> TreeNetwork:
        """Returns the trees at one point. Models whose estimators are equal get the same fit."""

        def fit() -> TreeNetwork:
            train = fold.train.subset(np.delete(fold.train.rows, withheld))
            layer = fold.shared(TreeColumns, lambda: TreeColumns.of(train.features, train.layout or Layout()))
            encoded = Fold(replace(train, features=layer.transform(train.features)), None, fold.rng)
            [(_, network)] = ScikitLearn.networks(self, encoded, point)
            trees = TreeNetwork(**vars(replace(network, layer=layer)))
            if not len(withheld):
                return trees
            held_out = np.full((len(fold.train.rows), len(trees.intercept)), np.nan)
            held_out[withheld] = trees.outputs(fold.train.features[fold.train.rows[withheld]])
            return replace(trees, held_out=held_out)

        return fold.shared(joblib.hash([self.build(point.arguments_of("estimator")), withheld]), fit)

    def entries(self, size: Size, grid: Grid) -> float:
        """The adaptive ELM may be held beside it, and the table is copied on its way to the trees."""
        copies = 3 * size.n_train * size.n_features
        return super().entries(size, grid) + AdaptiveELM().entries(size, grid) + copies


@dataclass(frozen=True, eq=False)
class Blend(Trees):
    """A weighted mean of the adaptive ELM's outputs and the trees'. Its arguments are those of the trees."""

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        members = shared_adaptive(fold, grid, False), self.shared_trees(fold, grid)
        yield answers_of(fold, grid, blended(*(shared_outputs(fold, member) for member in members)))

    def networks(self, fold: Fold, grid: Grid) -> Iterator[tuple[int, Any]]:
        [(number, trees)], adaptive = super().networks(fold, grid), shared_adaptive(fold, grid, True)
        are_held_out = adaptive.held_out is not None and trees.held_out is not None
        held_out = blended(adaptive.held_out, trees.held_out) if are_held_out else None  # type: ignore[arg-type]
        members = adaptive.compact(), trees.compact()
        yield (
            number,
            BlendNetwork(trees.layer, trees.weights, trees.intercept, held_out=held_out, members=members),
        )
