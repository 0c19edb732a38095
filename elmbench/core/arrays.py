"""Names for the kinds of array, and the size of a block."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating]
Vector = NDArray[np.floating]
Indices = NDArray[np.intp]
Labels = NDArray[np.intp]  # classes as 0 … C − 1

BLOCK_ENTRIES = 2**21  # of the arrays that blockwise work holds at once: 16 MB each
# A block this much smaller stays in the processor's cache, which suits work on single entries.
CACHE_FACTOR = 8


class Rows(Protocol):
    """A matrix, or anything that computes its rows on demand."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice | Indices, /) -> Matrix: ...


def blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Consecutive runs of rows, each of about `BLOCK_ENTRIES` entries."""
    step = max(1, BLOCK_ENTRIES // max(1, n_columns))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))
