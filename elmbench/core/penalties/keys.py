"""Keys that rank a row's neighbours by their distance in float32, and then by their row number.

A key is one integer, with the distance's bits in its upper half and the row number in its lower half. Floats that
aren't negative sort as their bits do, so one partition finds the nearest rows and breaks their ties.
"""

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Matrix

Keys = NDArray[np.int64]

NO_ROW = np.iinfo(np.int64).max  # the key that fills the list of a row with too few neighbours


def keys_of(distances: Matrix, rows: Indices, noise: float) -> Keys:
    """Returns the keys of these rows at these squared distances, of which those under `noise` count as zero."""
    rounded = distances.astype(np.float32)
    rounded[rounded < noise] = 0.0
    return rounded.view(np.int32).astype(np.int64) << 32 | rows


def distances_of(keys: Keys) -> Matrix:
    """Returns the squared distances, with NaN for `NO_ROW`."""
    return (keys >> 32).astype(np.int32).view(np.float32)


def rows_of(keys: Keys) -> Indices:
    """Returns the row numbers, with −1 for `NO_ROW`."""
    return np.where(keys == NO_ROW, -1, keys & (2**32 - 1))


def smallest_keys(best: Keys, offered: Keys) -> Keys:
    """Returns the smallest of both in each row, as many as `best` holds."""
    return np.partition(np.hstack([best, offered]), best.shape[1] - 1)[:, : best.shape[1]]
