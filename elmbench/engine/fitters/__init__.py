"""Fitters: the ways to find a model's output weights. A fitter holds the model's parts, and solves a grid."""

from collections.abc import Hashable, Iterator
from typing import Any, ClassVar

from numpy.typing import NDArray

from elmbench.core.arrays import Indices
from elmbench.engine.fold import Fold
from elmbench.engine.grid import Grid
from elmbench.engine.layers import Arguments, Size
from elmbench.engine.network import Network

# Point numbers with what `Fold.answers` gives for them, in any order. A point that can't be solved is left out.
Answers = Iterator[tuple[Indices, NDArray[Any]]]
Networks = Iterator[tuple[int, Network]]


class Fitter:
    keeps_summary: ClassVar[bool] = True  # its networks come with the sums over their training rows

    @property
    def needs_classes(self) -> bool:
        return False

    def arguments(self) -> Arguments:
        """Returns the engine's own arguments that this fitter takes, in the order that breaks ties."""
        raise NotImplementedError

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        """Yields the parts of the grid that have a layer each, under keys that are equal for equal layers.

        With `nest`, a part holds all the sizes of a layer that can be solved together.
        """
        raise NotImplementedError

    def suits_threads(self, size: Size, grid: Grid) -> bool:
        """Returns whether it is safe and worth while to search one part of `by_layer` beside other parts."""
        return False

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        """Answers the fold's test rows at every point of one part of `by_layer`."""
        raise NotImplementedError

    def networks(self, fold: Fold, grid: Grid) -> Networks:
        """Fits every point of one part of `by_layer` without `nest`."""
        raise NotImplementedError

    def entries(self, size: Size, grid: Grid) -> float:
        """Estimates how many float64 numbers one part of `by_layer` holds at its peak."""
        raise NotImplementedError


Search = tuple[Fitter, Grid]
