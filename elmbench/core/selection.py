"""The one rule that picks a grid point."""

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices

TIE = 1e-9


def best_point(scores: NDArray[np.floating]) -> Indices:
    """Along the last axis, the first point within `TIE` of the best. NaN marks a point that can't win.

    Grids list each argument in rising order, `c` slowest, so a tie goes to the smallest `c`: the strongest
    penalty.
    """
    best = np.fmax.reduce(scores, axis=-1, keepdims=True)
    return np.argmax(scores >= best - TIE, axis=-1)
