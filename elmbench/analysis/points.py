"""Grid points as the results show them."""

from numbers import Real
from typing import Any

import numpy as np

from elmbench.analysis.frames import parameter_column
from elmbench.core.arrays import Vector
from elmbench.core.selection import TIE
from elmbench.engine.grid import Point


def is_number(value: object) -> bool:
    return isinstance(value, float | Real) and not isinstance(value, bool)


def spell(value: object) -> str:
    return f"{value:g}" if is_number(value) else str(value)


def parameter_cells(point: Point) -> dict[str, Any]:
    """Each parameter under its column's name, as a number or as text."""
    return {
        parameter_column(name): value if is_number(value) else str(value) for name, value in point.items()
    }


def edges(points: list[Point], merits: Vector, best: int) -> list[str]:
    """The parameters, of three values or more, that reach the best score only at an end of their range."""
    tied = np.flatnonzero(merits >= merits[best] - TIE)
    found = []
    for name in points[best]:
        values: list[Any] = [point.get(name) for point in points]
        if all(map(is_number, values)) and len(set(values)) >= 3:
            ends = min(values), max(values)
            if all(values[point] in ends for point in tied):
                found.append(name)
    return found
