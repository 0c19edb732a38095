"""A model is a layer and a way to solve for the output weights. Its arguments come as a grid."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Cost:
    """A rough figure, which orders the work and sizes the pool but moves no result."""

    seconds: float
    entries: float = 0.0  # float64 numbers held at once


Costs = dict[Hashable, Cost]  # by the piece of work, since models share some pieces


class Model:
    keeps_summary: ClassVar[bool] = True  # its networks come with the sums over their training rows

    @property
    def needs_classes(self) -> bool:
        return False

    def arguments(self) -> Arguments:
        """The engine's own arguments that this model takes, in the order that breaks ties."""
        raise NotImplementedError

    def by_layer(self, grid: Grid, nest: bool = True) -> Iterator[tuple[Hashable, Grid]]:
        """The parts of the grid that have a layer each, under keys that are equal where models can share it."""
        raise NotImplementedError

    def outputs(self, fold: Fold, grid: Grid) -> Answers:
        """Answers the fold's test rows at every point of one part of `by_layer`."""
        raise NotImplementedError

    def networks(self, fold: Fold, grid: Grid) -> Networks:
        """Fits every point of one part of `by_layer` without `nest`."""
        raise NotImplementedError

    def costs(self, size: Size, grid: Grid, solver: str) -> Costs:
        """Of one part of `by_layer`."""
        raise NotImplementedError
