"""Short float32 copies of the rows of `H`, which bound the distances between the rows from both sides.

A centred row is `z` on some leading principal components, plus a remainder of length `e`. The squared distance
of two rows then lies between `‖z − z'‖² + (e − e')²` and that plus `4·e·e'`. Both bounds are widened by the
most that rounding can move them, so the components decide only how tight they are.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.core.arrays import Indices, Matrix, Rows, Vector
from elmbench.core.distances import squared_distances, squared_lengths

Singles = NDArray[np.float32]
# Like `map`, over parts of the work that may run at the same time.
MapParts = Callable[[Callable[[slice], Any], Sequence[slice]], Iterable[Any]]

MOST_ENTRIES = 2**27  # of a sketch: 512 MB
LONG_SKETCH = 128  # components, from which keeping a product for its transpose beats computing that
SAMPLE_ROWS = 2048  # on which a number of components is tried
PAIR_COST = 100  # one exact distance from gathered rows takes as long as this many in a float32 product


@dataclass(frozen=True, eq=False)
class Sketch:
    """Each row of `rows` is `z`, then `e`, then the squared length less its share of the margin, then 1."""

    rows: Singles
    origin: Vector
    lengths: Vector  # squared, about the origin
    margin: float  # on a squared distance, relative to the sum of the two rows' squared lengths

    def multipliers(self, rows: Indices | slice) -> Singles:
        """The matrix whose product with `self.rows.T` holds the lower bounds from these rows to all."""
        chosen = self.rows[rows]
        # The last two columns change places, so that each row's squared length meets the other's 1.
        return np.hstack([-2 * chosen[:, :-2], chosen[:, [-1, -2]]])

    def widths(self, rows: Indices, others: Indices) -> Matrix:
        """How far the upper bounds lie above the lower ones. The arguments broadcast."""
        remainders = self.rows[:, -3]
        rounding = 2 * self.margin * (self.lengths[rows] + self.lengths[others])
        return 4 * remainders[rows] * remainders[others] + rounding


def sketch(hidden: Rows, origin: Vector, components: Matrix | None, map_parts: MapParts = map) -> Sketch:
    """The sketch on these orthonormal columns, or with `None` on all the units."""
    n_kept = len(origin) if components is None else components.shape[1]
    margin = (n_kept + 24) * float(np.finfo(np.float32).eps)
    rows, lengths = np.ones((len(hidden), n_kept + 3), dtype=np.float32), np.empty(len(hidden))

    def fill(block: slice) -> None:
        centred = hidden[block] - origin
        kept = centred if components is None else centred @ components
        lengths[block] = squared_lengths(centred)
        # Entries far below the margin become zero, since products that underflow are very slow.
        rows[block, :-3] = kept * (np.abs(kept) > 1e-10 * np.sqrt(lengths[block, None]))
        rows[block, -3] = np.sqrt(np.maximum(lengths[block] - squared_lengths(kept), 0.0))

    for _ in map_parts(fill, [slice(start, start + 256) for start in range(0, len(hidden), 256)]):
        pass
    rows[:, -2] = (1 - margin) * lengths
    return Sketch(rows, origin, lengths, margin)


def leading_components(gram: Matrix, count: int) -> Matrix:
    """Orthonormal columns near the leading eigenvectors, by two steps of orthogonal iteration."""
    start = gram[:, np.arange(count) * len(gram) // count].astype(np.float64)
    return np.linalg.qr(gram @ np.linalg.qr(start).Q).Q


def cheapest_sketch(hidden: Rows, gram: Matrix, n_neighbours: int, map_parts: MapParts = map) -> Sketch:
    """The sketch that makes a neighbour search cheapest, judged on a sample of the rows.

    More components lengthen every product, and leave fewer pairs whose exact distance is needed. Costs are in
    float32 multiplications for each row.
    """
    n_rows, n_hidden = len(hidden), len(gram)
    sample = hidden[:: ceil(n_rows / SAMPLE_ROWS)]
    origin = sample.mean(axis=0, dtype=np.float64)

    def products(count: int) -> float:
        return count * n_rows * (0.65 if count >= LONG_SKETCH else 1.0)

    # The cost to beat is that of a sketch on all the units, if that fits in memory.
    least, best = products(n_hidden) if n_rows * n_hidden <= MOST_ENTRIES else np.inf, None
    if n_rows <= SAMPLE_ROWS // 2:
        return sketch(hidden, origin, best)

    # Some rows of the sample serve as probes. A pair needs its exact distance if its bound is within their reach.
    centred = sample - origin
    probes = slice(0, None, max(8, 2**17 // n_rows))  # more of them where a wrong choice costs more
    share = len(sample) / n_rows
    rank = min(max(2, round(n_neighbours * share)), len(sample) - 1)
    reach = np.partition(squared_distances(centred[probes], centred), rank)[:, rank, None]
    count = 24
    preparing = 4 * n_hidden + 14 * n_hidden**2 / n_rows  # to find one component and project on it
    while 2 * count <= n_hidden and products(count) + count * preparing < least:
        components = leading_components(gram, count)
        trial = sketch(sample, origin, components)
        passed = (trial.multipliers(probes) @ trial.rows.T <= reach).sum(axis=1).mean() - 1
        # The bounds prune less among all the rows than in the sample, whose neighbours are further apart.
        n_exact = 2 * n_neighbours * ((passed / rank - 1) * share**-0.4 + 0.2)
        cost = products(count) + 4 * count * n_hidden + n_exact * PAIR_COST * n_hidden
        if cost < least:
            least, best = cost, components
        count *= 2
        if count * n_rows > MOST_ENTRIES:
            break
    return sketch(hidden, origin, best, map_parts)
