"""A grid: every combination of the values of some axes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from elmbench.core.arrays import Indices, Vector

Point = dict[str, Any]  # a value for each axis, by name


@dataclass(frozen=True, eq=False)
class Grid:
    """A fixed argument is an axis with one value. A part of a grid keeps the numbers that its points had."""

    axes: dict[str, Sequence[Any]]
    numbers: Indices  # of the points, with a dimension for each axis

    @classmethod
    def of(cls, /, **axes: Sequence[Any]) -> "Grid":
        """Returns the grid on these axes. Its points are numbered with the first axis slowest."""
        shape = [len(values) for values in axes.values()]
        return cls(axes, np.arange(np.prod(shape, dtype=int)).reshape(shape))

    def __len__(self) -> int:
        return self.numbers.size

    def get(self, name: str, default: Any = None) -> Any:
        """Returns the value of an axis that has only one."""
        return self.axes[name][0] if name in self.axes else default

    def arguments_of(self, part: str) -> Point:
        """Returns the values of the axes called `part__name`, by name."""
        prefix = f"{part}__"
        return {name.removeprefix(prefix): self.get(name) for name in self.axes if name.startswith(prefix)}

    def points(self) -> list[Point]:
        return [dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values())]

    def with_values(self, name: str, *values: Any) -> "Grid":
        """Returns the same points, with other values on one axis."""
        return Grid(self.axes | {name: values}, self.numbers)

    def numbered_from(self, start: int) -> "Grid":
        """Returns the same points, numbered from `start` on."""
        return Grid(self.axes, np.arange(start, start + len(self)).reshape(self.numbers.shape))

    def number_of(self, point: Point) -> int:
        """Returns the number of the point that has these values on the grid's axes."""
        return int(self.numbers[tuple(values.index(point[name]) for name, values in self.axes.items())])

    def select(self, name: str, positions: Sequence[int]) -> "Grid":
        """Returns the part in which an axis has the values at these positions."""
        numbers = self.numbers.take(positions, axis=list(self.axes).index(name))
        return Grid(self.axes | {name: [self.axes[name][position] for position in positions]}, numbers)

    def at(self, number: int) -> "Grid":
        """Returns the part that holds only the point with this number."""
        part = self
        for name, position in zip(self.axes, np.argwhere(self.numbers == number)[0], strict=True):
            part = part.select(name, [position])
        return part

    def by(self, *names: str) -> Iterator["Grid"]:
        """Yields the parts in which each of these axes has one value."""
        varying = [name for name in names if len(self.axes.get(name, ())) > 1]
        if not varying:
            yield self
            return
        for position in range(len(self.axes[varying[0]])):
            yield from self.select(varying[0], [position]).by(*varying[1:])

    def by_all_but(self, *names: str | None) -> Iterator["Grid"]:
        return self.by(*(name for name in self.axes if name not in names))

    def numbers_by(self, *names: str | None) -> Indices:
        """Returns the points' numbers, ordered by these axes with the first slowest. No other axis may vary."""
        first = [list(self.axes).index(name) for name in names if name in self.axes]
        return np.moveaxis(self.numbers, first, range(len(first))).ravel()

    def columns(self, **defaults: float) -> list[Vector]:
        """Returns a vector for each of these numeric axes, with every combination in the order of `numbers_by`."""
        values = [np.asarray(self.axes.get(name, [default]), float) for name, default in defaults.items()]
        return [column.ravel() for column in np.meshgrid(*values, indexing="ij")]
